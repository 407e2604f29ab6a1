//! Always on: only a person opens the sandbox, for good or for one run.
//!
//! The agent asks with `backburn request`. The command itself does nothing: what counts is that its call is approved.

use std::path::{Path, PathBuf};

use backburn_shell::Act;
use compact_str::CompactString;
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::{Case, Finding, Opinion, Rule};
use crate::containment::Grant;
use crate::engine::consent::TRUSTED;
use crate::memory::{DigestKey, Fault, Memory, Recall, Scope};
use crate::{Verdict, text};

/// Whose memory holds the grants. The engine reads it too.
pub const OWNER: &str = "builtin:sandbox";
/// How long an uncontained run may wait to be made.
const PASS_MILLIS: i64 = 10 * 60 * 1000;

pub struct SandboxRequests;

/// What a project has been granted.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Granted {
    pub project: PathBuf,
    pub grants: Vec<Grant>,
}

impl Granted {
    fn key(&self, digests: &DigestKey) -> CompactString {
        CompactString::new(TRUSTED) + &digests.digest(self.project.as_os_str().as_encoded_bytes())
    }

    pub fn load(workspace: &[PathBuf], digests: &DigestKey, recall: &dyn Recall) -> Result<Self, Fault> {
        let none = Self { project: workspace.first().cloned().unwrap_or_default(), grants: Vec::new() };
        let stored = recall
            .get(Scope::Actor, OWNER, &none.key(digests))?
            .map(|stored| serde::Deserialize::deserialize(&*stored))
            .transpose();
        Ok(stored.map_err(|_| Fault("the project's stored grants are damaged".into()))?.unwrap_or(none))
    }
}

pub fn pass_key(command: &str, directory: Option<&Path>, digests: &DigestKey) -> CompactString {
    digests.digest_json([&json!([command.trim(), directory.map(Path::to_string_lossy)])])
}

/// What the words after `backburn request` ask for.
pub enum Request {
    Grants(Vec<Grant>),
    Uncontained(String),
}

impl Request {
    pub fn parse(words: &[String]) -> Result<Self, String> {
        match words {
            [kind, command] if kind == "uncontained" => Ok(Self::Uncontained(command.clone())),
            [kind, ..] if kind == "uncontained" => Err("give the whole command as one word, in single quotes".into()),
            _ if words.is_empty() || words.len() % 2 == 1 => {
                Err("expected a kind and a value, such as `port 5432`".into())
            }
            _ => words
                .chunks_exact(2)
                .map(|pair| Grant::parse(&pair[0], &pair[1]))
                .collect::<Result<_, _>>()
                .map(Self::Grants),
        }
    }
}

impl Rule for SandboxRequests {
    fn judge(&self, case: &Case, memory: &mut Memory) -> Result<Opinion, Fault> {
        let (mut findings, mut wanted) = (Vec::new(), Vec::new());
        let ask = |message: String| Finding {
            about: Some(message.as_str().into()),
            ..Finding::new(Verdict::Ask, message, "A person must approve this.")
        };
        for act in case.action.acts() {
            let Act::Request { words } = act else { continue };
            match Request::parse(words) {
                _ if words.iter().any(|word| word == "--help") && words.len() == 1 => {}
                Err(cause) => findings.push(Finding::new(
                    Verdict::Deny,
                    format!("this request can't be read: {cause}"),
                    "Correct it.",
                )),
                Ok(_) if !case.action.can_be_contained => findings.push(Finding::new(
                    Verdict::Deny,
                    "nothing is contained in this session",
                    "Just run the command.",
                )),
                Ok(Request::Uncontained(command)) => {
                    let shown = text::quote_up_to(&command, usize::MAX);
                    findings.push(ask(format!(
                        "the agent asks to run {shown} once outside the sandbox, where it can do all that you can"
                    )));
                    memory.set_once_approved(
                        Scope::Session,
                        pass_key(&command, case.cwd, case.key),
                        case.now.as_millisecond() + PASS_MILLIS,
                    );
                }
                Ok(Request::Grants(grants)) => wanted.extend(grants.into_iter().map(|grant| located(grant, case))),
            }
        }
        if !wanted.is_empty() {
            let none =
                Granted { project: case.ledger.workspace.first().cloned().unwrap_or_default(), grants: Vec::new() };
            let mut granted: Granted = memory.read(Scope::Actor, &none.key(case.key))?.unwrap_or(none);
            for grant in wanted {
                let grant = grant?;
                if !granted.grants.contains(&grant) {
                    findings.push(ask(format!(
                        "the agent asks that from now on any code in this project may {}",
                        meaning(&grant)
                    )));
                    granted.grants.push(grant);
                }
            }
            memory.set_once_approved(Scope::Actor, granted.key(case.key), json!(granted));
        }
        Ok(Opinion { findings, ..Opinion::default() })
    }
}

/// A path is granted as the place that it leads to now, which is what the person is shown.
fn located(grant: Grant, case: &Case) -> Result<Grant, Fault> {
    let place = |written: &Path| {
        let written = written.strip_prefix(".").unwrap_or(written);
        let target = case.action.targets.iter().find(|target| Path::new(&target.value).ends_with(written));
        target
            .and_then(|target| target.resolved.first().cloned())
            .ok_or_else(|| Fault("the requested path can't be worked out".into()))
    };
    Ok(match grant {
        Grant::File(path) => Grant::File(place(&path)?),
        Grant::Write(path) => Grant::Write(place(&path)?),
        other => other,
    })
}

fn meaning(grant: &Grant) -> String {
    match grant {
        Grant::Port(port) => format!("connect to port {port} of this machine"),
        Grant::Listen(port) => format!("serve pages on port {port} of this machine"),
        Grant::Host(host) => format!("send anything to {}", text::quote(host)),
        Grant::File(path) => format!("read {}", text::quote_up_to(&path.to_string_lossy(), 4096)),
        Grant::Write(path) => format!("change {}", text::quote_up_to(&path.to_string_lossy(), 4096)),
        Grant::Variable(name) => format!("see the variable {name}"),
    }
}
