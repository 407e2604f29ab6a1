//! HTTP clients.

use super::call::Call;
use super::table::listed;
use super::words::{file_name, is_remote, is_unknown, join, known, part, text, value};
use crate::Word;
use crate::invocation::Input;

/// Whether the request holds anything but its address.
fn carries_content(call: &Call) -> bool {
    let arguments = call.arguments;
    let usual = |header: &Word| {
        value(header).is_some_and(|header| listed("@usual-headers", &header.to_ascii_lowercase().replace(' ', "")))
    };
    arguments.has("body")
        || arguments.values("method").any(|method| !matches!(value(method), Some("GET" | "HEAD")))
        || !arguments.values("header").all(usual)
        || !arguments.values("agent").all(|agent| value(agent).is_some_and(|agent| listed("@usual-agents", agent)))
}

fn request(call: &mut Call, url: &Word, sends: bool) {
    let written = text(url);
    match written.split_once(':') {
        Some((scheme, path)) if scheme.eq_ignore_ascii_case("file") => {
            let path = path.trim_start_matches("//").trim_start_matches("localhost");
            let path =
                if path.contains(['%', '{', '[', '?', '#']) { Word::Unknown(written.into()) } else { part(url, path) };
            call.read(&path, false);
            if sends {
                call.write(&path, false);
            }
        }
        Some((scheme, rest))
            if rest.starts_with("//") && !is_unknown(url) && !matches!(scheme, "http" | "https" | "ftp") =>
        {
            call.send(url)
        }
        _ if sends => call.send(url),
        _ => call.fetch(url),
    }
}

/// The name under which a download is saved.
fn saved_name(url: &Word) -> Word {
    let path = text(url).split(['?', '#']).next().unwrap_or_default();
    let name = path.rsplit("://").next().and_then(|rest| rest.split_once('/')).map_or("", |(_, path)| file_name(path));
    match name {
        _ if is_unknown(url) || name.contains(['%', '~']) => Word::Glob("*".into()),
        "" => known("index.html"),
        name => known(name),
    }
}

pub fn curl(call: &mut Call) {
    let arguments = call.arguments;
    let sends = carries_content(call);
    let folder = arguments.last("folder").cloned().unwrap_or_else(|| known("."));
    for url in arguments.values("url") {
        // curl expands `{a,b}` and `[1-9]` itself.
        let expands = value(url).is_some_and(|url| url.contains('{') || url.contains('[') && !url.contains("//["))
            && !arguments.has("literal");
        let url = if expands { Word::Unknown(text(url).into()) } else { url.clone() };
        request(call, &url, sends);
        if arguments.has("named") {
            call.write(&join(&folder, &saved_name(&url)), false);
        }
    }
    for file in arguments.values("saved") {
        let file = if text(file).contains('#') { Word::Unknown(text(file).into()) } else { file.clone() };
        call.write(&join(&folder, &file), false);
    }
    if arguments.has("any-name") {
        call.write(&folder, true);
    }
    for field in arguments.values("encoded") {
        if let Some((_, path)) = text(field).split_once('@').filter(|(name, _)| !name.contains('=')) {
            call.read(&part(field, path), false);
        }
    }
    arguments.values("cookie").filter(|cookie| !text(cookie).contains('=')).for_each(|jar| call.read(jar, false));
    if arguments
        .values("format")
        .any(|format| value(format).is_none_or(|format| format.contains("%output") || format.starts_with('@')))
    {
        call.unknown();
    }
}

pub fn wget(call: &mut Call) {
    let arguments = call.arguments;
    let sends = carries_content(call);
    let folder = arguments.last("folder").cloned().unwrap_or_else(|| known("."));
    for url in &arguments.operands {
        request(call, url, sends);
        if arguments.has("any-name") {
            call.write(&folder, true);
        } else if !arguments.has("saved") {
            call.write(&join(&folder, &saved_name(url)), false);
        }
    }
}

pub fn httpie(call: &mut Call) {
    let mut operands = call.arguments.operands.as_slice();
    let mut sends = carries_content(call) || !matches!(call.input, Input::None);
    if let [method, _, ..] = operands
        && text(method).bytes().all(|byte| byte.is_ascii_alphabetic())
    {
        // It could also be a host, followed by an item.
        if !listed("@http-methods", &text(method).to_ascii_uppercase()) {
            call.send(method);
        }
        sends |= !text(method).eq_ignore_ascii_case("GET");
        operands.split_off_first();
    }
    let Some((url, items)) = operands.split_first() else { return };
    let local = value(url).filter(|url| url.starts_with(':')).map(|url| known(format!("localhost{url}")));
    request(call, local.as_ref().unwrap_or(url), sends || !items.is_empty());
    for item in items {
        if let Some((_, path)) =
            text(item).split_once('@').filter(|(name, _)| !name.trim_end_matches([':', '=']).contains([':', '=']))
        {
            call.read(&part(item, path), false);
        }
    }
}

/// `open` shows a page, or starts whatever handles a file.
pub fn open(call: &mut Call) {
    for target in &call.arguments.operands {
        match text(target).split_once("://") {
            Some(("http" | "https", _)) => call.fetch(target),
            _ if is_remote(text(target)) || is_unknown(target) => call.send(target),
            _ => call.operate(),
        }
    }
}
