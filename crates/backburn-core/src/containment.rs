//! What a front end that can contain code is told to do, and what a person can grant beyond that.

use std::fmt;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use crate::{targets, text};

/// The terms on which one command runs. The sandbox adds what holds for every command.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, schemars::JsonSchema)]
#[serde(default)]
pub struct Containment {
    /// The folders that it may write, beside temporary ones.
    pub workspace: Vec<PathBuf>,
    /// backburn's own state, and files labelled secret. A label's last component may be a pattern.
    pub hidden: Vec<PathBuf>,
    pub read_only: Vec<PathBuf>,
    pub grants: Vec<Grant>,
    /// The line has a recognised command that installs dependencies.
    pub installs: bool,
}

/// One opening in the sandbox, which a person has granted to a project.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, schemars::JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Grant {
    /// It may connect to this port of the machine's loopback, such as a database's.
    Port(u16),
    /// The machine may connect to this port of its loopback, such as a dev server's.
    Listen(u16),
    /// It may connect to this host, as `name` (ports 80 and 443) or `name:port`.
    Host(String),
    /// It may read this file or folder, or connect to this socket.
    File(PathBuf),
    Write(PathBuf),
    /// It is given this environment variable.
    Variable(String),
}

impl Grant {
    pub const KINDS: [&str; 6] = ["port", "listen", "host", "file", "write", "variable"];

    /// Reads the two words after `backburn request`. A path is left as written.
    pub fn parse(kind: &str, value: &str) -> Result<Self, String> {
        let port = || {
            value.parse().ok().filter(|port| *port > 0).ok_or_else(|| format!("{} is not a port", text::quote(value)))
        };
        let is_name = !value.is_empty() && value.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_');
        match kind {
            "port" => port().map(Self::Port),
            "listen" => port().map(Self::Listen),
            "host"
                if targets::link(value).is_some()
                    && value.bytes().all(|byte| byte.is_ascii_alphanumeric() || b".-_:".contains(&byte)) =>
            {
                Ok(Self::Host(value.to_ascii_lowercase()))
            }
            "file" => Ok(Self::File(value.into())),
            "write" => Ok(Self::Write(value.into())),
            "variable" if is_name => Ok(Self::Variable(value.into())),
            "host" | "variable" => Err(format!("{} is not the name of a {kind}", text::quote(value))),
            _ => Err(format!("{} can't be requested; {}", text::quote(kind), text::hint(kind, Self::KINDS))),
        }
    }
}

/// As `backburn request` takes it.
impl fmt::Display for Grant {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Port(port) => write!(f, "port {port}"),
            Self::Listen(port) => write!(f, "listen {port}"),
            Self::Host(host) => write!(f, "host {host}"),
            Self::File(path) => write!(f, "file {}", path.display()),
            Self::Write(path) => write!(f, "write {}", path.display()),
            Self::Variable(name) => write!(f, "variable {name}"),
        }
    }
}

/// Something that a sandbox was seen to stop.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, schemars::JsonSchema)]
pub struct Blocked {
    /// What was tried and why it failed, in a few words. It may hold the contained code's text.
    pub what: String,
    /// What would let it through, if anything would.
    pub needs: Option<Grant>,
}
