//! Which approvals the page may show, and who may see it.
//!
//! Other processes can read the browser's command line, so a link is only a ticket for a token. It works once.

use std::collections::{HashMap, HashSet};
use std::time::{Duration, Instant};

use axum::http::StatusCode;
use compact_str::CompactString;
use parking_lot::Mutex;

use crate::access::{Access, Caller};
use crate::refusal::Refusal;
use crate::tokens::{self, NewToken, Role};

/// Time for a browser to start.
const LINK_TIME: Duration = Duration::from_secs(60);

#[derive(Default)]
pub(super) struct Inbox(Mutex<Contents>);

#[derive(Default)]
struct Contents {
    approvals: HashSet<CompactString>,
    /// By the hash of their code.
    links: HashMap<String, Link>,
    /// The ids of the tokens that links gave. No other token counts here, whatever the store holds.
    readers: HashSet<CompactString>,
}

enum Link {
    Made(Instant),
    Gave(CompactString),
}

impl Inbox {
    pub fn add(&self, approval: &str) {
        self.0.lock().approvals.insert(approval.into());
    }

    pub fn holds(&self, approval: &str) -> bool {
        self.0.lock().approvals.contains(approval)
    }

    pub fn new_link(&self) -> Result<String, getrandom::Error> {
        let code = backburn_mcp::random_token()?;
        self.0.lock().links.insert(tokens::hash(code.as_bytes()).to_owned(), Link::Made(Instant::now()));
        Ok(code)
    }

    /// Gives a token for a link. If two come with one link, either may be a thief, so neither keeps anything.
    pub fn redeem(&self, code: &str, access: &Access) -> Result<String, Refusal> {
        let Contents { links, readers, .. } = &mut *self.0.lock();
        let gone = |why: &str| Refusal::new(StatusCode::GONE, why);
        let link = links.get_mut(&*tokens::hash(code.as_bytes())).ok_or_else(|| Refusal::not_found("No such link."))?;
        match link {
            Link::Made(at) if at.elapsed() < LINK_TIME => {
                let reader =
                    NewToken { name: "approval-page".into(), role: Role::Approver, actor: None, expires_in: None };
                let issued = reader.issue("backburn mcp")?;
                access.lend(&issued);
                readers.insert(issued.details.id.clone());
                *link = Link::Gave(issued.details.id);
                Ok(issued.token)
            }
            Link::Made(_) => Err(gone("This link has expired. Have the agent try again, and a new page opens.")),
            Link::Gave(token) => {
                readers.remove(token);
                Err(gone(
                    "This link has been used, and the page that it opened is now closed too. If you did not open it \
                     twice, another program on this machine took it: stop the agent, and read `backburn log`.",
                ))
            }
        }
    }

    pub fn admit(&self, caller: &Caller) -> Result<(), Refusal> {
        let is_reader = self.0.lock().readers.contains(&caller.id);
        is_reader
            .then_some(())
            .ok_or_else(|| Refusal::new(StatusCode::UNAUTHORIZED, "the token does not open this page"))
    }
}
