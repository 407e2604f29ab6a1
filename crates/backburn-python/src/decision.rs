//! Decisions as dictionaries.

use backburn_core::gate::awaits_approver;
use backburn_core::{Decision, Reason, Verdict};
use pyo3::exceptions::PyValueError;
use pyo3::intern;
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyList, PyString};

use crate::values;

/// What nearly every decision consists of is written directly, which is several times faster than through serde.
pub fn to_python(py: Python<'_>, mut decision: Decision) -> PyResult<Bound<'_, PyDict>> {
    let (fields, reasons) = (PyDict::new(py), PyList::empty(py));
    for reason in std::mem::take(&mut decision.reasons) {
        reasons.append(reason_to_python(py, reason)?)?;
    }
    fields.set_item(intern!(py, "verdict"), verdict(py, decision.verdict))?;
    if decision != (Decision { verdict: decision.verdict, ..Decision::from_reasons(Vec::new()) }) {
        let rest = serde_json::to_value(decision).map_err(invalid)?;
        fields.update(values::to_python(py, &rest)?.cast::<PyDict>()?.as_mapping())?;
    }
    fields.set_item(intern!(py, "reasons"), reasons)?;
    Ok(fields)
}

fn reason_to_python(py: Python<'_>, reason: Reason) -> PyResult<Bound<'_, PyDict>> {
    let Reason { policy, verdict: own_verdict, message, remedy, steps, target } = reason;
    let fields = PyDict::new(py);
    fields.set_item(intern!(py, "policy"), policy.as_str())?;
    fields.set_item(intern!(py, "verdict"), verdict(py, own_verdict))?;
    fields.set_item(intern!(py, "message"), message)?;
    fields.set_item(intern!(py, "remedy"), remedy)?;
    if !steps.is_empty() {
        fields.set_item(intern!(py, "steps"), steps)?;
    }
    if let Some(target) = target {
        fields.set_item(intern!(py, "target"), target)?;
    }
    Ok(fields)
}

fn verdict(py: Python<'_>, verdict: Verdict) -> &Bound<'_, PyString> {
    match verdict {
        Verdict::Allow => intern!(py, "allow"),
        Verdict::Ask => intern!(py, "ask"),
        Verdict::Deny => intern!(py, "deny"),
    }
}

fn from_python(decision: &Bound<'_, PyAny>) -> PyResult<Decision> {
    serde_json::from_value(values::json(decision, false)?).map_err(invalid)
}

fn invalid(error: serde_json::Error) -> PyErr {
    PyValueError::new_err(format!("not a decision: {error}"))
}

#[pyfunction]
pub fn explain(decision: &Bound<'_, PyAny>) -> PyResult<String> {
    Ok(from_python(decision)?.explain())
}

#[pyfunction]
pub fn failure<'py>(py: Python<'py>, cause: &str) -> PyResult<Bound<'py, PyDict>> {
    to_python(py, Decision::failure(cause))
}

/// The denial that an ask becomes when a server's approvers have not answered it.
#[pyfunction]
pub fn refusal<'py>(ask: &Bound<'py, PyAny>) -> PyResult<Bound<'py, PyDict>> {
    let mut decision = from_python(ask)?;
    let remedy = decision.approval.as_ref().map(|ticket| awaits_approver(&ticket.id)).unwrap_or_default();
    decision.refuse_asks(&remedy);
    to_python(ask.py(), decision)
}
