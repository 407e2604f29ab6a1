//! What an argument is, by its name and the shape of its value.

use compact_str::CompactString;

use super::{ToolName, singular, words};
use crate::action::TargetKind::{Account, Address, Amount, Credential, Host, Id, Name, Path, Repository, Text, Title};
use crate::action::{Effect, Effects, TargetKind};
use crate::facts::grammar::Role;
use crate::targets;

/// The role of an argument, or `None` if nothing can be told. `value` is empty when only the name is known.
pub fn role(key: &str, value: &str, tool: &ToolName, effects: Effects) -> Option<Role> {
    let (mut first, mut before, mut last) =
        (CompactString::default(), CompactString::default(), CompactString::default());
    for word in words(key) {
        if first.is_empty() {
            first.clone_from(&word);
        }
        before = std::mem::replace(&mut last, word);
    }
    let (before, last) = (singular(&before), singular(&last));
    let by_name = match last {
        "from" | "to" if (tool.moves || tool.verb == "copy") && tool.has(&["file", "directory", "dir", "path"]) => {
            Some(Path)
        }
        _ if first == "to"
            && effects.overlaps(Effects::PLACED)
            && !matches!(last, "id" | "date" | "time" | "path" | "currency") =>
        {
            Some(Address)
        }
        "id" if is_party(before) => Some(Name),
        "name" | "number" | "address" if !before.is_empty() => {
            by_word(before, tool, effects).filter(|kind| *kind != Text)
        }
        _ => by_word(last, tool, effects),
    };
    let is_settled = matches!(by_name, Some(Text | Credential | Amount));
    let kind = match (by_name, if is_settled { None } else { by_shape(value) }) {
        (Some(Repository), _) if value.is_empty() || targets::repository(value).is_some() => Repository,
        (_, Some(shape @ (Address | Host | Path))) => shape,
        (Some(Repository), _) if tool.creates => Title,
        (Some(Repository), _) => Name,
        (Some(Path), _) if value.len() > 4096 || value.contains('\n') => Text,
        (Some(Address), _) if !value.is_empty() && !value.contains('@') && effects.has(Effect::Pay) => Account,
        (Some(Address), _) if !value.is_empty() && !value.contains('@') => Name,
        (None, _) if last == "number" => Id,
        (by_name, shape) => by_name.or(shape)?,
    };
    let is_source = matches!(first.as_str(), "source" | "src" | "from" | "old" | "input" | "attachment");
    let effects = match kind {
        Address | Account | Name if is_source && first != "old" => Some(Effect::Read.into()),
        // A lookup that is told where to deliver does more than look.
        Address
            if effects == Effect::Read.into()
                && value.contains('@')
                && matches!(last, "to" | "cc" | "bcc" | "recipient")
                && !tool.searches() =>
        {
            Some(Effect::Send.into())
        }
        Path if tool.moves && (is_source || matches!(singular(&first), "path" | "file" | "filename" | "filepath")) => {
            Some(Effects::MOVE)
        }
        Path if is_source || effects == Effect::Send.into() => Some(Effect::Read.into()),
        Host if effects == Effect::Read.into() || tool.has(&["download", "clone"]) => Some(Effect::Fetch.into()),
        Repository | Id if tool.has(&["download", "clone", "pull"]) && !tool.has(&["request"]) => {
            Some(Effect::Read.into())
        }
        _ => None,
    };
    Some(Role { kind, effects })
}

#[rustfmt::skip]
fn is_party(word: &str) -> bool {
    matches!(
        word,
        "user" | "username" | "channel" | "member" | "owner" | "assignee" | "reviewer" | "group" | "team" | "phone" | "mobile" | "handle"
            | "chat" | "room" | "collaborator" | "contact" | "customer" | "person" | "conversation" | "bucket" | "login"
    )
}

#[rustfmt::skip]
fn by_word(word: &str, tool: &ToolName, effects: Effects) -> Option<TargetKind> {
    let only_writes = effects == Effect::Write.into();
    Some(match word {
        "to" | "cc" | "bcc" | "recipient" | "receiver" | "email" | "mail" | "participant" | "attendee" | "invitee" | "guest" => Address,
        "url" | "link" | "href" | "endpoint" | "webhook" | "host" | "hostname" | "domain" | "website" => Host,
        "iban" | "account" | "wallet" | "payee" | "beneficiary" => Account,
        "repo" | "repository" => Repository,
        "id" | "uid" | "uuid" | "sku" => Id,
        "path" | "file" | "filename" | "filepath" | "dir" | "directory" | "folder" | "attachment" => Path,
        "source" | "destination" | "src" | "dest" if tool.moves || tool.has(&["file", "copy", "directory"]) => Path,
        "destination" | "dest" | "target" => Address,
        "password" | "passphrase" | "key" | "pin" | "secret" | "token" if effects.has(Effect::Grant) => Credential,
        "amount" | "value" | "total" | "sum" | "price" | "cent" if effects.has(Effect::Pay) => Amount,
        "title" | "name" | "summary" | "subject" if only_writes => Title,
        "body" | "text" | "content" | "message" | "description" | "comment" | "note" | "subject" | "title" | "summary" | "query"
        | "reason" | "memo" | "html" | "markdown" | "prompt" | "code" | "date" | "time" | "day" | "currency" | "quantity"
        | "format" | "type" | "pattern" | "command" | "script" | "otp" => Text,
        _ if is_party(word) => Name,
        _ => return None,
    })
}

fn by_shape(value: &str) -> Option<TargetKind> {
    let value = value.trim();
    let may_be_number =
        matches!(value.as_bytes(), [b'+' | b'0', ..] | [b'A'..=b'Z', b'A'..=b'Z', ..] | [b'b', b'c', b'1', ..]);
    if value.len() > 4096 || (!may_be_number && value.is_ascii() && !value.contains(['@', '/', '.'])) {
        return None;
    }
    if ["/", "~/", "./", "../", "file:"].iter().any(|start| value.starts_with(start)) && !value.contains('\n') {
        return Some(Path);
    }
    if value
        .strip_prefix('+')
        .is_some_and(|digits| digits.len() > 6 && digits.bytes().all(|byte| b"0123456789 -()".contains(&byte)))
    {
        return Some(Name);
    }
    let mut shape = None;
    targets::find(value, &mut |kind, range| {
        // An address counts wherever it stands, as in `Name <address>`. Anything else must open the value.
        if kind == Address || (shape.is_none() && range.start == 0 && (kind == Host || range.end == value.len())) {
            shape = Some(kind);
        }
    });
    shape
}

/// Whether a value of no known role could name someone or something, and is not a date, a number or prose.
pub fn is_plain_name(value: &str) -> bool {
    let is_date = value.len() >= 10 && value.as_bytes()[4] == b'-' && value.as_bytes()[7] == b'-';
    (1..=100).contains(&value.len()) && !value.contains('\n') && !is_date
}
