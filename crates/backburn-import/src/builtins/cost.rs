//! The four cost budgets.

use backburn_core::problem::Problem;
use serde::Deserialize;
use serde_json::{Number, json};

use crate::output::Output;
use crate::params::Params;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Budget {
    max_cost_usd: Option<Number>,
    #[serde(default)]
    ask_thresholds_usd: Vec<Number>,
    #[serde(default)]
    expensive_models: Vec<String>,
    period: Option<String>,
}

pub fn cost_budget(params: &Params, out: &mut Output) -> Result<(), Problem> {
    Budget::without_period(params)?.write("session", out);
    Ok(())
}

pub fn user_daily_cost_budget(params: &Params, out: &mut Output) -> Result<(), Problem> {
    Budget { period: Some("day".into()), ..Budget::without_period(params)? }.write("actor", out);
    Ok(())
}

pub fn user_period_cost_budget(params: &Params, out: &mut Output) -> Result<(), Problem> {
    let budget: Budget = params.read()?;
    if budget.period.is_none() {
        return Err(Problem::new("`period` is missing"));
    }
    budget.write("actor", out);
    Ok(())
}

pub fn subagent_cost_budget(params: &Params, out: &mut Output) -> Result<(), Problem> {
    out.comment("Each sub-agent has this budget, and so does the main agent. With `per: subagent` it would have none.");
    Budget::without_period(params)?.write("agent", out);
    Ok(())
}

impl Budget {
    fn without_period(params: &Params) -> Result<Self, Problem> {
        let budget: Self = params.read()?;
        match budget.period {
            Some(_) => Err(Problem::new("only `user_period_cost_budget` takes a period").under(&["period"])),
            None => Ok(budget),
        }
    }

    fn write(mut self, per: &str, out: &mut Output) {
        let has_cap = self.max_cost_usd.is_some();
        let models: Vec<_> = self.expensive_models.iter().filter(|_| has_cap).map(|part| format!("*{part}*")).collect();
        let asks_at_cap = per == "agent" && has_cap && models.is_empty();
        self.ask_thresholds_usd.sort_by(|a, b| a.as_f64().unwrap_or(0.0).total_cmp(&b.as_f64().unwrap_or(0.0)));
        out.comment("Coding agents report tokens, not dollars: for them, add your models' `prices`.");
        if !models.is_empty() {
            out.comment("At the cap, prompts still pass, so that a switch to a cheaper model can take effect.");
        }
        out.policy(
            "budget",
            json!({
                "per": per,
                "period": self.period.map(|period| period.trim().to_lowercase()),
                "ask_at": Some(self.ask_thresholds_usd).filter(|amounts| !amounts.is_empty()),
                "cap": self.max_cost_usd,
                "models": Some(models).filter(|models| !models.is_empty()),
                "action": asks_at_cap.then_some("ask"),
            }),
        );
    }
}
