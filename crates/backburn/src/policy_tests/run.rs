//! Plays one test against the real engine, with nothing of the user's own.

use std::collections::BTreeSet;

use backburn_core::problem::{Part, Problem};
use backburn_core::rules::surroundings::OWN_TOOLS;
use backburn_core::text;
use backburn_guard::{Decision, Event, Gate, Guard, Reason, StoreLocation, Verdict};
use jiff::Timestamp;
use serde_json::{Value, json};

use super::file::{Expected, Step, Test, TestFile};

/// A Monday, so that a day and a week begin with the test.
const START: &str = "2030-01-07T00:00:00Z";

pub struct Failure {
    /// Placed within the test.
    pub problem: Problem,
    pub reasons: Vec<Reason>,
    /// The step could not be played, so the file is wrong and not the policy.
    pub is_mistake: bool,
}

type Played<T = ()> = Result<T, Box<Failure>>;

fn mistake(key: &str, message: impl Into<String>) -> Box<Failure> {
    Box::new(Failure { problem: Problem::new(message).under(&[key]), reasons: Vec::new(), is_mistake: true })
}

fn differs(problem: Problem, key: &str, decision: &Decision) -> Box<Failure> {
    let reasons = [decision.reasons.as_slice(), &decision.observed].concat();
    Box::new(Failure { problem: problem.part(Part::Value).under(&[key]), reasons, is_mistake: false })
}

/// Plays up to the first difference, and adds the policies that spoke to `fired`.
pub fn run(
    file: &TestFile,
    test: &Test,
    policy: &str,
    fired: &mut BTreeSet<String>,
) -> anyhow::Result<Option<Failure>> {
    let scratch = tempfile::tempdir()?;
    let project = scratch.path().join("project");
    std::fs::create_dir(&project)?;
    let builder = Guard::builder().home(scratch.path().join("home")).managed_file(scratch.path().join("managed.yaml"));
    let guard = builder.directory(project).store(StoreLocation::Memory).policy_text(policy).open()?;
    let mut player = Player {
        guard,
        file,
        fired,
        now: START.parse()?,
        session: "test",
        parent: None,
        actor: None,
        introduced: BTreeSet::new(),
        calls: 0,
        held: None,
    };
    for (index, step) in test.steps.iter().enumerate() {
        let times = step.repeat.unwrap_or(1);
        for time in 1..=times {
            if let Err(mut failure) = player.play(step) {
                if times > 1 {
                    failure.problem.message += &format!(" (repeat {time} of {times})");
                }
                failure.problem = failure.problem.under(&["steps", &index.to_string()]);
                return Ok(Some(*failure));
            }
        }
    }
    Ok(None)
}

/// The latest ask.
struct Held<'a> {
    approval: String,
    /// The call whose result is due once it is approved.
    call: Option<(u64, &'a Step)>,
}

struct Player<'a> {
    guard: Guard,
    file: &'a TestFile,
    fired: &'a mut BTreeSet<String>,
    now: Timestamp,
    session: &'a str,
    parent: Option<&'a str>,
    actor: Option<&'a str>,
    /// The sessions that have been told the tools.
    introduced: BTreeSet<&'a str>,
    calls: u64,
    held: Option<Held<'a>>,
}

impl<'a> Player<'a> {
    fn play(&mut self, step: &'a Step) -> Played {
        if let Some(session) = &step.session {
            (self.session, self.parent) = (session, step.parent.as_deref());
        }
        self.actor = step.actor.as_deref().or(self.actor);
        self.now = step.wait.map_or(self.now, |wait| wait.after(self.now));
        let mut call = None;
        let event = if let Some(tool) = &step.call {
            self.calls += 1;
            call = Some((self.calls, step));
            let shared = self.file.server.as_ref().filter(|_| !OWN_TOOLS.contains(&tool.as_str()));
            let server = step.server.as_ref().or(shared);
            json!({"type": "tool_call", "id": self.calls, "server": server, "tool": tool, "arguments": step.with})
        } else if let Some(answer) = &step.approve {
            let held = self.held.take().ok_or_else(|| mistake("approve", "no earlier step waits for an approval"))?;
            call = held.call;
            json!({"type": "approval", "id": held.approval, "granted": *answer != false, "trust": answer.as_str()})
        } else if let Some(event) = plain_event(step) {
            event
        } else {
            return Ok(());
        };
        if !self.file.tools.is_empty() && self.introduced.insert(self.session) {
            self.send(
                json!({"type": "tools", "server": self.file.server, "tools": self.file.tools}),
                step.verb(),
                None,
            )?;
        }
        let sent = event.get("arguments").or(event.get("text")).cloned();
        let decision = self.send(event, step.verb(), call)?;
        let usual = if step.approve == Some(false.into()) { Expected::Deny } else { Expected::Allow };
        let expected = step.expect.unwrap_or(usual);
        check_verdict(expected, &decision, if step.expect.is_some() { "expect" } else { step.verb() })?;
        step.by.iter().try_for_each(|policy| check_author(policy, expected, &decision))?;
        check_content(step.becomes.as_ref(), sent, &decision, "becomes")?;
        call.filter(|_| decision.verdict == Verdict::Allow).map_or(Ok(()), |(id, step)| self.answer(id, step))
    }

