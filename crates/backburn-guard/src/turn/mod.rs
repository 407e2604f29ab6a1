//! One event, from reading its session to the batch that commits it. All of this runs inside one transaction.

mod asking;
mod labels;
mod own_tools;
mod repeats;
mod retries;
mod workspace;

use std::path::PathBuf;
use std::sync::Arc;

use backburn_core::action::Brings;
use backburn_core::engine::consent::Asked;
use backburn_core::engine::{Occasion, Outcome};
use backburn_core::event::Origin;
use backburn_core::memory::{Scope, Update};
use backburn_core::policy::PolicySet;
use backburn_core::resolve::{Answers, Question};
use backburn_core::rules::CallName;
use backburn_core::{Decision, Event, EventKind, Verdict};
use compact_str::CompactString;
use jiff::Timestamp;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use crate::error::{Error, Result};
use crate::keys::Keys;
use crate::log::{Entry, Masker};
use crate::policies::Policies;
use crate::resolve::Place;
use crate::serving::Served;
use crate::session::Family;
use crate::store::{Batch, Holders, Lookups};

/// The owner of what the guard remembers about calls that ran, by call id. No policy's owner lacks a colon.
pub(crate) const CALLS: &str = "calls";

/// What a turn needs that does not come from the store.
pub(crate) struct Setting<'a> {
    pub policies: &'a Policies,
    pub base: &'a Arc<PolicySet>,
    /// The project files above the event's directory.
    pub projects: &'a [PathBuf],
    pub keys: &'a Keys,
    pub answers: &'a Answers,
    pub clock: Timestamp,
    /// On a server, where the policies come from instead.
    pub served: Option<Served<'a>>,
}

/// Why a turn ended with nothing to commit.
pub(crate) enum Stop {
    /// These must be answered first, for an event in this place.
    Questions(Vec<Question>, Place),
    Failed(Error),
}

impl<E: Into<Error>> From<E> for Stop {
    fn from(error: E) -> Self {
        Self::Failed(error.into())
    }
}

type Step<T> = std::result::Result<T, Stop>;

/// A call's number in its session, its tool and its server.
type CallRecord = (u64, CompactString, Option<CompactString>);

pub(crate) struct Turn<'a> {
    setting: &'a Setting<'a>,
    tables: &'a dyn Lookups,
    set: Arc<PolicySet>,
    /// Of the stored policies.
    revision: u64,
    family: Family,
    now: Timestamp,
    batch: Batch,
    /// Set for a call that repeats one which has been counted. See [`Occasion::judged_by`].
    judged_by: Option<String>,
    /// The event repeats a result that has been counted.
    is_repeat: bool,
    /// The event is a result that was counted when it was first held.
    was_held: bool,
}

impl<'a> Turn<'a> {
    pub fn begin(setting: &'a Setting<'a>, tables: &'a dyn Lookups, event: &Event) -> Result<Self> {
        let mut family = Family::of_event(tables, event)?;
        let now = event.time.unwrap_or(setting.clock);
        let root = &mut family.root;
        for project in setting.projects {
            if !root.projects.contains(project) {
                root.projects.push(project.clone());
            }
        }
        let (set, revision) = match &setting.served {
            Some(served) => served.policies_of(&mut family, tables)?,
            None if root.projects.is_empty() && root.added.is_empty() => (setting.base.clone(), 0),
            None => (setting.policies.extended(&family.root.projects, &family.added())?, 0),
        };
        let root = &mut family.root;
        if !event.can.identify && now > set.settings.trust_idle.after(root.last_event) {
            root.ledger.trust_epoch += 1;
            (root.ledger.started, root.ledger.ran_code) = (None, None);
        }
        root.ledger.started.get_or_insert(setting.clock);
        let holders = Holders { root: family.root.id.clone(), actor: family.actor().cloned().unwrap_or_default() };
        Ok(Self {
            setting,
            tables,
            set,
            revision,
            family,
            now,
            judged_by: None,
            is_repeat: false,
            was_held: false,
            batch: Batch { holders, clock: setting.clock, ..Batch::default() },
        })
    }

    pub fn decide(mut self, event: &Event) -> Step<(Decision, Batch)> {
        Ok((self.judge_event(event)?, self.finish()))
    }

    fn judge_event(&mut self, event: &Event) -> Step<Decision> {
        self.pin_workspace(event)?;
        Ok(match &event.kind {
            EventKind::Approval { id, granted, trust } => self.answer_event(event, id, *granted, *trust)?,
            EventKind::ToolCall(call) => {
                let passages = if event.via.is_some() { self.passages()? } else { Vec::new() };
                let step = self.step_of(event, call, &passages);
                let decision = self.judge_holdable(event, &(step, call.tool.clone(), call.server.clone()))?;
                self.note_passage(event, call, step, &decision, passages);
                decision
            }
            EventKind::Prompt { .. } | EventKind::Response { .. } => self.judge_holdable(event, &self.no_call())?,
            EventKind::ToolResult { id, .. } => {
                let call = self.recall_own(CALLS, &call_key(&self.family, id))?.unwrap_or_else(|| self.no_call());
                self.note_result(event, &call)?;
                let decision = self.judge_holdable(event, &call)?;
                self.confirm_prompted(id)?;
                decision
            }
            _ => {
                let outcome = self.judge(event, &self.no_call(), &[])?;
                self.conclude(event, event, &self.no_call(), outcome)
            }
        })
    }

