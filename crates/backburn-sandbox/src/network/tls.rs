//! TLS on both sides of the registry filter.

use std::collections::HashMap;
use std::path::Path;
use std::sync::{Arc, LazyLock};
use std::{env, io};

use parking_lot::Mutex;
use rcgen::{
    BasicConstraints, CertificateParams, CertifiedIssuer, DnType, ExtendedKeyUsagePurpose, IsCa, KeyPair,
    KeyUsagePurpose, PKCS_ECDSA_P256_SHA256,
};
use rustls::crypto::CryptoProvider;
use rustls::pki_types::{PrivatePkcs8KeyDer, ServerName};
use rustls::{ClientConfig, ClientConnection, RootCertStore, ServerConfig, ServerConnection};
use rustls_native_certs::{load_certs_from_paths, load_native_certs};

use super::origin::Origin;

/// Where people name the authority of a private registry, beside `SSL_CERT_FILE`.
const MORE_ROOTS: [&str; 4] = ["NODE_EXTRA_CA_CERTS", "PIP_CERT", "REQUESTS_CA_BUNDLE", "CARGO_HTTP_CAINFO"];

/// A certificate authority for one command. Its key never leaves this process's memory.
pub struct Authority {
    issuer: CertifiedIssuer<'static, KeyPair>,
    servers: Mutex<HashMap<String, Arc<ServerConfig>>>,
}

impl Authority {
    pub fn new() -> io::Result<Self> {
        let mut params = CertificateParams::default();
        params.distinguished_name.push(DnType::CommonName, "backburn sandbox");
        params.is_ca = IsCa::Ca(BasicConstraints::Constrained(0));
        params.key_usages = vec![KeyUsagePurpose::KeyCertSign];
        let issuer =
            KeyPair::generate_for(&PKCS_ECDSA_P256_SHA256).and_then(|key| CertifiedIssuer::self_signed(params, key));
        Ok(Self { issuer: issuer.map_err(io::Error::other)?, servers: Mutex::default() })
    }

    pub fn pem(&self) -> String {
        self.issuer.pem()
    }

    /// The server's end of a connection that the command takes for one to this registry.
    pub fn accept(&self, registry: &Origin) -> io::Result<ServerConnection> {
        let mut servers = self.servers.lock();
        let config = match servers.get(&registry.host) {
            Some(config) => config.clone(),
            None => self.certify(registry).map_err(io::Error::other)?,
        };
        servers.insert(registry.host.clone(), config.clone());
        ServerConnection::new(config).map_err(io::Error::other)
    }

    fn certify(&self, registry: &Origin) -> Result<Arc<ServerConfig>, Box<dyn std::error::Error + Send + Sync>> {
        let mut names = vec![registry.host.clone()];
        if registry.is_loopback() {
            names.extend(["localhost", "127.0.0.1", "::1"].map(String::from));
        }
        let mut params = CertificateParams::new(names)?;
        params.distinguished_name.push(DnType::CommonName, "package registry");
        params.use_authority_key_identifier_extension = true;
        params.extended_key_usages = vec![ExtendedKeyUsagePurpose::ServerAuth];
        let key = KeyPair::generate_for(&PKCS_ECDSA_P256_SHA256)?;
        let chain = vec![params.signed_by(&key, &self.issuer)?.into()];
        let key = PrivatePkcs8KeyDer::from(key.serialize_der()).into();
        let builder = ServerConfig::builder_with_provider(provider()).with_safe_default_protocol_versions()?;
        Ok(Arc::new(builder.with_no_client_auth().with_single_cert(chain, key)?))
    }
}

/// The client's end of a connection to the real server, checked against the user's roots.
pub fn connect(server: &Origin) -> io::Result<ClientConnection> {
    static CONFIG: LazyLock<Result<Arc<ClientConfig>, rustls::Error>> = LazyLock::new(|| {
        let mut roots = RootCertStore::empty();
        roots.add_parsable_certificates(load_native_certs().certs);
        for file in MORE_ROOTS.into_iter().filter_map(env::var_os) {
            roots.add_parsable_certificates(load_certs_from_paths(Some(Path::new(&file)), None).certs);
        }
        let builder = ClientConfig::builder_with_provider(provider()).with_safe_default_protocol_versions()?;
        Ok(Arc::new(builder.with_root_certificates(roots).with_no_client_auth()))
    });
    let name = ServerName::try_from(server.host.clone()).map_err(io::Error::other)?;
    CONFIG.clone().and_then(|config| ClientConnection::new(config, name)).map_err(io::Error::other)
}

#[expect(deprecated, reason = "ring has no post-quantum key exchange, but it is small and needs no work at start-up")]
fn provider() -> Arc<CryptoProvider> {
    rustls::crypto::ring::default_provider().into()
}
