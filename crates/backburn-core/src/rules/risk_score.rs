//! The `risk_score` rule.

use std::fmt::Write;
use std::sync::Arc;

use serde::Deserialize;
use serde_json::Value;

use super::surroundings::Surroundings;
use super::{CallName, Case, Finding, Objection, Opinion, Rule};
use crate::duration::Period;
use crate::event::EventKind;
use crate::glob::{self, ToolPattern};
use crate::ledger::Source;
use crate::memory::{Fault, Memory, Scope};
use crate::problem::{self, Problem};
use crate::shapes::{Entries, OneOrMany};
use crate::{json, text};

const SCORE: &str = "score";
/// So that ten steps of 0.1 reach 1.
const TOLERANCE: f64 = 1e-9;
const MAX_POINTS: f64 = 1e12;

/// Risky steps earn points, and from a threshold on the guarded tools are held.
///
/// It stops an attack that needs several steps, with no knowledge of what the tools do.
///
/// ```yaml
/// policies:
///   session_risk:
///     use: risk_score
///     with:
///       points: {read_document: 30, "fetch_*": 10}
///       labels: {confidential: 40}
///       start: {"*@contractor.example": 20}
///       half_life: 2h
///       threshold: 50
///       guard: [send_report]
///       action: deny
/// ```
#[derive(Deserialize, schemars::JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct RiskScore {
    /// Points for each call of a tool. Where several patterns match, they add up.
    #[serde(default)]
    points: Entries<ToolPattern, Points>,
    /// Points for a result that carries this label. The highest in a result counts.
    #[serde(default)]
    labels: Entries<String, Points>,
    /// Where labels are found: as JSON fields, or as `key: label` in text. By default `classification`, `sensitivity`,
    /// `sensitivity_label`, `label_classification` and `dlp_label`.
    #[serde(default = "usual_label_keys")]
    label_keys: Vec<String>,
    /// The starting score, by actor. The highest of any actor in the session counts, and it does not decay.
    #[serde(default)]
    start: Entries<String, Points>,
    /// The time in which earned points halve. By default they stay.
    half_life: Option<Period>,
    /// The score from which the guarded tools are held. By default 50.
    #[serde(default = "usual_threshold")]
    threshold: Points,
    /// The tools to hold.
    guard: OneOrMany<ToolPattern>,
    /// `ask` (the default) or `deny`.
    action: Option<Objection>,
    /// Your own words, put before the explanation.
    reason: Option<String>,
}

#[derive(Clone, Copy, Deserialize, schemars::JsonSchema)]
#[serde(try_from = "f64")]
struct Points(f64);

impl TryFrom<f64> for Points {
    type Error = &'static str;

    fn try_from(points: f64) -> Result<Self, Self::Error> {
        match points {
            ..0.0 => Err("points can't be negative: no step may lower a score"),
            ..=MAX_POINTS => Ok(Self(points)),
            _ => Err("points must be at most 1e12"),
        }
    }
}

fn usual_label_keys() -> Vec<String> {
    ["classification", "sensitivity", "sensitivity_label", "label_classification", "dlp_label"].map(String::from).into()
}

fn usual_threshold() -> Points {
    Points(50.0)
}

/// The points earned and when (in milliseconds); then the latest calls that earned any, in words and by step.
type Stored = (f64, i64, String, u64, u64, u64);

pub fn build(with: &Value) -> Result<Arc<dyn Rule>, Problem> {
    let rule: RiskScore = problem::settings(with)?;
    if rule.guard.0.is_empty() {
        return Err(Problem::new("no tool is guarded")
            .help("name the tools to hold, or write \"*\"")
            .under(&["guard"]));
    }
    Ok(Arc::new(rule))
}

impl Rule for RiskScore {
    fn gist(&self, _: &str, stored: &Value) -> Option<Value> {
        Some(stored[0].clone())
    }

