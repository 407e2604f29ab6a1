//! `gh`, which works on a repository's host.

use super::call::Call;
use super::words::{is_unknown, known, text, value};
use crate::{Act, Remote, Usage, Word};

/// An issue or pull request may be named by URL, which overrides `--repo`.
fn repository(call: &Call) -> Option<Word> {
    let arguments = call.arguments;
    let url = arguments.operands.first().filter(|word| text(word).contains("://") || is_unknown(word));
    let url = url.map(|url| {
        value(url).map_or_else(|| url.clone(), |url| known(url.split('/').take(5).collect::<Vec<_>>().join("/")))
    });
    url.or_else(|| arguments.last("repository").cloned())
}

pub fn change(call: &mut Call, destructive: bool) {
    let remote = Remote { directory: known("."), name: repository(call) };
    call.act(Act::Forge { remote, destructive: destructive || call.arguments.has("force") });
}

/// Reading is no act, unless it asks another host.
pub fn read(call: &mut Call) {
    let Some(name) = repository(call) else { return };
    let bare = text(&name).trim_start_matches("https://");
    if is_unknown(&name) && call.arguments.has("repository")
        || !is_unknown(&name) && bare.matches('/').count() > 1 && !bare.starts_with("github.com/")
    {
        call.fetch(&name);
    }
}

pub fn api(call: &mut Call) {
    let arguments = call.arguments;
    let Some(endpoint) = arguments.operands.first() else { return };
    let written = api_path(endpoint);
    if written.contains("://") || is_unknown(endpoint) && !written.trim_start_matches('"').starts_with("repos/") {
        return call.send(endpoint);
    }
    if only_reads(call, written) {
        return;
    }
    let method = method(call);
    match written.split('/').collect::<Vec<_>>().as_slice() {
        ["repos", owner, name, "issues" | "pulls", rest @ ..]
            if !is_unknown(endpoint) && !written.contains('%') && !rest.contains(&"..") =>
        {
            let name = (!matches!((*owner, *name), ("{owner}", "{repo}") | (":owner", ":repo")))
                .then(|| known(format!("{owner}/{name}")));
            let destructive = !matches!(method.as_deref(), None | Some("POST" | "PATCH"));
            call.act(Act::Forge { remote: Remote { directory: known("."), name }, destructive });
        }
        _ => call.operate(),
    }
}

fn api_path(endpoint: &Word) -> &str {
    text(endpoint).trim_start_matches("https://api.github.com/").trim_start_matches('/')
}

fn method(call: &Call) -> Option<String> {
    call.arguments.last("method").map(|method| text(method).to_ascii_uppercase())
}

fn only_reads(call: &Call, path: &str) -> bool {
    let arguments = call.arguments;
    let is_harmless = |field: &str| {
        let opens_query =
            |text: &str| ["query", "{", "fragment"].iter().any(|start| text.trim_start().starts_with(start));
        !field.contains("mutation") && !field.contains("=@") && field.strip_prefix("query=").is_none_or(opens_query)
    };
    let queries = path == "graphql"
        && !arguments.has("read")
        && arguments.values("field").all(|field| value(field).is_some_and(is_harmless));
    queries || method(call).map_or(!arguments.has("field"), |method| matches!(method.as_str(), "GET" | "HEAD"))
}

fn unknown(what: &str) -> Word {
    Word::Unknown(what.into())
}

/// What `gh` takes for a repository, as an address that can't pass for the name of a remote.
fn address(name: &Word) -> Word {
    match value(name) {
        Some(url) if url.contains(':') => known(url),
        Some(name) if name.matches('/').count() == 1 => known(format!("https://github.com/{name}")),
        Some(name) if name.contains('/') => known(format!("https://{name}")),
        _ => unknown(text(name)),
    }
}

/// Records which repository any `gh` command uses, and how.
pub fn contact(call: &mut Call) {
    let name = call.name.clone();
    let mut words = name.split(' ').skip(1);
    let (group, verb) = (words.next().unwrap_or_default(), words.next().unwrap_or_default());
    let usage = match (group, verb) {
        ("" | "auth" | "config" | "alias" | "extension" | "ext" | "completion" | "version" | "help", _) => return,
        ("api", _) => return api_contact(call),
        ("search" | "status" | "browse", _)
        | (_, "view" | "list" | "ls" | "status" | "diff" | "checks" | "checkout" | "co")
        | (_, "download" | "watch" | "get" | "clone") => Usage::Read,
        (_, verb) if verb.contains("delete") || verb == "remove" => Usage::Delete,
        ("pr", "create" | "new" | "edit") => Usage::Propose,
        _ => Usage::Write,
    };
    let arguments = call.arguments;
    let is_account_wide = matches!(group, "gist" | "ssh-key" | "gpg-key" | "codespace" | "project" | "org" | "status")
        || (group, verb) == ("repo", "list")
        || group == "search" && !arguments.has("repository")
        || matches!(group, "secret" | "variable")
            && call.words.iter().any(|word| ["-o", "--org", "-u"].iter().any(|flag| text(word).starts_with(flag)));
    let named = match arguments.operands.first() {
        _ if is_account_wide => Some(unknown(&name)),
        // After an option that is not listed, a word may be that option's value.
        Some(first)
            if group == "repo" && (call.words.first() != Some(first) && verb != "view" || verb == "deploy-key") =>
        {
            Some(unknown(&name))
        }
        Some(first) if group == "repo" => Some(address(first)),
        _ => repository(call).as_ref().map(address),
    };
    let branches = match (group, verb, arguments.last("base")) {
        ("pr", "create" | "new" | "edit", Some(base)) => vec![base.clone()],
        ("pr", "create" | "new", None) => vec![unknown("the default branch")],
        ("pr", "merge" | "update-branch", _) | ("repo", "sync", _) => vec![unknown("the branch that it updates")],
        _ => Vec::new(),
    };
    call.contact(named, usage, branches);
}

fn api_contact(call: &mut Call) {
    let Some(endpoint) = call.arguments.operands.first() else { return };
    let path = api_path(endpoint);
    let usage = match method(call).as_deref() {
        _ if only_reads(call, path) => Usage::Read,
        None | Some("POST" | "PATCH" | "PUT") => Usage::Write,
        Some(_) => Usage::Delete,
    };
    let segments: Vec<_> = path.split('?').next().unwrap_or_default().split('/').collect();
    let is_plain = !is_unknown(endpoint) && !segments.iter().any(|segment| *segment == ".." || segment.contains('%'));
    let named = match segments.as_slice() {
        ["repos", "{owner}", "{repo}", ..] | ["repos", ":owner", ":repo", ..] if is_plain => {
            call.arguments.last("repository").map(address)
        }
        ["repos", owner, name, ..] if is_plain => Some(address(&known(format!("{owner}/{name}")))),
        _ => Some(unknown(text(endpoint))),
    };
    let moves_branch = |segment: &&str| {
        matches!(*segment, "contents" | "git" | "branches" | "merge" | "merges" | "merge-upstream" | "update-branch")
    };
    let may_move_branch = !is_plain || path == "graphql" || segments.iter().skip(3).any(moves_branch);
    let branches = (usage != Usage::Read && may_move_branch).then(|| unknown("the branch that it updates"));
    call.contact(named, usage, branches.into_iter().collect());
}
