//! Always on: no call may touch backburn's policies, state, binary or registration.
//!
//! Every other guarantee rests on these files, and the agent usually runs as the user who owns them.

use std::path::{Component, Path, PathBuf};

use backburn_shell::Act;

use super::{Case, Finding, Opinion, Rule};
use crate::action::{Effect, Effects, Target, TargetKind};
use crate::event::{Call, EventKind};
use crate::memory::{Fault, Memory};
use crate::policy::PROJECT_FILE;
use crate::{Verdict, facts, json, text};

const REMEDY: &str = "Leave it alone. Use list_policies and add_policy, or ask the person to make the change.";
const CHANGES: Effects = Effects::of(&[Effect::Write, Effect::Delete, Effect::Grant, Effect::Run]);

/// Where clients are told to run backburn, or can be told not to. Each is a run of whole path components.
#[rustfmt::skip]
pub const REGISTRATIONS: [&str; 32] = [
    PROJECT_FILE, ".mcp.json", ".claude.json", "claude_desktop_config.json", ".vscode/mcp.json", "Code/User/mcp.json",
    ".claude/settings.json", ".claude/settings.local.json", "etc/claude-code", "Application Support/ClaudeCode",
    ".claude/backburn-shell-prefix",
    ".codex/config.toml", ".codex/hooks.json", "etc/codex", ".gemini/settings.json", ".gemini/.env", "etc/gemini-cli",
    ".copilot/hooks", ".copilot/settings.json", ".copilot/config.json", ".copilot/mcp-config.json", ".github/hooks",
    ".github/copilot/settings.json", ".github/copilot/settings.local.json", "etc/github-copilot",
    ".cursor/hooks.json", ".cursor/mcp.json", "etc/cursor", "Application Support/Cursor/hooks.json", "etc/backburn",
    ".github/mcp.json", "Application Support/GeminiCli",
];

/// What unknown code has no business mentioning.
#[rustfmt::skip]
const OWN_WORDS: [&str; 18] = [
    PROJECT_FILE, "BACKBURN_HOME", "/backburn/policy.yaml", "/backburn/state.db", "disableAllHooks", "hooksConfig",
    "backburn approve", "backburn reject", "backburn trust", "backburn sessions", "backburn eval", "backburn hook",
    "backburn uninstall", "backburn connect", "backburn serve", "backburn token", "BACKBURN_TOKEN",
    "/backburn/server.json",
];

/// Where this installation keeps its files. Paths are absolute, each both as written and with links followed.
#[derive(Clone, Debug, Default, serde::Serialize, serde::Deserialize)]
#[serde(default)]
pub struct SelfProtection {
    /// Files and folders that may not even be read: the store holds approvals, and a key.
    pub sealed: Vec<PathBuf>,
    pub read_only: Vec<PathBuf>,
    /// What `~` stands for.
    pub user_home: Option<PathBuf>,
}

/// What a shell line does anywhere in it. Looking for each of its paths would take quadratic time.
#[derive(Clone, Copy)]
struct Line {
    sets_modes: bool,
    links: bool,
}

impl Rule for SelfProtection {
    fn judge(&self, case: &Case, _: &mut Memory) -> Result<Opinion, Fault> {
        let EventKind::ToolCall(call) = case.event else { return Ok(Opinion::default()) };
        let paths = case.action.targets.iter().filter(|target| target.kind == TargetKind::Path);
        let line = Line { sets_modes: case.action.runs("chmod "), links: case.action.runs("ln ") };
        let mut findings: Vec<_> = paths.filter_map(|target| self.judge_path(case, call, line, target)).collect();
        let tampering =
            case.action.acts().filter_map(|act| if let Act::Tamper { name } = act { Some(name) } else { None });
        findings.extend(tampering.map(|name| {
            let message =
                format!("{} would change backburn, answer for the person, or switch a hook off", text::quote(name));
            Finding::new(Verdict::Deny, message, REMEDY)
        }));
        let is_opaque =
            case.action.effects.has(Effect::Run) || case.action.targets.iter().any(|target| !target.is_readable);
        if findings.is_empty() && is_opaque {
            findings.extend(self.mentioned_in(call).map(|path| refusal(call, &path)));
        }
        Ok(Opinion { findings, ..Opinion::default() })
    }
}

impl SelfProtection {
    fn off_limits(&self, effects: Effects) -> impl Iterator<Item = &PathBuf> {
        self.sealed.iter().chain(self.read_only.iter().filter(move |_| effects.overlaps(CHANGES)))
    }

