//! The queue of events. Each writer decides all that is waiting in one transaction, so they share one commit.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::sync::mpsc::{Receiver, SyncSender, sync_channel};
use std::time::Instant;

use backburn_core::Event;
use backburn_guard::{Machine, Submission, Submitted};
use parking_lot::Mutex;
use tokio::runtime::Handle;
use tokio::sync::{Semaphore, oneshot};

use crate::access::Caller;
use crate::node::{Node, Shared};
use crate::refusal::Refusal;
use crate::{limits, notices};

const MAX_BATCH: usize = 256;
/// Events that wait for a model each hold a thread, and must leave some for all else.
const MAX_CONSULTING: usize = 256;

pub(crate) struct Desk {
    queue: SyncSender<(Submission, Reply)>,
    consulting: Semaphore,
}

pub(crate) struct Queue(Mutex<Receiver<(Submission, Reply)>>);

struct Reply {
    queued: Instant,
    to: oneshot::Sender<Submitted>,
}

impl Desk {
    pub fn new() -> (Self, Queue) {
        let (queue, waiting) = sync_channel(limits::CONNECTIONS as usize);
        (Self { queue, consulting: Semaphore::new(MAX_CONSULTING) }, Queue(Mutex::new(waiting)))
    }
}

impl Queue {
    /// They end when the node is dropped.
    pub fn start_writers(self, node: &Shared) -> std::io::Result<()> {
        let queue = Arc::new(self);
        // Writers that work side by side must not take work that another could be doing.
        let most = if node.guard.writers() > 1 { 1 } else { MAX_BATCH };
        for _ in 0..node.guard.writers() {
            let (queue, node, runtime) = (queue.clone(), Arc::downgrade(node), Handle::current());
            std::thread::Builder::new().name("writer".into()).stack_size(8 << 20).spawn(move || {
                let _may_spawn = runtime.enter();
                while let Some((batch, node)) = queue.next_batch(most).zip(node.upgrade()) {
                    // A panic drops the replies, which their callers take as a failure.
                    _ = catch_unwind(AssertUnwindSafe(|| decide(&node, batch)));
                }
            })?;
        }
        Ok(())
    }

    fn next_batch(&self, most: usize) -> Option<(Vec<Submission>, Vec<Reply>)> {
        let waiting = self.0.lock();
        let first = waiting.recv().ok()?;
        Some([first].into_iter().chain(waiting.try_iter()).take(most).unzip())
    }
}

fn decide(node: &Shared, (submissions, replies): (Vec<Submission>, Vec<Reply>)) {
    let outcomes = node.guard.submit_together(&submissions);
    for ((submission, reply), outcome) in submissions.into_iter().zip(replies).zip(outcomes) {
        match outcome {
            Some(outcome) => reply.send(node, &submission.event, outcome),
            None => drop(tokio::spawn(consult(node.clone(), submission, reply))),
        }
    }
}

async fn consult(node: Shared, submission: Submission, reply: Reply) {
    let (_turn, node) = (node.desk.consulting.acquire().await, node.clone());
    _ = tokio::task::spawn_blocking(move || reply.send(&node, &submission.event, node.guard.submit(&submission))).await;
}

impl Reply {
    /// A decision counts even if its caller has gone.
    fn send(self, node: &Shared, event: &Event, outcome: Submitted) {
        if let Submitted::Decided(decision) = &outcome {
            node.metrics.decided(event, decision, self.queued.elapsed());
            if decision.approval.is_some() {
                node.pending.changed();
                notices::approval_waits(node, event, decision);
            }
        }
        _ = self.to.send(outcome);
    }
}

impl Node {
    /// Decides an event as the caller's own: see [`Caller::claim`].
    pub async fn submit(
        &self,
        caller: &Caller,
        event: Event,
        retry_key: Option<String>,
        machine: Option<Machine>,
    ) -> Result<Submitted, Refusal> {
        self.enqueue(Submission { event: caller.claim(event)?, retry_key, machine }).await
    }

    /// For an event whose actor and sessions have been checked.
    pub async fn enqueue(&self, submission: Submission) -> Result<Submitted, Refusal> {
        let (to, outcome) = oneshot::channel();
        let queued = self.desk.queue.try_send((submission, Reply { queued: Instant::now(), to }));
        queued.map_err(|_| Refusal::unavailable("the server has too many events waiting"))?;
        outcome.await.map_err(|_| Refusal::bug())
    }
}
