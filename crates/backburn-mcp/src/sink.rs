//! Where messages go.

use std::sync::Arc;

use parking_lot::Mutex;

/// One direction of a transport.
pub trait Sink: Send + Sync {
    /// Delivers one JSON-RPC message, which holds no line break. A transport notices a lost peer by itself.
    fn send(&self, message: &str);
}

/// Gathers the responses to a batch, and sends them as one array once no request of the batch is left to hold it.
pub(crate) struct Batch {
    responses: Mutex<Vec<String>>,
    to: Arc<dyn Sink>,
}

impl Batch {
    pub fn new(to: Arc<dyn Sink>) -> Self {
        Self { responses: Mutex::default(), to }
    }
}

impl Sink for Batch {
    fn send(&self, message: &str) {
        self.responses.lock().push(message.into());
    }
}

impl Drop for Batch {
    fn drop(&mut self) {
        let responses = self.responses.get_mut();
        if !responses.is_empty() {
            self.to.send(&format!("[{}]", responses.join(",")));
        }
    }
}
