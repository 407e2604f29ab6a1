//! What a `postgres://` URL says: where to connect, how securely, and with how many connections.

use std::net::IpAddr;

use tokio_postgres::Config;
use tokio_postgres::config::{Host, SslMode};
use tokio_postgres_rustls::MakeRustlsConnect;

use super::tls::{self, Check};
use super::{Attempt, describe};
use crate::store::PostgresUrl;

const DEFAULT_WRITERS: usize = 16;
const MAX_WRITERS: usize = 256;
/// The parameters that the client library does not know, or knows only in part.
const OWN: [&str; 6] = ["sslmode", "sslrootcert", "sslcert", "sslkey", "pool", "keyfile"];

pub struct Address {
    pub config: Config,
    pub tls: MakeRustlsConnect,
    pub writers: usize,
}

impl Address {
    pub fn of(url: &PostgresUrl) -> Attempt<Self> {
        let passed_on =
            url.without(&OWN).ok_or("write a `@`, `/` or `?` within one of its parts as %40, %2F or %3F")?;
        let mut config: Config = passed_on.parse().map_err(|error| describe(&error))?;
        if config.get_hosts().is_empty() && config.get_hostaddrs().is_empty() {
            return Err("it names no host; give one, or a socket's folder as in `?host=/run/postgresql`".into());
        }
        if let Some(password) = std::env::var_os("PGPASSWORD").filter(|_| config.get_password().is_none()) {
            config.password(password.as_encoded_bytes());
        }
        if config.get_application_name().is_none() {
            config.application_name("backburn");
        }

        let authority = url.parameter("sslrootcert");
        let default = if is_local(&config) { "prefer" } else { "verify-full" };
        let (mode, check) = match (url.parameter("sslmode").as_deref().unwrap_or(default), authority.as_deref()) {
            ("disable", _) => (SslMode::Disable, Check::Nothing),
            ("allow" | "prefer", None) => (SslMode::Prefer, Check::Nothing),
            ("require", None) => (SslMode::Require, Check::Nothing),
            // Anyone can get a certificate for some name from a public authority.
            ("verify-full", _) | ("allow" | "prefer" | "require" | "verify-ca", Some("system")) => {
                (SslMode::Require, Check::Name)
            }
            ("allow" | "prefer" | "require" | "verify-ca", Some(_)) => (SslMode::Require, Check::Authority),
            ("verify-ca", None) => return Err("sslmode=verify-ca needs sslrootcert=FILE".into()),
            _ => return Err("sslmode is one of disable, allow, prefer, require, verify-ca and verify-full".into()),
        };
        config.ssl_mode(mode);
        let identity = match (url.parameter("sslcert"), url.parameter("sslkey")) {
            (Some(certificate), Some(key)) => Some((certificate, key)),
            (None, None) => None,
            _ => return Err("sslcert and sslkey go together".into()),
        };
        let tls = MakeRustlsConnect::new(tls::config(check, authority.filter(|file| file != "system"), identity)?);

        let writers = url.parameter("pool").map_or(Some(DEFAULT_WRITERS), |size| size.parse().ok());
        let writers = writers.filter(|size| (1..=MAX_WRITERS).contains(size));
        Ok(Self { config, tls, writers: writers.ok_or(format!("pool is a number from 1 to {MAX_WRITERS}"))? })
    }
}

fn is_local(config: &Config) -> bool {
    let is_local = |host: &Host| match host {
        Host::Tcp(name) => name == "localhost" || name.parse::<IpAddr>().is_ok_and(|address| address.is_loopback()),
        Host::Unix(_) => true,
    };
    config.get_hosts().iter().all(is_local) && config.get_hostaddrs().iter().all(IpAddr::is_loopback)
}
