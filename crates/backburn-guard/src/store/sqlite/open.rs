//! Creating and opening a SQLite store, when other processes may be doing the same.

use std::cell::Cell;
use std::fs::{File, OpenOptions};
use std::io::{ErrorKind, Write};
use std::os::unix::fs::OpenOptionsExt;
use std::path::Path;
use std::time::{Duration, Instant};

use rusqlite::{Connection, ErrorCode, OpenFlags, OptionalExtension, Transaction, TransactionBehavior};

use super::beside;
use crate::store::{Failure, fingerprint};
use crate::{home, keys};

const SCHEMA_VERSION: i64 = 1;
/// "BKBN", so that another program's database is never taken for ours.
const APPLICATION_ID: i64 = 0x424b_424e;
/// Below a hook's deadline and a host's wait for its server, so that both can name the lock as the cause.
const LOCK_WAIT: Duration = Duration::from_secs(7);
/// A process that finds the store unused reads the whole write-ahead log, and a hook exits without folding it in.
const MAX_WAL_BYTES: u64 = 256 << 10;

pub fn connect(path: &Path) -> Result<(Connection, [u8; 32]), Failure> {
    if !path.exists() {
        path.parent().map_or(Ok(()), home::create_private_folder)?;
        // SQLite gives its other files the mode of this one.
        match private_file().create_new(true).open(path) {
            Err(error) if error.kind() != ErrorKind::AlreadyExists => return Err(error.into()),
            _ => {}
        }
    }
    let mut connection = Connection::open(path)?;
    connection.busy_handler(Some(wait_for_lock))?;
    connection.set_prepared_statement_cache_capacity(32);
    // A checkpoint waits for the disk twice. At SQLite's own 1,000 pages, that is half of a busy process's time.
    connection.execute_batch(
        "PRAGMA synchronous = NORMAL; PRAGMA wal_autocheckpoint = 4000; PRAGMA journal_size_limit = 10485760",
    )?;

    let key_file = beside(path, "-key");
    if version(&connection)? == SCHEMA_VERSION
        && let Some(secret) = matching_secret(&connection, &key_file)?
    {
        shorten_wal(&mut connection, path)?;
        return Ok((connection, secret));
    }
    let secret = set_up(&connection, &key_file)?;
    Ok((connection, secret))
}

/// A further connection to a store that is open.
pub fn reader(path: &Path) -> Result<Connection, Failure> {
    let mut connection =
        Connection::open_with_flags(path, OpenFlags::SQLITE_OPEN_READ_ONLY | OpenFlags::SQLITE_OPEN_NO_MUTEX)?;
    connection.busy_handler(Some(wait_for_lock))?;
    Ok(connection)
}

/// If others are at work, this is left to the next process.
fn shorten_wal(connection: &mut Connection, path: &Path) -> Result<(), Failure> {
    if beside(path, "-wal").metadata().is_ok_and(|wal| wal.len() > MAX_WAL_BYTES) {
        connection.busy_timeout(Duration::ZERO)?;
        connection.query_row("PRAGMA wal_checkpoint(TRUNCATE)", [], |_| Ok(()))?;
        connection.busy_handler(Some(wait_for_lock))?;
    }
    Ok(())
}

/// SQLite's own handler backs off to 100 ms, which starves a waiter when transactions take microseconds.
fn wait_for_lock(tries: i32) -> bool {
    thread_local!(static STARTED: Cell<Instant> = Cell::new(Instant::now()));
    if tries == 0 {
        STARTED.set(Instant::now());
    }
    std::thread::sleep(Duration::from_micros(250));
    STARTED.get().elapsed() < LOCK_WAIT
}

fn private_file() -> OpenOptions {
    let mut options = File::options();
    options.write(true).mode(0o600);
    options
}

fn version(connection: &Connection) -> Result<i64, Failure> {
    // One snapshot, since another process may be setting the store up.
    let _snapshot = connection.is_autocommit().then(|| connection.unchecked_transaction()).transpose()?;
    let number = |query| connection.query_row(query, [], |row| row.get::<_, i64>(0));
    match (number("PRAGMA application_id")?, number("PRAGMA user_version")?) {
        (0, 0) if number("SELECT count(*) FROM sqlite_schema")? == 0 => Ok(0),
        (APPLICATION_ID, version @ ..=SCHEMA_VERSION) => Ok(version),
        (APPLICATION_ID, version) => {
            Err(format!("its format is version {version}, and this backburn knows {SCHEMA_VERSION}; upgrade backburn")
                .into())
        }
        _ => Err("it is another program's database".into()),
    }
}

fn matching_secret(connection: &Connection, key_file: &Path) -> Result<Option<[u8; 32]>, Failure> {
    let secret = match std::fs::read(key_file) {
        Err(error) if error.kind() == ErrorKind::NotFound => None,
        read => <[u8; 32]>::try_from(read?).ok(),
    };
    let expected: Option<[u8; 32]> =
        connection.query_row("SELECT value FROM meta WHERE name = 'key'", [], |row| row.get(0)).optional()?;
    Ok(secret.filter(|secret| Some(fingerprint(secret)) == expected))
}

fn set_up(connection: &Connection, key_file: &Path) -> Result<[u8; 32], Failure> {
    // Small pages, since each decision writes a few rows far apart.
    connection.execute_batch("PRAGMA page_size = 2048")?;
    // Racing for the first switch to WAL reports "locked" without calling the busy handler.
    let started = Instant::now();
    while let Err(error) = connection.execute_batch("PRAGMA journal_mode = WAL") {
        if error.sqlite_error_code() != Some(ErrorCode::DatabaseBusy) || started.elapsed() > LOCK_WAIT {
            return Err(error.into());
        }
        wait_for_lock(0);
    }

    let transaction = Transaction::new_unchecked(connection, TransactionBehavior::Immediate)?;
    if version(&transaction)? == 0 {
        if key_file.exists() {
            let key_file = key_file.display();
            let advice = format!("Restore it from a backup, or delete {key_file} to start with no memory");
            return Err(format!("it has been emptied or deleted, and only its key is left. {advice}").into());
        }
        transaction.execute_batch(include_str!("schema.sql"))?;
        transaction.pragma_update(None, "application_id", APPLICATION_ID)?;
        transaction.pragma_update(None, "user_version", SCHEMA_VERSION)?;
    }
    // The tables are committed first, so that a key with no tables always means a loss.
    transaction.commit()?;
    let transaction = Transaction::new_unchecked(connection, TransactionBehavior::Immediate)?;
    let secret = match matching_secret(&transaction, key_file)? {
        Some(secret) => secret,
        None => new_secret(&transaction, key_file)?,
    };
    transaction.commit()?;
    Ok(secret)
}

/// Without the old key, stored digests match nothing. Each session then continues a history that we can't read.
fn new_secret(transaction: &Transaction, key_file: &Path) -> Result<[u8; 32], Failure> {
    let secret = keys::random()?;
    let mut file = private_file().create(true).truncate(true).open(key_file)?;
    file.write_all(&secret)?;
    file.sync_all()?;
    key_file.parent().map_or(Ok(()), |folder| File::open(folder)?.sync_all())?;
    transaction.execute("REPLACE INTO meta VALUES ('key', ?)", [fingerprint(&secret)])?;
    transaction.execute_batch(
        "UPDATE sessions SET record = json_set(record, '$.ledger.lost', json('true')); DELETE FROM approvals",
    )?;
    Ok(secret)
}
