//! The guard: runs each event's turn in a transaction.

mod expiry;
mod records;
pub mod rehearsal;

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::{Path, PathBuf};
use std::sync::atomic::AtomicI64;
use std::time::{Duration, Instant};

use backburn_core::containment::Containment;
use backburn_core::gate::{ApprovalStatus, GateError};
use backburn_core::policy::{PolicySet, Settings, Spec};
use backburn_core::resolve::{Answers, Question};
use backburn_core::{Decision, Event, EventKind, Gate, text};
use jiff::Timestamp;

use crate::approval::{Approval, Held};
use crate::builder::Builder;
use crate::error::{Error, Result};
use crate::keys::Keys;
use crate::log::{Entry, Masker};
use crate::policies::Policies;
use crate::resolve::{self, Place};
use crate::serving::{Shelves, Submission, Submitted};
use crate::session::Family;
use crate::store::{self, Batch, Cells, Holders, Store, StoreLocation, Tables};
use crate::turn::{Setting, Stop, Turn};

/// Paths and then models, for the call and its modified forms, and some slack for memory that changes in between.
pub(crate) const MAX_RESOLVE_ROUNDS: usize = 10;
const POLL: Duration = Duration::from_millis(50);

/// Judges events and remembers them. Share one between threads; many processes can share its SQLite store.
pub struct Guard {
    pub(crate) policies: Policies,
    pub(crate) store: Box<dyn Store>,
    pub(crate) keys: Keys,
    directory: PathBuf,
    settings: Settings,
    next_sweep: AtomicI64,
    asks_models: bool,
    /// Set if it serves other machines.
    pub(crate) shelves: Option<Shelves>,
}

impl Guard {
    pub fn builder() -> Builder {
        Builder::default()
    }

    pub(crate) fn new(
        policies: Policies,
        location: &StoreLocation,
        directory: PathBuf,
        shelves: Option<Shelves>,
    ) -> Result<Self> {
        let settings = policies.files(Timestamp::now())?.set.settings;
        let (store, secret) = store::open(location)?;
        Ok(Self {
            policies,
            store,
            keys: Keys::new(&secret),
            directory,
            settings,
            next_sweep: AtomicI64::new(0),
            asks_models: true,
            shelves,
        })
    }

    /// Calls no model's endpoint. A policy that wants one does what it does when its model gives no answer.
    #[must_use]
    pub fn without_models(self) -> Self {
        Self { asks_models: false, ..self }
    }

    /// The settings as they were when the guard was opened.
    pub fn settings(&self) -> Settings {
        self.settings
    }

    /// What an operator should know about how the policy files apply in the guard's directory.
    pub fn notices(&self) -> Result<Vec<String>> {
        let (_, projects) = self.policies.current(&self.directory, Timestamp::now())?;
        Ok(self.policies.extended(&projects, &[])?.notices.clone())
    }

    /// The terms on which code is contained in the project that `directory` is in.
    pub fn containment(&self, directory: &Path) -> Result<Containment> {
        let (mut answers, place) =
            (Answers::default(), Place { cwd: Some(directory.into()), roots: Vec::new(), projects: Vec::new() });
        resolve::answer(vec![Question::Workspace], &place, &self.directory, &mut answers);
        if answers.workspace.is_empty() {
            return Err(Error::Refused(
                "the home folder, or one above it, is no project; go to a project's folder".into(),
            ));
        }
        let (set, _) = self.policies.current(&self.directory, Timestamp::now())?;
        self.read(|tables| {
            Ok(set.containment(&answers.workspace, &Cells(tables, &Holders::default()), &self.keys.digests)?)
        })
    }

    pub(crate) fn read<T>(&self, work: impl Fn(&dyn Tables) -> Result<T>) -> Result<T> {
        let mut found = None;
        self.store.read(&mut |tables| work(tables).map(|value| found = Some(value)))?;
        found.ok_or_else(|| Error::Refused("the store gave no answer".into()))
    }