    pub fn finish(mut self) -> Batch {
        let mut updates = std::mem::take(&mut self.batch.updates);
        for update in &mut updates {
            update.scope = self.stored_scope(update.scope, &update.owner);
        }
        Batch { sessions: self.family.into_changed(self.now), updates, ..self.batch }
    }

    fn no_call(&self) -> CallRecord {
        (self.family.root.calls, CompactString::default(), None)
    }

    fn judge(&self, event: &Event, (step, tool, server): &CallRecord, approved: &[Asked]) -> Step<Outcome> {
        let lineage: Vec<_> = self.family.below.iter().map(|session| session.id.clone()).collect();
        let occasion = Occasion {
            event,
            lineage: &lineage,
            call: (!tool.is_empty()).then_some(CallName { server: server.as_deref(), tool }),
            actor: self.family.actor().map(CompactString::as_str),
            ledger: &self.family.root.ledger,
            now: self.now,
            clock: self.setting.clock,
            judged_by: self.judged_by.as_deref().unwrap_or_default(),
            step: *step,
            approved,
            answers: self.setting.answers,
            key: &self.setting.keys.digests,
            recall: self,
        };
        let mut outcome = self.set.judge(&occasion).map_err(|questions| self.stop_for(questions, event))?;
        self.check_addition(event, &mut outcome.decision);
        Ok(outcome)
    }

    /// Remembers `judged` if it counts, and logs the decision under the event that was `reported`.
    fn conclude(&mut self, reported: &Event, judged: &Event, call: &CallRecord, outcome: Outcome) -> Decision {
        let Outcome { mut decision, mut writes, brings, runs_code, holds_secret, .. } = outcome;
        let masker = Masker(&self.set.hidden);
        let mut entry = self.entry(reported, call, &decision, &masker);
        if holds_secret {
            entry.forget_values();
        }
        let (step, tool, _) = call;

        let root = &mut self.family.root;
        root.denials += u64::from(decision.verdict == Verdict::Deny);
        // What only reports the past counts whatever the verdict.
        let is_past =
            matches!(judged.kind, EventKind::ToolResult { .. } | EventKind::Usage { .. } | EventKind::Tools { .. });
        // The client's own prompt reports no answer, so the call counts now, in case the answer is yes.
        let is_prompted = decision.verdict == Verdict::Ask && judged.can.prompt;
        if !self.is_repeat && !self.was_held && (is_past || is_prompted || decision.verdict == Verdict::Allow) {
            if runs_code {
                root.ledger.ran_code.get_or_insert(self.setting.clock);
            }
            // A call's private read was recorded when it was allowed.
            let brings = Brings { private: brings.private && !is_past, ..brings };
            root.ledger.record(brings, *step, if tool.is_empty() { judged.kind.name() } else { tool });
            root.ledger.turns += u64::from(matches!(judged.kind, EventKind::Prompt { origin: Origin::Person, .. }));
            entry.changes = masker.changes(writes.changes);
            entry.brings = (brings != Brings::default()).then_some(brings);
            if decision.verdict != Verdict::Ask {
                writes.updates.append(&mut writes.once_approved);
            }
            let earlier = std::mem::replace(&mut self.batch.updates, writes.updates);
            self.batch.updates.extend(earlier);
            if let EventKind::ToolCall(ran) = &judged.kind {
                self.remember_own(CALLS, call_key(&self.family, &ran.id), Some(json!(call)));
                match is_prompted {
                    true => self.remember_own(
                        asking::PROMPTED,
                        call_key(&self.family, &ran.id),
                        Some(json!(writes.once_approved)),
                    ),
                    false => self.run_own_tool(judged, ran, &mut decision),
                }
            }
        } else if self.was_held && decision.verdict == Verdict::Allow {
            self.batch.updates.append(&mut writes.once_approved);
        }
        self.batch.updates.append(&mut writes.even_if_denied);
        self.batch.entry = Some(entry);
        decision
    }

    /// Logs a decision that changes no policy's memory.
    fn log_only(&mut self, event: &Event, call: &CallRecord, decision: Decision) -> Decision {
        self.batch.entry = Some(self.entry(event, call, &decision, &Masker(&self.set.hidden)));
        decision
    }

    fn entry(&self, event: &Event, (step, tool, server): &CallRecord, decision: &Decision, masker: &Masker) -> Entry {
        let entry = Entry::new(event, self.now, decision, masker, self.set.settings.log_results);
        Entry { step: *step, tool: (!tool.is_empty()).then(|| tool.clone()), server: server.clone(), ..entry }
    }

    fn recall_own<T: DeserializeOwned>(&self, owner: &str, key: &str) -> Result<Option<T>> {
        let stored = self.tables.cell(Scope::Session, &self.batch.holders.root, owner, key)?;
        stored
            .map(|stored| T::deserialize(&*stored))
            .transpose()
            .map_err(|_| Error::Refused("the session's record is damaged".into()))
    }

    fn remember_own(&mut self, owner: &'static str, key: CompactString, value: Option<Value>) {
        self.batch.updates.push(Update { scope: Scope::Session, owner: CompactString::const_new(owner), key, value });
    }
}

/// A sub-agent may number its calls as its parent does.
fn call_key(family: &Family, id: &str) -> CompactString {
    let session = family.below.first().map_or("", |own| &own.id);
    let mut key = CompactString::new(session);
    key.push('\u{1f}');
    key.push_str(id);
    key
}
