//! The builtins that bound calls, loops, failures and dispatches.

use backburn_core::problem::Problem;
use serde::Deserialize;
use serde_json::json;

use crate::names;
use crate::output::Output;
use crate::params::Params;

pub fn max_tool_calls_per_session(params: &Params, out: &mut Output) -> Result<(), Problem> {
    #[derive(Deserialize)]
    #[serde(deny_unknown_fields)]
    struct Given {
        limit: Option<u64>,
    }
    let given: Given = params.read()?;
    out.comment("Sub-agents' calls count toward their session's limit.");
    out.policy("limit", json!({"calls": given.limit.unwrap_or(100)}));
    Ok(())
}

pub fn detect_loop(params: &Params, out: &mut Output) -> Result<(), Problem> {
    #[derive(Deserialize)]
    #[serde(deny_unknown_fields)]
    struct Given {
        window: Option<u64>,
        threshold: Option<u64>,
    }
    let given: Given = params.read()?;
    let (window, threshold) = (given.window.unwrap_or(10), given.threshold.unwrap_or(3));
    if threshold > window {
        return Err(Problem::new("a threshold above the window is never reached").under(&["threshold"]));
    }
    out.policy("limit", json!({"repeats": threshold.saturating_sub(1), "last": window}));
    Ok(())
}

pub fn detect_thrashing(params: &Params, out: &mut Output) -> Result<(), Problem> {
    #[derive(Deserialize)]
    #[serde(deny_unknown_fields)]
    struct Given {
        consecutive_threshold: Option<u64>,
        window: Option<u64>,
        window_error_rate: Option<f64>,
        action: Option<String>,
    }
    let given: Given = params.read()?;
    // Zero turns a test off.
    let errors = Some(given.consecutive_threshold.unwrap_or(5)).filter(|streak| *streak > 0);
    let window = given.window.unwrap_or(10);
    let rate = Some(given.window_error_rate.unwrap_or(0.8)).filter(|rate| *rate > 0.0 && window > 0);
    if errors.is_none() && rate.is_none() {
        return Err(Problem::new("both of its tests are turned off"));
    }
    // Omnigent asks for any word but this one.
    let denies = given.action.is_some_and(|action| action.trim().eq_ignore_ascii_case("deny"));
    out.comment(match denies {
        true => "After too many failures, further calls are denied too, until the person next writes.",
        false => "After too many failures, the person is asked about the next call, not about the result.",
    });
    let (last, action) = (rate.map(|_| window), if denies { "deny" } else { "ask" });
    out.policy("limit", json!({"errors": errors, "error_rate": rate, "last": last, "action": action}));
    Ok(())
}

pub fn spawn_bounds(params: &Params, out: &mut Output) -> Result<(), Problem> {
    #[derive(Deserialize)]
    #[serde(deny_unknown_fields)]
    struct Given {
        max_dispatches_per_turn: Option<u64>,
        dispatch_tools: Option<Vec<String>>,
    }
    let given: Given = params.read()?;
    let most = given.max_dispatches_per_turn.unwrap_or(5);
    // With no tools named, the coding agents' own ways to start a sub-agent are meant as well.
    let subagents = given.dispatch_tools.is_none().then_some(most);
    let tools = given.dispatch_tools.unwrap_or_else(|| vec!["sys_session_send".into()]);
    let tools: Vec<_> = tools.iter().map(|tool| names::pattern(tool)).collect();
    out.policy("limit", json!({"calls": most, "tools": tools, "subagents": subagents, "per": "turn"}));
    Ok(())
}
