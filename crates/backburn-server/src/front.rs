//! What every request passes through: the checks on Host and Origin, and the headers on its answer.

use std::net::IpAddr;

use axum::Router;
use axum::body::Body;
use axum::http::uri::Authority;
use axum::http::{HeaderValue, Request, header};
use axum::response::{IntoResponse, Response};
use backburn_core::{Decision, text};
use hyper::body::Incoming;
use hyper::service::Service;
use hyper_util::service::TowerToHyperService;
use url::Url;

use crate::api::EVENTS;
use crate::node::Shared;
use crate::refusal::Refusal;
use crate::route::{self, Route};
use crate::tls::Tls;

#[derive(Clone, Copy)]
pub(crate) struct Peer(pub IpAddr);

/// The names by which the server may be reached. The default is plain HTTP on loopback.
#[derive(Default)]
pub(crate) struct Site {
    pub urls: Vec<Url>,
    pub tls: Option<Tls>,
    pub is_exposed: bool,
}

impl Site {
    /// A web page can point a name of its own at this server, but not an address or `localhost`.
    fn is_named(&self, host: &str) -> bool {
        let address = host.trim_start_matches('[').trim_end_matches(']').parse::<IpAddr>();
        address.is_ok_and(|address| self.is_exposed || address.is_loopback() || address.is_unspecified())
            || host.eq_ignore_ascii_case("localhost")
            || self.urls.iter().filter_map(Url::host_str).any(|name| name.eq_ignore_ascii_case(host))
            || self.tls.as_ref().is_some_and(|tls| tls.is_for(host))
    }

    pub fn scheme(&self) -> &'static str {
        if self.tls.is_some() { "https" } else { "http" }
    }

    fn check<B>(&self, request: &Request<B>) -> Result<(), Refusal> {
        let mut hosts = request.headers().get_all(header::HOST).iter().map(|host| Authority::try_from(host.as_bytes()));
        let (Some(Ok(host)), None) = (hosts.next(), hosts.next()) else {
            return Err(Refusal::bad_request("a request needs one valid Host header"));
        };
        if host.as_str().contains('@') || !self.is_named(host.host()) {
            let host = text::quote(host.as_str());
            return Err(Refusal::forbidden(format!(
                "this server is not known as {host}; its --url option adds a name"
            )));
        }
        let is_own = |origin: &str| {
            origin.eq_ignore_ascii_case(&format!("{}://{host}", self.scheme()))
                || self.urls.iter().any(|url| url.origin().ascii_serialization() == origin)
        };
        if !request.headers().get_all(header::ORIGIN).iter().all(|origin| origin.to_str().is_ok_and(is_own)) {
            return Err(Refusal::forbidden("a page from another origin may not call this server"));
        }
        Ok(())
    }
}

pub(crate) struct Front {
    pub node: Shared,
    pub site: Site,
    router: TowerToHyperService<Router>,
}

impl Front {
    pub fn new(node: Shared, site: Site, routes: Vec<Route>) -> Self {
        Self { router: TowerToHyperService::new(route::router(&node, routes)), node, site }
    }

    pub async fn respond(&self, mut request: Request<Incoming>, peer: IpAddr) -> Response {
        let is_event = request.uri().path() == EVENTS;
        request.extensions_mut().insert(Peer(peer));
        let mut response = match self.site.check(&request) {
            Ok(()) => self.router.call(request).await.into_response(),
            Err(refusal) => refusal.into_response(),
        };
        // A host that reads only the verdict must find a denial there.
        if is_event && let Some(refusal) = response.extensions_mut().remove::<Refusal>() {
            *response.body_mut() = Body::from(serde_json::json!(Decision::failure(refusal.error)).to_string());
            response.headers_mut().remove(header::CONTENT_LENGTH);
        }
        let headers = response.headers_mut();
        headers.entry(header::CACHE_CONTROL).or_insert(HeaderValue::from_static("no-store"));
        headers.insert(header::X_CONTENT_TYPE_OPTIONS, HeaderValue::from_static("nosniff"));
        self.node.metrics.responded(response.status());
        response
    }
}
