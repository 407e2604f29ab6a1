//! Makes `fork` safe: it waits until no thread is inside the engine, and finds no database open.
//!
//! To reopen in the child is not enough. SQLite keeps one record of its locks for each process, so a child that
//! inherits an open connection believes that it holds locks which only its parent does.
//!
//! The barrier is two counters, since a child can't release a lock that threads of its parent wait on.

use std::cell::Cell;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::SeqCst;
use std::time::Duration;

use pyo3::prelude::*;
use pyo3::types::IntoPyDict;

static WORKING: AtomicUsize = AtomicUsize::new(0);
static FORKING: AtomicUsize = AtomicUsize::new(0);

thread_local! {
    /// Other fork hooks run on the forking thread, and may free a guard. It must not wait for itself.
    static IS_FORKER: Cell<bool> = const { Cell::new(false) };
}

struct Working;

impl Drop for Working {
    fn drop(&mut self) {
        WORKING.fetch_sub(1, SeqCst);
    }
}

fn wait_for_zero(counter: &AtomicUsize) {
    while counter.load(SeqCst) != 0 {
        std::thread::sleep(Duration::from_micros(200));
    }
}

/// Runs `work` without the GIL, and with no fork under way.
pub fn apart<T: Send>(py: Python<'_>, work: impl FnOnce() -> T + Send) -> T {
    py.detach(|| {
        loop {
            WORKING.fetch_add(1, SeqCst);
            let working = Working;
            if FORKING.load(SeqCst) == 0 || IS_FORKER.get() {
                return work();
            }
            drop(working);
            wait_for_zero(&FORKING);
        }
    })
}

#[pyfunction]
fn before(py: Python<'_>) {
    py.detach(|| {
        // One fork at a time, or this one could copy the locks that another holds while it closes databases.
        while FORKING.compare_exchange(0, 1, SeqCst, SeqCst).is_err() {
            wait_for_zero(&FORKING);
        }
        IS_FORKER.set(true);
        wait_for_zero(&WORKING);
        crate::decider::close_databases();
    });
}

#[pyfunction]
fn after_in_parent() {
    IS_FORKER.set(false);
    FORKING.store(0, SeqCst);
}

#[pyfunction]
fn after_in_child() {
    WORKING.store(0, SeqCst);
    after_in_parent();
}

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    let hooks = [
        ("before", wrap_pyfunction!(before, module)?),
        ("after_in_parent", wrap_pyfunction!(after_in_parent, module)?),
        ("after_in_child", wrap_pyfunction!(after_in_child, module)?),
    ];
    module.py().import("os")?.call_method("register_at_fork", (), Some(&hooks.into_py_dict(module.py())?))?;
    Ok(())
}
