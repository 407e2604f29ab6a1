//! Reading requests' bodies, within limits on each and on all that are in memory together.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use axum::body::{Body, HttpBody};
use axum::http::StatusCode;
use compact_str::CompactString;
use http_body_util::BodyExt;
use parking_lot::Mutex;

use crate::access::Caller;
use crate::limits;
use crate::refusal::Refusal;

/// The bytes of large bodies that each token has in progress.
#[derive(Clone, Default)]
pub(crate) struct Bodies(Arc<Mutex<HashMap<CompactString, usize>>>);

/// The room that one body takes. Keep it for as long as the body, or what was made of it.
pub(crate) struct Share {
    of: Bodies,
    token: CompactString,
    bytes: usize,
}

impl Bodies {
    /// A body of at most `limit` bytes. One that declares more than there is room for is refused unread.
    pub async fn read(&self, caller: &Caller, mut body: Body, limit: usize) -> Result<(Vec<u8>, Share), Refusal> {
        let mut share = Share { of: self.clone(), token: caller.id.clone(), bytes: 0 };
        let declared = usize::try_from(body.size_hint().lower()).unwrap_or(usize::MAX);
        share.grow_to(declared, limit)?;
        let mut bytes = Vec::with_capacity(declared);
        let read = async {
            while let Some(frame) = body.frame().await {
                let frame =
                    frame.map_err(|error| Refusal::bad_request(format!("the body could not be read: {error}")))?;
                let data = frame.into_data().unwrap_or_default();
                share.grow_to(bytes.len() + data.len(), limit)?;
                bytes.extend_from_slice(&data);
            }
            Ok(())
        };
        tokio::time::timeout(limits::BODY_TIME, read).await.unwrap_or_else(|_| {
            let seconds = limits::BODY_TIME.as_secs();
            Err(Refusal::new(StatusCode::REQUEST_TIMEOUT, format!("the body took more than {seconds} seconds")))
        })?;
        Ok((bytes, share))
    }
}

impl Share {
    pub fn is_large(&self) -> bool {
        self.bytes > 0
    }

    fn grow_to(&mut self, bytes: usize, limit: usize) -> Result<(), Refusal> {
        if bytes > limit {
            let error = format!("the body is larger than the limit of {} MiB", limit >> 20);
            return Err(Refusal::new(StatusCode::PAYLOAD_TOO_LARGE, error));
        }
        if bytes <= self.bytes.max(limits::SMALL_BODY_BYTES) {
            return Ok(());
        }
        let (more, mut taken) = (bytes - self.bytes, self.of.0.lock());
        if taken.get(&self.token).unwrap_or(&0) + more > limits::BODIES_BYTES_A_TOKEN {
            return Err(Refusal::too_many("this token has too many large bodies in progress", Duration::from_secs(1)));
        }
        if taken.values().sum::<usize>() + more > limits::BODIES_BYTES {
            return Err(Refusal::unavailable("the server has too many large bodies in progress"));
        }
        *taken.entry(self.token.clone()).or_default() += more;
        self.bytes = bytes;
        Ok(())
    }
}

impl Drop for Share {
    fn drop(&mut self) {
        if self.is_large() {
            let mut taken = self.of.0.lock();
            if let Some(left) = taken.remove(&self.token).map(|all| all - self.bytes).filter(|left| *left > 0) {
                taken.insert(self.token.clone(), left);
            }
        }
    }
}
