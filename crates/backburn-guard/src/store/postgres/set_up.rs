//! Creating and recognising a PostgreSQL store, when other nodes may be doing the same.

use std::io::Read;
use std::path::Path;

use super::Attempt;
use super::connection::Connection;
use crate::keys;
use crate::store::fingerprint;

const FORMAT: i32 = 1;
const KEY_FILE_BYTES: std::ops::RangeInclusive<usize> = 32..=4096;

pub struct Meta {
    pub fingerprint: Vec<u8>,
    secret: Option<Vec<u8>>,
}

pub fn meta(connection: &Connection) -> Attempt<Meta> {
    let row = connection.row("SELECT * FROM backburn.meta", &[])?;
    match row.try_get("format")? {
        FORMAT => Ok(Meta { fingerprint: row.try_get("fingerprint")?, secret: row.try_get("secret")? }),
        other => {
            Err(format!("its format is version {other}, and this backburn knows {FORMAT}; upgrade backburn").into())
        }
    }
}

/// The store's secret. The store is made if there is none.
pub fn secret(connection: &Connection, key_file: Option<&Path>) -> Attempt<[u8; 32]> {
    let own =
        key_file.map(|path| read_key(path).map_err(|cause| format!("{}: {cause}", path.display()))).transpose()?;
    connection.begin()?;
    connection.run("SELECT pg_advisory_xact_lock(1112228430, 0)")?;
    let found = connection.row(
        "SELECT current_setting('server_encoding'), EXISTS (SELECT FROM pg_namespace WHERE nspname = 'backburn'),
            ARRAY(SELECT tablename::text FROM pg_tables WHERE schemaname = 'backburn')",
        &[],
    )?;
    let (encoding, has_schema, tables): (&str, bool, Vec<&str>) =
        (found.try_get(0)?, found.try_get(1)?, found.try_get(2)?);
    if !matches!(encoding, "UTF8" | "SQL_ASCII") {
        return Err(format!("its encoding is {encoding}; create the database with ENCODING 'UTF8'").into());
    }
    if tables.is_empty() {
        // A role that was given the schema need not have the right to make one.
        if !has_schema {
            connection.run("CREATE SCHEMA backburn")?;
        }
        connection.run(include_str!("schema.sql"))?;
        let secret = own.map_or_else(keys::random, Ok)?;
        let (print, kept) = (fingerprint(&secret), own.is_none().then_some(&secret[..]));
        connection.rows("INSERT INTO backburn.meta VALUES ($1, $2, $3)", &[&FORMAT, &&print[..], &kept])?;
    } else if !tables.contains(&"meta") {
        return Err("its schema `backburn` holds another program's tables".into());
    }
    let meta = meta(connection)?;
    connection.end()?;
    match (own, meta.secret) {
        (Some(secret), None) if fingerprint(&secret)[..] == meta.fingerprint => Ok(secret),
        (Some(_), None) => Err("it was made with another key file".into()),
        (Some(_), Some(_)) => Err("it was made without a key file, and keeps its own key; leave keyfile out".into()),
        (None, Some(secret)) => Ok(secret.try_into().map_err(|_| "its key is damaged")?),
        (None, None) => Err("it was made with a key file; give that as keyfile=PATH".into()),
    }
}

fn read_key(path: &Path) -> Attempt<[u8; 32]> {
    let mut content = Vec::new();
    std::fs::File::open(path)?.take(*KEY_FILE_BYTES.end() as u64 + 1).read_to_end(&mut content)?;
    match KEY_FILE_BYTES.contains(&content.trim_ascii().len()) {
        true => Ok(blake3::derive_key("backburn key file", content.trim_ascii())),
        false => Err("a key file holds 32 to 4096 random characters, as from `openssl rand -hex 32`".into()),
    }
}
