//! Where each client keeps its configuration, and what backburn puts in each file.

use std::path::{Path, PathBuf};

use super::Error;
use super::document::{Document, Syntax};
use crate::Client;

const MACOS: bool = cfg!(target_os = "macos");

/// A program that backburn can be installed in. Those that are not coding agents get only the proxy.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum App {
    Agent(Client),
    ClaudeDesktop,
    VsCode,
}

impl App {
    pub fn all() -> Vec<Self> {
        Client::ALL.into_iter().map(Self::Agent).chain([Self::ClaudeDesktop, Self::VsCode]).collect()
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Agent(client) => client.name(),
            Self::ClaudeDesktop => "claude-desktop",
            Self::VsCode => "vscode",
        }
    }

    /// The key under which its files list MCP servers.
    pub(super) fn servers_key(self) -> &'static str {
        match self {
            Self::Agent(Client::Codex) => "mcp_servers",
            Self::VsCode => "servers",
            _ => "mcpServers",
        }
    }
}

impl std::str::FromStr for App {
    type Err = String;

    fn from_str(name: &str) -> Result<Self, String> {
        let all = Self::all();
        let named = all.iter().copied().find(|app| app.name().eq_ignore_ascii_case(name));
        named
            .or_else(|| name.parse().ok().map(Self::Agent))
            .ok_or_else(|| backburn_core::text::hint(name, all.iter().map(|app| app.name())))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Scope {
    User,
    Project,
    Managed,
}

impl Scope {
    pub const ALL: [Self; 3] = [Self::User, Self::Project, Self::Managed];

    pub fn name(self) -> &'static str {
        match self {
            Self::User => "user",
            Self::Project => "project",
            Self::Managed => "managed",
        }
    }
}

/// One thing that backburn adds to a file.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Part {
    Hooks(Client),
    ShellPrefix,
    PolicyServer,
    /// The proxy, in front of the file's other MCP servers.
    Proxies,
}

/// A file that a client reads. One with no parts is only looked at.
#[derive(Clone, Debug)]
pub(super) struct ConfigFile {
    pub path: PathBuf,
    pub syntax: Syntax,
    pub parts: Vec<Part>,
}

impl ConfigFile {
    /// Several clients read it, so it does not show which of them is in use.
    pub fn is_shared(&self) -> bool {
        self.path.ends_with(".mcp.json")
    }

    /// Whether it holds Claude Code's settings, rather than its MCP servers.
    pub fn is_claude_settings(&self) -> bool {
        !self.parts.contains(&Part::PolicyServer)
    }

    /// Whether the client fails to parse this file when it starts with a byte-order mark.
    pub fn chokes_on_bom(&self, app: App) -> bool {
        self.syntax != Syntax::Toml && matches!(app, App::Agent(Client::Codex | Client::GeminiCli))
    }
}

fn file(path: PathBuf, syntax: Syntax, parts: &[Part]) -> ConfigFile {
    ConfigFile { path, syntax, parts: parts.into() }
}

/// The folders that clients' files are found from.
#[derive(Clone, Debug)]
pub struct Places {
    pub home: PathBuf,
    pub project: PathBuf,
    /// The prefix of managed files.
    pub root: PathBuf,
    /// Where backburn keeps its own state.
    pub state: PathBuf,
}

impl Places {
    /// For this user, with the working directory as the project.
    pub fn find(root: Option<&Path>, state: PathBuf) -> Result<Self, Error> {
        let home = std::env::home_dir().ok_or_else(|| Error::Refused("the home folder can't be found".into()))?;
        let project = std::env::current_dir().map_err(Error::at(Path::new(".")))?;
        Ok(Self { home, root: project.join(root.unwrap_or(Path::new("/"))), project, state })
    }

    pub(super) fn files(&self, app: App, scope: Scope) -> Vec<ConfigFile> {
        let desktop = || match MACOS {
            true => self.home.join("Library/Application Support"),
            false => self.folder("XDG_CONFIG_HOME", ".config"),
        };
        let proxies = |path, syntax| vec![file(path, syntax, &[Part::Proxies])];
        match (app, scope) {
            (App::Agent(client), _) => self.agent_files(client, scope),
            (App::ClaudeDesktop, Scope::User) => {
                proxies(desktop().join("Claude/claude_desktop_config.json"), Syntax::Json)
            }
            (App::VsCode, Scope::User) => proxies(desktop().join("Code/User/mcp.json"), Syntax::Jsonc),
            (App::VsCode, Scope::Project) => proxies(self.project.join(".vscode/mcp.json"), Syntax::Jsonc),
            (App::ClaudeDesktop | App::VsCode, _) => Vec::new(),
        }
    }

    /// Those of Claude Code's settings that can be read, with the ones that win last.
    pub(crate) fn claude_settings(&self) -> Vec<serde_json::Value> {
        let files = Scope::ALL.into_iter().flat_map(|scope| self.agent_files(Client::ClaudeCode, scope));
        let settings = files.filter(ConfigFile::is_claude_settings);
        settings.filter_map(|file| Some(Document::read(&file.path, file.syntax).ok()?.root.into())).collect()
    }

