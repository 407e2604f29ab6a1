//! Waiting on approvals. One task looks at the store for all who wait, since any node may take the answer.

use std::collections::BTreeSet;
use std::sync::Arc;
use std::time::Duration;

use backburn_core::gate::ApprovalStatus;
use backburn_guard::{ApprovalFilter, Guard, HeldCall, Listed};
use compact_str::CompactString;
use tokio::sync::{Notify, watch};
use tokio::time::{Instant, sleep, sleep_until, timeout};

use crate::limits;
use crate::node::{Node, Shared};
use crate::refusal::Refusal;

const POLL: Duration = Duration::from_millis(200);
const REST: Duration = Duration::from_millis(20);

#[derive(Default)]
pub(crate) struct Pending {
    latest: watch::Sender<Vec<Listed>>,
    changed: Notify,
}

impl Pending {
    /// This node has made or answered an approval.
    pub fn changed(&self) {
        self.changed.notify_one();
    }

    pub async fn watch_store(node: Shared) {
        let pending = &node.pending;
        loop {
            _ = timeout(POLL, pending.changed.notified()).await;
            if pending.latest.receiver_count() > 0
                && let Ok(calls) = node.with_guard(|guard| guard.approval_list(ApprovalFilter::Pending)).await
            {
                pending.latest.send_replace(calls);
            }
            sleep(REST).await;
        }
    }
}

/// The ids of the pending approvals that a caller has seen.
#[derive(Clone)]
pub(crate) struct Known(BTreeSet<CompactString>);

impl Known {
    pub fn parse(list: Option<&str>) -> Self {
        Self(list.unwrap_or_default().split_terminator(',').map(CompactString::from).collect())
    }

    pub fn differs_from<'a>(&self, ids: impl Iterator<Item = &'a CompactString>) -> bool {
        !ids.collect::<BTreeSet<_>>().into_iter().eq(&self.0)
    }
}

/// How long a request that asks for `seconds` may wait.
pub(crate) fn patience(seconds: Option<u32>) -> Duration {
    Duration::from_secs(seconds.unwrap_or(0).min(limits::WAIT_SECONDS).into())
}

impl Node {
    /// Reads until `read` says that its value is final, `wait` is over or the node stops.
    /// It reads again only when `is_promising` holds for the pending approvals.
    pub async fn wait_until<T: Send + 'static>(
        &self,
        wait: Duration,
        read: impl Fn(&Guard) -> Result<(T, bool), Refusal> + Send + Sync + 'static,
        is_promising: impl Fn(&[Listed]) -> bool,
    ) -> Result<T, Refusal> {
        let (mut deadline, read) = (Instant::now() + wait, Arc::new(read));
        loop {
            let read = read.clone();
            let (value, is_final) = self.with_guard(move |guard| read(guard)).await?;
            if is_final || Instant::now() >= deadline {
                return Ok(value);
            }
            drop(value);
            let mut latest = self.pending.latest.subscribe();
            let promising = async { while latest.changed().await.is_ok() && !is_promising(&latest.borrow()) {} };
            tokio::select! {
                () = promising => {}
                () = sleep_until(deadline) => {}
                () = self.stopping() => deadline = Instant::now(),
            }
        }
    }

    /// An approval, once it is no longer pending or `wait` is over.
    pub async fn await_answer(&self, id: &str, wait: Duration) -> Result<HeldCall, Refusal> {
        let wanted = CompactString::from(id);
        let read = move |guard: &Guard| {
            let call = guard.approval(&wanted)?;
            let is_answered = call.status != ApprovalStatus::Pending;
            Ok((call, is_answered))
        };
        self.wait_until(wait, read, |pending| pending.iter().all(|waiting| waiting.id != id)).await
    }
}
