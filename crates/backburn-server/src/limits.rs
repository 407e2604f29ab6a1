//! The server's limits, and counting requests against a rate.

use std::collections::HashMap;
use std::hash::Hash;
use std::time::{Duration, Instant};

use parking_lot::Mutex;

/// Any body but an event's or an MCP message's.
pub const BODY_BYTES: usize = 2 << 20;
/// A body up to this size always has room, so that large ones can't keep ordinary events out.
pub const SMALL_BODY_BYTES: usize = 64 << 10;
/// All larger bodies that are being read or judged.
pub const BODIES_BYTES: usize = 256 << 20;
pub const BODIES_BYTES_A_TOKEN: usize = 128 << 20;
pub const HEADER_BYTES: usize = 64 << 10;
/// For a TLS handshake, and for a request's headers. An idle connection lasts as long.
pub const HEADER_TIME: Duration = Duration::from_secs(30);
pub const BODY_TIME: Duration = Duration::from_secs(60);
pub const CONNECTIONS: u32 = 4096;
pub const WAIT_SECONDS: u32 = 60;
/// Entries or sessions in one answer.
pub const PAGE: u32 = 10_000;
pub const REQUESTS_A_SECOND: u32 = 100_000;
pub const FAILED_SIGN_INS_A_MINUTE: u32 = 60;
/// How long requests in progress have to finish when the server stops.
pub const SHUTDOWN_TIME: Duration = Duration::from_secs(10);

/// So many for each key in each period. All counts start again together, which bounds their memory.
pub struct Rate<K> {
    allowed: u32,
    period: Duration,
    counts: Mutex<(Instant, HashMap<K, u32>)>,
}

impl<K: Hash + Eq> Rate<K> {
    pub fn new(allowed: u32, period: Duration) -> Self {
        Self { allowed, period, counts: Mutex::new((Instant::now(), HashMap::new())) }
    }

    /// Counts one. Past the limit, it says how long to wait.
    pub fn count(&self, key: K, now: Instant) -> Result<(), Duration> {
        let (started, counts) = &mut *self.counts.lock();
        if now.duration_since(*started) >= self.period {
            (*started, *counts) = (now, HashMap::new());
        }
        let count = counts.entry(key).or_default();
        *count = count.saturating_add(1);
        if *count <= self.allowed { Ok(()) } else { Err(self.period.saturating_sub(now.duration_since(*started))) }
    }

    pub fn is_spent(&self, key: &K, now: Instant) -> bool {
        let (started, counts) = &*self.counts.lock();
        now.duration_since(*started) < self.period && counts.get(key).is_some_and(|count| *count >= self.allowed)
    }
}