    fn judge(&self, case: &Case, memory: &mut Memory) -> Result<Opinion, Fault> {
        let (points, guarded) = match (case.event, case.call) {
            (EventKind::ToolCall(_), Some(call)) => (self.points_of(call), call.matches_any(&self.guard.0)),
            (EventKind::ToolResult { result, .. }, _) if !self.labels.0.is_empty() => {
                (self.best_label(result, false), false)
            }
            _ => (0.0, false),
        };
        if points == 0.0 && !guarded {
            return Ok(Opinion::default());
        }

        let now = case.now.as_millisecond();
        let stored: Option<Stored> = memory.read(Scope::Session, SCORE)?;
        let (earned, since, mut causes, oldest, older, latest) = stored.unwrap_or((0.0, now, String::new(), 0, 0, 0));
        let mut steps = [oldest, older, latest];
        let elapsed = now.saturating_sub(since).max(0) as f64;
        let earned = self.half_life.map_or(earned, |half| earned * (-elapsed / half.millis() as f64).exp2());
        let start = case
            .ledger
            .actors
            .iter()
            .map(|actor| self.start_of(actor))
            .reduce(f64::max)
            .unwrap_or_else(|| self.start_of(""));
        let score = start + earned;
        let reached = score + TOLERANCE >= self.threshold.0 || case.ledger.lost;
        let tool = case.call.map_or("a result", |call| call.tool);
        let opinion =
            if guarded && reached { self.hold(tool, score, start, &causes, steps).into() } else { Opinion::default() };

        if points > 0.0 {
            if latest != case.step || causes.is_empty() {
                if oldest > 0 {
                    causes.drain(..causes.find('\n').map_or(0, |end| end + 1));
                }
                _ = write!(
                    causes,
                    "{}{}",
                    if causes.is_empty() { "" } else { "\n" },
                    Source { step: case.step, tool: tool.into() }
                );
                steps = [older, latest, case.step];
            }
            let stored = [(earned + points).into(), now.max(since).into(), causes.into()]
                .into_iter()
                .chain(steps.map(Value::from));
            memory.set(Scope::Session, SCORE, stored.collect::<Value>());
            memory.note_towards(SCORE, shown(score), shown(score + points), Some(self.threshold.0));
        }
        Ok(opinion)
    }

    fn check(&self, around: &Surroundings) -> Vec<Problem> {
        self.out_of_reach(around).into_iter().collect()
    }

    fn named_tools(&self) -> Vec<&ToolPattern> {
        self.points.0.iter().map(|(pattern, _)| pattern).chain(&self.guard.0).collect()
    }
}

fn shown(score: f64) -> Value {
    if score.fract() == 0.0 { (score as u64).into() } else { ((score * 100.0).round() / 100.0).into() }
}

impl RiskScore {
    fn out_of_reach(&self, around: &Surroundings) -> Option<Problem> {
        if self.labels.0.iter().any(|(_, points)| points.0 > 0.0) && !self.label_keys.is_empty() {
            return None;
        }
        let mut highest = self.start.0.iter().map(|(_, points)| points.0).fold(0.0, f64::max);
        let mut help = "give `points` to tools, or to `labels`".to_owned();
        for (tool, points) in self.points.0.iter().filter(|(_, points)| points.0 > 0.0) {
            let ceiling = around.ceiling(&[tool])?;
            highest += points.0 * ceiling.most as f64;
            help = format!("`{}` denies `{tool}` after {} calls; lower the threshold", ceiling.policy, ceiling.most);
        }
        let (threshold, most) = (text::number(self.threshold.0), text::number(highest));
        let problem =
            Problem::new(format!("the threshold of {threshold} can't be reached: the score is at most {most}"));
        (highest + TOLERANCE < self.threshold.0).then(|| problem.help(help).under(&["threshold"]))
    }

    fn points_of(&self, call: CallName) -> f64 {
        let matching = self.points.0.iter().filter(|(pattern, _)| pattern.matches(call.server, call.tool));
        matching.map(|(_, points)| points.0).sum()
    }

