//! How a server writes its own log.

#[derive(Clone, Copy, clap::ValueEnum)]
pub enum LogFormat {
    Text,
    /// One object a line
    Json,
}

impl LogFormat {
    /// Sends this process's log to standard error.
    pub fn start(self) {
        let log = tracing_subscriber::fmt().with_target(false).with_writer(std::io::stderr);
        match self {
            Self::Text => log.init(),
            Self::Json => log.json().flatten_event(true).init(),
        }
    }
}
