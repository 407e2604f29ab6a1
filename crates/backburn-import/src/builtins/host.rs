//! The builtins about Omnigent's own tools and sandbox.

use backburn_core::problem::Problem;
use serde::Deserialize;
use serde_json::{Map, Value, json};

use crate::expression::term::Term;
use crate::output::Output;
use crate::params::Params;

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Sandbox {
    sandbox_type: Option<String>,
    allow_network: Option<bool>,
    write_paths: Option<Vec<String>>,
    read_paths: Option<Vec<String>>,
    env_passthrough: Option<Vec<String>>,
}

pub fn enforce_sandbox(params: &Params, out: &mut Output) -> Result<(), Problem> {
    let sandbox: Sandbox = params.read()?;
    let forced = [
        ("type", json!(sandbox.sandbox_type.as_deref().unwrap_or("linux_bwrap"))),
        ("allow_network", json!(sandbox.allow_network.unwrap_or(true))),
        ("write_paths", json!(sandbox.write_paths)),
        ("read_paths", json!(sandbox.read_paths)),
        ("env_passthrough", json!(sandbox.env_passthrough)),
    ];
    let given = forced.into_iter().filter(|(_, value)| !value.is_null());
    let set: Map<String, Value> = given.map(|(key, value)| (format!("sandbox.{key}"), value)).collect();
    out.policy("rule", json!({"when": r#"tool == "sys_agent_start""#, "set": set}));
    out.not_carried_over(
        "the sandbox itself: these settings reach only a host that reports `sys_agent_start` and applies them. \
         For backburn's own sandbox, see `backburn contain --help`",
    );
    Ok(())
}

pub fn ask_on_add_policy(params: &Params, out: &mut Output) -> Result<(), Problem> {
    out.comment("backburn's own `add_policy` always waits for a person. This holds Omnigent's tool too.");
    let reason = "The agent wants to add a policy";
    out.policy("rule", json!({"when": r#"tool == "sys_add_policy""#, "action": "ask", "reason": reason}));
    params.none()
}

pub fn ask_on_scheduled_task_change(params: &Params, out: &mut Output) -> Result<(), Problem> {
    let when = r#"tool in ["sys_scheduled_task_create", "sys_scheduled_task_update"]"#;
    out.policy("rule", json!({"when": when, "action": "ask", "reason": "A scheduled task runs with nobody watching"}));
    params.none()
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Purposes {
    allowed_purposes: Option<Vec<String>>,
    deny_reason: Option<String>,
}

pub fn headless_subagent_purpose_guard(params: &Params, out: &mut Output) -> Result<(), Problem> {
    let Purposes { allowed_purposes, deny_reason } = params.read()?;
    let purposes =
        allowed_purposes.unwrap_or_else(|| ["implement", "review", "explore", "search"].map(String::from).into());
    let reason =
        deny_reason.unwrap_or_else(|| format!("A sub-agent needs an `args.purpose` among: {}", purposes.join(", ")));
    let listed = Term::List(purposes.into_iter().map(Term::Text).collect());
    let when = format!(
        r#"tool == "sys_session_send" && !(has(args.args) && has(args.args.purpose) && args.args.purpose in {listed})"#
    );
    out.policy("rule", json!({"when": when, "action": "deny", "reason": reason}));
    Ok(())
}
