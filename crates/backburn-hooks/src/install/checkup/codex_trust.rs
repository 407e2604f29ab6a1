//! Codex skips a hook until the user has trusted that very definition, at that very position.

use std::path::Path;

use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use super::registered::Handler;
use super::{Finding, Source};
use crate::install::Scope;

const DEFAULT_TIMEOUT_SECONDS: u64 = 600;

pub(super) fn check(source: &Source, handlers: &[Handler], sources: &[Source], project: &Path) -> Vec<Finding> {
    let user = sources.iter().find(|user| user.scope == Scope::User && user.file.path.ends_with("config.toml"));
    let config = user.map_or(&Value::Null, |user| &user.root);
    let folder = source.file.path.parent().and_then(|folder| folder.canonicalize().ok());
    let resolved = folder.zip(source.file.path.file_name()).map(|(folder, name)| folder.join(name));
    let is_trusted = |handler: &&Handler| {
        let (event, (group, member)) = (snake_case(handler.event), handler.position);
        [&source.file.path].into_iter().chain(&resolved).any(|path| {
            let state = &config["hooks"]["state"][format!("{}:{event}:{group}:{member}", path.display())];
            state["enabled"] != false && state["trusted_hash"] == hash(&event, handler)
        })
    };

    let mut findings = Vec::new();
    let skipped: Vec<_> = handlers.iter().filter(|handler| !is_trusted(handler)).map(|handler| handler.event).collect();
    if !skipped.is_empty() {
        findings.push(Finding::problem(
            format!(
                "Codex skips these hooks in {}, as not trusted or switched off: {}",
                source.name,
                skipped.join(", ")
            ),
            "Start Codex, run /hooks, and trust each of them.",
        ));
    }
    let level = project.ancestors().find_map(|folder| config["projects"][folder.to_str()?]["trust_level"].as_str());
    if source.scope == Scope::Project && level != Some("trusted") {
        let message = format!("Codex ignores {}, as the project is not trusted", source.name);
        findings.push(Finding::problem(message, "Start Codex here, and trust the folder."));
    }
    findings
}

/// Of the definition with its defaults filled in, as compact JSON with sorted keys.
fn hash(event: &str, handler: &Handler) -> String {
    let timeout = handler.fields["timeout"].as_u64().unwrap_or(DEFAULT_TIMEOUT_SECONDS);
    let mut hook = json!({"type": "command", "command": handler.line(), "timeout": timeout, "async": false});
    if let Some(message) = handler.fields.get("statusMessage") {
        hook["statusMessage"] = message.clone();
    }
    let mut identity = json!({"event_name": event, "hooks": [hook]});
    if !handler.matcher.is_null() {
        identity["matcher"] = handler.matcher.clone();
    }
    identity.sort_all_objects();
    Sha256::digest(identity.to_string()).iter().fold("sha256:".into(), |hex, byte| format!("{hex}{byte:02x}"))
}

fn snake_case(event: &str) -> String {
    let spaced = event.chars().flat_map(|c| c.is_uppercase().then_some('_').into_iter().chain(c.to_lowercase()));
    spaced.skip(1).collect()
}

#[cfg(test)]
mod tests {
    use super::super::registered::handlers;
    use super::*;

    #[test]
    fn the_hash_is_the_one_that_codex_reports() {
        let root = json!({"hooks": {"PreToolUse": [{"hooks": [
            {"type": "command", "command": "/usr/local/bin/backburn hook codex", "timeout": 30},
        ]}]}});
        assert_eq!(
            hash(&snake_case("PreToolUse"), &handlers(&root)[0]),
            "sha256:a955e18e2b0d8a814db10a206f6105f45050d9e0aff3e5b43d26df9bf87d07f1"
        );
    }
}
