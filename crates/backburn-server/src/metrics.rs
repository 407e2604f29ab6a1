//! Prometheus metrics. No label holds text that a caller chose, so their number is fixed.

use std::fmt::{Display, Write};
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use axum::extract::State;
use axum::http::{StatusCode, header};
use axum::response::IntoResponse;
use backburn_core::event::TYPES;
use backburn_core::{Decision, Event};
use backburn_guard::ApprovalFilter;

use crate::node::Shared;
use crate::route::{ADMINS, Route};

/// In the order of [`backburn_core::Verdict`].
const VERDICTS: [&str; 3] = ["allow", "ask", "deny"];
const CLASSES: [&str; 5] = ["1xx", "2xx", "3xx", "4xx", "5xx"];
const BOUNDS_MICROS: [u64; 12] =
    [250, 500, 1000, 2500, 5000, 10_000, 25_000, 100_000, 250_000, 1_000_000, 5_000_000, 30_000_000];

#[derive(Default)]
pub(crate) struct Metrics {
    decisions: [[AtomicU64; VERDICTS.len()]; TYPES.len()],
    failures: AtomicU64,
    /// One for each bound, and one for all that are slower.
    durations: [AtomicU64; BOUNDS_MICROS.len() + 1],
    micros: AtomicU64,
    responses: [AtomicU64; CLASSES.len()],
    unauthorized: AtomicU64,
    limited: AtomicU64,
    notices_delivered: AtomicU64,
    notices_failed: AtomicU64,
}

fn count(counter: Option<&AtomicU64>) {
    if let Some(counter) = counter {
        counter.fetch_add(1, Relaxed);
    }
}

impl Metrics {
    /// Called for every decision, with the time since its event was queued.
    pub fn decided(&self, event: &Event, decision: &Decision, took: Duration) {
        let kind = TYPES.iter().position(|name| *name == event.kind.name());
        count(kind.and_then(|kind| self.decisions.get(kind)?.get(decision.verdict as usize)));
        count(decision.error.as_ref().map(|_| &self.failures));
        let micros = u64::try_from(took.as_micros()).unwrap_or(u64::MAX);
        count(self.durations.get(BOUNDS_MICROS.partition_point(|bound| *bound < micros)));
        self.micros.fetch_add(micros, Relaxed);
    }

    /// Called for every response.
    pub fn responded(&self, status: StatusCode) {
        count(self.responses.get(usize::from(status.as_u16() / 100 - 1)));
        count((status == StatusCode::UNAUTHORIZED).then_some(&self.unauthorized));
        count((status == StatusCode::TOO_MANY_REQUESTS).then_some(&self.limited));
    }

    pub fn noticed(&self, was_delivered: bool) {
        count(Some(if was_delivered { &self.notices_delivered } else { &self.notices_failed }));
    }

    /// `pending` is `None` if the store did not answer.
    fn text(&self, pending: Option<usize>) -> String {
        let mut page = Page::default();
        page.family("build_info", "gauge", "The server's version");
        page.sample(format_args!("{{version=\"{}\"}}", env!("CARGO_PKG_VERSION")), 1);
        page.family("store_up", "gauge", "Whether the store answered just now").sample("", u8::from(pending.is_some()));
        if let Some(pending) = pending {
            page.family("approvals_pending", "gauge", "Approvals that wait, on all nodes").sample("", pending);
        }
        page.family("decisions_total", "counter", "Decisions given, by the event's type and the verdict");
        for (kind, counters) in TYPES.iter().zip(&self.decisions) {
            for (verdict, counter) in VERDICTS.iter().zip(counters) {
                page.sample(format_args!("{{type=\"{kind}\",verdict=\"{verdict}\"}}"), counter.load(Relaxed));
            }
        }
        page.family("decision_seconds", "histogram", "Time from an event's arrival to its committed decision");
        let bounds = BOUNDS_MICROS.iter().map(|bound| (*bound as f64 / 1e6).to_string()).chain(["+Inf".into()]);
        let mut total = 0;
        for (bound, counter) in bounds.zip(&self.durations) {
            total += counter.load(Relaxed);
            page.sample(format_args!("_bucket{{le=\"{bound}\"}}"), total);
        }
        page.sample("_sum", self.micros.load(Relaxed) as f64 / 1e6).sample("_count", total);
        page.family("http_responses_total", "counter", "Responses, by the class of their status");
        for (class, counter) in CLASSES.iter().zip(&self.responses) {
            page.sample(format_args!("{{class=\"{class}\"}}"), counter.load(Relaxed));
        }
        for (name, help, counter) in [
            ("decision_failures_total", "Events that were denied because they could not be judged", &self.failures),
            ("unauthorized_total", "Requests with no valid token", &self.unauthorized),
            ("rate_limited_total", "Requests past a rate limit", &self.limited),
            ("notices_delivered_total", "Notices that the webhook took", &self.notices_delivered),
            ("notices_failed_total", "Notices that were given up", &self.notices_failed),
        ] {
            page.family(name, "counter", help).sample("", counter.load(Relaxed));
        }
        page.text
    }
}

#[derive(Default)]
struct Page {
    text: String,
    name: &'static str,
}

impl Page {
    fn family(&mut self, name: &'static str, kind: &str, help: &str) -> &mut Self {
        self.name = name;
        _ = writeln!(self.text, "# HELP backburn_{name} {help}.\n# TYPE backburn_{name} {kind}");
        self
    }

    fn sample(&mut self, suffix: impl Display, value: impl Display) -> &mut Self {
        _ = writeln!(self.text, "backburn_{}{suffix} {value}", self.name);
        self
    }
}

async fn scrape(State(node): State<Shared>) -> impl IntoResponse {
    let pending = node.with_guard(|guard| guard.approval_list(ApprovalFilter::Pending).map(|calls| calls.len())).await;
    ([(header::CONTENT_TYPE, "text/plain; version=0.0.4; charset=utf-8")], node.metrics.text(pending.ok()))
}

pub(crate) fn routes() -> Vec<Route> {
    let route = Route::get("/metrics", ADMINS, "This node's metrics, for Prometheus", scrape);
    vec![route.answers_with::<String>(200, "text/plain")]
}
