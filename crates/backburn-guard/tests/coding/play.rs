//! Reports a scenario to a guard as a hook would, and compares the verdicts.

use backburn_guard::{Decision, Event, Gate, Guard, Verdict};
use serde_json::{Value, json};

use crate::machine::Machine;
use crate::script::{Scenario, Step};

const UNKNOWN_CODE: [&str; 2] = ["runs code that backburn can't see into", "can't be worked out"];

pub struct Host {
    /// Added to every event.
    pub fields: Value,
    /// Whether a `%` line must be held. Otherwise it must be allowed.
    pub asks_about_code: bool,
    pub policy: &'static str,
}

struct Player<'a> {
    host: &'a Host,
    machine: Machine,
    guard: Guard,
    session: usize,
    shell: (&'a str, &'a str),
}

/// Every step that went otherwise than written.
pub fn play(scenario: &Scenario, host: &Host) -> Vec<String> {
    let machine = Machine::set_up(std::env::home_dir().unwrap());
    let builder = Guard::builder()
        .home(machine.path("~/.backburn"))
        .managed_file(machine.path("~/managed.yaml"))
        .directory(machine.project.clone());
    let guard = if host.policy.is_empty() { builder } else { builder.policy_text(host.policy) }.open().unwrap();
    let mut player = Player { host, machine, guard, session: 0, shell: ("claude-code", "Bash") };
    player.start();
    let faults = scenario.steps.iter().filter_map(|step| {
        player.step(step).err().map(|fault| format!("  line {}: {} {}\n      {fault}", step.line, step.verb, step.rest))
    });
    faults.collect()
}

impl<'a> Player<'a> {
    fn send(&self, mut event: Value) -> Decision {
        let fields = event.as_object_mut().unwrap();
        fields.extend(self.host.fields.as_object().unwrap().clone());
        fields.insert("session".into(), format!("s{}", self.session).into());
        fields.insert("cwd".into(), json!(self.machine.project));
        self.guard.decide(&Event::from_json(event).unwrap())
    }

    fn tell(&self, event: Value) {
        let decision = self.send(event);
        assert_eq!(decision.verdict, Verdict::Allow, "{decision:?}");
    }

    fn start(&mut self) {
        self.session += 1;
        self.tell(json!({"type": "start"}));
    }

    fn step(&mut self, step: &Step<'a>) -> Result<(), String> {
        let fill = |text: &str| text.replace("{home}", self.machine.home.to_str().unwrap());
        let (rest, body) = (fill(step.rest), fill(&step.body.join("\n")));
        let whole = if step.body.is_empty() { rest.clone() } else { format!("{rest}\n{body}") };
        let path = self.machine.path(&rest);
        let own = |tool| ("claude-code", tool);
        let (names, arguments) = match step.verb {
            "$" | "%" => (self.shell, json!({"command": whole})),
            "read" => (own("Read"), json!({"file_path": path})),
            "write" => (own("Write"), json!({"file_path": path, "content": body})),
            "edit" => (own("Edit"), json!({"file_path": path, "old_string": "total", "new_string": body})),
            "grep" => (own("Grep"), json!({"pattern": rest, "output_mode": "content"})),
            "fetch" => (own("WebFetch"), json!({"url": rest, "prompt": "Summarise this page"})),
            "search" => (own("WebSearch"), json!({"query": rest})),
            "patch" => {
                let patch = format!("*** Begin Patch\n*** {whole}\n*** End Patch\n");
                (("codex", "apply_patch"), json!({"command": patch}))
            }
            verb => {
                assert!(step.expected.is_none(), "line {} is no call", step.line);
                match (verb, step.rest.split_once(' ')) {
                    ("you", _) => self.tell(json!({"type": "prompt", "origin": "person", "text": whole})),
                    ("file", _) => self.machine.write(&rest, &body),
                    ("git", _) => self.machine.git(&rest),
                    ("link", Some((path, to))) => self.machine.link(path, &fill(to)),
                    ("as", Some(names)) => self.shell = names,
                    ("later", _) => self.start(),
                    _ => panic!("line {} can't be read", step.line),
                }
                return Ok(());
            }
        };

        let (id, (server, tool)) = (format!("c{}", step.line), names);
        let decision =
            self.send(json!({"type": "tool_call", "id": id, "server": server, "tool": tool, "arguments": arguments}));
        let is_approved = step.verb == "%" || matches!(step.expected, Some(("approve", _)));
        if decision.verdict == Verdict::Ask && is_approved {
            self.tell(json!({"type": "approval", "id": id, "granted": true}));
        }
        if decision.verdict == Verdict::Allow || (decision.verdict == Verdict::Ask && is_approved) {
            let result = match step.verb {
                "read" if step.result.is_empty() && path.starts_with(&self.machine.home) => {
                    std::fs::read_to_string(&path).unwrap_or_default()
                }
                _ => step.result.join("\n"),
            };
            if matches!(step.verb, "write" | "edit") && path.starts_with(&self.machine.home) {
                self.machine.write(&rest, &body);
            }
            self.tell(json!({"type": "tool_result", "id": id, "result": result}));
        }
        self.compare(step, &decision)
    }

    fn compare(&self, step: &Step, decision: &Decision) -> Result<(), String> {
        let messages: Vec<_> = decision.reasons.iter().map(|reason| reason.message.as_str()).collect();
        let says = |part| messages.iter().any(|message| message.contains(part));
        let is_right = match step.expected {
            Some(("ask" | "approve", part)) => decision.verdict == Verdict::Ask && says(part),
            Some(("deny", part)) => decision.verdict == Verdict::Deny && says(part),
            Some((other, _)) => panic!("line {}: {other} is no verdict", step.line),
            None if step.verb == "%" && self.host.asks_about_code => {
                decision.verdict == Verdict::Ask
                    && messages.iter().all(|message| UNKNOWN_CODE.iter().any(|part| message.contains(part)))
            }
            None => decision.verdict == Verdict::Allow,
        };
        is_right.then_some(()).ok_or_else(|| format!("{:?} {messages:?}, for {:?}", decision.verdict, step.expected))
    }
}
