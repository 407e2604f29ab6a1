//! The cryptography behind TLS, and whom a request trusts.

use std::sync::Arc;

use rustls::crypto::CryptoProvider;
use ureq::tls::{Certificate, RootCerts, TlsConfig};

#[expect(deprecated, reason = "ring has no post-quantum key exchange, but it is small")]
pub fn provider() -> Arc<CryptoProvider> {
    rustls::crypto::ring::default_provider().into()
}

pub fn with_system_roots() -> TlsConfig {
    let roots = rustls_native_certs::load_native_certs().certs;
    with_roots(roots.iter().map(|root| Certificate::from_der(root).to_owned()).collect())
}

pub(crate) fn with_roots(roots: Vec<Certificate<'static>>) -> TlsConfig {
    let tls = TlsConfig::builder().root_certs(RootCerts::Specific(Arc::new(roots)));
    tls.unversioned_rustls_crypto_provider(provider()).build()
}
