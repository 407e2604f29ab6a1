//! The store that several nodes share.
//!
//! A transaction first runs on what this node saw last. One statement then locks all that it touched, checks that what
//! it read is still so, and writes. If it is not, the transaction runs again on what the statement found.

mod address;
mod connection;
mod pool;
mod rows;
mod set_up;
mod settle;
mod tls;
mod view;

use std::sync::Arc;
use std::time::{Duration, Instant};

use address::Address;
use connection::Connection;
use pool::Pool;
use rows::Guesses;
use settle::{Settled, settle};
use view::{Reads, View};

use super::{Attempt, Batch, Failure, PostgresUrl, Store, Tables, fingerprint};
use crate::error::{Error, Result};

const PATIENCE: Duration = Duration::from_secs(10);
const SEARCH_PATIENCE: Duration = Duration::from_secs(30);
/// Connections besides the writers', so that looking up a token need not wait for one.
const READERS: usize = 2;
const SEARCHERS: usize = 2;
/// The first run may be wrong since another node came before. If the next is too, others are at work on the same
/// rows, and the locks are kept from one run to the next.
const UNLOCKED_RUNS: usize = 2;

pub struct PostgresStore {
    place: String,
    writers: usize,
    pool: Pool,
    searchers: Pool,
    guesses: Guesses,
}

/// The client library keeps an error's cause out of its message.
fn describe(error: &tokio_postgres::Error) -> String {
    match (error.as_db_error(), std::error::Error::source(error)) {
        (Some(reported), _) => reported.message().into(),
        (None, Some(cause)) => format!("{error}: {cause}"),
        (None, None) => error.to_string(),
    }
}

impl PostgresStore {
    pub fn open(url: &PostgresUrl) -> Result<(Self, [u8; 32])> {
        let open = || -> Attempt<_> {
            let address = Arc::new(Address::of(url)?);
            let connection = Connection::open(&address, PATIENCE)?;
            let secret = set_up::secret(&connection, url.key_file().as_deref())?;
            let writers = address.writers;
            let pool = Pool::new(address.clone(), fingerprint(&secret), writers + READERS, PATIENCE);
            pool.keep(connection);
            let searchers = Pool::new(address, fingerprint(&secret), SEARCHERS, SEARCH_PATIENCE);
            Ok((Self { place: url.to_string(), writers, pool, searchers, guesses: Guesses::default() }, secret))
        };
        open().map_err(|cause| Error::Store { place: url.to_string(), cause: cause.to_string() })
    }

    fn failed(&self, cause: Failure) -> Error {
        Error::Store { place: self.place.clone(), cause: cause.to_string() }
    }

    fn look(&self, pool: &Pool, work: &mut dyn FnMut(&dyn Tables) -> Result<()>) -> Result<()> {
        let looked = pool.with(|connection| Ok(work(&View::new(self, connection, Reads::default(), false))));
        looked.map_err(|cause| self.failed(cause))?
    }

    /// The outcome of the first run of `work` whose reads hold. An error of its own counts only then, too.
    fn converge(
        &self,
        connection: &Connection,
        work: &mut dyn FnMut(&dyn Tables) -> Result<Option<Batch>>,
    ) -> Attempt<Result<()>> {
        let (started, mut corrections, mut is_alone) = (Instant::now(), Reads::default(), false);
        for runs in (0..).take_while(|_| started.elapsed() < PATIENCE) {
            let may_guess = runs < UNLOCKED_RUNS && !is_alone;
            let view = View::new(self, connection, std::mem::take(&mut corrections), may_guess);
            let (outcome, batch) = match work(&view) {
                Ok(batch) => (Ok(()), batch.unwrap_or_default()),
                Err(error) => (Err(error), Batch::default()),
            };
            // No lock covers the rows that a listing might have found, or all that an expiry deletes.
            if !is_alone && (view.has_listed.get() || !batch.expired.is_empty()) {
                connection.end()?;
                connection.begin()?;
                connection.run("SELECT pg_advisory_xact_lock(1112228430, 1)")?;
                is_alone = true;
                continue;
            }
            let reads = view.reads.into_inner();
            // Waiting for more locks while holding some could deadlock, so they are let go first.
            let mut settled =
                if connection.in_transaction() { settle(connection, &reads, &batch, is_alone)? } else { Settled::Busy };
            if matches!(settled, Settled::Busy) {
                connection.end()?;
                if runs >= UNLOCKED_RUNS {
                    connection.begin()?;
                }
                settled = settle(connection, &reads, &batch, true)?;
            }
            match settled {
                Settled::Done(written) => {
                    connection.end()?;
                    self.guesses.learn(reads.into_iter().chain(written));
                    return Ok(outcome);
                }
                Settled::Stale(found) => corrections = found,
                Settled::Busy => {}
            }
        }
        Err(format!("others kept changing the same records for {} s", PATIENCE.as_secs()).into())
    }
}

impl Store for PostgresStore {
    fn read(&self, work: &mut dyn FnMut(&dyn Tables) -> Result<()>) -> Result<()> {
        self.look(&self.pool, work)
    }

    fn browse(&self, work: &mut dyn FnMut(&dyn Tables) -> Result<()>) -> Result<()> {
        self.look(&self.searchers, work)
    }

    fn transact(&self, work: &mut dyn FnMut(&dyn Tables) -> Result<Option<Batch>>) -> Result<()> {
        self.pool.with(|connection| self.converge(connection, work)).map_err(|cause| self.failed(cause))?
    }

    fn writers(&self) -> usize {
        self.writers
    }
}