    fn answer(&mut self, id: u64, step: &Step) -> Played {
        let Some(result) = &step.returns else { return Ok(()) };
        let event = json!({"type": "tool_result", "id": id, "result": result, "is_error": step.fails});
        let decision = self.send(event, "returns", None)?;
        let key = if step.expect_result.is_some() { "expect_result" } else { "returns" };
        check_verdict(step.expect_result.unwrap_or(Expected::Allow), &decision, key)?;
        check_content(step.result_becomes.as_ref(), Some(result.clone()), &decision, "result_becomes")
    }

    fn send(&mut self, mut event: Value, key: &str, call: Option<(u64, &'a Step)>) -> Played<Decision> {
        let context = [
            ("session", json!(self.session)),
            ("parent", json!(self.parent)),
            ("actor", json!(self.actor)),
            ("time", json!(self.now)),
        ];
        for (field, value) in context {
            event.as_object_mut().map(|fields| fields.entry(field).or_insert(value));
        }
        let decision = self.guard.decide(&Event::from_json(event).map_err(|error| mistake(key, error.0))?);
        // Such a denial must not pass for the one that the test expects.
        if let Some(error) = &decision.error {
            return Err(mistake(key, format!("the step could not be judged: {error}")));
        }
        self.fired.extend(decision.reasons.iter().chain(&decision.observed).map(|reason| reason.policy.to_string()));
        if let Some(ticket) = &decision.approval {
            self.held = Some(Held { approval: ticket.id.to_string(), call });
        }
        Ok(decision)
    }
}

/// The event of a step that needs nothing from earlier ones.
fn plain_event(step: &Step) -> Option<Value> {
    let prompt = |origin, text: &String| json!({"type": "prompt", "origin": origin, "text": text});
    let usage = step.usage.as_ref();
    let events = [
        step.prompt.as_ref().map(|text| prompt("person", text)),
        step.stranger.as_ref().map(|text| prompt("third_party", text)),
        step.response.as_ref().map(|text| json!({"type": "response", "text": text})),
        step.vouch.as_ref().map(|values| json!({"type": "vouch", "values": values.0})),
        usage.map(|it| json!({"type": "usage", "model": it.model, "cost_usd": it.cost_usd, "tokens": it.tokens})),
        step.event.clone().map(Value::Object),
    ];
    events.into_iter().flatten().next()
}

fn check_verdict(expected: Expected, decision: &Decision, key: &str) -> Played {
    if expected.admits(decision.verdict) {
        return Ok(());
    }
    let found = match decision.verdict {
        Verdict::Allow => "allow",
        Verdict::Ask => "ask",
        Verdict::Deny => "deny",
    };
    Err(differs(Problem::new(format!("expected {}, got {found}", expected.words())), key, decision))
}

/// An allow can be `by` a policy that changed something, or by one that only observes.
fn check_author(policy: &str, expected: Expected, decision: &Decision) -> Played {
    let deciding = decision.reasons.iter().filter(|reason| expected.admits(reason.verdict));
    let observing = decision.observed.iter().filter(|_| expected == Expected::Allow);
    let authors: Vec<_> = deciding.chain(observing).map(|reason| reason.policy.as_str()).collect();
    if authors.contains(&policy) {
        return Ok(());
    }
    let found = if authors.is_empty() { "no policy".into() } else { format!("`{}`", authors.join("`, `")) };
    let mut problem = Problem::new(format!("expected {} by `{policy}`, got it by {found}", expected.words()));
    problem.help = text::closest(policy, authors).map(|meant| format!("did you mean `{meant}`?"));
    Err(differs(problem, "by", decision))
}

fn check_content(expected: Option<&Value>, sent: Option<Value>, decision: &Decision, key: &str) -> Played {
    let Some(expected) = expected else { return Ok(()) };
    let held = decision.approval.as_ref().and_then(|ticket| ticket.arguments.as_ref());
    let changed = decision.arguments.as_ref().or(decision.result.as_ref()).or(held).cloned();
    let found = changed.or_else(|| decision.text.as_deref().map(Value::from)).or(sent);
    difference("", Some(expected), found.as_ref())
        .map_or(Ok(()), |words| Err(differs(Problem::new(words), key, decision)))
}

/// The first place at which two values differ, in words.
fn difference(path: &str, expected: Option<&Value>, found: Option<&Value>) -> Option<String> {
    let inner = |key: &dyn std::fmt::Display| if path.is_empty() { key.to_string() } else { format!("{path}.{key}") };
    match (expected, found) {
        (Some(Value::Object(expected)), Some(Value::Object(found))) => expected
            .keys()
            .chain(found.keys())
            .find_map(|key| difference(&inner(key), expected.get(key), found.get(key))),
        (Some(Value::Array(expected)), Some(Value::Array(found))) => (0..expected.len().max(found.len()))
            .find_map(|index| difference(&inner(&index), expected.get(index), found.get(index))),
        _ if expected == found => None,
        // 100 and 100.0 are one number.
        (Some(Value::Number(one)), Some(Value::Number(other)))
            if one.is_f64() != other.is_f64() && one.as_f64() == other.as_f64() =>
        {
            None
        }
        _ => {
            let [expected, found] = [expected, found].map(|value| {
                value.map_or("nothing".into(), |value| text::shorten(&value.to_string(), 160).into_owned())
            });
            let place = if path.is_empty() { String::new() } else { format!(" at `{path}`") };
            Some(format!("expected {expected}{place}, got {found}"))
        }
    }
}
