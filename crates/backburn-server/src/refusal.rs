//! Why a request was not carried out.

use std::fmt::Display;
use std::time::Duration;

use axum::Json;
use axum::http::{HeaderValue, StatusCode, header};
use axum::response::{IntoResponse, Response};
use backburn_core::policy::Diagnostic;
use backburn_guard::Error;
use schemars::JsonSchema;
use serde::Serialize;

/// Why a request was not carried out.
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub(crate) struct Refusal {
    #[serde(skip)]
    pub status: StatusCode,
    pub error: String,
    /// What is wrong with a policy.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    diagnostics: Vec<Diagnostic>,
    #[serde(skip)]
    retry_after: Option<u32>,
}

impl Refusal {
    pub fn new(status: StatusCode, error: impl Display) -> Self {
        Self { status, error: error.to_string(), diagnostics: Vec::new(), retry_after: None }
    }

    pub fn bad_request(error: impl Display) -> Self {
        Self::new(StatusCode::BAD_REQUEST, error)
    }

    pub fn forbidden(error: impl Display) -> Self {
        Self::new(StatusCode::FORBIDDEN, error)
    }

    pub fn not_found(error: impl Display) -> Self {
        Self::new(StatusCode::NOT_FOUND, error)
    }

    pub fn unavailable(error: impl Display) -> Self {
        Self { retry_after: Some(1), ..Self::new(StatusCode::SERVICE_UNAVAILABLE, error) }
    }

    /// The cause goes only to the log: it names files and addresses, and the caller may not have signed in.
    pub fn failure(error: impl Display) -> Self {
        tracing::error!(%error, "a request failed");
        Self::unavailable("the server can't use its store or its files; its log says why")
    }

    pub fn too_many(error: impl Display, wait: Duration) -> Self {
        let seconds = u32::try_from(wait.as_millis().div_ceil(1000)).unwrap_or(u32::MAX).max(1);
        Self { retry_after: Some(seconds), ..Self::new(StatusCode::TOO_MANY_REQUESTS, error) }
    }

    pub fn bug() -> Self {
        Self::new(StatusCode::INTERNAL_SERVER_ERROR, "an internal error, which is a bug in backburn")
    }
}

impl From<Error> for Refusal {
    fn from(error: Error) -> Self {
        match error {
            Error::Policy(broken) => {
                let refusal = Self::new(StatusCode::UNPROCESSABLE_ENTITY, &broken);
                Self { diagnostics: broken.diagnostics, ..refusal }
            }
            Error::Event(_) => Self::bad_request(error),
            Error::Refused(_) | Error::Stale(_) => Self::new(StatusCode::CONFLICT, error),
            _ => Self::failure(error),
        }
    }
}

impl IntoResponse for Refusal {
    fn into_response(self) -> Response {
        let mut response = (self.status, Json(&self)).into_response();
        if let Some(seconds) = self.retry_after {
            response.headers_mut().insert(header::RETRY_AFTER, seconds.into());
        }
        if self.status == StatusCode::UNAUTHORIZED {
            response.headers_mut().insert(header::WWW_AUTHENTICATE, HeaderValue::from_static("Bearer"));
        }
        response.extensions_mut().insert(self);
        response
    }
}
