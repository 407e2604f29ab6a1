//! The hooks' translation of Claude Code's payloads, for the Claude Agent SDK's adapter.

use std::path::PathBuf;
use std::time::Duration;

use backburn_core::gate::{ApprovalStatus, GateError};
use backburn_core::{Decision, Event, Gate};
use backburn_hooks::{Client, Hook, Notes, Reply};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;

/// A Python function from an event's JSON to its final decision's. It puts asks to the approver itself.
struct Judge(Py<PyAny>);

impl Judge {
    fn call(&self, event: &Event) -> Result<Decision, Box<dyn std::error::Error>> {
        let event = serde_json::to_string(event)?;
        let decision = Python::attach(|py| self.0.bind(py).call1((event,))?.extract::<String>())?;
        Ok(serde_json::from_str(&decision)?)
    }
}

impl Gate for Judge {
    fn decide(&self, event: &Event) -> Decision {
        self.call(event).unwrap_or_else(Decision::failure)
    }

    fn takes_answers(&self) -> bool {
        false
    }

    fn await_answer(&self, _approval: &str, _timeout: Duration) -> Result<ApprovalStatus, GateError> {
        Err(left_to_the_session())
    }

    fn dismiss(&self, _approval: &str) -> Result<(), GateError> {
        Err(left_to_the_session())
    }

    fn withdraw(&self, _approval: &str) -> Result<(), GateError> {
        Err(left_to_the_session())
    }
}

fn left_to_the_session() -> GateError {
    GateError("the Python session handles its own approvals".into())
}

/// Answers one hook input with the JSON that Claude Code obeys. `notes` is a folder that lasts as long as the agent.
#[pyfunction]
pub fn claude_hook(py: Python<'_>, input: String, notes: PathBuf, judge: Py<PyAny>) -> PyResult<String> {
    let judge = Judge(judge);
    let answer = py.detach(|| {
        let mut hook = Hook::new(Client::ClaudeCode, None, || Err("the SDK starts its own shell".into()))?;
        // A prompt that comes this way vouches for nothing, and the client is never handed an ask.
        hook.is_attended = false;
        let payload = hook.read(input.as_bytes())?;
        match hook.answer(&payload, &judge, &Notes::new(&notes), &[]) {
            Reply::Silence => Ok("{}".to_owned()),
            Reply::Json(reply) => Ok(reply.to_string()),
            Reply::Refusal(why) => Err(why),
        }
    });
    answer.map_err(PyValueError::new_err)
}
