//! A local guard or a server, as Python holds it.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::{PathBuf, absolute};
use std::sync::{Arc, Weak};
use std::time::Duration;

use backburn_core::gate::GateError;
use backburn_core::policy::Settings;
use backburn_guard::{Builder, Connection, Decision, Error, Event, Gate, Guard, Home, Remote, StoreLocation};
use parking_lot::Mutex;
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::types::PyDict;

use crate::fork::apart;
use crate::{BackburnError, PolicyError, StoreError, decision, values};

const BUG: &str = "an internal error, which is a bug in backburn";

static DATABASES: Mutex<Vec<Weak<Mutex<State>>>> = Mutex::new(Vec::new());

enum State {
    /// A memory store or a server, which a child process may go on using.
    Portable(Arc<dyn Gate>),
    /// With the process that opened it. A fork closes it, and the next event opens it again.
    Database(Box<Builder>, Option<(u32, Arc<dyn Gate>)>),
    Closed,
}

/// Called when no thread is inside the engine.
pub fn close_databases() {
    for state in DATABASES.lock().iter().filter_map(Weak::upgrade) {
        if let State::Database(_, open) = &mut *state.lock() {
            *open = None;
        }
    }
}

#[pyclass(frozen, module = "backburn._native")]
pub struct Decider {
    state: Arc<Mutex<State>>,
    approval_wait: Duration,
    #[pyo3(get)]
    takes_answers: bool,
    #[pyo3(get)]
    notices: Vec<String>,
}

#[pymethods]
impl Decider {
    #[staticmethod]
    fn local(py: Python<'_>, file: Option<PathBuf>, text: Option<String>, store: Option<&str>) -> PyResult<Self> {
        // All is pinned now, so that reopening finds the same files after a change of directory.
        let store = match store.map(str::parse).transpose().map_err(StoreError::new_err)? {
            Some(StoreLocation::Sqlite(path)) => StoreLocation::Sqlite(absolute(path)?),
            Some(store) => store,
            None => StoreLocation::Sqlite(Home::find().map_err(raised)?.database()),
        };
        let mut builder = Guard::builder().directory(std::env::current_dir()?).store(store.clone());
        let file = file.map(absolute).transpose()?;
        if let Some(file) = &file {
            builder = builder.policy_file(file);
        }
        if let Some(text) = text {
            builder = builder.policy_text(text);
        }
        let opened = apart(py, || {
            let guard = builder.clone().open()?;
            let (notices, approval_wait) = (guard.notices()?, guard.settings().approval_wait.into());
            let state = if store == StoreLocation::Memory {
                Arc::new(Mutex::new(State::Portable(Arc::new(guard))))
            } else {
                let open = Some((std::process::id(), Arc::new(guard) as _));
                let (state, mut all) = (Arc::new(Mutex::new(State::Database(builder.into(), open))), DATABASES.lock());
                all.retain(|state| state.strong_count() > 0);
                all.push(Arc::downgrade(&state));
                state
            };
            Ok(Self { state, approval_wait, takes_answers: true, notices })
        });
        opened.map_err(|error| match &error {
            Error::File { path, .. } if Some(path) == file.as_ref() => PolicyError::new_err(error.to_string()),
            Error::File { .. } => StoreError::new_err(error.to_string()),
            _ => raised(error),
        })
    }

    #[staticmethod]
    fn remote(
        py: Python<'_>,
        url: String,
        token: String,
        ca: Option<String>,
        allow_plain_http: bool,
        timeout: Option<f64>,
    ) -> PyResult<Self> {
        let timeout = timeout.map_or(Ok(Remote::DEFAULT_TIMEOUT), seconds)?;
        let connection = Connection { url, token, ca, allow_plain_http };
        let remote = apart(py, || Remote::new(&connection, Guard::builder())).map_err(raised)?.timeout(timeout);
        Ok(Self {
            approval_wait: Settings::default().approval_wait.into(),
            takes_answers: remote.takes_answers(),
            notices: Vec::new(),
            state: Arc::new(Mutex::new(State::Portable(Arc::new(remote)))),
        })
    }

    fn decide<'py>(&self, event: &Bound<'py, PyAny>) -> PyResult<Bound<'py, PyDict>> {
        let py = event.py();
        let judge = || -> PyResult<Decision> {
            let value = match values::event(event) {
                Ok(value) => value,
                Err(unfit) => return Ok(Decision::failure(unfit.describe(py)?)),
            };
            Ok(apart(py, || match Event::from_json(value) {
                Ok(event) => self.gate().map_or_else(Decision::failure, |gate| gate.decide(&event)),
                Err(error) => Decision::failure(error),
            }))
        };
        decision::to_python(py, catch_unwind(AssertUnwindSafe(judge)).unwrap_or_else(|_| Ok(Decision::failure(BUG)))?)
    }

    /// For how many seconds a call is held for an approver.
    fn approval_wait(&self, py: Python<'_>) -> PyResult<f64> {
        self.with_gate(py, |gate| Ok(gate.approval_wait().unwrap_or(self.approval_wait).as_secs_f64()))
    }

    fn await_answer(&self, py: Python<'_>, approval: &str, timeout: f64) -> PyResult<String> {
        let timeout = seconds(timeout)?;
        self.with_gate(py, |gate| Ok(gate.await_answer(approval, timeout)?.to_string()))
    }

    fn withdraw(&self, py: Python<'_>, approval: &str) -> PyResult<()> {
        self.with_gate(py, |gate| gate.withdraw(approval))
    }

    fn close(&self, py: Python<'_>) {
        apart(py, || match std::mem::replace(&mut *self.state.lock(), State::Closed) {
            // To close another process's connection would end it for that process too.
            State::Database(_, Some((opener, gate))) if opener != std::process::id() => std::mem::forget(gate),
            state => drop(state),
        });
    }
}

impl Decider {
    fn gate(&self) -> Result<Arc<dyn Gate>, GateError> {
        match &mut *self.state.lock() {
            State::Portable(gate) => Ok(gate.clone()),
            State::Database(_, Some((opener, gate))) if *opener == std::process::id() => Ok(gate.clone()),
            State::Database(_, Some(_)) => {
                Err(GateError("the process was forked behind Python's back; open the guard after the fork".into()))
            }
            State::Database(builder, open) => {
                Ok(open.insert((std::process::id(), Arc::new(Builder::clone(builder).open()?))).1.clone())
            }
            State::Closed => Err(GateError("the guard is closed".into())),
        }
    }

    fn with_gate<T: Send>(
        &self,
        py: Python<'_>,
        work: impl FnOnce(&dyn Gate) -> Result<T, GateError> + Send,
    ) -> PyResult<T> {
        let done = apart(py, || catch_unwind(AssertUnwindSafe(|| work(&*self.gate()?))));
        done.map_err(|_| BackburnError::new_err(BUG))?.map_err(|error| StoreError::new_err(error.0))
    }
}

impl Drop for Decider {
    /// Closing a database may wait, which must not happen under the GIL.
    fn drop(&mut self) {
        Python::try_attach(|py| self.close(py));
    }
}

fn seconds(seconds: f64) -> PyResult<Duration> {
    Duration::try_from_secs_f64(seconds).map_err(|error| PyValueError::new_err(format!("`timeout`: {error}")))
}

fn raised(error: Error) -> PyErr {
    match error {
        Error::Policy(_) => PolicyError::new_err(error.to_string()),
        Error::Store { .. } => StoreError::new_err(error.to_string()),
        _ => BackburnError::new_err(error.to_string()),
    }
}
