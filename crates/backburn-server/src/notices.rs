//! Telling people that an approval waits.

mod message;
mod webhook;

use std::collections::HashSet;
use std::sync::Arc;
use std::time::Duration;

use backburn_core::gate::ApprovalStatus;
use backburn_core::{Decision, Event};
use backburn_guard::{Error, Guard};
use compact_str::CompactString;
use jiff::Timestamp;
use parking_lot::Mutex;
use tokio::sync::Semaphore;
use webhook::{Failure, Webhook};

use crate::node::Shared;

/// Records of the approvals that some node has announced, each with the time when it expires.
const KIND: &str = "notice";
/// Seconds before each try.
const PAUSES: [u64; 7] = [0, 1, 2, 5, 15, 30, 60];
const MAX_SENDING: usize = 4;
const MAX_UNDELIVERED: usize = 4096;
const SWEEP_SECONDS: i64 = 600;

#[derive(clap::Args, Default)]
#[group(id = "notices")]
pub struct Options {
    /// Post here when an approval waits, signed with the secret in BACKBURN_WEBHOOK_SECRET
    #[arg(long, value_name = "URL", env = "BACKBURN_WEBHOOK_URL", hide_env_values = true)]
    pub webhook: Option<String>,
}

pub(crate) struct Notices {
    webhook: Option<Arc<Webhook>>,
    sending: Semaphore,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    undelivered: HashSet<CompactString>,
    next_sweep: i64,
}

impl Notices {
    pub fn new(options: &Options) -> anyhow::Result<Self> {
        let url = options.webhook.as_deref().filter(|url| !url.is_empty());
        let webhook = url.map(Webhook::new).transpose()?.map(Arc::new);
        Ok(Self { webhook, sending: Semaphore::new(MAX_SENDING), state: Mutex::default() })
    }

    fn is_sweep_due(&self) -> bool {
        let (mut state, now) = (self.state.lock(), Timestamp::now().as_second());
        let is_due = now >= state.next_sweep;
        if is_due {
            state.next_sweep = now + SWEEP_SECONDS;
        }
        is_due
    }
}

/// Called for every ask that has a ticket, a repeated one too, on a thread that must not be kept waiting.
pub(crate) fn approval_waits(node: &Shared, event: &Event, decision: &Decision) {
    let Some(ticket) = &decision.approval else { return };
    tracing::info!(approval = ticket.id.as_str(), actor = event.actor.as_deref(), "an approval waits");
    let Some(webhook) = node.notices.webhook.clone() else { return };
    let mut state = node.notices.state.lock();
    if state.undelivered.len() >= MAX_UNDELIVERED {
        return give_up(node, &ticket.id, "too many notices are waiting");
    }
    if !state.undelivered.insert(ticket.id.clone()) {
        return;
    }
    drop(state);
    let body = message::about(event, decision, ticket, &node.url).to_string().into();
    let (node, id, expires) = (node.clone(), ticket.id.clone(), ticket.expires);
    tokio::spawn(async move {
        if let Err(cause) = deliver(&node, &webhook, &id, expires, body).await {
            give_up(&node, &id, &cause);
        }
        node.notices.state.lock().undelivered.remove(&id);
    });
}

fn give_up(node: &Shared, approval: &str, cause: &str) {
    node.metrics.noticed(false);
    tracing::error!(approval, cause, "the webhook was not told of an approval");
}

async fn deliver(
    node: &Shared,
    webhook: &Arc<Webhook>,
    id: &CompactString,
    expires: Timestamp,
    body: Arc<str>,
) -> Result<(), String> {
    let (mut cause, mut is_claimed) = (String::new(), false);
    for pause in PAUSES {
        tokio::time::sleep(Duration::from_secs(pause)).await;
        let _turn = node.notices.sending.acquire().await;
        let (wanted, sweeps) = (id.clone(), node.notices.is_sweep_due());
        let is_wanted = node.with_guard(move |guard| {
            if sweeps {
                sweep(guard)?;
            }
            let is_pending = guard.approval(&wanted)?.status == ApprovalStatus::Pending;
            // A call that was answered at once is still announced, but nothing is retried for it.
            if is_claimed { Ok(is_pending) } else { claim(guard, &wanted, expires) }
        });
        match is_wanted.await {
            Ok(true) => is_claimed = true,
            Ok(false) => return Ok(()),
            Err(refusal) => {
                cause = refusal.error;
                continue;
            }
        }
        let (webhook, delivery, body) = (webhook.clone(), id.clone(), body.clone());
        match tokio::task::spawn_blocking(move || webhook.post(&delivery, &body)).await {
            Ok(Ok(())) => {
                node.metrics.noticed(true);
                return Ok(());
            }
            Ok(Err(Failure::Passing(why))) => cause = why,
            Ok(Err(Failure::Lasting(why))) => return Err(why),
            Err(stopped) => return Err(stopped.to_string()),
        }
        tracing::warn!(approval = id.as_str(), cause, "the webhook failed");
    }
    Err(cause)
}

/// Whether it falls to this node to announce the approval. The call may have been asked before, or on another node.
fn claim(guard: &Guard, id: &str, expires: Timestamp) -> Result<bool, Error> {
    let is_new = guard.record(KIND, id)?.is_none();
    if is_new {
        guard.put_record(KIND, id, Some(expires.as_second().into()), false)?;
    }
    Ok(is_new)
}

fn sweep(guard: &Guard) -> Result<(), Error> {
    let now = Timestamp::now().as_second();
    let mut expired = guard.records(KIND)?.into_iter().filter(|(_, expires)| expires.as_i64() < Some(now));
    expired.try_for_each(|(id, _)| guard.put_record(KIND, &id, None, false))
}
