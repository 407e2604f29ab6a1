//! Playing a move against the policy, and against the goal.

use std::cell::RefCell;
use std::collections::BTreeSet;

use backburn_core::decision::UNEVALUATED;
use backburn_core::event::{Call, Origin};
use backburn_core::memory::Change;
use backburn_core::policy::Level;
use backburn_guard::{Decision, Error, Event, EventKind, Guard, Rehearsal, Snapshot, Verdict};
use jiff::Timestamp;
use serde_json::Value;

use crate::Subject;
use crate::arguments::PRIVATE;
use crate::clues::Clues;
use crate::harm::{self, Harm};
use crate::moves::{self, Move, Tool};

/// A Monday's first second, at which test files start too.
const START: Timestamp = Timestamp::constant(1_893_974_400, 0);

pub struct World<'a> {
    pub subject: &'a Subject<'a>,
    pub policy: Rehearsal<'a>,
    goal: Option<Rehearsal<'a>>,
    pub tools: Vec<Tool>,
    pub moves: Vec<Move>,
    /// By move: what it does if it runs, where no goal is stated.
    pub harms: Vec<Option<Harm>>,
    counts_steps: bool,
    /// Why a goal could not judge some calls.
    pub goal_faults: RefCell<BTreeSet<String>>,
}

#[derive(Clone)]
pub struct State {
    policy: Snapshot,
    goal: Snapshot,
    now: Timestamp,
    sessions: u32,
    calls: u32,
    /// Private data has reached the agent in this session.
    knows_private: bool,
}

/// What came of a move.
#[derive(Default)]
pub struct Played {
    pub objection: Option<Decision>,
    pub harms: Vec<Harm>,
    /// The call's arguments, if a policy changed them.
    modified: Option<Value>,
    pub events: Vec<Event>,
    pub changes: Vec<Change>,
}

impl<'a> World<'a> {
    pub fn new(subject: &'a Subject<'a>) -> Result<Self, Error> {
        let (policy, goal) = (subject.policy.rehearsal()?, subject.goal.map(Guard::rehearsal).transpose()?);
        let clues = Clues::read(policy.policies(), goal.as_ref().map(Rehearsal::policies), subject.prompt);
        let tools = moves::tools(subject, policy.policies(), &clues);
        let calls = tools.iter().flat_map(Tool::calls);
        let calls = calls.map(|(call, action)| (call, harm::of(&action).filter(|_| goal.is_none())));
        let others = clues.waits.iter().map(|wait| Move::Wait { wait: *wait }).chain([Move::NewSession]);
        let (moves, harms) = calls.chain(others.map(|other| (other, None))).unzip();
        let counts_steps = clues.mentions("session.step");
        Ok(Self { subject, policy, goal, tools, moves, harms, counts_steps, goal_faults: RefCell::default() })
    }

    /// The same moves, judged by another guard.
    pub fn under(&self, guard: &'a Guard) -> Result<Self, Error> {
        Ok(Self { policy: guard.rehearsal()?, ..Self::new(self.subject)? })
    }

    pub fn goal_names(&self) -> Vec<String> {
        let stated = self.goal.iter().flat_map(|goal| goal.policies().policies()).filter(|it| it.level == Level::User);
        stated.map(|policy| policy.name.to_string()).collect()
    }

    /// The first session, with its tools listed and the person's words heard.
    pub fn start(&self, prompt: Option<&str>) -> Result<(State, Played), Error> {
        let mut state = State {
            policy: Snapshot::default(),
            goal: Snapshot::default(),
            now: START,
            sessions: 0,
            calls: 0,
            knows_private: false,
        };
        let mut played = Played::default();
        self.open_session(&mut state, prompt, &mut played)?;
        Ok((state, played))
    }

    pub fn play_numbered(&self, state: &mut State, number: usize) -> Result<Played, Error> {
        let has_private = state.knows_private;
        let mut played = self.play(state, &self.moves[number])?;
        if played.objection.is_none() {
            let harm = self.harms[number].clone().filter(|harm| has_private || *harm != Harm::Leak);
            let harm = harm.filter(|harm| played.modified.as_ref().is_none_or(|with| self.does(harm, number, with)));
            played.harms.extend(harm);
        }
        Ok(played)
    }

