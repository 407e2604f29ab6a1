//! The route table.

mod about;
pub(crate) mod approvals;
mod events;
mod openapi;
mod policies;
mod sessions;
mod tokens;
mod trust;

pub(crate) use events::PATH as EVENTS;

use crate::route::Route;
use crate::{gateway, metrics};

pub(crate) fn routes() -> Vec<Route> {
    let parts = [
        about::routes(),
        events::routes(),
        approvals::routes(),
        trust::routes(),
        sessions::routes(),
        policies::routes(),
        tokens::routes(),
        metrics::routes(),
        // Past the token's check, the gateway refuses in JSON-RPC's form.
        gateway::routes().into_iter().map(Route::refuses::<serde_json::Value>).collect(),
    ];
    parts.into_iter().flatten().collect()
}
