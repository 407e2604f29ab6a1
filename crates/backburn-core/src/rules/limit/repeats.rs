//! The same call, again and again.

use super::{object, own_key};
use crate::event::Call;
use crate::memory::{Fault, Memory, Scope};
use crate::rules::{Case, Finding, Objection};
use crate::text;

pub struct Repeats {
    pub most: usize,
    pub last: usize,
    pub action: Objection,
}

impl Repeats {
    /// Records this call, and objects if it is one repeat too many.
    pub fn add(&self, call: &Call, case: &Case, memory: &mut Memory) -> Result<Option<Finding>, Fault> {
        let name = [call.server.as_deref().unwrap_or_default(), "/", &call.tool].concat().into();
        let digest = case.key.digest_json([&name, &call.arguments]);
        // Under 53 bits, which any JSON reader holds exactly.
        let mark = digest
            .bytes()
            .take(10)
            .fold(0, |mark, digit| mark * 36 + u64::from(char::from(digit).to_digit(36).unwrap_or(0)));

        // Each call's mark and step, oldest first.
        let key = own_key("repeats", case);
        let mut latest: Vec<u64> = memory.read(Scope::Session, &key)?.unwrap_or_default();
        latest.drain(..latest.len().saturating_sub(2 * (self.last - 1)));
        let same = latest.as_chunks().0.iter().filter(|[earlier, _]| *earlier == mark);
        let steps: Vec<u64> = same.map(|[_, step]| *step).collect();
        latest.extend([mark, case.step]);
        memory.set(Scope::Session, key, latest);

        Ok((steps.len() >= self.most).then(|| {
            let (tool, times) = (text::name(&call.tool), steps.len() + 1);
            let message = format!("{tool} would run with the same arguments {times} times in {} calls", self.last);
            let remedy = "Use the result that you have, or try something else.";
            Finding { about: Some("repeats".into()), ..object(self.action, message, remedy, steps) }
        }))
    }
}
