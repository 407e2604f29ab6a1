//! Which session a message belongs to. MCP has no conversation id, so this rests on what clients add.
//!
//! Merging two conversations restricts too much; splitting one forgets what it did. In doubt, we merge.

use std::fs;
use std::io::{self, Write};
use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};

use compact_str::CompactString;
use serde_json::Value;
use sysinfo::{Pid, Process, ProcessesToUpdate};

use crate::peer::Peer;
use crate::processes;

/// The session of every proxy of this user that has no id to go by.
const SHARED: &str = "local";
const ID_VARIABLES: [&str; 2] = ["CLAUDE_CODE_SESSION_ID", "COPILOT_AGENT_SESSION_ID"];
/// Codex's. A sub-agent has a thread of its own, so the session comes first.
const ID_FIELDS: [&str; 2] = ["sessionId", "threadId"];

#[derive(Clone, PartialEq, Eq)]
pub(crate) struct Session {
    pub id: CompactString,
    pub is_one_conversation: bool,
}

/// How a relay names the session of each message.
pub struct Sessions {
    /// The latest id seen. It also serves messages that carry none.
    current: Option<CompactString>,
    is_fixed: bool,
    is_merged: bool,
    /// Where to look up the agent's first id, until that has been done.
    first_ids: Option<PathBuf>,
}

impl Sessions {
    /// One session, named by the operator.
    pub fn fixed(id: &str) -> Self {
        Self { current: Some(id.into()), is_fixed: true, is_merged: false, first_ids: None }
    }

    /// One session for all that someone does, in however many conversations.
    pub fn merged(id: &str) -> Self {
        Self { is_merged: true, ..Self::fixed(id) }
    }

    /// The id that the client gives in its messages or gave in this process's environment; else the shared session.
    ///
    /// `state` is backburn's state directory, where the proxies of one agent process agree on an id.
    pub fn from_client(state: &Path) -> Self {
        let id = ID_VARIABLES.iter().find_map(|name| std::env::var(name).ok().filter(|id| !id.is_empty()));
        let first_ids = id.is_some().then(|| state.join("agents"));
        Self { current: id.map(Into::into), is_fixed: false, is_merged: false, first_ids }
    }

    pub(crate) fn current(&self) -> Session {
        Session {
            id: self.current.clone().unwrap_or(SHARED.into()),
            is_one_conversation: self.current.is_some() && !self.is_merged,
        }
    }

    pub(crate) fn of_request(&mut self, peer: &Peer, meta: &Value) -> io::Result<Session> {
        if let (true, Some(directory), Some(id)) = (peer.lets_its_id_go_stale(), &self.first_ids, &self.current) {
            self.current = Some(first_id_of_agent(directory, id)?.into());
            self.first_ids = None;
        }
        let named = ID_FIELDS.iter().find_map(|field| meta[field].as_str().filter(|id| !id.is_empty()));
        if let Some(id) = named.filter(|_| !self.is_fixed) {
            self.current = Some(id.into());
        }
        Ok(self.current())
    }
}

/// The id that our parent process gave to the first proxy that it started. A proxy started later may be given a
/// newer one, but the earlier proxies have recorded the same conversation under the old.
fn first_id_of_agent(directory: &Path, given: &str) -> io::Result<String> {
    let parent = Pid::from_u32(std::os::unix::process::parent_id());
    // A parent outside our container can't be told from any other.
    let Some(started) = processes(ProcessesToUpdate::Some(&[parent]))?.process(parent).map(Process::start_time) else {
        return Ok(given.into());
    };
    let record = directory.join(format!("{parent}-{started}"));
    fs::DirBuilder::new().recursive(true).mode(0o700).create(directory)?;
    let mut draft = tempfile::NamedTempFile::new_in(directory)?;
    draft.write_all(given.as_bytes())?;
    match draft.persist_noclobber(&record) {
        Err(failure) if failure.error.kind() != io::ErrorKind::AlreadyExists => Err(failure.error),
        _ => fs::read_to_string(record),
    }
}
