//! Where messages go.

use std::sync::Arc;

use parking_lot::Mutex;

/// One direction of a transport.
pub trait Sink: Send + Sync {
    /// Delivers one JSON-RPC message, which holds no line break. A transport notices a lost peer by itself.
    fn send(&self, message: &str);

    /// Delivers a message that belongs to a request and is not its response, if the transport has a way of its own
    /// for those.
    fn send_aside(&self, _message: &str) -> bool {
        false
    }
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

    fn send_aside(&self, message: &str) -> bool {
        self.to.send_aside(message)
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
