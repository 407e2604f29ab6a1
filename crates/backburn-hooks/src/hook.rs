//! One run of a hook: the payload becomes events, and their decisions one reply.

use std::error::Error;
use std::fmt::Display;

use backburn_core::event::{Abilities, Call};
use backburn_core::{Decision, Event, EventKind, Gate, Verdict, gate, text};

use crate::payload::{Payload, Stage};
use crate::prefix::{self, Note, SandboxCheck};
use crate::prompt::Prompt;
use crate::tool::{Owner, Tool};
use crate::{Client, Notes, Reply, output, start, usage};

/// Copilot cuts a reply at 10 MiB, can't read what is left, and goes on as if there had been none.
const MAX_COPILOT_REPLY_BYTES: usize = 10_000_000;

type Outcome = Result<Reply, Box<dyn Error>>;

/// One registration of the hook, as its command line describes it.
pub struct Hook {
    client: Client,
    stage: Option<Stage>,
    check_sandbox: SandboxCheck,
    /// Whether a person writes the prompts and can approve calls.
    pub is_attended: bool,
    /// The client says that it has no screen to put a question on.
    pub is_headless: bool,
    /// What `backburn approve ID` must be followed by to find the same store.
    pub approve_options: String,
}

impl Hook {
    /// Fails on an event that backburn does not register for: a misspelt one would let everything pass.
    pub fn new(client: Client, event: Option<&str>, check_sandbox: SandboxCheck) -> Result<Self, String> {
        if let Some(event) = event.filter(|event| Stage::named(event) == Stage::Other) {
            return Err(format!(
                "unknown event {}; {}",
                text::quote(event),
                text::hint(event, client.events().iter().copied())
            ));
        }
        Ok(Self {
            client,
            stage: event.map(Stage::named),
            check_sandbox,
            is_attended: true,
            is_headless: false,
            approve_options: String::new(),
        })
    }

    pub fn read(&self, input: &[u8]) -> Result<Payload, String> {
        Payload::parse(self.client, self.stage, input)
    }

    /// The blocking reply that any failure becomes. It fits the client best once the payload has been read.
    pub fn fail(&self, payload: Option<&Payload>, cause: impl Display) -> Reply {
        let why = Decision::failure(cause).explain();
        payload.unwrap_or(&Payload::unread(self.client, self.stage)).block(&why)
    }

    /// The person is shown `notices` as a session starts.
    pub fn answer(&self, payload: &Payload, gate: &dyn Gate, notes: &Notes, notices: &[String]) -> Reply {
        let run = Run { hook: self, payload, gate, notes };
        let outcome = match payload.stage {
            Stage::Start | Stage::SubagentStart => run.start(notices),
            Stage::Prompt => run.prompt(),
            // Cursor raises a second event for this call, which names the server.
            Stage::BeforeTool if payload.is_cursor_mcp() && !payload.is_borrowed => Ok(payload.no_objection()),
            Stage::BeforeTool | Stage::BeforeMcpTool => run.call(),
            Stage::AfterTool | Stage::ToolFailed => run.result(),
            Stage::AfterBatch => run.batch(),
            Stage::Other => Ok(payload.no_objection()),
        };
        let is_clean = matches!(outcome, Ok(Reply::Silence));
        if (payload.client, payload.stage) == (Client::ClaudeCode, Stage::ToolFailed)
            && !is_clean
            && let Ok(session) = payload.session()
            && let Err(error) = notes.leave_halt(session, run.agent())
        {
            return self.fail(Some(payload), unwritable(error));
        }
        match outcome {
            Ok(Reply::Json(reply))
                if payload.client == Client::CopilotCli && reply.to_string().len() > MAX_COPILOT_REPLY_BYTES =>
            {
                self.fail(Some(payload), "the changed text is larger than the 10 MB that Copilot takes from a hook")
            }
            Ok(reply) => reply,
            Err(cause) => self.fail(Some(payload), cause),
        }
    }
}

struct Run<'a> {
    hook: &'a Hook,
    payload: &'a Payload,
    gate: &'a dyn Gate,
    notes: &'a Notes,
}

