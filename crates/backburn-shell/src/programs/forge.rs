//! `gh`, which works on a repository's host.

use super::call::Call;
use super::words::{is_unknown, known, text, value};
use crate::{Act, Remote, Word};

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
    let written = text(endpoint).trim_start_matches("https://api.github.com/").trim_start_matches('/');
    if written.contains("://") || is_unknown(endpoint) && !written.trim_start_matches('"').starts_with("repos/") {
        return call.send(endpoint);
    }
    let method = arguments.last("method").map(|method| text(method).to_ascii_uppercase());
    let queries = written == "graphql"
        && !arguments.has("read")
        && arguments
            .values("field")
            .all(|field| value(field).is_some_and(|field| !field.contains("mutation") && !field.contains("=@")));
    if queries || method.as_deref().map_or(!arguments.has("field"), |method| matches!(method, "GET" | "HEAD")) {
        return;
    }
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