    pub(crate) fn change_approval(
        &self,
        id: &str,
        change: impl Fn(&mut Turn, Approval, &Held) -> Result<()>,
    ) -> Result<()> {
        let (clock, answers) = (Timestamp::now(), Answers::default());
        let files = self.policies.files(clock)?;
        let served = self.served(&files, None).ok();
        let (policies, keys) = (&self.policies, &self.keys);
        let setting = Setting { policies, base: &files.set, projects: &[], keys, answers: &answers, clock, served };
        self.store.transact(&mut |tables| {
            let approval = find_approval(tables, id)?;
            let held = approval.held(&self.keys)?;
            let mut turn = Turn::begin(&setting, tables, &held.event)?;
            change(&mut turn, approval, &held)?;
            Ok(Some(turn.finish()))
        })
    }

    fn directory_of<'a>(&'a self, cwd: Option<&'a Path>) -> std::borrow::Cow<'a, Path> {
        match cwd {
            Some(cwd) if cwd.is_absolute() => cwd.into(),
            Some(cwd) => self.directory.join(cwd).into(),
            None => self.directory.as_path().into(),
        }
    }

    /// The denial that a failure becomes, and whether the store is fit to log it.
    pub(crate) fn guarded<T>(work: impl FnOnce() -> Result<T>) -> std::result::Result<T, (Box<Decision>, bool)> {
        let (failure, is_logged) = match catch_unwind(AssertUnwindSafe(work)) {
            Ok(Ok(done)) => return Ok(done),
            Ok(Err(error @ (Error::Store { .. } | Error::Event(_)))) => (Decision::failure(error), false),
            Ok(Err(error)) => (Decision::failure(error), true),
            Err(_) => (Decision::failure("an internal error, which is a bug in backburn"), true),
        };
        Err((Box::new(failure), is_logged))
    }

    pub(crate) fn log_failure(tables: &dyn Tables, event: &Event, failure: &Decision) -> Result<Batch> {
        let (clock, mut family) = (Timestamp::now(), Family::of_event(tables, event)?);
        family.root.denials += 1;
        // With no policies to say what must be hidden, the event's content is left out.
        let mut entry = Entry { detail: None, ..Entry::new(event, clock, failure, &Masker(&[]), false) };
        if let EventKind::ToolCall(call) = &event.kind {
            (entry.server, entry.tool) = (call.server.clone(), Some(call.tool.clone()));
        }
        let holders = Holders { root: family.root.id.clone(), ..Holders::default() };
        let sessions = family.into_changed(event.time.unwrap_or(clock));
        Ok(Batch { holders, clock, sessions, entry: Some(entry), ..Batch::default() })
    }

    fn try_decide(&self, event: &Event) -> Result<Decision> {
        event.validate()?;
        let (mut clock, mut first_question) = (Timestamp::now(), None);
        let (base, projects) = self.policies.current(&self.directory_of(event.cwd.as_deref()), clock)?;
        self.sweep_if_due(clock, &base.settings)?;

        let mut answers = Answers::default();
        for _ in 0..MAX_RESOLVE_ROUNDS {
            let setting = Setting {
                policies: &self.policies,
                base: &base,
                projects: &projects,
                keys: &self.keys,
                answers: &answers,
                clock,
                served: None,
            };
            let (mut decided, mut open) = (None, None);
            self.store.transact(&mut |tables| match Turn::begin(&setting, tables, event)?.decide(event) {
                Ok((decision, batch)) => {
                    decided = Some(decision);
                    Ok(Some(batch))
                }
                Err(Stop::Questions(questions, place)) => {
                    // A store may run this again, and then only the last run counts.
                    (decided, open) = (None, Some((questions, place)));
                    Ok(None)
                }
                Err(Stop::Failed(error)) => Err(error),
            })?;
            if let Some(decision) = decided {
                return Ok(decision);
            }
            if let Some((questions, place)) = open {
                if !self.asks_models {
                    resolve::decline(&questions, &mut answers);
                } else if questions.iter().any(|question| matches!(question, Question::Model(_))) {
                    resolve::consult(&questions, *first_question.get_or_insert_with(Instant::now), &mut answers);
                    // A model takes seconds, in which an approval may expire and later events be recorded.
                    clock = Timestamp::now();
                }
                resolve::answer(questions, &place, &self.directory, &mut answers);
            }
        }
        Err(Error::kept_changing())
    }
}

