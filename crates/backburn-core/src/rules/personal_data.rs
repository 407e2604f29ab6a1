//! `personal_data`: holds prompts and calls that carry personal data.

use std::sync::Arc;

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::Value;

use super::{Case, Finding, Objection, Opinion, Rule};
use crate::event::EventKind;
use crate::glob::{self, ToolPattern};
use crate::memory::{Fault, Memory};
use crate::problem::{self, Problem};
use crate::sensitive::{self, Finder, Found, Kind, Personal, PersonalKind};
use crate::shapes::OneOrMany;

/// Asks about, or denies, prompts and calls that hold personal data.
///
/// Some data must not reach a model's vendor or a tool at all, and masking it would change what was meant. Card numbers
/// and IBANs count only if their checksums hold. Neither the reason nor the log keeps the values.
///
/// ```yaml
/// policies:
///   no_payment_details:
///     use: personal_data
///     with: {kinds: [card, iban, ssn], action: deny}
///   outside_addresses:
///     use: personal_data
///     with: {kinds: [email], in: [arguments], except: ["*@acme.example"]}
/// ```
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Settings {
    /// Any of `email`, `phone`, `ssn`, `card`, `iban` and `ip`. The default is all but `ip`.
    kinds: Option<OneOrMany<PersonalKind>>,
    /// Where to look: `prompts`, `arguments`, `results` or `responses`. The default is the first two.
    #[serde(rename = "in")]
    places: Option<OneOrMany<Place>>,
    /// The tools whose arguments and results are searched. The default is every tool.
    tools: Option<OneOrMany<ToolPattern>>,
    /// Patterns for values that may pass, as they are written, such as your own addresses.
    except: OneOrMany<String>,
    /// `ask` (the default) or `deny`. Hooks and the proxy can't hold a result or a response, and deny it.
    action: Option<Objection>,
}

#[derive(Clone, Copy, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[schemars(inline)]
enum Place {
    Prompts,
    Arguments,
    Results,
    Responses,
}

struct PersonalData {
    wanted: Arc<Wanted>,
    places: Vec<Place>,
    tools: Option<Vec<ToolPattern>>,
    action: Objection,
}

struct Wanted {
    kinds: Personal,
    except: Vec<String>,
}

pub fn build(with: &Value) -> Result<Arc<dyn Rule>, Problem> {
    let settings: Settings = problem::settings::<Option<_>>(with)?.unwrap_or_default();
    let kinds = filled(settings.kinds, "kinds")?.map_or(Personal::USUAL, |kinds| Personal::of(&kinds));
    Ok(Arc::new(PersonalData {
        wanted: Arc::new(Wanted { kinds, except: settings.except.0 }),
        places: filled(settings.places, "in")?.unwrap_or_else(|| vec![Place::Prompts, Place::Arguments]),
        tools: filled(settings.tools, "tools")?,
        action: settings.action.unwrap_or(Objection::Ask),
    }))
}

fn filled<T>(list: Option<OneOrMany<T>>, key: &str) -> Result<Option<Vec<T>>, Problem> {
    match list.map(|list| list.0) {
        Some(items) if items.is_empty() => {
            Err(Problem::new("with an empty list this would find nothing").help("remove the line").under(&[key]))
        }
        items => Ok(items),
    }
}

impl Finder for Wanted {
    fn find(&self, key: &str, text: &str, found: &mut Vec<Found>) {
        let mut all = Vec::new();
        self.kinds.find(key, text, &mut all);
        let is_excepted = |value: &str| self.except.iter().any(|pattern| glob::matches(pattern, value));
        found.extend(all.into_iter().filter(|item| !text.get(item.range.clone()).is_some_and(is_excepted)));
    }
}

impl Rule for PersonalData {
    fn judge(&self, case: &Case, _memory: &mut Memory) -> Result<Opinion, Fault> {
        let covers = |place| self.places.contains(&place);
        // A result that no known call asked for may be any tool's.
        let covers_tool = || self.tools.as_ref().zip(case.call).is_none_or(|(tools, call)| call.matches_any(tools));
        let search = |value: &Value| sensitive::kinds_found(value, &[self.wanted.as_ref()]);
        let (kinds, place, remedy) = match case.event {
            EventKind::Prompt { text, .. } if covers(Place::Prompts) => {
                (search(&text.as_str().into()), "prompt", "Write it again without them.")
            }
            EventKind::ToolCall(call) if covers(Place::Arguments) && covers_tool() => {
                (search(&call.arguments), "call", "Leave them out, and don't pass them in another form.")
            }
            EventKind::ToolResult { result, .. } if covers(Place::Results) && covers_tool() => {
                (search(result), "result", "Go on without this result, or ask for less.")
            }
            EventKind::Response { text } if covers(Place::Responses) => {
                (search(&text.as_str().into()), "response", "Answer again without them.")
            }
            _ => return Ok(Opinion::default()),
        };
        if kinds.is_empty() {
            return Ok(Opinion::default());
        }
        let kinds: Vec<_> = kinds.into_iter().map(Kind::plural).collect();
        let message = format!("the {place} holds personal data: {}", kinds.join(", "));
        Ok(Finding::new(self.action.into(), message, remedy).into())
    }

    fn hides(&self) -> Option<Arc<dyn Finder>> {
        Some(self.wanted.clone())
    }

    fn named_tools(&self) -> Vec<&ToolPattern> {
        self.tools.iter().flatten().collect()
    }
}
