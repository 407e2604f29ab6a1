//! Connections that are opened when they are needed, and replaced when they fail.

use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use super::address::Address;
use super::connection::Connection;
use super::{Attempt, set_up};

/// A statement that fails may have been committed, so it is never sent again. A connection that has been idle for this
/// long is tried out first.
const TRUSTED_IDLE: Duration = Duration::from_millis(100);

pub struct Pool {
    address: Arc<Address>,
    fingerprint: [u8; 32],
    size: usize,
    patience: Duration,
    state: Mutex<State>,
    freed: Condvar,
}

#[derive(Default)]
struct State {
    idle: Vec<(Connection, Instant)>,
    lent: usize,
}

/// One of the pool's places, which is given back on a panic too.
struct Place<'a>(&'a Pool);

impl Drop for Place<'_> {
    fn drop(&mut self) {
        self.0.state().lent -= 1;
        self.0.freed.notify_one();
    }
}

impl Pool {
    pub fn new(address: Arc<Address>, fingerprint: [u8; 32], size: usize, patience: Duration) -> Self {
        Self { address, fingerprint, size, patience, state: Mutex::default(), freed: Condvar::new() }
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn with<T>(&self, work: impl FnOnce(&Connection) -> Attempt<T>) -> Attempt<T> {
        let waited = self.freed.wait_timeout_while(self.state(), self.patience, |state| state.lent >= self.size);
        let (mut state, wait) = waited.unwrap_or_else(PoisonError::into_inner);
        if wait.timed_out() {
            return Err(format!("all {} connections stayed busy for {} s", self.size, self.patience.as_secs()).into());
        }
        state.lent += 1;
        let idle = state.idle.pop();
        drop(state);
        let _place = Place(self);

        let connection = match idle.filter(|(idle, since)| since.elapsed() < TRUSTED_IDLE || idle.answers()) {
            Some((connection, _)) => connection,
            None => self.connect()?,
        };
        let outcome = work(&connection);
        if connection.has_failed() {
            // What ended this one has probably ended the others.
            self.state().idle.clear();
        } else if !connection.in_transaction() {
            self.keep(connection);
        }
        outcome
    }

    pub fn keep(&self, connection: Connection) {
        self.state().idle.push((connection, Instant::now()));
    }

    /// The database may have been upgraded or replaced since the last connection.
    fn connect(&self) -> Attempt<Connection> {
        let connection = Connection::open(&self.address, self.patience)?;
        match set_up::meta(&connection)?.fingerprint == self.fingerprint {
            true => Ok(connection),
            false => Err("it was replaced by one with another key; restart backburn".into()),
        }
    }
}
