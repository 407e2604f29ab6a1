//! `risk_score_policy`.

use backburn_core::problem::Problem;
use backburn_core::shapes::Entries;
use backburn_core::text;
use serde::Deserialize;
use serde_json::{Map, Number, Value, json};

use crate::names;
use crate::output::Output;
use crate::params::{Action, Params};

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Risk {
    threshold: Option<Number>,
    tool_points: Entries<String, Number>,
    sensitive_labels: Entries<String, Number>,
    guarded_tools: Vec<String>,
    escalate_action: Option<Action>,
    initial_scores_by_actor: Entries<String, Number>,
    state_key: Option<String>,
    label_keys: Option<Vec<String>>,
    reason: Option<String>,
}

pub fn risk_score_policy(params: &Params, out: &mut Output) -> Result<(), Problem> {
    let risk: Risk = params.read()?;
    out.score_key = Some(risk.state_key.unwrap_or_else(|| "risk_score".into()));
    if risk.guarded_tools.is_empty() {
        out.comment("It guards no tool, so it never objects.");
        return Ok(());
    }
    let with = json!({
        "points": points(risk.tool_points, names::pattern, out),
        "labels": points(risk.sensitive_labels, |label| label.trim().to_lowercase(), out),
        "label_keys": risk.label_keys,
        "start": points(risk.initial_scores_by_actor, str::to_owned, out),
        "threshold": risk.threshold.unwrap_or_else(|| 50.into()),
        "guard": risk.guarded_tools.iter().map(|name| names::pattern(name)).collect::<Vec<_>>(),
        "action": risk.escalate_action.unwrap_or(Action::Ask),
        "reason": risk.reason,
    });
    out.policy("risk_score", with);
    Ok(())
}

/// Two spellings of one name are one name here, with the higher points.
fn points(given: Entries<String, Number>, spell: fn(&str) -> String, out: &mut Output) -> Option<Map<String, Value>> {
    let mut kept = Map::new();
    for (name, points) in given.0 {
        if points.as_f64() < Some(0.0) {
            out.not_carried_over(format!("{points} points for {}: nothing may lower a score", text::name(&name)));
        } else if kept.get(&spell(&name)).and_then(Value::as_f64) < points.as_f64() {
            kept.insert(spell(&name), points.into());
        }
    }
    (!kept.is_empty()).then_some(kept)
}
