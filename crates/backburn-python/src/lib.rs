//! `backburn._native`: carries events from Python to a guard or a server, and decisions back.
#![cfg(feature = "extension")]

mod claude;
mod decider;
mod decision;
mod fork;
mod values;

use pyo3::prelude::*;

/// The system's allocator takes a sixth of a decision.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

pyo3::import_exception!(backburn._errors, BackburnError);
pyo3::import_exception!(backburn._errors, PolicyError);
pyo3::import_exception!(backburn._errors, StoreError);

#[pymodule]
mod _native {
    use pyo3::prelude::*;

    #[pymodule_export]
    use crate::claude::claude_hook;
    #[pymodule_export]
    use crate::decider::Decider;
    #[pymodule_export]
    use crate::decision::{explain, failure, refusal};
    #[pymodule_export]
    use crate::values::plain;

    #[pymodule_init]
    fn init(module: &Bound<'_, PyModule>) -> PyResult<()> {
        module.add("__version__", env!("CARGO_PKG_VERSION"))?;
        crate::fork::register(module)
    }
}