    fn agent_files(&self, client: Client, scope: Scope) -> Vec<ConfigFile> {
        use Syntax::{Commented, Json, Jsonc, Toml};
        let (hooks, servers) = (&[Part::Hooks(client)], &[Part::PolicyServer, Part::Proxies]);
        let with_prefix = &[Part::Hooks(client), Part::ShellPrefix];
        let folder = self.agent_folder(client, scope);
        let inside = |name: &str, syntax, parts: &[Part]| file(folder.join(name), syntax, parts);
        match (client, scope) {
            (Client::ClaudeCode, Scope::User) => vec![
                inside("settings.json", Json, with_prefix),
                file(self.folder("CLAUDE_CONFIG_DIR", "").join(".claude.json"), Json, servers),
            ],
            (Client::ClaudeCode, Scope::Project) => vec![
                inside("settings.json", Json, with_prefix),
                file(self.project.join(".mcp.json"), Json, servers),
                inside("settings.local.json", Json, &[]),
            ],
            (Client::ClaudeCode, Scope::Managed) => {
                // Once this file exists, Claude Code loads no other MCP server. So it is never created.
                let exclusive = Some(inside("managed-mcp.json", Json, servers)).filter(|file| file.path.exists());
                [inside("managed-settings.json", Json, with_prefix)].into_iter().chain(exclusive).collect()
            }
            (Client::Codex, Scope::Managed) => {
                vec![inside("requirements.toml", Toml, hooks), inside("config.toml", Toml, servers)]
            }
            (Client::Codex, _) => vec![inside("hooks.json", Json, hooks), inside("config.toml", Toml, servers)],
            (Client::GeminiCli, _) => vec![inside("settings.json", Commented, &[&hooks[..], servers].concat())],
            (Client::CopilotCli, Scope::User) => vec![
                inside("hooks/backburn.json", Json, hooks),
                inside("mcp-config.json", Jsonc, servers),
                inside("settings.json", Jsonc, &[]),
                inside("config.json", Jsonc, &[]),
            ],
            (Client::CopilotCli, Scope::Project) => {
                // Copilot reads only the first of these that exists.
                let (shared, own) =
                    (file(self.project.join(".mcp.json"), Jsonc, servers), inside("mcp.json", Jsonc, servers));
                let (has_shared, has_own) = (shared.path.exists(), own.path.exists());
                let rest = [
                    inside("hooks/backburn.json", Json, hooks),
                    inside("copilot/settings.json", Jsonc, &[]),
                    inside("copilot/settings.local.json", Jsonc, &[]),
                ];
                rest.into_iter()
                    .chain(has_shared.then_some(shared))
                    .chain((has_own || !has_shared).then_some(own))
                    .collect()
            }
            (Client::CopilotCli, Scope::Managed) => vec![inside("policy.d/backburn.json", Json, hooks)],
            (Client::Cursor, Scope::Managed) => vec![inside("hooks.json", Jsonc, hooks)],
            (Client::Cursor, _) => vec![inside("hooks.json", Jsonc, hooks), inside("mcp.json", Jsonc, servers)],
        }
    }

    fn agent_folder(&self, client: Client, scope: Scope) -> PathBuf {
        let managed = |linux: &str, macos: &str| match MACOS {
            true => self.root.join("Library/Application Support").join(macos),
            false => self.root.join("etc").join(linux),
        };
        match (client, scope) {
            (Client::ClaudeCode, Scope::User) => self.folder("CLAUDE_CONFIG_DIR", ".claude"),
            (Client::ClaudeCode, Scope::Project) => self.project.join(".claude"),
            (Client::ClaudeCode, Scope::Managed) => managed("claude-code", "ClaudeCode"),
            (Client::Codex, Scope::User) => self.folder("CODEX_HOME", ".codex"),
            (Client::Codex, Scope::Project) => self.project.join(".codex"),
            (Client::Codex, Scope::Managed) => self.root.join("etc/codex"),
            (Client::GeminiCli, Scope::User) => self.folder("GEMINI_CLI_HOME", "").join(".gemini"),
            (Client::GeminiCli, Scope::Project) => self.project.join(".gemini"),
            (Client::GeminiCli, Scope::Managed) => managed("gemini-cli", "GeminiCli"),
            (Client::CopilotCli, Scope::User) => self.folder("COPILOT_HOME", ".copilot"),
            (Client::CopilotCli, Scope::Project) => self.project.join(".github"),
            (Client::CopilotCli, Scope::Managed) => self.root.join("etc/github-copilot"),
            (Client::Cursor, Scope::User) => self.home.join(".cursor"),
            (Client::Cursor, Scope::Project) => self.project.join(".cursor"),
            (Client::Cursor, Scope::Managed) => managed("cursor", "Cursor"),
        }
    }

    fn folder(&self, variable: &str, in_home: &str) -> PathBuf {
        let moved = std::env::var_os(variable).filter(|folder| !folder.is_empty());
        moved.map_or_else(|| self.home.join(in_home), |folder| self.project.join(folder))
    }
}
