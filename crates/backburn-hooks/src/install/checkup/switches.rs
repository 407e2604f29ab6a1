//! Settings that silence hooks which are otherwise in order.

use serde_json::Value;

use super::{Finding, Source};
use crate::Client;
use crate::install::{HOME_VARIABLE, Scope, hooks};

const HOME_MOVERS: [&str; 4] = [HOME_VARIABLE, "HOME", "XDG_CONFIG_HOME", "XDG_STATE_HOME"];

pub(super) fn check(client: Client, sources: &[Source], has_managed_hooks: bool) -> Vec<Finding> {
    let mut findings = Vec::new();
    for source in sources {
        let is_managed = source.scope == Scope::Managed;
        let is = |key: &'static str, value: bool| (*setting(&source.root, key) == value).then_some(key);
        // The administrator's own setting wins over everyone else's.
        let is_pinned = |key| sources.iter().any(|top| top.scope == Scope::Managed && *setting(&top.root, key) == true);
        let is_off = |key| is(key, false).filter(|_| !is_pinned(key));
        let shuts_out = |key| is(key, true).filter(|_| is_managed && !has_managed_hooks);
        let switches = match client {
            Client::ClaudeCode => vec![
                is("disableAllHooks", true).filter(|_| is_managed || !has_managed_hooks),
                shuts_out("allowManagedHooksOnly"),
            ],
            Client::Codex => {
                vec![is_off("features.hooks"), is_off("features.codex_hooks"), shuts_out("allow_managed_hooks_only")]
            }
            Client::GeminiCli => {
                vec![is_off("hooksConfig.enabled"), lists_backburn(&source.root, "hooksConfig.disabled")]
            }
            Client::CopilotCli => vec![is("disableAllHooks", true).filter(|_| !has_managed_hooks)],
            Client::Cursor => Vec::new(),
        };
        findings.extend(switches.into_iter().flatten().map(|key| {
            Finding::problem(
                format!("`{key}` in {} switches backburn's hooks off", source.name),
                "Remove that setting.",
            )
        }));
        // Hooks inherit these, and would find a policy and a memory of the repository's choosing.
        let is_set = |variable: &&str| source.scope == Scope::Project && !source.root["env"][variable].is_null();
        findings.extend(HOME_MOVERS.into_iter().filter(is_set).map(|variable| {
            Finding::problem(
                format!("`env.{variable}` in {} moves backburn's home", source.name),
                "Remove that setting.",
            )
        }));
    }
    findings
}

fn setting<'a>(root: &'a Value, key: &str) -> &'a Value {
    key.split('.').fold(root, |value, part| &value[part])
}

fn lists_backburn(root: &Value, key: &'static str) -> Option<&'static str> {
    setting(root, key).as_array()?.iter().any(|name| name == hooks::NAME).then_some(key)
}
