//! What every request on one node shares.

use std::sync::Arc;

use backburn_guard::Guard;
use tokio::sync::watch;

use crate::access::Access;
use crate::bodies::Bodies;
use crate::desk::Desk;
use crate::gateway::Gateway;
use crate::hosts::Hosts;
use crate::metrics::Metrics;
use crate::notices::Notices;
use crate::pending::Pending;
use crate::refusal::Refusal;
use crate::server::Options;

pub(crate) type Shared = Arc<Node>;

pub(crate) struct Node {
    /// Every call on it blocks: from a task, use [`Node::with_guard`].
    pub guard: Arc<Guard>,
    /// Where people reach the console, with no slash at the end.
    pub url: String,
    pub access: Access,
    pub bodies: Bodies,
    pub desk: Desk,
    pub pending: Pending,
    pub hosts: Hosts,
    pub gateway: Gateway,
    pub metrics: Metrics,
    pub notices: Notices,
    stopping: watch::Sender<bool>,
}

impl Node {
    /// Starts the node's threads and tasks, so it must be called inside the runtime.
    pub fn start(guard: Arc<Guard>, url: String, options: &Options) -> anyhow::Result<Shared> {
        let (desk, queue) = Desk::new();
        let node = Arc::new(Self {
            guard,
            url,
            access: Access::new(options.rate_limit),
            bodies: Bodies::default(),
            desk,
            pending: Pending::default(),
            hosts: Hosts::default(),
            gateway: Gateway::new(&options.gateway)?,
            metrics: Metrics::default(),
            notices: Notices::new(&options.notices)?,
            stopping: watch::Sender::new(false),
        });
        queue.start_writers(&node)?;
        tokio::spawn(Pending::watch_store(node.clone()));
        tokio::spawn(Hosts::keep_saving(node.clone()));
        Ok(node)
    }

    /// Runs `work` on a thread that may block.
    pub async fn with_guard<T, E>(
        &self,
        work: impl FnOnce(&Guard) -> Result<T, E> + Send + 'static,
    ) -> Result<T, Refusal>
    where
        T: Send + 'static,
        E: Into<Refusal>,
    {
        let guard = self.guard.clone();
        let done = tokio::task::spawn_blocking(move || work(&guard).map_err(Into::into)).await;
        done.unwrap_or_else(|_| Err(Refusal::bug()))
    }

    pub fn stop(&self) {
        self.stopping.send_replace(true);
    }

    /// Ends when the node begins to shut down. Long waits and streams should end then too.
    pub async fn stopping(&self) {
        _ = self.stopping.subscribe().wait_for(|is_stopping| *is_stopping).await;
    }
}
