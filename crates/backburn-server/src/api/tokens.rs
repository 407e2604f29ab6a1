//! Making, listing and revoking tokens.

use axum::Json;
use axum::extract::State;
use backburn_core::text;
use schemars::JsonSchema;
use serde::Serialize;

use crate::access::Caller;
use crate::extract::{Id, Sent};
use crate::node::Shared;
use crate::refusal::Refusal;
use crate::route::{ADMINS, Route};
use crate::tokens::{self, Issued, NewToken, Token};

pub(super) fn routes() -> Vec<Route> {
    vec![
        Route::get("/v1/tokens", ADMINS, "List tokens", list).answers::<Tokens>(),
        Route::post("/v1/tokens", ADMINS, "Make a token", create).body::<NewToken>().answers::<Issued>(),
        Route::delete("/v1/tokens/{id}", ADMINS, "Revoke a token", revoke).answers::<Token>(),
    ]
}

#[derive(Serialize, JsonSchema)]
struct Tokens {
    /// Oldest first.
    tokens: Vec<Token>,
}

async fn list(State(node): State<Shared>) -> Result<Json<Tokens>, Refusal> {
    Ok(Json(Tokens { tokens: node.with_guard(tokens::list).await? }))
}

async fn create(
    State(node): State<Shared>,
    caller: Caller,
    Sent(new): Sent<NewToken>,
) -> Result<Json<Issued>, Refusal> {
    new.check().map_err(Refusal::bad_request)?;
    let issued = node.with_guard(move |guard| tokens::create(guard, new, &caller.name)).await?;
    node.access.forget().await;
    let Token { id, name, role, by, .. } = &issued.details;
    tracing::info!(%id, %name, %role, %by, "a token was made");
    Ok(Json(issued))
}

async fn revoke(State(node): State<Shared>, caller: Caller, Id(id): Id) -> Result<Json<Token>, Refusal> {
    let missing = Refusal::not_found(format!("there is no token with the id {}", text::quote(&id)));
    let token = node.with_guard(move |guard| tokens::revoke(guard, &id)).await?.ok_or(missing)?;
    node.access.forget().await;
    tracing::info!(id = %token.id, name = %token.name, by = %caller.name, "a token was revoked");
    Ok(Json(token))
}
