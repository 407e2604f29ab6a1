//! The console's static files.

use axum::Router;
use axum::http::header;
use axum::routing::get;

use crate::node::Shared;

/// Only the console's own files run, it calls only this server, no string can become markup, and no page can frame it.
const CONTENT_SECURITY_POLICY: &str = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; \
    connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; \
    require-trusted-types-for 'script'; trusted-types 'none'";

macro_rules! files {
    ($($media_type:literal: [$($name:literal),* $(,)?]),* $(,)?) => {
        [
            ("/", "text/html; charset=utf-8", include_str!("../console/index.html")),
            $($((concat!("/console/", $name), $media_type, include_str!(concat!("../console/", $name))),)*)*
        ]
    };
}

/// These need no token, so they hold no data.
pub(crate) fn routes() -> Router<Shared> {
    let files = files! {
        "image/svg+xml": ["icon.svg"],
        "text/css; charset=utf-8": [
            "style/approvals.css",
            "style/base.css",
            "style/parts.css",
            "style/policies.css",
            "style/session.css",
        ],
        "text/javascript; charset=utf-8": [
            "lib/api.js",
            "lib/dom.js",
            "lib/format.js",
            "lib/pending.js",
            "lib/story.js",
            "lib/token.js",
            "main.js",
            "pages/approvals.js",
            "pages/hosts.js",
            "pages/log.js",
            "pages/policies.js",
            "pages/session.js",
            "pages/sessions.js",
            "pages/sign-in.js",
            "pages/tokens.js",
            "parts/chart.js",
            "parts/editor.js",
            "parts/held-call.js",
            "parts/history.js",
            "parts/moment.js",
            "parts/timeline.js",
            "parts/values.js",
            "parts/widgets.js",
        ],
    };
    files.into_iter().fold(Router::new(), |router, (path, media_type, text)| {
        let headers = [
            (header::CONTENT_TYPE, media_type),
            (header::CONTENT_SECURITY_POLICY, CONTENT_SECURITY_POLICY),
            (header::X_FRAME_OPTIONS, "DENY"),
            (header::REFERRER_POLICY, "no-referrer"),
            (header::HeaderName::from_static("cross-origin-opener-policy"), "same-origin"),
        ];
        router.route(path, get((headers, text)))
    })
}
