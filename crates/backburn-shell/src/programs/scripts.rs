//! The small languages of `sed`, `awk` and `jq`: plain scripts only transform text.

use std::iter::Peekable;
use std::str::Chars;

use super::call::Call;
use super::words::{part, text, value};
use crate::Act;

type Script<'a> = Peekable<Chars<'a>>;

pub fn sed(call: &mut Call) {
    let arguments = call.arguments;
    let mut scripts: Vec<_> = arguments.values("program").collect();
    let mut files: Vec<_> = arguments.values("file").collect();
    // BSD's `-i ''` puts an empty word where the script would be.
    if arguments.has("inplace")
        && !files.is_empty()
        && !arguments.has("given")
        && scripts.iter().all(|script| value(script) == Some(""))
    {
        scripts = vec![files.remove(0)];
    }
    if !scripts.iter().all(|script| value(script).and_then(plain_sed).is_some()) {
        call.unknown();
    }
    let suffix = arguments.last("inplace").map(text);
    if suffix.is_some_and(|suffix| suffix.contains(['*', '/'])) {
        call.unknown();
    }
    for file in files {
        call.read(file, false);
        if arguments.has("inplace") {
            call.write(file, false);
            suffix.into_iter().for_each(|suffix| call.write(&part(file, &format!("{}{suffix}", text(file))), false));
        }
    }
}

/// Skips past `end`. In a pattern, implementations differ on a delimiter within brackets, so that is not plain.
fn delimited(script: &mut Script, end: char, pattern: bool) -> Option<()> {
    let mut bracket: Option<String> = None;
    loop {
        let c = script.next()?;
        match &mut bracket {
            Some(_) if c == end => return None,
            Some(inside) if c == ']' && !matches!(inside.as_str(), "" | "^") && !inside.ends_with([':', '.', '=']) => {
                bracket = None
            }
            Some(inside) if c == ']' && !matches!(inside.as_str(), "" | "^") && !inside.contains('[') => bracket = None,
            Some(inside) if inside.len() > 256 => return None,
            Some(inside) => inside.push(c),
            None if c == end => return Some(()),
            None if c == '\\' => drop(script.next()?),
            None if c == '[' && pattern => bracket = Some(String::new()),
            None => {}
        }
    }
}

fn plain_sed(script: &str) -> Option<()> {
    let script = &mut script.chars().peekable();
    while let Some(c) = script.next() {
        match c {
            '/' => delimited(script, '/', true)?,
            '\\' => {
                let end = script.next()?;
                delimited(script, end, true)?;
            }
            's' | 'y' => {
                let end = script.next().filter(|end| *end != '\\')?;
                delimited(script, end, c == 's')?;
                delimited(script, end, false)?;
                while script.next_if(|flag| flag.is_ascii_digit() || "gpiImM".contains(*flag)).is_some() {}
            }
            'a' | 'i' | 'c' => {
                while let Some(c) = script.next_if(|c| *c != '\n') {
                    if c == '\\' {
                        script.next();
                    }
                }
            }
            '#' => while script.next_if(|c| *c != '\n').is_some() {},
            ':' | 'b' | 't' | 'T' => {
                while script.next_if_eq(&' ').is_some() {}
                while script.next_if(|c| c.is_alphanumeric() || *c == '_').is_some() {}
            }
            _ if c.is_ascii_digit() || c.is_whitespace() || "$,~+!;{}=IMdDgGhHlnNpPqQxzF".contains(c) => {}
            _ => return None,
        }
    }
    Some(())
}

pub fn awk(call: &mut Call) {
    for program in call.arguments.values("program") {
        if !value(program).is_some_and(plain_awk) {
            call.unknown();
        }
        if text(program).contains("ENVIRON") {
            call.act(Act::Reveal);
        }
    }
    for file in call.arguments.values("file") {
        let assigns =
            text(file).split_once('=').is_some_and(|(name, _)| name.chars().all(|c| c.is_alphanumeric() || c == '_'));
        if text(file).starts_with("/inet") {
            call.unknown();
        } else if !assigns {
            call.read(file, false);
        }
    }
}

/// Telling a pattern from a division takes a full parser, so this trusts no quoting that a `/` could have upset.
fn plain_awk(program: &str) -> bool {
    if ["system", "getline", "ARGV", "SYMTAB", "@", "\\\n"].iter().any(|word| program.contains(word)) {
        return false;
    }
    // Output can be redirected only after `print`.
    let Some((before, after)) = program.split_once("print") else { return true };
    let redirects = |code: &str| code.replace("||", "").replace(">=", "").contains(['|', '>']);
    if !redirects(after) {
        return true;
    }
    if after.contains(['/', '#'])
        || before.contains('"') && before.contains(['/', '#'])
        || before.contains('\\')
        || before.matches('"').count() % 2 == 1
    {
        return false;
    }
    let mut code = String::from("print");
    let mut chars = after.chars().peekable();
    while let Some(c) = chars.next() {
        if c != '"' {
            code.push(c);
        } else if delimited(&mut chars, '"', false).is_none() {
            return false;
        }
    }
    !code.split([';', '}']).filter_map(|statement| statement.split_once("print")).any(|(_, rest)| redirects(rest))
}

/// `jq` and `yq`, whose filters can read the environment and other files.
pub fn jq(call: &mut Call) {
    let filter = call.arguments.values("program").chain(call.arguments.values("filter").take(2));
    for filter in filter {
        let Some(filter) = value(filter) else { return call.unknown() };
        let names = filter.split(|c: char| !c.is_alphanumeric() && !"._-/".contains(c));
        for name in names.flat_map(|name| name.split(['-', '/'])).filter_map(|path| path.split('.').next()) {
            match name {
                "env" | "ENV" | "strenv" | "envsubst" => call.act(Act::Reveal),
                "import" | "include" | "eval" | "system" | "strload" => call.unknown(),
                _ if name.starts_with("load") => call.unknown(),
                _ => {}
            }
        }
    }
    // `yq` may be given a subcommand, and no filter.
    let files = call.arguments.values("filter").filter(|word| {
        !matches!(text(word), "." | "e" | "eval" | "ea" | "eval-all")
            && !text(word).contains([' ', '|', '[', '('])
            && (!text(word).starts_with('.')
                || text(word).contains('/')
                || text(word).ends_with("ml")
                || text(word).ends_with("json")
                || text(word).starts_with(".env"))
    });
    for file in files {
        call.read(file, false);
        call.apply("output", Some(file));
    }
}
