//! The option that the proxy and the policy server share for asking a person in their browser.

use std::sync::Arc;

use backburn_guard::{Gate, Guard};
use backburn_server::WithPage;
use clap::builder::FalseyValueParser;

#[derive(clap::Args)]
pub struct PageOptions {
    /// Open no approval page in the browser when the client can't show a form
    #[arg(long, env = "BACKBURN_NO_APPROVAL_PAGE", value_parser = FalseyValueParser::new())]
    no_approval_page: bool,
}

impl PageOptions {
    pub fn around(&self, guard: Guard) -> Arc<dyn Gate> {
        if self.no_approval_page { Arc::new(guard) } else { Arc::new(WithPage::new(guard)) }
    }
}
