//! `judge`: a language model's opinion of an event.

mod consultation;
mod settings;

use std::sync::Arc;

use serde_json::{Value, json};

pub use self::consultation::Consultation;
pub use self::settings::Settings;
use self::settings::{Preset, Subject};
use super::{Case, Finding, Objection, Opinion, Rule};
use crate::event::{EventKind, Origin};
use crate::glob::{self, ToolPattern};
use crate::memory::{Fault, Memory, Scope};
use crate::model::Endpoint;
use crate::problem::{self, Problem};
use crate::sensitive::{self, Finder, Secrets};
use crate::text;

const REQUESTS: &str = "requests";
const MODEL: &str = "model";
/// How much of each of the person's earlier prompts is kept.
const REQUEST_CHARS: usize = 2000;

struct Judge {
    settings: Settings,
    endpoint: Endpoint,
    subjects: Vec<Subject>,
    /// `None` leaves the choice to the model.
    action: Option<Objection>,
    hidden: Arc<dyn Finder>,
}

pub fn build(with: &Value) -> Result<Arc<dyn Rule>, Problem> {
    let settings: Settings = problem::settings(with)?;
    settings.check()?;
    let endpoint = Endpoint::new(&settings.url, settings.key_env.as_deref(), settings.deadline.into())?;
    let hide = super::redact::build(&json!(settings.hide)).map_err(|problem| problem.under(&["hide"]))?;
    let hidden = hide.hides().unwrap_or_else(|| Arc::new(Secrets));
    let action = settings.action.or(settings.preset.map(|_| Objection::Ask));
    Ok(Arc::new(Judge { subjects: settings.subjects(), settings, endpoint, action, hidden }))
}

impl Judge {
    fn covers(&self, case: &Case, memory: &Memory) -> Result<bool, Fault> {
        let Settings { tools, models, preset, .. } = &self.settings;
        let subject = match case.event {
            EventKind::ToolCall(_) => Subject::ToolCall,
            EventKind::ToolResult { .. } => Subject::ToolResult,
            EventKind::Prompt { origin: Origin::ThirdParty, .. } if *preset == Some(Preset::TaskChanged) => {
                return Ok(false);
            }
            EventKind::Prompt { .. } => Subject::Prompt,
            EventKind::Response { .. } => Subject::Response,
            _ => return Ok(false),
        };
        // A result that no known call asked for may be any tool's.
        if !self.subjects.contains(&subject)
            || tools.as_ref().zip(case.call).is_some_and(|(tools, call)| !call.matches_any(&tools.0))
        {
            return Ok(false);
        }
        let Some(models) = models else { return Ok(true) };
        let current: Option<String> = memory.read(Scope::Session, &model_key(case))?;
        Ok(current.is_some_and(|current| models.0.iter().any(|model| glob::matches(model, &current))))
    }

    /// The person's earlier prompts, oldest first. A new one is remembered for later events.
    fn requests(&self, case: &Case, memory: &mut Memory) -> Result<Vec<String>, Fault> {
        let earlier: Vec<String> = memory.read(Scope::Session, REQUESTS)?.unwrap_or_default();
        if let EventKind::Prompt { origin: Origin::Person, text: words } = case.event {
            let masked = sensitive::mask_text("", words, &[self.hidden.as_ref()]);
            let mut kept = earlier.clone();
            kept.push(text::shorten(masked.as_deref().unwrap_or(words), REQUEST_CHARS).into_owned());
            // The first prompt usually sets the task that later ones only steer.
            let pinned = usize::from(self.settings.preset == Some(Preset::Unrelated));
            let excess = kept.len().saturating_sub(self.settings.history);
            kept.drain(pinned..pinned + excess);
            memory.set(Scope::Session, REQUESTS, kept);
        }
        Ok(earlier)
    }

    /// The objection to an event that the model can't be shown: the strictest that it could have made.
    fn unseen(&self, cause: &str, remedy: &str) -> Finding {
        let verdict = self.action.unwrap_or(Objection::Deny).into();
        Finding::new(verdict, format!("the model was not asked, because {cause}"), remedy)
    }
}

/// A sub-agent may run on another model than its parent.
fn model_key(case: &Case) -> String {
    format!("{MODEL} {}", case.session)
}

fn shown(case: &Case) -> Value {
    let mut event = match case.event {
        EventKind::ToolCall(call) => json!({"arguments": call.arguments}),
        EventKind::ToolResult { result, is_error, .. } => json!({"result": result, "is_error": is_error}),
        EventKind::Prompt { origin, text } => json!({"origin": origin, "text": text}),
        EventKind::Response { text } => json!({"text": text}),
        _ => json!({}),
    };
    if let Some(fields) = event.as_object_mut() {
        if let Some(call) = case.call {
            fields.shift_insert(0, "tool".into(), call.tool.into());
            fields.extend(call.server.map(|server| ("server".into(), server.into())));
        }
        fields.shift_insert(0, "type".into(), case.event.name().into());
    }
    event
}

impl Rule for Judge {
    fn judge(&self, case: &Case, memory: &mut Memory) -> Result<Opinion, Fault> {
        let settings = &self.settings;
        if let (Some(_), EventKind::Usage { model: Some(model), .. }) = (&settings.models, case.event) {
            memory.set(Scope::Session, model_key(case), model.as_str());
        }
        let mut requests = Vec::from_iter(settings.task.clone());
        if settings.preset.is_some() {
            requests.extend(self.requests(case, memory)?);
        }
        if !self.covers(case, memory)? {
            return Ok(Opinion::default());
        }
        match settings.preset {
            Some(Preset::TaskChanged) if requests.len() < settings.after => return Ok(Opinion::default()),
            Some(Preset::Unrelated) if requests.is_empty() => {
                let remedy = "Ask the person to state the task, or to write it in the policy's `task`.";
                return Ok(self.unseen("no task is on record to compare this with", remedy).into());
            }
            _ => {}
        }

        let mut event = shown(case);
        if event.to_string().len() > settings.max_bytes {
            let cause = format!("this is larger than the {} bytes that it may be shown", settings.max_bytes);
            return Ok(self.unseen(&cause, "Work in smaller parts, or tell the person.").into());
        }
        sensitive::mask_value(&mut event, &[self.hidden.as_ref()]);
        Ok(Opinion {
            consultation: Some(Box::new(Consultation::new(self, case, &requests, &event))),
            ..Opinion::default()
        })
    }

    fn calls_out(&self) -> bool {
        true
    }

    fn named_tools(&self) -> Vec<&ToolPattern> {
        self.settings.tools.iter().flat_map(|tools| &tools.0).collect()
    }
}
