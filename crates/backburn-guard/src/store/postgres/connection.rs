//! One connection, used by one thread at a time. Every wait has a deadline, even if the server freezes.

use std::cell::{Cell, OnceCell, RefCell};
use std::time::Duration;

use foldhash::HashMap;
use tokio::runtime::Runtime;
use tokio_postgres::types::ToSql;
use tokio_postgres::{Client, Row, Statement};

use super::address::Address;
use super::{Attempt, describe};

const CONNECT_WAIT: Duration = Duration::from_secs(5);
/// The server gets this long to report its own time-out, which says more than ours.
const GRACE: Duration = Duration::from_secs(1);

/// `synchronous_commit` is never lowered, since its higher levels wait for standbys.
const SETTINGS: &str = "SET default_transaction_isolation = 'read committed';
    SET idle_in_transaction_session_timeout = '5s'; SET jit = off; SET enable_seqscan = off;
    SELECT set_config('synchronous_commit', 'on', false) WHERE current_setting('synchronous_commit') = 'off'";

pub struct Connection {
    client: Client,
    driver: Driver,
    patience: Duration,
    statements: RefCell<HashMap<String, Statement>>,
    in_transaction: Cell<bool>,
    /// After one failure, nothing more is sent.
    failure: OnceCell<String>,
}

/// Moves a connection's bytes on the thread that waits for them.
struct Driver(Option<Runtime>);

impl Driver {
    fn wait<T>(
        &self,
        limit: Duration,
        work: impl Future<Output = Result<T, tokio_postgres::Error>>,
    ) -> Result<T, String> {
        let runtime = self.0.as_ref().ok_or("the connection is closed")?;
        let outcome = runtime.block_on(async { tokio::time::timeout(limit, work).await });
        outcome.map_err(|_| format!("no answer within {} s", limit.as_secs()))?.map_err(|error| describe(&error))
    }
}

impl Drop for Driver {
    // A plain drop would panic in an async program, and wait for a name look-up that hangs.
    fn drop(&mut self) {
        self.0.take().into_iter().for_each(Runtime::shutdown_background);
    }
}

impl Connection {
    /// `patience` is how long a statement may take.
    pub fn open(address: &Address, patience: Duration) -> Attempt<Self> {
        let driver = Driver(Some(tokio::runtime::Builder::new_current_thread().enable_all().build()?));
        let each_host = address.config.get_connect_timeout().copied().unwrap_or(CONNECT_WAIT);
        let hosts = u32::try_from(address.config.get_hosts().len().max(1))?;
        let client = driver.wait(each_host.saturating_mul(hosts), async {
            let (client, link) = address.config.clone().connect_timeout(each_host).connect(address.tls.clone()).await?;
            tokio::spawn(link);
            client.batch_execute(&format!("SET statement_timeout = {}; {SETTINGS}", patience.as_millis())).await?;
            Ok(client)
        })?;
        let (statements, in_transaction, failure) = Default::default();
        Ok(Self { client, driver, patience, statements, in_transaction, failure })
    }

    fn wait<T>(&self, work: impl Future<Output = Result<T, tokio_postgres::Error>>) -> Attempt<T> {
        if let Some(failure) = self.failure.get() {
            return Err(failure.as_str().into());
        }
        self.driver
            .wait(self.patience + GRACE, work)
            .map_err(|cause| self.failure.get_or_init(|| cause).as_str().into())
    }

    pub fn rows(&self, query: &str, values: &[&(dyn ToSql + Sync)]) -> Attempt<Vec<Row>> {
        let known = self.statements.borrow().get(query).cloned();
        let statement = match known {
            Some(statement) => statement,
            None => {
                let statement = self.wait(self.client.prepare(query))?;
                self.statements.borrow_mut().insert(query.into(), statement.clone());
                statement
            }
        };
        self.wait(self.client.query(&statement, values))
    }

    pub fn row(&self, query: &str, values: &[&(dyn ToSql + Sync)]) -> Attempt<Row> {
        Ok(self.rows(query, values)?.pop().ok_or("a row is missing")?)
    }

    pub fn run(&self, statements: &str) -> Attempt<()> {
        self.wait(self.client.batch_execute(statements))
    }

    pub fn begin(&self) -> Attempt<()> {
        self.in_transaction.set(true);
        self.run("BEGIN")
    }

    /// Commits the transaction, if one is open.
    pub fn end(&self) -> Attempt<()> {
        if self.in_transaction.get() {
            self.run("COMMIT")?;
            self.in_transaction.set(false);
        }
        Ok(())
    }

    pub fn in_transaction(&self) -> bool {
        self.in_transaction.get()
    }

    pub fn has_failed(&self) -> bool {
        self.failure.get().is_some()
    }

    pub fn answers(&self) -> bool {
        self.driver.wait(GRACE, self.client.check_connection()).is_ok()
    }
}
