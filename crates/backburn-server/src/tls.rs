//! The server's certificate.

use std::path::Path;
use std::sync::Arc;

use anyhow::Context;
use rustls::ServerConfig;
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer, ServerName};
use rustls::server::ParsedCertificate;
use tokio_rustls::TlsAcceptor;

pub(crate) struct Tls {
    pub acceptor: TlsAcceptor,
    certificate: CertificateDer<'static>,
}

impl Tls {
    pub fn load(chain_file: &Path, key_file: &Path) -> anyhow::Result<Self> {
        let no_chain = || format!("no certificate in PEM form can be read from {}", chain_file.display());
        let chain: Vec<_> =
            CertificateDer::pem_file_iter(chain_file).and_then(Iterator::collect).with_context(no_chain)?;
        let certificate = chain.first().cloned().with_context(no_chain)?;
        let key = PrivateKeyDer::from_pem_file(key_file)
            .with_context(|| format!("no private key in PEM form can be read from {}", key_file.display()))?;
        let mut config = ServerConfig::builder_with_provider(backburn_guard::tls::provider())
            .with_safe_default_protocol_versions()?
            .with_no_client_auth()
            .with_single_cert(chain, key)
            .with_context(|| format!("{} can't be used with the key {}", chain_file.display(), key_file.display()))?;
        config.alpn_protocols = vec![b"http/1.1".to_vec()];
        Ok(Self { acceptor: Arc::new(config).into(), certificate })
    }

    pub fn is_for(&self, host: &str) -> bool {
        let parsed = ParsedCertificate::try_from(&self.certificate).ok().zip(ServerName::try_from(host).ok());
        parsed.is_some_and(|(certificate, name)| rustls::client::verify_server_name(&certificate, &name).is_ok())
    }
}