impl Gate for Guard {
    fn decide(&self, event: &Event) -> Decision {
        if self.shelves.is_some() {
            return match self.submit(&Submission { event: event.clone(), retry_key: None, machine: None }) {
                Submitted::Decided(decision) => decision,
                Submitted::Questions(_) => Decision::failure(Error::kept_changing()),
            };
        }
        Self::guarded(|| self.try_decide(event)).unwrap_or_else(|(failure, is_logged)| {
            if is_logged {
                // If this fails too, the event is denied all the same.
                _ = self.store.transact(&mut |tables| Self::log_failure(tables, event, &failure).map(Some));
            }
            *failure
        })
    }

    fn wants_usage(&self, event: &Event) -> bool {
        let reads_usage =
            |spec: &Spec| spec.rule == "budget" || spec.with.iter().any(|with| with.contains_key("models"));
        let has_reader = |set: &PolicySet| set.policies().any(|policy| reads_usage(&policy.spec));
        let found = self.read(|tables| {
            if self.shelves.is_some() {
                return Ok(has_reader(&*self.served_policies(tables, event)?));
            }
            let (base, mut projects) =
                self.policies.current(&self.directory_of(event.cwd.as_deref()), Timestamp::now())?;
            let family = Family::of_event(tables, event)?;
            projects.retain(|project| !family.root.projects.contains(project));
            let (projects, added) = ([family.root.projects.as_slice(), &projects].concat(), family.added());
            let is_extended = !projects.is_empty() || !added.is_empty();
            Ok(has_reader(&*if is_extended { self.policies.extended(&projects, &added)? } else { base }))
        });
        // A failure must not leave spending uncounted.
        found.unwrap_or(true)
    }

    fn await_answer(&self, id: &str, timeout: Duration) -> std::result::Result<ApprovalStatus, GateError> {
        let started = Instant::now();
        loop {
            let status = self.read(|tables| find_approval(tables, id))?.status_at(Timestamp::now());
            let left = timeout.saturating_sub(started.elapsed());
            if status != ApprovalStatus::Pending || left.is_zero() {
                return Ok(status);
            }
            std::thread::sleep(POLL.min(left));
        }
    }

    fn dismiss(&self, id: &str) -> std::result::Result<(), GateError> {
        Ok(self.change_approval(id, |turn, approval, held| turn.dismiss(approval, held))?)
    }

    fn withdraw(&self, id: &str) -> std::result::Result<(), GateError> {
        Ok(self.store.transact(&mut |tables| {
            let approval = Some(find_approval(tables, id)?).filter(|approval| approval.is_open(Timestamp::now()));
            Ok(approval.map(|approval| Batch {
                approvals: vec![Approval { status: ApprovalStatus::Withdrawn, ..approval }],
                durable: true,
                ..Batch::default()
            }))
        })?)
    }
}

impl From<Error> for GateError {
    fn from(error: Error) -> Self {
        Self(error.to_string())
    }
}

fn find_approval(tables: &dyn Tables, id: &str) -> Result<Approval> {
    let found = tables.approval(&id.trim().to_ascii_lowercase())?;
    found.ok_or_else(|| {
        Error::Refused(format!("there is no approval {}; `backburn approvals` lists them", text::quote(id)))
    })
}

fn family(tables: &dyn Tables, id: &str) -> Result<Family> {
    let missing = || Error::Refused(format!("there is no session {}; `backburn sessions` lists them", text::quote(id)));
    Family::above(tables, tables.session(id)?.ok_or_else(missing)?)
}
