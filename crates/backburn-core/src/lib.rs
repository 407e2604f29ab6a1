//! The pure core of backburn: events in, decisions and memory updates out.
//!
//! Nothing here does I/O or reads a clock. Most programs want `backburn-guard`, which adds sessions,
//! approvals and stores.

pub mod action;
pub mod agent_tools;
pub mod containment;
pub mod decision;
pub mod duration;
pub mod edit;
pub mod engine;
pub mod event;
mod expr;
pub mod facts;
pub mod gate;
pub mod glob;
pub mod json;
pub mod leaks;
pub mod ledger;
mod loopback;
pub mod memory;
pub mod model;
pub mod policy;
pub mod problem;
pub mod request;
pub mod resolve;
pub mod rules;
mod schema;
pub mod sensitive;
pub mod shapes;
pub mod tally;
pub mod targets;
pub mod text;

pub use decision::{Decision, Reason, Verdict};
pub use event::{Event, EventKind};
pub use gate::Gate;
pub use loopback::is_loopback;
