//! Reading the parts of a request, within limits and with errors in the API's own form.

use axum::body::{Body, Bytes, HttpBody};
use axum::extract::{FromRequest, FromRequestParts, Path, Query, Request};
use axum::http::StatusCode;
use axum::http::request::Parts;
use backburn_core::{json, text};
use http_body_util::{BodyExt, LengthLimitError, Limited};
use serde::de::DeserializeOwned;
use serde_json::Value;

use crate::limits;
use crate::refusal::Refusal;

/// A body of at most `limit` bytes. One that declares more is refused unread.
pub(crate) async fn read_body(body: Body, limit: usize) -> Result<Bytes, Refusal> {
    let too_large = || {
        Refusal::new(StatusCode::PAYLOAD_TOO_LARGE, format!("the body is larger than the limit of {} MiB", limit >> 20))
    };
    if body.size_hint().lower() > limit as u64 {
        return Err(too_large());
    }
    match tokio::time::timeout(limits::BODY_TIME, Limited::new(body, limit).collect()).await {
        Ok(Ok(collected)) => Ok(collected.to_bytes()),
        Ok(Err(error)) if error.is::<LengthLimitError>() => Err(too_large()),
        Ok(Err(error)) => Err(Refusal::bad_request(format!("the body could not be read: {error}"))),
        Err(_) => {
            let seconds = limits::BODY_TIME.as_secs();
            Err(Refusal::new(StatusCode::REQUEST_TIMEOUT, format!("the body took more than {seconds} seconds")))
        }
    }
}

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

impl<S: Sync, T: DeserializeOwned> FromRequest<S> for Sent<T> {
    type Rejection = Refusal;

    async fn from_request(request: Request, _: &S) -> Result<Self, Refusal> {
        from_object("the body", parse_json(&read_body(request.into_body(), limits::BODY_BYTES).await?)?).map(Self)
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
