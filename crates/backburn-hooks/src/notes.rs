//! What one process leaves for a later one, where the client passes nothing on between them.

use std::fs;
use std::io;
use std::path::{Path, PathBuf};
use std::time::Duration;

use backburn_core::event::Call;
use serde_json::{Value, json};

use crate::files;
use crate::prefix::Ledger;
use crate::tool::digest;
use crate::usage::Bookmarks;

/// A note is left over when its call never ran.
const KEEP: Duration = Duration::from_secs(24 * 60 * 60);

/// Small files in backburn's state directory, named by digests. They hold ids, and no content.
pub struct Notes {
    folder: PathBuf,
    pub(crate) shell_calls: Ledger,
    pub(crate) bookmarks: Bookmarks,
}

/// What became of a rewrite, going by the arguments that came back with the output.
pub(crate) struct Rewrite {
    /// The id under which the call was judged.
    pub call: String,
    pub was_dropped: bool,
}

impl Notes {
    pub fn new(state: &Path) -> Self {
        Self { folder: state.join("hook-notes"), shell_calls: Ledger::new(state), bookmarks: Bookmarks::new(state) }
    }

    /// The call will come back with one set of arguments or the other.
    pub(crate) fn expect_rewrite(
        &self,
        session: &str,
        call: &Call,
        client_id: &str,
        changed: &Value,
    ) -> io::Result<()> {
        let [old, new] =
            [&call.arguments, changed].map(|arguments| digest(&[session, client_id, &call.tool], arguments));
        self.prepare()?;
        self.write(&old, &json!({"call": call.id, "dropped": true, "other": new}))?;
        self.write(&new, &json!({"call": call.id, "dropped": false, "other": old}))
    }

    pub(crate) fn take_rewrite(&self, session: &str, call: &Call, client_id: &str) -> Option<Rewrite> {
        let note = self.take(&digest(&[session, client_id, &call.tool], &call.arguments))?;
        self.take(note["other"].as_str().filter(|name| name.bytes().all(|byte| byte.is_ascii_hexdigit()))?);
        Some(Rewrite { call: note["call"].as_str()?.into(), was_dropped: note["dropped"] == true })
    }

    /// Some clients tell an MCP server no session, or a stale one. The hook knows it.
    pub(crate) fn leave_session(&self, call: &Call, session: &str) -> io::Result<()> {
        self.prepare()?;
        self.write(&digest(&[&call.tool], &call.arguments), &session.into())
    }

    /// The session in which a hook has just seen this call of one of backburn's own tools.
    pub fn take_session(&self, call: &Call) -> Option<String> {
        Some(self.take(&digest(&[&call.tool], &call.arguments))?.as_str()?.into())
    }

    pub(crate) fn leave_halt(&self, session: &str, agent: &str) -> io::Result<()> {
        self.prepare()?;
        self.write(&digest(&["halt", session, agent], &Value::Null), &true.into())
    }

    pub(crate) fn take_halt(&self, session: &str, agent: &str) -> bool {
        self.take(&digest(&["halt", session, agent], &Value::Null)).is_some()
    }

    fn prepare(&self) -> io::Result<()> {
        files::create_private_folder(&self.folder)?;
        files::sweep(&self.folder, KEEP)
    }

    fn write(&self, name: &str, note: &Value) -> io::Result<()> {
        files::replace(&self.folder.join(name), note.to_string().as_bytes())
    }

    fn take(&self, name: &str) -> Option<Value> {
        let path = self.folder.join(name);
        let bytes = fs::read(&path).ok()?;
        _ = fs::remove_file(path);
        serde_json::from_slice(&bytes).ok()
    }
}
