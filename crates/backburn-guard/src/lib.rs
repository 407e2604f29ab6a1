//! backburn as a library: a [`Guard`] judges events, and keeps sessions, approvals and the log in a store.
//!
//! ```
//! use backburn_guard::{Event, Gate, Guard, StoreLocation, Verdict};
//!
//! let guard = Guard::builder()
//!     .policy_text(
//!         "policies: {risk: {use: risk_score, with: {points: {read_*: 60}, guard: [send_mail], action: deny}}}",
//!     )
//!     .store(StoreLocation::Memory)
//!     .open()?;
//! let read = Event::parse(br#"{"session":"s","type":"tool_call","id":"1","tool":"read_contract"}"#)?;
//! let send = Event::parse(br#"{"session":"s","type":"tool_call","id":"2","tool":"send_mail"}"#)?;
//! assert_eq!(guard.decide(&read).verdict, Verdict::Allow);
//! assert_eq!(guard.decide(&send).verdict, Verdict::Deny);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod approval;
mod builder;
pub mod chat;
mod error;
mod guard;
mod home;
mod keys;
mod log;
mod policies;
mod remote;
mod resolve;
mod search;
mod serving;
mod session;
mod store;
mod trust;
mod turn;

pub use approval::{ApprovalFilter, HeldCall};
pub use backburn_core::gate::ApprovalStatus;
pub use backburn_core::{Decision, Event, EventKind, Gate, Reason, Verdict};
pub use builder::Builder;
pub use error::Error;
pub use guard::Guard;
pub use guard::rehearsal::{Rehearsal, Snapshot};
pub use home::Home;
pub use log::{Entry, LogFilter, LogRow};
pub use policies::read_policy_file;
pub use remote::{Connection, Identity, Remote, is_loopback};
pub use serving::{Machine, Questions, Shelf, StoredPolicy, Submission, Submitted};
pub use search::{LogSearch, SessionFilter};
pub use session::Session;
pub use store::{PostgresUrl, StoreLocation};
pub use trust::TrustedTarget;
