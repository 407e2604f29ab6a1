//! Writing a rule in Rust.
//!
//! A rule is a type that a policy's `with` is read into, and that judges one event at a time. It does no I/O and reads
//! no clock, since it runs inside the store's transaction and may be asked about an event twice. It remembers through
//! [`Memory`], whose writes are kept only if the call runs. An error or a panic in it is a denial.
//!
//! ```
//! use backburn_guard::rule::{Case, Effect, Fault, Finding, Memory, Opinion, Rule, Scope};
//! use backburn_guard::{Event, EventKind, Gate, Guard, StoreLocation, Verdict};
//! use serde_json::json;
//!
//! /// Asks when a payment follows another too closely.
//! #[derive(serde::Deserialize)]
//! #[serde(deny_unknown_fields)]
//! struct CoolOff {
//!     seconds: i64,
//! }
//!
//! impl Rule for CoolOff {
//!     fn judge(&self, case: &Case, memory: &mut Memory) -> Result<Opinion, Fault> {
//!         if !matches!(case.event, EventKind::ToolCall(_)) || !case.action.effects.has(Effect::Pay) {
//!             return Ok(Opinion::default());
//!         }
//!         let last: Option<i64> = memory.read(Scope::Actor, "paid at")?;
//!         memory.set(Scope::Actor, "paid at", case.now.as_second());
//!         Ok(match last {
//!             Some(last) if case.now.as_second() - last < self.seconds => {
//!                 Finding::new(Verdict::Ask, "this payment closely follows another", "A person must approve it.").into()
//!             }
//!             _ => Opinion::default(),
//!         })
//!     }
//! }
//!
//! let guard = Guard::builder()
//!     .rule::<CoolOff>("cool_off")
//!     .policy_text("{defaults: false, policies: {slow_payments: {use: cool_off, with: {seconds: 600}}}}")
//!     .store(StoreLocation::Memory)
//!     .open()?;
//! let pay = |id| guard.decide(&Event::call("s", id, "send_money", json!({"amount": 20}))).verdict;
//! assert_eq!([pay("1"), pay("2")], [Verdict::Allow, Verdict::Ask]);
//! # Ok::<(), backburn_guard::Error>(())
//! ```
//!
//! Only the program that registers a rule can load a file that uses it. A project's file and an agent can't use it.

pub use backburn_core::action::{Action, Effect, Effects, Target, TargetKind};
pub use backburn_core::edit::Edit;
pub use backburn_core::ledger::Ledger;
pub use backburn_core::memory::{Fault, Memory, Scope};
pub use backburn_core::rules::{Case, Finding, Opinion, Rule};
