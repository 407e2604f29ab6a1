//! Connects the tables' `by:` names to their functions.

use super::call::Call;
use super::words::known;
use super::{agents, archives, containers, files, find, forge, git, remote, scripts, web, wrappers};

/// Applies one token of an entry's heading.
pub fn apply_trait(call: &mut Call, token: &str) {
    let Some(module) = token.strip_prefix("by:") else {
        match token.split_once(':').filter(|_| !token.starts_with('-')) {
            Some((role, target)) => call.apply(role, Some(&known(target))),
            None => call.apply(token, None),
        }
        return;
    };
    match module {
        "agent" => agents::agent(call),
        "backburn" => agents::backburn(call),
        "pkill" => agents::pkill(call),
        "compress" => archives::compress(call),
        "tar" => archives::tar(call),
        "unzip" => archives::unzip(call),
        "container" => containers::container(call),
        "container-copy" => containers::copy(call),
        "image-pull" => containers::pull(call),
        "image-push" => containers::push(call),
        "cp" => files::copy(call),
        "dd" => files::dd(call),
        "ln" => files::link(call),
        "mv" => files::rename(call),
        "patch" => files::patch(call),
        "search" => files::search(call),
        "split" => files::split(call),
        "fd" => find::fd(call),
        "find" => find::find(call),
        "xargs" => find::xargs(call),
        "api" => forge::api(call),
        "forge" => forge::change(call, false),
        "forge-destructive" => forge::change(call, true),
        "forge-read" => forge::read(call),
        "checkout" => git::checkout(call),
        "clean" => git::clean(call),
        "clone" => git::clone(call),
        "config" => git::config(call),
        "pull" => git::pull(call),
        "push" => git::push(call),
        "reset" => git::reset(call),
        "restore" => git::restore(call),
        "revisions" => git::revisions(call),
        "lookup" => remote::lookup(call),
        "ssh" => remote::ssh(call),
        "transfer" => remote::transfer(call),
        "awk" => scripts::awk(call),
        "jq" => scripts::jq(call),
        "sed" => scripts::sed(call),
        "curl" => web::curl(call),
        "httpie" => web::httpie(call),
        "open" => web::open(call),
        "wget" => web::wget(call),
        "command" => wrappers::command(call),
        "env" => wrappers::env(call),
        "interpreter" => wrappers::interpreter(call),
        "printenv" => wrappers::printenv(call),
        "ps" => wrappers::ps(call),
        "shell" => wrappers::shell(call),
        "watch" => call.script(&call.arguments.operands),
        _ => call.unknown(),
    }
}
