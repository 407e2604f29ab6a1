//! The `settings` of a policy file: how long things last, and what the log keeps.

use serde::Deserialize;

use crate::duration::Period;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Settings {
    /// How long an approval can be answered and used.
    pub approval_ttl: Period,
    /// How long a front end holds a call open for an answer.
    pub approval_wait: Period,
    /// How long a session may be idle before its memory and log are deleted.
    pub keep_sessions: Period,
    /// How long trust outlasts the last event, in a session that names no one conversation.
    pub trust_idle: Period,
    pub log_results: bool,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            approval_ttl: Period::seconds(10 * 60),
            // MCP clients commonly give up on a call after a minute.
            approval_wait: Period::seconds(45),
            keep_sessions: Period::seconds(30 * 24 * 60 * 60),
            trust_idle: Period::seconds(15 * 60),
            log_results: false,
        }
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, schemars::JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct Chosen {
    /// How long an approval can be answered and used. By default `10m`.
    approval_ttl: Option<Period>,
    /// How long the proxy holds a call open for an answer. By default `45s`.
    approval_wait: Option<Period>,
    /// Idle time after which a session's memory and log are deleted. By default `30d`.
    keep_sessions: Option<Period>,
    /// Idle time after which trust lapses, where a client gives no conversation id. By default `15m`.
    trust_idle: Option<Period>,
    /// Keep results and responses in the log, masked. By default `false`.
    log_results: Option<bool>,
}

impl Chosen {
    pub(super) fn or(self, other: Self) -> Self {
        Self {
            approval_ttl: self.approval_ttl.or(other.approval_ttl),
            approval_wait: self.approval_wait.or(other.approval_wait),
            keep_sessions: self.keep_sessions.or(other.keep_sessions),
            trust_idle: self.trust_idle.or(other.trust_idle),
            log_results: self.log_results.or(other.log_results),
        }
    }

    pub(super) fn over(self, below: Settings) -> Settings {
        Settings {
            approval_ttl: self.approval_ttl.unwrap_or(below.approval_ttl),
            approval_wait: self.approval_wait.unwrap_or(below.approval_wait),
            keep_sessions: self.keep_sessions.unwrap_or(below.keep_sessions),
            trust_idle: self.trust_idle.unwrap_or(below.trust_idle),
            log_results: self.log_results.unwrap_or(below.log_results),
        }
    }
}
