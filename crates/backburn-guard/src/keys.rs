//! The store's secret: it keys digests, and seals the calls that wait for approval.

use backburn_core::memory::DigestKey;
use chacha20poly1305::aead::{Aead, KeyInit};
use chacha20poly1305::{XChaCha20Poly1305, XNonce};

use crate::error::{Error, Result};

const NONCE_BYTES: usize = 24;

pub(crate) struct Keys {
    pub digests: DigestKey,
    seal: XChaCha20Poly1305,
}

pub(crate) fn random<const N: usize>() -> Result<[u8; N]> {
    let mut bytes = [0; N];
    getrandom::fill(&mut bytes).map_err(|error| Error::Refused(format!("no random numbers: {error}")))?;
    Ok(bytes)
}

impl Keys {
    pub fn new(secret: &[u8; 32]) -> Self {
        Self {
            digests: DigestKey(blake3::derive_key("backburn digests", secret)),
            seal: XChaCha20Poly1305::new(&blake3::derive_key("backburn held calls", secret).into()),
        }
    }

    pub fn seal(&self, plain: &[u8]) -> Result<Vec<u8>> {
        let nonce = random::<NONCE_BYTES>()?;
        let sealed = self.seal.encrypt(&XNonce::from(nonce), plain);
        Ok([&nonce[..], &sealed.map_err(|_| Error::Refused("the call is too large to hold".into()))?].concat())
    }

    pub fn unseal(&self, sealed: &[u8]) -> Option<Vec<u8>> {
        let (nonce, sealed) = sealed.split_first_chunk::<NONCE_BYTES>()?;
        self.seal.decrypt(&XNonce::from(*nonce), sealed).ok()
    }
}
