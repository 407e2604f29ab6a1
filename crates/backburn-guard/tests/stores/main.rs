//! One suite for all three stores, and what only PostgreSQL has.
#![allow(clippy::unwrap_used, clippy::expect_used, clippy::panic)]

#[cfg(feature = "postgres")]
mod cluster;
#[cfg(feature = "postgres")]
mod postgres;
#[cfg(feature = "postgres")]
mod postgres_access;
mod suite;

use std::path::Path;
use std::sync::Arc;

use backburn_guard::{Builder, Decision, Event, Guard, Submission, Submitted};
use serde_json::{Value, json};
use tempfile::TempDir;

const POLICY: &str = "
defaults: false
policies:
  pay: {use: risk_score, with: {threshold: 0, guard: [pay], action: ask}}
  risk: {use: risk_score, with: {points: {read: 60}, guard: [send], action: deny}}
  own: {use: limit, with: {tools: [own], calls: 25}}
  personal: {use: limit, with: {tools: [personal], calls: 25, per: actor}}
  common: {use: limit, with: {tools: [common], calls: 25, per: everyone}}
";

fn builder(folder: &Path, store: &str) -> Builder {
    let builder = Guard::builder().home(folder.join("home")).managed_file(folder.join("managed.yaml"));
    builder.directory(folder).policy_text(POLICY).store(store.parse().unwrap()).serving()
}

/// Two nodes on one store.
pub struct Team {
    nodes: [Arc<Guard>; 2],
    _folder: TempDir,
}

impl Team {
    fn on(store: impl FnOnce(&Path) -> String) -> Self {
        let folder = TempDir::new().unwrap();
        let store = store(folder.path());
        let open = || Arc::new(builder(folder.path(), &store).open().unwrap_or_else(|error| panic!("{error}")));
        let first = open();
        Self { nodes: [first.clone(), if store == "memory" { first } else { open() }], _folder: folder }
    }

    fn node(&self, number: usize) -> &Guard {
        &self.nodes[number % 2]
    }

    fn send(&self, node: usize, submission: &Submission) -> Decision {
        decision(self.node(node).submit(submission))
    }

    fn call(&self, node: usize, session: &str, tool: &str) -> Decision {
        self.send(node, &call(session, tool, json!({})))
    }
}

fn decision(submitted: Submitted) -> Decision {
    let Submitted::Decided(decision) = submitted else { panic!("{submitted:?}") };
    decision
}

/// A call by `ann` with an id of its own, and any further fields.
fn call(session: &str, tool: &str, more: Value) -> Submission {
    static CALLS: std::sync::atomic::AtomicU64 = std::sync::atomic::AtomicU64::new(0);
    let id = CALLS.fetch_add(1, std::sync::atomic::Ordering::Relaxed).to_string();
    let mut event = json!({"type": "tool_call", "session": session, "actor": "ann", "id": id, "tool": tool});
    event.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
    Submission { event: Event::from_json(event).unwrap(), retry_key: None, machine: None }
}

fn at_once<T: Send>(threads: usize, work: impl Fn(usize) -> T + Sync) -> Vec<T> {
    let (work, start) = (&work, &std::sync::Barrier::new(threads));
    std::thread::scope(|scope| {
        let run = |number| scope.spawn(move || (start.wait(), work(number)).1);
        Vec::from_iter((0..threads).map(run)).into_iter().map(|thread| thread.join().unwrap()).collect()
    })
}

macro_rules! on_each_store {
    ($($test:ident,)*) => {$(
        mod $test {
            #[test]
            fn memory() {
                crate::suite::$test(&crate::Team::on(|_| "memory".into()));
            }

            #[test]
            fn sqlite() {
                crate::suite::$test(&crate::Team::on(|folder| folder.join("state.db").display().to_string()));
            }

            #[test]
            #[cfg(feature = "postgres")]
            fn postgres() {
                let cluster = crate::cluster::Cluster::new();
                crate::suite::$test(&crate::Team::on(|_| cluster.url()));
            }
        }
    )*};
}

on_each_store! {
    guarantee_6_racing_calls_are_counted_exactly_in_every_scope,
    an_approval_is_used_once_and_a_retry_counts_once,
    a_group_sees_its_own_earlier_writes,
    a_change_on_one_node_holds_for_the_next_event_on_the_other,
    records_keep_any_text,
    searches_find_exactly_what_matches,
    a_reader_that_follows_the_log_misses_nothing,
    expiry_and_reset_take_one_family_only,
}
