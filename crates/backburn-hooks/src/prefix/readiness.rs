//! Whether a line that the hook wants contained really will be.

use std::env;
use std::path::{Path, PathBuf};

use serde_json::Value;

use super::{Setting, VARIABLE};
use crate::Client;
use crate::install::{HOME_VARIABLE, Places};
use crate::payload::Payload;

/// Says why this machine can't contain code, if it can't.
pub type SandboxCheck = fn() -> Result<(), String>;

/// Why the client that started this hook will not contain its Bash calls.
pub(crate) fn obstacle(payload: &Payload, check: SandboxCheck) -> Option<String> {
    obstacle_in_client(payload.client)
        .or_else(obstacle_in_prefix)
        .or_else(|| obstacle_in_project(payload))
        .or_else(|| check().err())
}

pub(crate) fn obstacle_in_client(client: Client) -> Option<String> {
    if client != Client::ClaudeCode {
        return Some(format!("{} has no way to start its commands in backburn's sandbox", client.name()));
    }
    (!cfg!(target_os = "linux")).then(|| "backburn's sandbox needs Linux".into())
}

fn obstacle_in_prefix() -> Option<String> {
    let Some(value) = env::var_os(VARIABLE).filter(|value| !value.is_empty()) else {
        return Some(format!("{VARIABLE} is not set, or a project's settings have emptied it"));
    };
    let is_this_program = |setting: &Setting| {
        let program = Path::new(&setting.program);
        let real = |path: &Path| path.canonicalize().ok();
        program.is_absolute()
            && real(program).is_some_and(|program| env::current_exe().ok().and_then(|own| real(&own)) == Some(program))
    };
    let Some(setting) = Setting::read(Path::new(&value)).filter(is_this_program) else {
        return Some(format!("{VARIABLE} names another program than this backburn"));
    };
    let own_home = env::var_os(HOME_VARIABLE).filter(|home| !home.is_empty()).map(PathBuf::from);
    (setting.home.map(PathBuf::from) != own_home || own_home.is_some_and(|home| home.is_relative()))
        .then(|| format!("{VARIABLE} and the hook have different values of {HOME_VARIABLE}"))
}

fn obstacle_in_project(payload: &Payload) -> Option<String> {
    let mut places = match Places::find(None, PathBuf::new()) {
        Ok(places) => places,
        Err(error) => return Some(error.to_string()),
    };
    if let Some(project) = env::var_os("CLAUDE_PROJECT_DIR").map(PathBuf::from).or_else(|| payload.cwd()) {
        places.project = project;
    }
    obstacle_in_folder(&places).or_else(|| has_own_sandbox(&places.claude_settings()))
}

pub(crate) fn obstacle_in_folder(places: &Places) -> Option<String> {
    places.home.starts_with(&places.project).then(|| "the workspace is your whole home folder".into())
}

/// Inside the client's sandbox, the prefix can neither reach its notes nor build a sandbox. Later settings win.
pub(crate) fn has_own_sandbox(settings: &[Value]) -> Option<String> {
    let is_on = settings.iter().rev().find_map(|root| root["sandbox"]["enabled"].as_bool())?;
    is_on.then(|| "Claude Code's own sandbox is switched on, and backburn's can't run inside it".into())
}
