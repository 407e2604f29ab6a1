//! Python values to JSON values and back, with no text in between.

use backburn_core::event::MAX_EVENT_BYTES;
use backburn_core::text;
use pyo3::IntoPyObjectExt;
use pyo3::exceptions::{PyException, PyValueError};
use pyo3::prelude::*;
use pyo3::sync::PyOnceLock;
use pyo3::types::{PyBool, PyDict, PyFloat, PyInt, PyList, PyString};
use serde_json::{Map, Number, Value};

/// With the event itself, as in JSON text. It is also what ends a cycle.
const MAX_DEPTH: usize = 128;
/// What a value is charged besides its text, so that a small graph of shared lists can't unfold without bound.
const BYTES_A_VALUE: usize = 16;

static SIMPLIFY: PyOnceLock<Py<PyAny>> = PyOnceLock::new();
static SIMPLIFY_KEY: PyOnceLock<Py<PyAny>> = PyOnceLock::new();

/// Why a value has no JSON form, and the way to it from the inside out.
pub struct Unfit(Box<(PyErr, Vec<String>)>);

impl From<PyErr> for Unfit {
    fn from(cause: PyErr) -> Self {
        Self(Box::new((cause, Vec::new())))
    }
}

impl Unfit {
    fn because(cause: String) -> Self {
        PyValueError::new_err(cause).into()
    }

    fn under(mut self, step: &dyn std::fmt::Display) -> Self {
        self.0.1.push(step.to_string());
        self
    }

    /// An interrupt or an exit is no fault of the value's, and is raised again.
    pub fn describe(self, py: Python<'_>) -> PyResult<String> {
        let (cause, mut steps) = *self.0;
        if !cause.is_instance_of::<PyException>(py) {
            return Err(cause);
        }
        steps.reverse();
        let cause = cause.value(py).to_string();
        Ok(if steps.is_empty() { cause } else { format!("at {}: {cause}", text::quote(&steps.join("."))) })
    }
}

struct Reader {
    bytes_left: usize,
    /// In a result, what JSON has no number for may be text. In arguments it would slip past a limit.
    is_result: bool,
}

impl Reader {
    fn charge(&mut self, bytes: usize) -> Result<(), Unfit> {
        let too_large = || Unfit::because(format!("it is larger than the limit of {} MiB", MAX_EVENT_BYTES >> 20));
        self.bytes_left = self.bytes_left.checked_sub(bytes).ok_or_else(too_large)?;
        Ok(())
    }

    fn text(&mut self, text: &Bound<'_, PyString>) -> Result<String, Unfit> {
        let text = match text.to_str() {
            Ok(text) => text.into(),
            Err(_) if self.is_result => text.to_string_lossy(),
            Err(_) => return Err(Unfit::because("the text holds a lone surrogate".into())),
        };
        self.charge(text.len())?;
        Ok(text.into_owned())
    }

    fn number(&mut self, number: Option<Number>, source: &Bound<'_, PyAny>) -> Result<Value, Unfit> {
        match number {
            Some(number) => Ok(number.into()),
            None if self.is_result => self.text(&source.str()?).map(Value::String),
            None => Err(Unfit::because("a number must be finite, and an integer fit in 64 bits".into())),
        }
    }

    fn value(&mut self, value: &Bound<'_, PyAny>, depth: usize) -> Result<Value, Unfit> {
        self.charge(BYTES_A_VALUE)?;
        if let Ok(text) = value.cast_exact::<PyString>() {
            self.text(text).map(Value::String)
        } else if value.is_none() {
            Ok(Value::Null)
        } else if let Ok(truth) = value.cast_exact::<PyBool>() {
            Ok(truth.is_true().into())
        } else if value.is_exact_instance_of::<PyInt>() {
            let number = value.extract::<i64>().map(Number::from).or_else(|_| value.extract::<u64>().map(Number::from));
            self.number(number.ok(), value)
        } else if let Ok(float) = value.cast_exact::<PyFloat>() {
            self.number(Number::from_f64(float.value()), value)
        } else if depth >= MAX_DEPTH {
            Err(Unfit::because(format!("it holds itself, or nests deeper than the limit of {MAX_DEPTH}")))
        } else if let Ok(fields) = value.cast_exact::<PyDict>() {
            self.object(fields, depth).map(Value::Object)
        } else if let Ok(items) = value.cast_exact::<PyList>() {
            let item = |(index, item)| self.value(&item, depth + 1).map_err(|unfit| unfit.under(&index));
            items.iter().enumerate().map(item).collect()
        } else {
            let simpler =
                SIMPLIFY.import(value.py(), "backburn._values", "simplify")?.call1((value, self.is_result))?;
            let is_container = simpler.is_exact_instance_of::<PyDict>() || simpler.is_exact_instance_of::<PyList>();
            self.value(&simpler, depth + usize::from(!is_container))
        }
    }

    fn object(&mut self, fields: &Bound<'_, PyDict>, depth: usize) -> Result<Map<String, Value>, Unfit> {
        let mut object = Map::with_capacity(fields.len());
        for (key, value) in fields {
            let name = match key.cast_exact::<PyString>() {
                Ok(name) => self.text(name)?,
                Err(_) => {
                    let name = SIMPLIFY_KEY.import(key.py(), "backburn._values", "simplify_key")?.call1((&key,))?;
                    self.text(&name.str()?)?
                }
            };
            if depth == 0 {
                self.is_result = name == "result";
            }
            let value = self.value(&value, depth + 1).map_err(|unfit| unfit.under(&name))?;
            if object.insert(name, value).is_some() {
                return Err(Unfit::because("two of its keys are the same as text".into()));
            }
        }
        Ok(object)
    }
}

pub fn event(event: &Bound<'_, PyAny>) -> Result<Value, Unfit> {
    Reader { bytes_left: MAX_EVENT_BYTES, is_result: false }.value(event, 0)
}

/// One field of an event.
pub fn json(value: &Bound<'_, PyAny>, is_result: bool) -> PyResult<Value> {
    let read = Reader { bytes_left: MAX_EVENT_BYTES, is_result }.value(value, 1);
    read.or_else(|unfit| Err(PyValueError::new_err(unfit.describe(value.py())?)))
}

/// A copy of the value as the policies see it.
#[pyfunction]
pub fn plain<'py>(value: &Bound<'py, PyAny>, is_result: bool) -> PyResult<Bound<'py, PyAny>> {
    to_python(value.py(), &json(value, is_result)?)
}

pub fn to_python<'py>(py: Python<'py>, value: &Value) -> PyResult<Bound<'py, PyAny>> {
    match value {
        Value::Null => Ok(py.None().into_bound(py)),
        Value::Bool(truth) => truth.into_bound_py_any(py),
        Value::Number(number) => match number.as_i128() {
            Some(integer) => integer.into_bound_py_any(py),
            None => number.as_f64().into_bound_py_any(py),
        },
        Value::String(text) => text.into_bound_py_any(py),
        Value::Array(items) => {
            items.iter().map(|item| to_python(py, item)).collect::<PyResult<Vec<_>>>()?.into_bound_py_any(py)
        }
        Value::Object(fields) => {
            let dictionary = PyDict::new(py);
            for (name, value) in fields {
                dictionary.set_item(name, to_python(py, value)?)?;
            }
            Ok(dictionary.into_any())
        }
    }
}
