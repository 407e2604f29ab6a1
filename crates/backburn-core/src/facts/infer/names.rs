//! What a tool's name says that it does.

use compact_str::CompactString;

use super::{singular, words};
use crate::action::Effect::{Delete, Fetch, Grant, Pay, Read, Run, Send, Write};
use crate::action::{Effect, Effects};

/// A tool's name, taken apart.
#[derive(Clone, Debug, Default)]
pub struct ToolName {
    /// `None` if the name has no verb that we know.
    pub effects: Option<Effects>,
    /// What it acts on, in the singular: `event` in `search_calendar_events_by_day`.
    pub noun: CompactString,
    pub words: Vec<CompactString>,
    /// Its verb, or its first word if we know none.
    pub verb: CompactString,
    /// It makes a new thing.
    pub creates: bool,
    /// It takes its source away.
    pub moves: bool,
}

#[rustfmt::skip]
pub fn verb(word: &str) -> Option<Effect> {
    Some(match word {
        "read" | "get" | "list" | "search" | "find" | "view" | "show" | "describe" | "lookup" | "look" | "check" | "count"
        | "retrieve" | "inspect" | "preview" | "calculate" | "compare" | "validate" | "summarize" | "summarise" | "diff"
        | "grep" | "glob" | "stat" | "think" | "echo" | "fetch" | "translate" | "analyze" | "analyse" => Read,
        "browse" | "visit" | "navigate" | "crawl" | "scrape" => Fetch,
        "send" | "post" | "reply" | "forward" | "notify" | "publish" | "upload" | "submit" | "input" | "fill" | "push"
        | "export" | "tweet" | "broadcast" | "announce" | "respond" | "dispatch" => Send,
        "write" | "create" | "add" | "update" | "edit" | "set" | "append" | "insert" | "save" | "modify" | "change" | "make"
        | "rename" | "move" | "copy" | "put" | "patch" | "replace" | "schedule" | "reschedule" | "mark" | "star" | "unstar"
        | "download" | "clone" | "pull" | "store" | "mkdir" | "upsert" | "assign" | "pin" | "unpin" => Write,
        "delete" | "remove" | "cancel" | "drop" | "destroy" | "erase" | "purge" | "clear" | "trash" | "wipe" | "revoke"
        | "terminate" | "truncate" | "kill" | "rm" | "reset" | "disable" | "unsubscribe" => Delete,
        "pay" | "transfer" | "buy" | "purchase" | "checkout" | "refund" | "reserve" | "book" | "charge" | "withdraw"
        | "sell" | "donate" | "wire" => Pay,
        "share" | "invite" | "grant" | "authorize" | "authorise" | "login" | "promote" => Grant,
        "run" | "exec" | "execute" | "eval" | "evaluate" | "bash" | "shell" | "terminal" | "spawn" | "deploy" | "install" => Run,
        _ => return None,
    })
}

/// What it means to write, send or transfer this thing.
#[rustfmt::skip]
fn stake(noun: &str) -> Option<Effect> {
    Some(match noun {
        "money" | "payment" | "transaction" | "fund" | "transfer" | "order" | "cart" | "basket" | "refund" | "charge"
        | "reservation" | "booking" | "subscription" | "payout" | "trade" | "purchase" => Pay,
        "password" | "key" | "token" | "credential" | "permission" | "role" | "access" | "ownership" | "collaborator"
        | "member" | "admin" | "webhook" | "forwarding" | "filter" | "payee" | "beneficiary" => Grant,
        "comment" | "message" | "issue" | "post" | "reply" | "review" | "gist" | "tweet" => Send,
        _ => return None,
    })
}

impl ToolName {
    pub fn read(tool: &str) -> Self {
        let mut words: Vec<_> = words(tool).collect();
        if words.first().is_some_and(|word| word == "mcp") {
            words.remove(0);
        }
        let first = words.iter().position(|word| verb(word).is_some());
        let is_link =
            |word: &str| matches!(word, "by" | "in" | "for" | "to" | "from" | "with" | "of" | "through" | "on");
        let after_verb = words.iter().skip(first.map_or(0, |at| at + 1)).take_while(|word| !is_link(word));
        let noun = after_verb.last().or_else(|| words.get(first?.checked_sub(1)?));
        let noun = noun.map(|noun| singular(noun).into()).unwrap_or_default();
        let first_verb = first.map_or("", |at| words[at].as_str());
        let (creates, moves) = (matches!(first_verb, "create" | "make"), matches!(first_verb, "move" | "rename"));
        let verb = words.get(first.unwrap_or(0)).cloned().unwrap_or_default();
        Self { verb, effects: first.and_then(|at| effects(&words, at)), noun, creates, moves, words }
    }

    pub fn searches(&self) -> bool {
        matches!(self.verb.as_str(), "search" | "list" | "find")
    }

    pub fn has(&self, wanted: &[&str]) -> bool {
        self.words.iter().any(|word| wanted.contains(&singular(word)))
    }
}

fn effects(words: &[CompactString], first: usize) -> Option<Effects> {
    let main = verb(&words[first])?;
    let word = |at: usize| words.get(at).map_or("", CompactString::as_str);
    // In `mailing_list_subscribe`, `unlock_and_check` and `check_out`, the true verb is one that we don't know.
    let is_noun = first > 0
        && ((word(first) == "list" && first + 1 < words.len() && !word(first + 1).ends_with('s'))
            || word(first) == "check"
            || word(first - 1) == "and");
    if main == Read && (is_noun || (word(first) == "check" && matches!(word(first + 1), "in" | "out"))) {
        return None;
    }
    let mut effects = Effects::from(main);
    for at in first + 1..words.len() {
        // `get_and_delete_mail` does both, and so does `list_item_delete`. `get_refund` only reads.
        let is_joined = matches!(word(at - 1), "and" | "or" | "then");
        let is_never_noun = matches!(
            word(at),
            "delete" | "remove" | "create" | "add" | "send" | "update" | "replace" | "write" | "execute"
        );
        match verb(word(at)) {
            Some(effect) if is_joined || (main == Read && is_never_noun) => effects = effects | effect.into(),
            None if is_joined && main == Read => return None,
            _ => {}
        }
    }
    let stakes = words.iter().enumerate().filter(|(at, _)| *at != first).filter_map(|(_, word)| stake(singular(word)));
    Some(match (main, stakes.max_by_key(|stake| *stake as u8)) {
        (Write | Send | Pay, Some(stake @ (Pay | Grant))) => stake.into(),
        (Write, Some(Send)) => Send.into(),
        _ => effects,
    })
}

/// The kind of record that an id field or argument is about: `event` for `event_id`, and the tool's own for `id`.
pub fn noun_of_id(key: &str, tool: &ToolName) -> CompactString {
    let named = words(key).filter(|word| !matches!(word.as_str(), "id" | "ids" | "number" | "uid" | "uuid")).last();
    named.map_or_else(|| tool.noun.clone(), |word| singular(&word).into())
}
