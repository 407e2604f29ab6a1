//! Reading the parts of a request, within limits and with errors in the API's own form.

use axum::extract::{FromRequest, FromRequestParts, Path, Query, Request};
use axum::http::request::Parts;
use backburn_core::{json, text};
use serde::de::DeserializeOwned;
use serde_json::Value;

use crate::access::Caller;
use crate::limits;
use crate::node::Shared;
use crate::refusal::Refusal;

fn bad(what: &str, cause: impl std::fmt::Display) -> Refusal {
    Refusal::bad_request(format!("{what}: {}", text::visible(&text::shorten(&cause.to_string(), 400))))
}

pub(crate) fn parse_json(body: &[u8]) -> Result<Value, Refusal> {
    json::parse(body).map_err(|error| bad("the body is not valid JSON", error))
}

pub(crate) fn from_object<T: DeserializeOwned>(what: &str, value: Value) -> Result<T, Refusal> {
    if !value.is_object() {
        return Err(Refusal::bad_request(format!("{what} must be a JSON object")));
    }
    serde_path_to_error::deserialize(value).map_err(|error| bad(what, error))
}

/// A body that is a JSON object.
pub(crate) struct Sent<T>(pub T);

impl<T: DeserializeOwned> FromRequest<Shared> for Sent<T> {
    type Rejection = Refusal;

    async fn from_request(request: Request, node: &Shared) -> Result<Self, Refusal> {
        let (mut parts, body) = request.into_parts();
        let caller = Caller::from_request_parts(&mut parts, node).await?;
        let (bytes, _share) = node.bodies.read(&caller, body, limits::BODY_BYTES).await?;
        from_object("the body", parse_json(&bytes)?).map(Self)
    }
}

/// No name holds a NUL, and PostgreSQL can't be asked about one.
fn refuse_nul(part: Option<&str>) -> Result<(), Refusal> {
    if part.is_some_and(|part| part.contains("%00")) {
        Err(Refusal::bad_request("the URL holds a NUL"))
    } else {
        Ok(())
    }
}

/// The query string.
pub(crate) struct Params<T>(pub T);

impl<S: Sync, T: DeserializeOwned> FromRequestParts<S> for Params<T> {
    type Rejection = Refusal;

    async fn from_request_parts(parts: &mut Parts, _: &S) -> Result<Self, Refusal> {
        refuse_nul(parts.uri.query())?;
        let Query(params) = Query::try_from_uri(&parts.uri).map_err(|error| bad("the URL", error.body_text()))?;
        Ok(Self(params))
    }
}

/// The one variable part of the path, decoded.
pub(crate) struct Id(pub String);

impl<S: Send + Sync> FromRequestParts<S> for Id {
    type Rejection = Refusal;

    async fn from_request_parts(parts: &mut Parts, state: &S) -> Result<Self, Refusal> {
        refuse_nul(Some(parts.uri.path()))?;
        let Path(id) =
            Path::from_request_parts(parts, state).await.map_err(|error| bad("the URL", error.body_text()))?;
        Ok(Self(id))
    }
}