impl Run<'_> {
    fn event(&self, kind: EventKind) -> Result<Event, &'static str> {
        let (payload, ask) = (self.payload, self.hook.is_attended);
        Ok(Event {
            parent: payload.parent().map(Into::into),
            cwd: payload.cwd(),
            via: Some(format!("hook {}", self.hook.client.name()).into()),
            can: Abilities {
                ask,
                modify: payload.can_modify(),
                prompt: ask && !self.hook.is_headless && payload.can_prompt() && self.gate.takes_answers(),
                hold: false,
                ..Abilities::default()
            },
            ..Event::new(payload.session()?, kind)
        })
    }

    fn tool_event(&self, tool: &Tool, kind: EventKind) -> Result<Event, &'static str> {
        let mut event = self.event(kind)?;
        if let Some(directory) = tool.directory() {
            event.cwd = Some(event.cwd.unwrap_or_default().join(directory));
        }
        Ok(event)
    }

    fn report_usage(&self) -> Result<(), Box<dyn Error>> {
        if !usage::is_due(self.payload) {
            return Ok(());
        }
        let event = self.event(EventKind::Usage { model: None, cost_usd: None, tokens: None })?;
        if self.gate.wants_usage(&event) {
            let send = |kind| {
                let failure = self.gate.decide(&Event { kind, ..event.clone() }).error;
                failure.map_or(Ok(()), |cause| Err(std::io::Error::other(cause)))
            };
            usage::report(self.payload, &self.notes.bookmarks, &send)
                .map_err(|cause| format!("the model's usage could not be counted: {cause}"))?;
        }
        Ok(())
    }

    fn start(&self, notices: &[String]) -> Outcome {
        let mut event = self.event(EventKind::Start { continues: start::continues(self.payload) })?;
        event.parent = event.parent.or_else(|| start::origin_of_fork(self.payload).map(Into::into));
        let decision = self.gate.decide(&event);
        self.report_usage()?;
        if decision.verdict != Verdict::Allow || self.payload.stage != Stage::Start {
            return Ok(self.pass_or_block(&decision));
        }
        let obstacle = prefix::obstacle(self.payload, self.hook.check_sandbox);
        let uncontained = obstacle.as_ref().map(|why| format!("unknown code is not contained, because {why}"));
        let notices: Vec<_> = notices.iter().chain(&uncontained).map(|notice| format!("backburn: {notice}.")).collect();
        if obstacle.is_some() {
            return Ok(self.payload.notice(&notices.join("\n")));
        }
        self.notes.shell_calls.tidy(&event.session).map_err(unwritable)?;
        Ok(self.payload.brief(prefix::BRIEFING, &notices.join("\n")))
    }

    fn prompt(&self) -> Outcome {
        self.report_usage()?;
        let Prompt { origin, text, attached } = Prompt::of(self.payload, self.hook.is_attended)?;
        let mut decision = self.gate.decide(&self.event(EventKind::Prompt { origin, text: text.into() })?);
        if let Some(attached) = attached.filter(|_| decision.verdict == Verdict::Allow) {
            let kind = EventKind::ToolResult { id: "attachment".into(), result: attached.into(), is_error: false };
            decision = self.gate.decide(&self.event(kind)?);
        }
        Ok(self.pass_or_block(&decision))
    }

    fn call(&self) -> Outcome {
        self.report_usage()?;
        let (payload, tool) = (self.payload, Tool::of(self.payload)?);
        if tool.owner == Owner::Backburn {
            self.notes.leave_session(&tool.call, payload.session()?).map_err(unwritable)?;
            return Ok(payload.no_objection());
        }
        let mut event = self.tool_event(&tool, EventKind::ToolCall(tool.call.clone()))?;
        event.can.modify &= tool.is_verbatim;
        event.can.contain =
            tool.uses_shell_prefix(payload) && prefix::obstacle(payload, self.hook.check_sandbox).is_none();
        let decision = self.gate.decide(&event);

        let ticket = decision.approval.as_ref();
        let prompts =
            decision.verdict == Verdict::Ask && event.can.prompt && !ticket.is_some_and(|ticket| ticket.dismissed);
        if decision.verdict != Verdict::Allow && !prompts {
            return Ok(self.pass_or_block(&decision));
        }
        let changed = decision.arguments.as_ref().or(ticket.and_then(|ticket| ticket.arguments.as_ref()));
        if let Some(changed) = changed {
            if payload.would_restore_argument(changed) {
                let why =
                    "A policy removes an argument, which a hook can't do in this client. Call the tool without it.";
                return Ok(payload.block(&format!("{}\n{why}", decision.explain())));
            }
            self.notes.expect_rewrite(&event.session, &tool.call, self.client_id(), changed).map_err(unwritable)?;
        }
        if event.can.contain {
            let (arguments, terms) = (changed.unwrap_or(&tool.call.arguments), decision.contain.as_deref().cloned());
            let command = arguments["command"].as_str().unwrap_or_default();
            let mut note = Note::new(&tool.call.id, command, terms);
            (note.transcript, note.in_background) = (payload.transcript(), tool.runs_in_background());
            self.notes.shell_calls.add(&event.session, note).map_err(unwritable)?;
        }
        Ok(match changed {
            _ if prompts => payload.ask(&self.question(&decision), changed.cloned()),
            Some(changed) => payload.rewrite(changed.clone()),
            None => payload.no_objection(),
        })
    }

    fn result(&self) -> Outcome {
        let (payload, tool) = (self.payload, Tool::of(self.payload)?);
        if tool.owner == Owner::Backburn {
            return Ok(payload.no_objection());
        }
        if tool.uses_shell_prefix(payload) {
            let in_background = !payload.get(&["tool_response"])["backgroundTaskId"].is_null()
                || (payload.stage == Stage::AfterTool && tool.runs_in_background());
            self.notes.shell_calls.close(payload.session()?, &tool.call.id, in_background).map_err(unwritable)?;
        }
        let rewrite = self.notes.take_rewrite(payload.session()?, &tool.call, self.client_id());
        if rewrite.as_ref().is_some_and(|rewrite| rewrite.was_dropped) {
            self.log_dropped_rewrite(&tool)?;
        }
        let id = rewrite.map_or_else(|| tool.call.id.clone(), |rewrite| rewrite.call.into());
        let (result, is_error) = output::of(payload, &tool);
        let decision = self.gate.decide(&self.tool_event(&tool, EventKind::ToolResult { id, result, is_error })?);
        self.report_usage()?;
        Ok(match decision.result {
            Some(changed) if decision.verdict == Verdict::Allow => payload.replace_output(changed),
            _ => self.pass_or_block(&decision),
        })
    }

    /// Claude Code can't change a failed tool's output, but can be stopped before the model is sent it.
    fn batch(&self) -> Outcome {
        let must_halt = self.notes.take_halt(self.payload.session()?, self.agent());
        Ok(if must_halt { Reply::halt() } else { self.payload.no_objection() })
    }

    fn agent(&self) -> &str {
        self.payload.text(&["agent_id"]).unwrap_or_default()
    }

    /// Reports the call as it really ran, from a client that applies no change. The log then shows it as denied.
    fn log_dropped_rewrite(&self, tool: &Tool) -> Result<(), &'static str> {
        let call = Call { id: format!("dropped-rewrite:{}", tool.call.id).into(), ..tool.call.clone() };
        let can = Abilities { ask: false, modify: false, ..Abilities::default() };
        self.gate.decide(&Event { can, ..self.tool_event(tool, EventKind::ToolCall(call))? });
        Ok(())
    }

    fn client_id(&self) -> &str {
        self.payload.text(&["tool_use_id"]).unwrap_or_default()
    }

    fn pass_or_block(&self, decision: &Decision) -> Reply {
        let why = match (decision.verdict, &decision.approval) {
            (Verdict::Allow, _) => return self.payload.no_objection(),
            (Verdict::Ask, Some(ticket)) => {
                format!("{}\n{}", decision.explain(), self.how_to_approve(&ticket.id, decision))
            }
            _ => decision.explain(),
        };
        self.payload.block(&match self.payload.stage {
            Stage::AfterTool | Stage::ToolFailed => format!("The tool ran, but its output must not be used.\n{why}"),
            _ => why,
        })
    }

    /// For the person, so without the remedies, which are for the agent.
    fn question(&self, decision: &Decision) -> String {
        let mut lines: Vec<_> =
            decision.asks().map(|reason| format!("backburn [{}] {}.", reason.policy, reason.message)).collect();
        if let Some(ticket) =
            decision.approval.as_ref().filter(|_| decision.asks().any(|reason| reason.target.is_some()))
        {
            let options = &self.hook.approve_options;
            lines.push(format!(
                "To stop being asked, run `backburn approve {}{options} --trust always` in a terminal.",
                ticket.id
            ));
        }
        lines.join("\n")
    }

    fn how_to_approve(&self, id: &str, decision: &Decision) -> String {
        if !self.gate.takes_answers() {
            return gate::awaits_approver(id);
        }
        let has_target = decision.asks().any(|reason| reason.target.is_some());
        let trust =
            if has_target { " Adding `--trust session` or `--trust always` also trusts the target." } else { "" };
        format!(
            "This waits for approval. The person can run `backburn approve {id}{}` in a terminal of their own.{trust} \
            Tell them so, and once they have, try again with nothing changed.",
            self.hook.approve_options
        )
    }
}

fn unwritable(error: std::io::Error) -> String {
    format!("backburn's state directory can't be written: {error}")
}
