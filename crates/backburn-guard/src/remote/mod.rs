//! A team server as a [`Gate`].

mod connection;
mod link;

use std::time::{Duration, Instant};

use backburn_core::gate::{ApprovalStatus, GateError};
use backburn_core::{Decision, Event, Gate, Verdict};
pub use connection::Connection;
use link::{Link, Query};
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use ureq::http::{Method, StatusCode};

use crate::builder::Builder;
use crate::error::{Error, Result};
use crate::guard::MAX_RESOLVE_ROUNDS;
use crate::serving::Machine;
use crate::{home, keys};

/// Below the time after which proxies commonly cut a quiet request.
const LONGEST_POLL: Duration = Duration::from_secs(25);
const LONGEST_TIMEOUT: Duration = Duration::from_secs(3600);

/// Has a server judge each event, and tells it what only this machine knows. Share one between threads.
///
/// An event is tried again until the timeout, and counts once. With no sound answer by then, it is denied.
/// A process may go on using it after a `fork`.
pub struct Remote {
    link: Link,
    machine: Builder,
    timeout: Duration,
}

/// What a server says about a token, and about itself.
#[derive(Clone, Debug, Deserialize)]
pub struct Identity {
    pub name: String,
    pub role: String,
    pub actor: Option<String>,
    pub version: String,
    pub approval_wait_seconds: f64,
    pub wants_usage: bool,
}

#[derive(Serialize)]
struct Report<'a> {
    #[serde(flatten)]
    event: &'a Event,
    machine: &'a Machine,
}

impl Remote {
    pub const DEFAULT_TIMEOUT: Duration = Duration::from_secs(8);

    /// Sends nothing yet. `machine` names the home and directory, as it would for a local guard; its policy is not used.
    pub fn new(connection: &Connection, machine: Builder) -> Result<Self> {
        // Else any user could escape that file by naming a server of their own.
        let managed = machine.managed.as_deref().unwrap_or(home::managed_file());
        if managed.try_exists().map_err(Error::file(managed))? {
            return Err(Error::Refused(format!(
                "the administrator's policy {} governs this machine, and a server would set it aside",
                managed.display()
            )));
        }
        Ok(Self { link: Link::new(connection)?, machine, timeout: Self::DEFAULT_TIMEOUT })
    }

    /// How long one decision may take, with its retries. At most an hour.
    #[must_use]
    pub fn timeout(self, timeout: Duration) -> Self {
        Self { timeout: timeout.min(LONGEST_TIMEOUT), ..self }
    }

    pub fn url(&self) -> &str {
        self.link.address.as_str().trim_end_matches('/')
    }

    pub fn identity(&self) -> Result<Identity> {
        self.get("me", self.timeout)
    }

    /// For a look-up that has a safe default, and must leave time for the decision that follows.
    fn glance(&self, path: &str) -> Option<Identity> {
        self.get(path, self.timeout / 8).ok()
    }

    fn get<T: DeserializeOwned>(&self, path: &str, timeout: Duration) -> Result<T> {
        self.read(&self.link.send(&Query::bare(Method::GET, path), Instant::now() + timeout)?.1)
    }

    fn read<T: DeserializeOwned>(&self, body: &[u8]) -> Result<T> {
        serde_json::from_slice(body).map_err(|_| self.link.fault("gave an answer that is not backburn's"))
    }

    fn try_decide(&self, event: &Event) -> Result<Decision> {
        event.validate()?;
        let (deadline, mut machine) = (Instant::now() + self.timeout, self.machine.machine(event)?);
        let key = format!("{:032x}", u128::from_le_bytes(keys::random()?));
        for _ in 0..MAX_RESOLVE_ROUNDS {
            let body = serde_json::to_vec(&Report { event, machine: &machine })
                .map_err(|error| Error::Refused(format!("the event can't be sent: {error}")))?;
            let query = Query { method: Method::POST, path: "events", body: &body, retry_key: Some(&key) };
            match self.link.send(&query, deadline)? {
                (StatusCode::OK, body) => {
                    let decision = Some(self.read(&body)?).filter(|decision| is_sound(decision, event));
                    return decision.ok_or_else(|| self.link.fault("gave a decision that contradicts itself"));
                }
                (StatusCode::ACCEPTED, body) => machine.answer(self.read(&body)?),
                (status, _) => return Err(self.link.fault(format!("answered {status}"))),
            }
        }
        Err(self.link.fault("kept asking about this machine's files"))
    }
}

/// Whether a front end can act on the verdict alone.
fn is_sound(decision: &Decision, event: &Event) -> bool {
    let is_plain = |id: &str| (1..=64).contains(&id.len()) && id.bytes().all(|byte| byte.is_ascii_alphanumeric());
    decision.reasons.iter().all(|reason| reason.verdict <= decision.verdict)
        && (decision.error.is_none() || decision.verdict == Verdict::Deny)
        && (decision.contain.is_none() || event.can.contain)
        && decision.approval.as_ref().map_or(decision.verdict != Verdict::Ask, |ticket| is_plain(&ticket.id))
}

fn encoded(name: &str) -> impl std::fmt::Display {
    utf8_percent_encode(name, NON_ALPHANUMERIC)
}

impl Gate for Remote {
    fn decide(&self, event: &Event) -> Decision {
        self.try_decide(event).unwrap_or_else(Decision::failure)
    }

    fn wants_usage(&self, event: &Event) -> bool {
        // A project's file may hold a budget that the server has yet to see, and a failure must leave nothing uncounted.
        let session = event.parent.as_ref().unwrap_or(&event.session);
        !self.machine.machine(event).is_ok_and(|machine| machine.projects.is_empty())
            || self.glance(&format!("me?session={}", encoded(session))).is_none_or(|identity| identity.wants_usage)
    }

    fn takes_answers(&self) -> bool {
        false
    }

    fn approval_wait(&self) -> Option<Duration> {
        Duration::try_from_secs_f64(self.glance("me")?.approval_wait_seconds).ok()
    }

    fn await_answer(&self, approval: &str, timeout: Duration) -> std::result::Result<ApprovalStatus, GateError> {
        #[derive(Deserialize)]
        struct Held {
            status: ApprovalStatus,
        }
        let started = Instant::now();
        loop {
            let (asked, wait) = (Instant::now(), timeout.saturating_sub(started.elapsed()).min(LONGEST_POLL));
            let path = format!("approvals/{}?wait={}", encoded(approval), wait.as_secs());
            let Held { status } = self.get(&path, wait + self.timeout)?;
            if status != ApprovalStatus::Pending || started.elapsed() >= timeout {
                return Ok(status);
            }
            // The server waits for whole seconds only, and not at all while it shuts down.
            std::thread::sleep(wait.min(Duration::from_millis(250)).saturating_sub(asked.elapsed()));
        }
    }

    fn dismiss(&self, _approval: &str) -> std::result::Result<(), GateError> {
        Err(self.link.fault("takes answers only from its approvers").into())
    }

    fn withdraw(&self, approval: &str) -> std::result::Result<(), GateError> {
        let path = format!("approvals/{}/withdraw", encoded(approval));
        self.link.send(&Query::bare(Method::POST, &path), Instant::now() + self.timeout)?;
        Ok(())
    }
}