    fn start_of(&self, actor: &str) -> f64 {
        let matching = self.start.0.iter().filter(|(pattern, _)| glob::matches(pattern, actor));
        matching.map(|(_, points)| points.0).fold(0.0, f64::max)
    }

    /// The points of the worst label in a result, as a field or as a `key: label` line of text.
    fn best_label(&self, value: &Value, is_label: bool) -> f64 {
        let is_label_key = |key: &str| self.label_keys.iter().any(|known| known.eq_ignore_ascii_case(key));
        match value {
            Value::Array(items) => items.iter().map(|item| self.best_label(item, is_label)).fold(0.0, f64::max),
            Value::Object(fields) => fields
                .iter()
                .map(|(key, item)| self.best_label(item, is_label || is_label_key(key)))
                .fold(0.0, f64::max),
            Value::String(text) if is_label => self.points_in(text),
            Value::String(text) => {
                json::embedded(text).map_or_else(|| self.best_line(text), |inner| self.best_label(&inner, false))
            }
            _ => 0.0,
        }
    }

    fn best_line(&self, text: &str) -> f64 {
        let labelled = memchr::memchr_iter(b':', text.as_bytes()).filter(|colon| {
            let before = text[..*colon].trim_end_matches(['"', '\'', '*', ' ']).as_bytes();
            let ends_with = |key: &String| {
                before.len().checked_sub(key.len()).is_some_and(|at| before[at..].eq_ignore_ascii_case(key.as_bytes()))
            };
            self.label_keys.iter().any(ends_with)
        });
        let label = |colon: usize| text[colon + 1..text.floor_char_boundary(colon + 80)].trim_start().lines().next();
        labelled.filter_map(label).map(|label| self.points_in(label)).fold(0.0, f64::max)
    }

    /// Labels count as whole words, so "Highly Confidential" is confidential.
    fn points_in(&self, text: &str) -> f64 {
        let text = text.to_lowercase();
        let holds = |label: &str| {
            let stands_alone = |(at, _)| {
                !text[..at].ends_with(char::is_alphabetic) && !text[at + label.len()..].starts_with(char::is_alphabetic)
            };
            text.match_indices(label).any(stands_alone)
        };
        self.labels
            .0
            .iter()
            .filter(|(label, _)| holds(&label.to_lowercase()))
            .map(|(_, points)| points.0)
            .fold(0.0, f64::max)
    }

    fn hold(&self, tool: &str, score: f64, start: f64, causes: &str, steps: [u64; 3]) -> Finding {
        let (tool, threshold) = (text::name(tool), text::number(self.threshold.0));
        let mut message = String::with_capacity(200);
        if let Some(reason) = &self.reason {
            message.extend([reason.trim_end_matches('.'), ". "]);
        }
        if score + TOLERANCE < self.threshold.0 {
            message.extend([&tool, " is held because this session continues a history that is unknown or has expired"]);
            message.extend([", which counts as having reached the threshold of ", &threshold]);
        } else {
            message.extend([
                &tool,
                " is held from a risk score of ",
                &threshold,
                ", and this session is at ",
                &text::number(score),
            ]);
        }
        if start > 0.0 {
            message.extend(["; its actor starts at ", &text::number(start)]);
        }
        for (index, cause) in causes.lines().enumerate() {
            message.extend([if index == 0 { ", after " } else { ", " }, cause]);
        }
        let action = self.action.unwrap_or(Objection::Ask);
        let remedy = match action {
            Objection::Ask => "A person must approve this call.",
            Objection::Deny => {
                "Don't retry or work around this. Tell the person, who can do it themselves, or start afresh with `backburn sessions --reset`."
            }
        };
        Finding {
            steps: steps.into_iter().filter(|step| *step > 0).collect(),
            ..Finding::new(action.into(), message, remedy)
        }
    }
}
