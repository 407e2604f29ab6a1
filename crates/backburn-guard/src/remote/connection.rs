//! Which server a machine reports to, and with which token.

use std::io::ErrorKind;
use std::path::PathBuf;

use backburn_core::{is_loopback, text};
use serde::{Deserialize, Serialize};
use url::Url;

use crate::error::{Error, Result};
use crate::home::{self, Home};

/// It has no `Debug`, so that the token is never printed.
#[derive(Clone, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Connection {
    pub url: String,
    pub token: String,
    /// PEM certificates to trust in place of the system's.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub ca: Option<String>,
    /// Allows `http://` to another machine, where the network can read the token and forge decisions.
    #[serde(default)]
    pub allow_plain_http: bool,
}

impl Connection {
    pub fn new(url: impl Into<String>, token: impl Into<String>) -> Self {
        Self { url: url.into(), token: token.into(), ca: None, allow_plain_http: false }
    }

    pub fn file(home: &Home) -> PathBuf {
        home.config.join("server.json")
    }

    /// What `backburn connect` kept, if it was run.
    pub fn load(home: &Home) -> Result<Option<Self>> {
        let path = Self::file(home);
        let bytes = match std::fs::read(&path) {
            Err(error) if error.kind() == ErrorKind::NotFound => return Ok(None),
            read => read.map_err(Error::file(&path))?,
        };
        // The parser's own message could quote the token.
        let damaged = |_| Error::Refused(format!("{} is damaged; run `backburn connect` again", path.display()));
        serde_json::from_slice(&bytes).map(Some).map_err(damaged)
    }

    /// Only the user can read the file, from its first byte on.
    pub fn save(&self, home: &Home) -> Result<()> {
        home::create_private_folder(&home.config)?;
        let path = Self::file(home);
        let write = || home::replace_file(&path, &serde_json::to_vec_pretty(self)?);
        write().map_err(Error::file(&path))
    }

    /// Says whether there was a connection to forget.
    pub fn forget(home: &Home) -> Result<bool> {
        let path = Self::file(home);
        match std::fs::remove_file(&path) {
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(false),
            removed => removed.map(|()| true).map_err(Error::file(&path)),
        }
    }

    /// Whether `url` names this same server, however it is written.
    pub fn leads_to(&self, url: &str) -> bool {
        matches!((parse(&self.url), parse(url)), (Ok(own), Ok(other)) if own == other)
    }

    /// The server's address, if a token may be sent there.
    pub fn address(&self) -> Result<Url> {
        let url = parse(&self.url)?;
        if url.scheme() == "http" && !is_loopback(&url) && !self.allow_plain_http {
            return Err(Error::Refused(format!(
                "{url} is plain HTTP to another machine; use https://, or pass --allow-plain-http"
            )));
        }
        if url.scheme() == "http" && self.ca.is_some() {
            return Err(Error::Refused(format!("a certificate authority was given, but {url} is not https://")));
        }
        Ok(url)
    }
}

/// No error repeats the address, which may be a sign-in link.
fn parse(written: &str) -> Result<Url> {
    let refused = |why: &str| Error::Refused(format!("the server's address {}", text::visible(why)));
    let mut url = Url::parse(written.trim()).map_err(|error| refused(&format!("is no https:// URL: {error}")))?;
    if !matches!(url.scheme(), "http" | "https") {
        return Err(refused("must start with https:// or http://"));
    }
    if !url.username().is_empty() || url.password().is_some() || url.query().is_some() || url.fragment().is_some() {
        return Err(refused("must hold no login, `?` or `#`; a token is never part of it"));
    }
    url.set_path(&format!("{}/", url.path().trim_end_matches('/')));
    Ok(url)
}
