//! backburn among a client's MCP servers: the policy server, and the proxy in front of the others.

use std::path::Path;

use serde_json::{Value, json};

use super::document::{Object, child};
use super::launcher::{HOME_VARIABLE, Launcher, is_backburn};
use super::layout::App;
use crate::{Client, POLICY_SERVER};

const NAME: &str = "backburn";

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) enum Kind {
    PolicyServer,
    /// Behind the proxy as `install` puts it there. The server's own command starts at this argument.
    Wrapped(usize),
    /// Behind the proxy with options of the user's own, which are left alone.
    WrappedByHand,
    Bare,
    CannotWrap(&'static str),
}

pub(super) fn kind(name: &str, server: &Value) -> Kind {
    let Some(command) = server["command"].as_str() else {
        return Kind::CannotWrap("it is remote, and the proxy speaks only stdio");
    };
    if server.get("args").is_some_and(|arguments| !arguments.is_array()) {
        return Kind::CannotWrap("its `args` is not a list");
    }
    let arguments = arguments(server);
    match arguments.first().and_then(Value::as_str).filter(|_| is_backburn(command)) {
        Some(POLICY_SERVER) => Kind::PolicyServer,
        Some("mcp") => [false, true]
            .into_iter()
            .map(|unattended| prefix(name, unattended))
            .find(|prefix| arguments.starts_with(prefix) && arguments.len() > prefix.len())
            .map_or(Kind::WrappedByHand, |prefix| Kind::Wrapped(prefix.len())),
        _ if command.contains(' ') && arguments.is_empty() && !Path::new(command).exists() => {
            Kind::CannotWrap("its `command` holds arguments; move them to `args`")
        }
        _ => Kind::Bare,
    }
}

pub(super) fn arguments(server: &Value) -> &[Value] {
    server["args"].as_array().map_or(&[], Vec::as_slice)
}

fn prefix(name: &str, unattended: bool) -> Vec<Value> {
    let joined = format!("--name={name}");
    let mut words = if name.starts_with('-') { vec!["mcp", &joined] } else { vec!["mcp", "--name", name] };
    words.extend(unattended.then_some("--unattended"));
    words.into_iter().chain(["--"]).map(Value::from).collect()
}

/// Every server in a file. Claude Code keeps those of single projects in the user's file too.
pub(super) fn all(root: &mut Object, app: App) -> Vec<(&String, &mut Value)> {
    let mut lists = Vec::new();
    for (key, value) in root {
        if key == app.servers_key() {
            lists.push(value);
        } else if let ("projects", App::Agent(Client::ClaudeCode), Value::Object(projects)) = (key.as_str(), app, value)
        {
            lists.extend(projects.values_mut().filter_map(|project| project.get_mut(app.servers_key())));
        }
    }
    lists.into_iter().filter_map(Value::as_object_mut).flatten().collect()
}

pub(super) fn add_policy_server(root: &mut Object, app: App, launcher: &Launcher) -> Result<(), String> {
    let servers = child(root, app.servers_key())?;
    if servers.get(NAME).is_some_and(|server| kind(NAME, server) != Kind::PolicyServer) {
        return Err(format!("another MCP server is named `{NAME}`; rename it"));
    }
    let server = child(servers, NAME)?;
    server.insert("command".into(), json!(launcher.program));
    server.insert(
        "args".into(),
        [POLICY_SERVER].into_iter().chain(launcher.unattended.then_some("--unattended")).collect(),
    );
    match app {
        App::Agent(Client::ClaudeCode | Client::Cursor) => server.insert("type".into(), json!("stdio")),
        App::Agent(Client::CopilotCli) => {
            server.insert("type".into(), json!("stdio"));
            server.insert("tools".into(), json!(["*"]))
        }
        // Codex gives servers only the variables that they name, and these two move backburn's home.
        App::Agent(Client::Codex) => server.insert("env_vars".into(), json!(["XDG_CONFIG_HOME", "XDG_STATE_HOME"])),
        _ => None,
    };
    set_home(server, launcher.home.as_deref())
}

pub(super) fn remove_policy_server(root: &mut Object, app: App) {
    if let Some(servers) = root.get_mut(app.servers_key()).and_then(Value::as_object_mut)
        && servers.get(NAME).is_some_and(|server| kind(NAME, server) == Kind::PolicyServer)
    {
        servers.shift_remove(NAME);
        if servers.is_empty() {
            root.shift_remove(app.servers_key());
        }
    }
}

/// Puts the proxy in front of a stdio server, or brings the one that is there up to date.
pub(super) fn wrap(name: &str, server: &mut Value, launcher: &Launcher) -> Result<(), String> {
    let mut words = prefix(name, launcher.unattended);
    match kind(name, server) {
        Kind::Wrapped(start) => words.extend(arguments(server).iter().skip(start).cloned()),
        _ => words.extend([&server["command"]].into_iter().chain(arguments(server)).cloned()),
    }
    let Some(server) = server.as_object_mut() else { return Ok(()) };
    server.insert("command".into(), json!(launcher.program));
    server.insert("args".into(), words.into());
    set_home(server, launcher.home.as_deref())
}

pub(super) fn unwrap(name: &str, server: &mut Value) -> Result<(), String> {
    let Kind::Wrapped(start) = kind(name, server) else { return Ok(()) };
    let words: Vec<_> = arguments(server).iter().skip(start).cloned().collect();
    let (Some(server), Some((command, arguments))) = (server.as_object_mut(), words.split_first()) else {
        return Ok(());
    };
    server.insert("command".into(), command.clone());
    match arguments {
        [] => server.shift_remove("args"),
        _ => server.insert("args".into(), arguments.into()),
    };
    set_home(server, None)
}

fn set_home(server: &mut Object, home: Option<&str>) -> Result<(), String> {
    if let Some(home) = home {
        child(server, "env")?.insert(HOME_VARIABLE.into(), home.into());
    } else if let Some(variables) = server.get_mut("env").and_then(Value::as_object_mut)
        && variables.shift_remove(HOME_VARIABLE).is_some()
        && variables.is_empty()
    {
        server.shift_remove("env");
    }
    Ok(())
}
