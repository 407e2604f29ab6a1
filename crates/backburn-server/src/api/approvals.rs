//! Held calls: listing, waiting, answering and withdrawing.

use axum::Json;
use axum::extract::State;
use backburn_core::event::Trust;
use backburn_core::gate::ApprovalStatus;
use backburn_core::{Gate, text};
use backburn_guard::{ApprovalFilter, Error, Guard, HeldCall, Listed};
use compact_str::CompactString;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::access::Caller;
use crate::extract::{Id, Params, Sent};
use crate::limits;
use crate::node::Shared;
use crate::pending::{Known, patience};
use crate::refusal::Refusal;
use crate::route::{ANY, APPROVERS, HOSTS, Route};
use crate::tokens::Role;

pub(super) fn routes() -> Vec<Route> {
    vec![
        Route::get("/v1/approvals", APPROVERS, "List held calls", list).query::<Listing>().answers::<Approvals>(),
        Route::get("/v1/approvals/{id}", ANY, "Get a held call, or for its host the status", show)
            .query::<Patience>()
            .answers::<Shown>(),
        Route::post("/v1/approvals/{id}", APPROVERS, "Answer a held call", answer)
            .body::<Answer>()
            .answers::<HeldCall>(),
        Route::post(
            "/v1/approvals/{id}/undo",
            APPROVERS,
            "Take back a rejection, so that the agent may ask again",
            undo,
        )
        .answers::<HeldCall>(),
        Route::post("/v1/approvals/{id}/withdraw", HOSTS, "Drop an approval whose call was cancelled", withdraw)
            .answers::<Standing>(),
    ]
}

#[derive(Deserialize, JsonSchema)]
struct Listing {
    status: Option<Which>,
    /// Seconds to wait, up to 60, for the pending approvals to differ from `known`.
    wait: Option<u32>,
    /// The ids of the pending approvals that the caller has seen, with commas between.
    known: Option<String>,
}

#[derive(Clone, Copy, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum Which {
    Pending,
    All,
}

#[derive(Deserialize, JsonSchema)]
struct Patience {
    /// Seconds to wait, up to 60, while it is pending.
    wait: Option<u32>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct Answer {
    pub granted: bool,
    /// With none, the approval is for the one call.
    pub trust: Option<Trust>,
}

#[derive(Serialize, JsonSchema)]
struct Approvals {
    /// Oldest first.
    approvals: Vec<HeldCall>,
}

#[derive(Serialize, JsonSchema)]
struct Standing {
    id: CompactString,
    status: ApprovalStatus,
}

/// A host is not shown the call, which may hold a result that is being kept from its agent.
#[derive(Serialize, JsonSchema)]
#[serde(untagged)]
enum Shown {
    Whole(Box<HeldCall>),
    Status(Standing),
}

/// Another actor's approval looks like none at all.
fn find(guard: &Guard, caller: &Caller, id: &str) -> Result<HeldCall, Refusal> {
    match guard.approval(id) {
        Ok(call) if caller.may_see(&call.event.session) => Ok(call),
        Ok(_) | Err(Error::Refused(_)) => Err(Refusal::not_found(format!("there is no approval {}", text::quote(id)))),
        Err(error) => Err(error.into()),
    }
}

async fn list(
    State(node): State<Shared>,
    caller: Caller,
    Params(Listing { status, wait, known }): Params<Listing>,
) -> Result<Json<Approvals>, Refusal> {
    let filter = if status == Some(Which::All) { ApprovalFilter::All } else { ApprovalFilter::Pending };
    let known = Known::parse(known.as_deref());
    let (reader, seen) = (caller.clone(), known.clone());
    let read = move |guard: &Guard| {
        let mut calls = guard.approval_list(filter)?;
        calls.retain(|call| reader.may_see(&call.session));
        let pending = calls.iter().filter(|call| call.status == ApprovalStatus::Pending);
        let is_news = seen.differs_from(pending.map(|call| &call.id));
        calls.drain(..calls.len().saturating_sub(limits::PAGE as usize));
        Ok((calls.iter().map(|call| guard.approval(&call.id)).collect::<Result<_, _>>()?, is_news))
    };
    let is_promising = |pending: &[Listed]| {
        known.differs_from(pending.iter().filter(|call| caller.may_see(&call.session)).map(|call| &call.id))
    };
    let approvals = node.wait_until(patience(wait), read, is_promising).await?;
    node.still_admits(&caller).await?;
    Ok(Json(Approvals { approvals }))
}

async fn show(
    State(node): State<Shared>,
    caller: Caller,
    Id(id): Id,
    Params(Patience { wait }): Params<Patience>,
) -> Result<Json<Shown>, Refusal> {
    let reader = caller.clone();
    let mut call = node.with_guard(move |guard| find(guard, &reader, &id)).await?;
    if call.status == ApprovalStatus::Pending && !patience(wait).is_zero() {
        call = node.await_answer(&call.id, patience(wait)).await?;
        node.still_admits(&caller).await?;
    }
    Ok(Json(match caller.role {
        Role::Host => Shown::Status(Standing { id: call.id, status: call.status }),
        Role::Approver | Role::Admin => Shown::Whole(call.into()),
    }))
}

async fn answer(
    State(node): State<Shared>,
    caller: Caller,
    Id(id): Id,
    Sent(Answer { granted, trust }): Sent<Answer>,
) -> Result<Json<HeldCall>, Refusal> {
    let record = move |guard: &Guard| {
        let id = find(guard, &caller, &id)?.id;
        guard.answer_as(&caller.name, &id, granted, trust)?;
        tracing::info!(approval = %id, granted, by = %caller.name, "an approval was answered");
        find(guard, &caller, &id)
    };
    let answered = node.with_guard(record).await?;
    node.pending.changed();
    Ok(Json(answered))
}

async fn undo(State(node): State<Shared>, caller: Caller, Id(id): Id) -> Result<Json<HeldCall>, Refusal> {
    let record = move |guard: &Guard| {
        let id = find(guard, &caller, &id)?.id;
        guard.undo_refusal(&id)?;
        tracing::info!(approval = %id, by = %caller.name, "a rejection was taken back");
        find(guard, &caller, &id)
    };
    node.with_guard(record).await.map(Json)
}

async fn withdraw(State(node): State<Shared>, caller: Caller, Id(id): Id) -> Result<Json<Standing>, Refusal> {
    let record = move |guard: &Guard| {
        guard.withdraw(&find(guard, &caller, &id)?.id).map_err(Refusal::failure)?;
        find(guard, &caller, &id)
    };
    let HeldCall { id, status, .. } = node.with_guard(record).await?;
    node.pending.changed();
    Ok(Json(Standing { id, status }))
}
