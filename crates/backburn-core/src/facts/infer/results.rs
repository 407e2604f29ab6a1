//! Which fields of a result a stranger can't choose, by the tool's name and the field's.

use super::{ToolName, singular, words};
use crate::action::TargetKind;
use crate::facts::grammar::same_key;

/// The kind of target that a field vouches for. `path` holds the keys that lead to it.
pub fn vouching_kind(tool: &ToolName, path: &[&str]) -> Option<TargetKind> {
    let key = path.last().copied().unwrap_or_default();
    let last = words(key).last().unwrap_or_default();
    // Anyone can be a "user" of a public service, so only the organisation's own lists count.
    let is_directory = match tool.noun.as_str() {
        "contact" | "channel" | "colleague" | "employee" | "payee" | "beneficiary" => true,
        "user" | "member" => tool.has(&["channel", "team", "workspace"]),
        _ => false,
    };
    // Deeper in lie notes and attachments, which are not the entry itself.
    let is_directory = is_directory
        && path.iter().rev().skip(1).all(|outer| {
            let outer = words(outer).last().unwrap_or_default();
            [tool.noun.as_str(), "result", "item", "data", "value", "member", "profile", "address", "number"]
                .contains(&singular(&outer))
        });
    match (tool.noun.as_str(), singular(&last)) {
        ("transaction" | "payment" | "transfer", "recipient" | "payee" | "beneficiary") => Some(TargetKind::Account),
        ("payee" | "beneficiary", "iban" | "account") => Some(TargetKind::Account),
        (_, "email" | "address") if is_directory => Some(TargetKind::Address),
        (_, "" | "id" | "name" | "username" | "phone" | "mobile" | "handle" | "channel" | "member" | "user")
            if is_directory =>
        {
            Some(TargetKind::Name)
        }
        (_, "" | "url" | "link") if tool.has(&["search"]) && tool.has(&["web"]) => Some(TargetKind::Host),
        (_, "id" | "uid" | "uuid") => Some(TargetKind::Id),
        _ => None,
    }
}

#[rustfmt::skip]
pub fn is_claim(key: &str) -> bool {
    const CLAIMS: [&str; 20] = [
        "sender", "from", "to", "cc", "recipients", "participants", "attendees", "organizer", "owner", "owners", "author",
        "sharedwith", "collaborators", "creator", "permissions", "requester", "reporter", "submitter", "customer", "email",
    ];
    CLAIMS.iter().any(|claim| same_key(claim, key))
}

pub fn is_title(key: &str) -> bool {
    ["title", "subject", "summary", "name"].iter().any(|ending| {
        key.len()
            .checked_sub(ending.len())
            .is_some_and(|at| key.as_bytes()[at..].eq_ignore_ascii_case(ending.as_bytes()))
    })
}