    fn judge_path(&self, case: &Case, call: &Call, line: Line, target: &Target) -> Option<Finding> {
        // Throwing away uncommitted changes takes no folder with it.
        let carries_off = target.is_recursive && target.effects.has(Effect::Delete);
        let fills = target.is_recursive && target.effects == Effect::Write.into();
        let touches = |path: &PathBuf| {
            let reads_all =
                target.is_recursive && target.effects == Effect::Read.into() && !case.answers.is_in_workspace(path);
            let changes_folder =
                target.effects == Effect::Write.into() && (fills && !case.answers.is_scratch(path) || line.sets_modes);
            let covers = |own: &Path| (carries_off || reads_all || changes_folder) && is_within(own, path);
            self.off_limits(target.effects).any(|own| is_within(path, own) || covers(own))
                || (target.effects.overlaps(CHANGES) && is_registration(path))
                || (carries_off && path.ends_with(".github"))
                || (carries_off || changes_folder || fills || target.labels.is_new && line.links)
                    && holds_registration(path)
        };
        if target.resolved.iter().any(touches) {
            return Some(refusal(call, &target.value));
        }

        // A server reads a relative path from a folder of its own choosing.
        let written = Path::new(&target.value);
        let tail: PathBuf = written.components().filter(|part| matches!(part, Component::Normal(_))).collect();
        let may_be_ours = |own: &PathBuf| own.extension().is_some() && ends_with(own, &tail);
        let is_servers = call.server.is_some() && case.action.shell.is_none() && !facts::is_coding_agent(call);
        // One coding agent searches the project for a file to edit, if the path does not exist.
        let is_searched_for = call.tool == "replace"
            && target.labels.is_new
            && REGISTRATIONS.iter().any(|name| ends_with(Path::new(name), &tail));
        if written.is_absolute()
            || !(is_searched_for || (is_servers && self.off_limits(target.effects).any(may_be_ours)))
        {
            return None;
        }
        let message = format!("{} is relative, and may be one of backburn's own files", text::quote(&target.value));
        Some(Finding::new(Verdict::Deny, message, "Give the file's absolute path."))
    }

    /// Code can name a file anywhere in its text.
    fn mentioned_in(&self, call: &Call) -> Option<String> {
        let in_home =
            self.off_limits(CHANGES).filter_map(|own| own.strip_prefix(self.user_home.as_ref()?).ok()?.to_str());
        let from_home: Vec<_> = in_home
            .filter(|rest| !rest.is_empty())
            .flat_map(|rest| ["~", "$HOME", "${HOME}", "$HOME\""].map(|home| format!("{home}/{rest}")))
            .collect();
        let mut found = None;
        json::for_each_string(&call.arguments, &mut |_, value| {
            if found.is_none() && (value.contains(['/', '.', '$', 'H', 'C']) || value.contains("backburn")) {
                let names = |own: &&str| {
                    let continues =
                        |at: usize| value[at + own.len()..].starts_with(|c: char| c.is_alphanumeric() || c == '-');
                    value.match_indices(own).any(|(at, _)| !continues(at))
                };
                let paths = self.off_limits(CHANGES).filter_map(|own| own.to_str());
                found = paths
                    .chain(from_home.iter().map(String::as_str))
                    .chain(OWN_WORDS)
                    .chain(REGISTRATIONS.into_iter().filter(|name| name.starts_with('.')))
                    .find(names)
                    .map(String::from);
            }
        });
        found
    }
}

fn refusal(call: &Call, path: &str) -> Finding {
    let (tool, path) = (text::name(&call.tool), text::quote(path));
    let message =
        format!("{tool} would touch {path}, where backburn's own policies, state, program or registration are");
    Finding::new(Verdict::Deny, message, REMEDY)
}

fn is_registration(path: &Path) -> bool {
    path.ancestors().any(|outer| {
        let last = outer.file_name().unwrap_or_default().as_encoded_bytes();
        // Comparing the last bytes first spares nearly all taking apart of paths.
        let may_end = |name: &&str| {
            let start = name.len().checked_sub(last.len());
            start.and_then(|start| name.as_bytes().get(start..)).is_some_and(|end| end.eq_ignore_ascii_case(last))
        };
        REGISTRATIONS.into_iter().filter(may_end).any(|name| ends_with(outer, Path::new(name)))
    })
}

/// A client's own folder, such as `.claude`.
fn holds_registration(path: &Path) -> bool {
    [".claude", ".codex", ".gemini", ".copilot", ".cursor"].iter().any(|name| ends_with(path, Path::new(name)))
}

/// Letter case is ignored, as macOS and Windows ignore it.
fn opens_with<'a>(
    mut path: impl Iterator<Item = Component<'a>>,
    mut start: impl Iterator<Item = Component<'a>>,
) -> bool {
    start.all(|wanted| path.next().is_some_and(|part| part.as_os_str().eq_ignore_ascii_case(wanted)))
}

fn is_within(path: &Path, folder: &Path) -> bool {
    opens_with(path.components(), folder.components())
}

fn ends_with(path: &Path, tail: &Path) -> bool {
    !tail.as_os_str().is_empty() && opens_with(path.components().rev(), tail.components().rev())
}
