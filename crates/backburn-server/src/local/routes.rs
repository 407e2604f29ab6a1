//! The part of the API that the approval page needs, over one proxy's approvals.

use std::sync::Arc;

use axum::Json;
use axum::extract::State;
use axum::response::{IntoResponse, Redirect, Response};
use backburn_guard::{ApprovalFilter, Guard, HeldCall};
use serde::Deserialize;
use serde_json::{Value, json};

use super::inbox::Inbox;
use crate::access::Caller;
use crate::api::approvals::Answer;
use crate::extract::{Id, Params, Sent};
use crate::node::Shared;
use crate::pending::{Known, patience};
use crate::refusal::Refusal;
use crate::route::{APPROVERS, Route, Who};

#[derive(Deserialize)]
struct Listing {
    status: Option<String>,
    wait: Option<u32>,
    known: Option<String>,
}

pub(super) fn of(inbox: &Arc<Inbox>) -> Vec<Route> {
    let [a, b, c, d, e] = std::array::from_fn(|_| inbox.clone());
    vec![
        Route::get("/open/{id}", Who::Public, "Trade a link for a token", move |node, code| open(a, node, code)),
        Route::get("/v1/me", APPROVERS, "The token's holder", move |caller| me(b, caller)),
        Route::get("/v1/approvals", APPROVERS, "Held calls", move |node, caller, query| list(c, node, caller, query)),
        Route::get("/v1/approvals/{id}", APPROVERS, "A held call", move |node, caller, id| show(d, node, caller, id)),
        Route::post("/v1/approvals/{id}", APPROVERS, "Answer", move |node, caller, id, sent| {
            answer(e, node, caller, id, sent)
        }),
    ]
}

/// A person reads a refusal here, so it is plain text.
async fn open(inbox: Arc<Inbox>, State(node): State<Shared>, Id(code): Id) -> Response {
    match inbox.redeem(&code, &node.access) {
        Ok(token) => Redirect::to(&format!("/#token={token}")).into_response(),
        Err(refusal) => (refusal.status, refusal.error).into_response(),
    }
}

async fn me(inbox: Arc<Inbox>, caller: Caller) -> Result<Json<Value>, Refusal> {
    inbox.admit(&caller)?;
    Ok(Json(json!({"name": caller.name, "role": caller.role, "actor": null, "version": env!("CARGO_PKG_VERSION")})))
}

async fn list(
    inbox: Arc<Inbox>,
    State(node): State<Shared>,
    caller: Caller,
    Params(Listing { status, wait, known }): Params<Listing>,
) -> Result<Json<Value>, Refusal> {
    inbox.admit(&caller)?;
    let filter = if status.as_deref() == Some("all") { ApprovalFilter::All } else { ApprovalFilter::Pending };
    let known = Known::parse(known.as_deref());
    let (own, seen) = (inbox.clone(), known.clone());
    let read = move |guard: &Guard| {
        let calls: Vec<_> = guard.approvals(filter)?.into_iter().filter(|call| own.holds(&call.id)).collect();
        let is_news = seen.differs_from(calls.iter().map(|call| &call.id));
        Ok((calls, is_news))
    };
    let is_promising = |pending: &[backburn_guard::Listed]| {
        known.differs_from(pending.iter().map(|call| &call.id).filter(|id| inbox.holds(id)))
    };
    let calls = node.wait_until(patience(wait), read, is_promising).await?;
    inbox.admit(&caller)?;
    Ok(Json(json!({"approvals": calls})))
}

fn reach(inbox: &Inbox, caller: &Caller, id: &str) -> Result<(), Refusal> {
    inbox.admit(caller)?;
    inbox.holds(id).then_some(()).ok_or_else(|| Refusal::not_found("this page has no such approval"))
}

async fn show(
    inbox: Arc<Inbox>,
    State(node): State<Shared>,
    caller: Caller,
    Id(id): Id,
) -> Result<Json<HeldCall>, Refusal> {
    reach(&inbox, &caller, &id)?;
    node.with_guard(move |guard| guard.approval(&id)).await.map(Json)
}

async fn answer(
    inbox: Arc<Inbox>,
    State(node): State<Shared>,
    caller: Caller,
    Id(id): Id,
    Sent(Answer { granted, trust }): Sent<Answer>,
) -> Result<Json<HeldCall>, Refusal> {
    reach(&inbox, &caller, &id)?;
    let record =
        move |guard: &Guard| guard.answer_as(&caller.name, &id, granted, trust).and_then(|()| guard.approval(&id));
    let answered = node.with_guard(record).await?;
    node.pending.changed();
    Ok(Json(answered))
}
