//! Which variables the command is given.

use std::ffi::OsString;

use backburn_core::containment::Grant;
use backburn_core::sensitive::{Secrets, is_secret_name, mask_text};
use backburn_core::{gate, glob};

use super::private::without_logins;

/// They lead to the host's sockets.
#[rustfmt::skip]
const WITHHELD: [&str; 13] = [
    "SSH_AUTH_SOCK", "SSH_AGENT_PID", "GPG_AGENT_INFO", "DBUS_*", "DOCKER_HOST", "CONTAINER_HOST",
    "CLAUDE_CODE_MESSAGING_*", "DISPLAY", "WAYLAND_DISPLAY", "XAUTHORITY", "TMUX", "VSCODE_*IPC*", "WSL_INTEROP",
];
/// Their values are secret, and their names don't sound it.
const SECRET: [&str; 4] = ["*_PAT", "*DSN", "*WEBHOOK*", "*_CONNECTION_STRING"];
/// Their names sound secret, and their values are not.
const PLAIN: [&str; 3] = ["PWD", "OLDPWD", "GIT_CONFIG_KEY_*"];

pub fn without_secrets(grants: &[Grant]) -> impl Iterator<Item = (OsString, OsString)> {
    std::env::vars_os().filter_map(move |(name, value)| {
        let (key, text) = (name.to_string_lossy(), value.to_string_lossy());
        let is_among = |patterns: &[&str]| patterns.iter().any(|pattern| glob::matches(pattern, &key));
        // No grant opens this one.
        if key == gate::TOKEN_VARIABLE {
            return None;
        }
        if is_among(&PLAIN) || grants.iter().any(|grant| matches!(grant, Grant::Variable(granted) if *granted == key)) {
            return Some((name, value));
        }
        // A registry's address is of use without its login.
        let is_registry = is_among(&["*index*", "*registry*", "GOPROXY"]);
        let bare = if is_registry { without_logins(&text) } else { text.to_string() };
        let is_secret = is_among(&SECRET) || is_secret_name(&key) || without_logins(&bare) != bare;
        if is_among(&WITHHELD) || is_secret || mask_text(&key, &bare, &[&Secrets]).is_some() {
            return None;
        }
        let changed = (bare != text).then(|| bare.into());
        Some((name, changed.unwrap_or(value)))
    })
}
