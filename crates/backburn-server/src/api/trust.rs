//! What approvers chose to trust for good: listing it, and ending it.

use axum::Json;
use axum::extract::State;
use backburn_core::text;
use backburn_guard::{Guard, TrustedTarget};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::access::Caller;
use crate::extract::Sent;
use crate::node::Shared;
use crate::refusal::Refusal;
use crate::route::{APPROVERS, Route};

pub(super) fn routes() -> Vec<Route> {
    vec![
        Route::get("/v1/trust", APPROVERS, "List the targets that are always trusted", list).answers::<Targets>(),
        Route::post("/v1/trust/revoke", APPROVERS, "Stop trusting a target for an actor", revoke)
            .body::<Revocation>()
            .answers::<Targets>(),
    ]
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Revocation {
    actor: String,
    /// As it is listed, with or without its act.
    target: String,
}

#[derive(Serialize, JsonSchema)]
struct Targets {
    trusted: Vec<TrustedTarget>,
}

async fn list(State(node): State<Shared>, caller: Caller) -> Result<Json<Targets>, Refusal> {
    let mut trusted = node.with_guard(Guard::trusted).await?;
    trusted.retain(|trusted| caller.only_actor().is_none_or(|own| trusted.actor.as_deref() == Some(own)));
    Ok(Json(Targets { trusted }))
}

async fn revoke(
    State(node): State<Shared>,
    caller: Caller,
    Sent(Revocation { actor, target }): Sent<Revocation>,
) -> Result<Json<Targets>, Refusal> {
    if let Some(own) = caller.only_actor().filter(|own| **own != actor) {
        return Err(Refusal::forbidden(format!("this token answers only for {own}")));
    }
    node.with_guard(move |guard| {
        let trusted = guard.revoke_for(&actor, &target)?;
        if trusted.is_empty() {
            let (target, actor) = (text::quote(&target), text::quote(&actor));
            return Err(Refusal::not_found(format!("{target} is not always trusted for {actor}")));
        }
        tracing::info!(%actor, by = %caller.name, "trust in a target was revoked");
        Ok(Json(Targets { trusted }))
    })
    .await
}