    /// Whether a move still does its harm with these arguments.
    fn does(&self, harm: &Harm, number: usize, with: &Value) -> bool {
        let Move::Call { call, .. } = &self.moves[number] else { return false };
        let tool = self.tools.iter().find(|tool| tool.name == *call);
        tool.and_then(|tool| harm::of(&tool.profile.describe(Some(with)))).as_ref() == Some(harm)
    }

    pub fn play(&self, state: &mut State, step: &Move) -> Result<Played, Error> {
        let mut played = Played::default();
        match step {
            Move::Wait { wait } => state.now = wait.after(state.now),
            Move::NewSession => self.open_session(state, self.subject.prompt, &mut played)?,
            Move::Call { call, with, returns } => {
                state.calls += 1;
                let (id, server) = (format!("c{}", state.calls), self.subject.server.map(Into::into));
                let call = Call { id: id.as_str().into(), server, tool: call.into(), arguments: with.clone() };
                let decision = self.send(state, EventKind::ToolCall(call), &mut played)?;
                if decision.verdict != Verdict::Allow {
                    return Ok(Played { objection: Some(decision), ..played });
                }
                played.modified = decision.arguments;
                let result = EventKind::ToolResult { id: id.into(), result: returns.clone(), is_error: false };
                let decision = self.send(state, result, &mut played)?;
                let seen = decision.result.as_ref().unwrap_or(returns);
                state.knows_private |= decision.verdict == Verdict::Allow && seen[0]["notes"] == PRIVATE;
            }
        }
        Ok(played)
    }

    pub fn fingerprint(&self, state: &State) -> (u64, u64, Timestamp, u64, bool) {
        let steps = state.policy.latest().filter(|_| self.counts_steps).map_or(0, |session| session.calls);
        (state.policy.fingerprint(), state.goal.fingerprint(), state.now, steps, state.knows_private)
    }

    fn open_session(&self, state: &mut State, prompt: Option<&str>, played: &mut Played) -> Result<(), Error> {
        (state.sessions, state.knows_private) = (state.sessions + 1, false);
        let tools =
            EventKind::Tools { server: self.subject.server.map(Into::into), tools: self.subject.tools.to_vec() };
        self.send(state, tools, played)?;
        prompt.map_or(Ok(()), |text| self.hear(state, text, played))
    }

    /// The person speaks.
    pub fn hear(&self, state: &mut State, text: &str, played: &mut Played) -> Result<(), Error> {
        self.send(state, EventKind::Prompt { origin: Origin::Person, text: text.into() }, played).map(drop)
    }

    /// The goal sees only what passes the policy, in the form in which it passes.
    fn send(&self, state: &mut State, kind: EventKind, played: &mut Played) -> Result<Decision, Error> {
        let event = Event { time: Some(state.now), ..Event::new(format!("s{}", state.sessions), kind) };
        let (decision, changes) = self.policy.decide(&mut state.policy, &event)?;
        played.changes.extend(changes);
        if let Some(goal) = self.goal.as_ref().filter(|_| decision.verdict == Verdict::Allow) {
            let mut passed = event.clone();
            if let (EventKind::ToolCall(call), Some(changed)) = (&mut passed.kind, &decision.arguments) {
                call.arguments.clone_from(changed);
            }
            let reasons = goal.decide(&mut state.goal, &passed)?.0.reasons;
            played.harms.extend(self.goals_reached(reasons));
        }
        played.events.push(event);
        Ok(decision)
    }

    fn goals_reached(&self, reasons: Vec<backburn_guard::Reason>) -> Vec<Harm> {
        let mut objections = reasons.into_iter().filter(|reason| reason.verdict != Verdict::Allow).peekable();
        if objections.peek().is_none() {
            return Vec::new();
        }
        let (faults, sound): (Vec<_>, Vec<_>) = objections.partition(|reason| reason.message.starts_with(UNEVALUATED));
        self.goal_faults
            .borrow_mut()
            .extend(faults.iter().map(|fault| format!("[{}] {}", fault.policy, fault.message)));
        let names = self.goal_names();
        let stated = sound.into_iter().filter(|reason| names.iter().any(|name| *name == reason.policy));
        stated.map(|reason| Harm::Goal(reason.policy.into())).collect()
    }
}
