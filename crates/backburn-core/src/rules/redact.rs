//! The `redact` rule.

use std::collections::BTreeSet;
use std::sync::Arc;

use regex::Regex;
use serde::Deserialize;
use serde_json::Value;

use super::{Case, Finding, Opinion, Rule};
use crate::Verdict;
use crate::edit::Edit;
use crate::event::EventKind;
use crate::glob::ToolPattern;
use crate::memory::{Fault, Memory};
use crate::problem::{self, Problem};
use crate::sensitive::{self, Finder, Found, Kind, Personal, PersonalKind, Secrets};

/// Masks secrets, personal data or your own patterns.
///
/// What an agent never sees, it can't be talked into passing on. The event goes through with a marker such as
/// `[REDACTED:email]` in place of each find, and its reason names the kinds that were masked, never the text.
///
/// ```yaml
/// policies:
///   hide_customer_data:
///     use: redact
///     with:
///       personal: [email, card]
///       patterns: ['CASE-\d{6}']
///       in: [results]
///       tools: [crm/*]
/// ```
#[derive(Default, Deserialize, schemars::JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Settings {
    /// Mask keys, tokens and passwords. It stays on beside other settings unless set to `false`.
    secrets: Option<bool>,
    /// A list of `email`, `phone`, `ssn`, `card`, `iban` and `ip`. `true` is all but `ip`. By default none.
    personal: Value,
    /// [Regular expressions](https://docs.rs/regex/latest/regex/#syntax). The whole match is masked.
    patterns: Vec<String>,
    /// Any of `results`, `arguments`, `prompts` and `responses`. By default the first two.
    #[serde(rename = "in")]
    places: Option<Vec<Place>>,
    /// Only these tools' arguments and results, and results that answer no known call. By default all.
    tools: Option<Vec<ToolPattern>>,
}

#[derive(Clone, Copy, PartialEq, Deserialize, schemars::JsonSchema)]
#[serde(rename_all = "snake_case")]
enum Place {
    Results,
    Arguments,
    Prompts,
    Responses,
}

struct Redact {
    wanted: Arc<Wanted>,
    places: Vec<Place>,
    tools: Option<Vec<ToolPattern>>,
}

struct Wanted {
    secrets: bool,
    personal: Option<Personal>,
    patterns: Vec<Regex>,
}

pub fn build(with: &Value) -> Result<Arc<dyn Rule>, Problem> {
    let settings: Settings = problem::settings::<Option<_>>(with)?.unwrap_or_default();
    let personal = personal(&settings.personal).map_err(|problem| problem.under(&["personal"]))?;
    let patterns =
        settings.patterns.iter().enumerate().map(|(index, pattern)| {
            compile(pattern).map_err(|problem| problem.under(&["patterns", &index.to_string()]))
        });
    let patterns = patterns.collect::<Result<Vec<_>, _>>()?;
    let wanted = Wanted { secrets: settings.secrets.unwrap_or(true), personal, patterns };
    if !wanted.secrets && wanted.personal.is_none() && wanted.patterns.is_empty() {
        return Err(Problem::new("this would mask nothing").help("add `personal` or `patterns`").under(&["secrets"]));
    }
    let places = settings.places.unwrap_or_else(|| vec![Place::Results, Place::Arguments]);
    let empty = |key| Problem::new("with an empty list this would mask nothing").help("remove the line").under(&[key]);
    if places.is_empty() {
        return Err(empty("in"));
    }
    if settings.tools.as_ref().is_some_and(Vec::is_empty) {
        return Err(empty("tools"));
    }
    Ok(Arc::new(Redact { wanted: Arc::new(wanted), places, tools: settings.tools }))
}

fn personal(setting: &Value) -> Result<Option<Personal>, Problem> {
    match setting {
        Value::Null | Value::Bool(false) => Ok(None),
        Value::Bool(true) => Ok(Some(Personal::USUAL)),
        Value::Array(_) => {
            let kinds: Vec<PersonalKind> = problem::settings(setting)?;
            Ok((!kinds.is_empty()).then(|| Personal::of(&kinds)))
        }
        _ => Err(Problem::new("expected true, false or a list of kinds").help("write for example [email, phone]")),
    }
}

fn compile(pattern: &str) -> Result<Regex, Problem> {
    if pattern.is_empty() {
        return Err(Problem::new("an empty pattern would mask nothing"));
    }
    Regex::new(pattern).map_err(Problem::bad_regex)
}

impl Wanted {
    fn find_patterns(&self, text: &str, found: &mut Vec<Found>) {
        let matches = self.patterns.iter().flat_map(|pattern| pattern.find_iter(text));
        found.extend(matches.filter(|hit| !hit.is_empty()).map(|hit| Found::new(hit.range(), Kind::Pattern)));
    }
}

impl Finder for Wanted {
    fn find(&self, key: &str, text: &str, found: &mut Vec<Found>) {
        if self.secrets {
            Secrets.find(key, text, found);
        }
        if let Some(personal) = self.personal {
            personal.find(key, text, found);
        }
        self.find_patterns(text, found);
    }

    fn find_across_json(&self, json: &str, found: &mut Vec<Found>) {
        self.find_patterns(json, found);
    }
}

impl Redact {
    /// The kinds found in the event, if it is of a place that this policy covers, and what to call that place.
    fn search(&self, case: &Case) -> Option<(BTreeSet<Kind>, &'static str)> {
        let covers = |place| self.places.contains(&place);
        // A result that no known call asked for may be any tool's.
        let covers_tool = || self.tools.as_ref().zip(case.call).is_none_or(|(tools, call)| call.matches_any(tools));
        let kinds = |value: &Value| sensitive::kinds_found(value, &[self.wanted.as_ref()]);
        Some(match case.event {
            EventKind::ToolCall(call) if covers(Place::Arguments) && covers_tool() => {
                (kinds(&call.arguments), "arguments")
            }
            EventKind::ToolResult { result, .. } if covers(Place::Results) && covers_tool() => {
                (kinds(result), "result")
            }
            EventKind::Prompt { text, .. } if covers(Place::Prompts) => (kinds(&text.as_str().into()), "prompt"),
            EventKind::Response { text } if covers(Place::Responses) => (kinds(&text.as_str().into()), "response"),
            _ => return None,
        })
    }
}

impl Rule for Redact {
    fn judge(&self, case: &Case, _memory: &mut Memory) -> Result<Opinion, Fault> {
        let Some((kinds, place)) = self.search(case).filter(|(kinds, _)| !kinds.is_empty()) else {
            return Ok(Opinion::default());
        };
        let kinds: Vec<_> = kinds.into_iter().map(Kind::plural).collect();
        let message = format!("Masked in the {place}: {}.", kinds.join(", "));
        let remedy = "Go on without the masked values, and don't write a [REDACTED:…] marker back in their place.";
        let findings = vec![Finding::new(Verdict::Allow, message, remedy)];
        Ok(Opinion { findings, edits: vec![Edit::Mask(self.wanted.clone())], ..Opinion::default() })
    }

    fn hides(&self) -> Option<Arc<dyn Finder>> {
        Some(self.wanted.clone())
    }

    fn modifies(&self) -> bool {
        true
    }

    fn named_tools(&self) -> Vec<&ToolPattern> {
        self.tools.iter().flatten().collect()
    }
}
