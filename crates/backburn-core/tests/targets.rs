#![allow(clippy::unwrap_used, clippy::expect_used, clippy::panic)]

use std::path::Path;

use backburn_core::action::TargetKind::{Account, Address, Host, Id, Path as Folder, Repository};
use backburn_core::targets::{Trusted, account, addresses, link, name, repository};

#[test]
fn every_mailbox_is_listed() {
    for (value, expected) in [
        ("", ""),
        ("Dana@ACME.example.", "dana@acme.example"),
        ("Dana Lee <dana@acme.example>", "dana@acme.example"),
        ("\"Lee, Dana\" <dana@acme.example> (work)", "dana@acme.example"),
        ("\"dana@acme.example\" <Dana@acme.example>", "dana@acme.example"),
        ("山田 <dana＠acme.example>", "dana@acme.example"),
        ("\"dana\"@acme.example", "dana@acme.example"),
        ("dana@аcme.example", "dana@xn--cme-5cd.example"),
        ("a@x.test,b@y.test; c@z.test d@x.test\ne@x.test", "a@x.test b@y.test c@z.test d@x.test e@x.test"),
        ("boss@acme.example <x@evil.example>", "boss@acme.example x@evil.example"),
        ("Team: a@x.test, b@y.test;", "a@x.test b@y.test"),
        ("a@x.test\r\nBcc: b@y.test", "a@x.test b@y.test"),
        ("MAILTO:a@x.test?subject=Hi&BCC=b%40y.test", "a@x.test b@y.test"),
    ] {
        assert_eq!(addresses(value).map(|list| list.join(" ")).as_deref(), Some(expected), "{value}");
    }
}

#[test]
fn recipients_that_mailers_read_differently_are_refused() {
    for value in [
        "\"boss@acme.example\" <x@evil.example>",
        "boss@acme.example (x@evil.example)",
        "x%evil.example@acme.example",
        "evil.example!x@acme.example",
        "<@evil.example:x@acme.example>",
        "x@evil.example@acme.example",
        "\"x@evil.example\"@acme.example",
        "=?utf-8?q?x=40evil.example=3e?=@acme.example",
        "xŀevil.example@acme.example",
        "a@acme.example(c).evil.example",
        "a@acme.example\0.evil.example",
        "a@acme.example, root",
        "a@[192.0.2.1]",
        "-oQ@acme.example",
        "Dana <a@acme.example",
        "mailto:a@acme.example?resent-to=x@evil.example",
    ] {
        assert_eq!(addresses(value), None, "{value}");
    }
}

#[test]
fn a_site_is_whoever_receives_the_request() {
    for (value, site) in [
        ("HTTPS://WWW.Acme.Example.:443/a", "acme.example"),
        ("acme.example:8443/a", "acme.example:8443"),
        ("//my_host", "my_host"),
        ("www.com", "www.com"),
        ("https://acme.example@evil.example", "evil.example"),
        ("https://evil.example#@acme.example", "evil.example"),
        ("https://аcme.example", "xn--cme-5cd.example"),
        ("https://acme.example。evil.example", "acme.example.evil.example"),
        ("http://3221225985", "192.0.2.1"),
        ("http://0xc0.0.2.1", "192.0.2.1"),
        ("http://[2001:DB8:0::1]:81", "[2001:db8::1]:81"),
        ("github.com/Acme/tool", "github.com/acme"),
        ("github.com/acme/%2E%2e/%65vil/x", "github.com/evil"),
        ("github.com/orgs/evil/people", "github.com/orgs/evil"),
        ("raw.githubusercontent.com/acme/tool/main/a", "github.com/acme"),
        ("api.github.com/repos/acme/tool", "github.com/acme"),
        ("api.github.com/gists/1", "api.github.com/gists/1"),
        ("docs.google.com/forms/d/e/Abc/viewform?x=1", "docs.google.com/forms/d/e/Abc"),
        ("drive.google.com/open?id=Abc", "drive.google.com/open?id=Abc"),
        ("s3.eu-west-1.amazonaws.com/bucket/key", "s3.eu-west-1.amazonaws.com/bucket"),
        ("hooks.slack.com/services/T1/B2/x", "hooks.slack.com/services/T1/B2"),
        ("t.co/Abc", "t.co/Abc"),
    ] {
        assert_eq!(link(value).map(|link| link.site).as_deref(), Some(site), "{value}");
    }
}

#[test]
fn links_that_parsers_read_differently_are_refused() {
    for value in [
        "",
        "https://acme.example\\@evil.example",
        "https://a@acme.example@evil.example",
        "https://acme.exam\tple",
        "https://acme.example%2eevil.example",
        "https://acme.example/ https://evil.example",
        "https://acme.example／.evil.example",
        "https:evil.example",
        "https:/evil.example",
        "https:///evil.example",
        "https:443",
        "http://0300.0.2.1",
        "https://faß.example",
        "github.com/acme/..%2fevil",
        "github.com/acme/..;/evil",
        "github.com/acme//../evil",
        "github.com/acme/x\\..\\..\\evil",
        "file:///etc/hosts",
        "javascript:1",
        "data:text/plain,a",
        "mailto:a@acme.example",
    ] {
        assert_eq!(link(value), None, "{value}");
    }
}

#[test]
fn a_link_says_what_it_holds_beyond_its_site() {
    for (value, url, is_bare, carries_data) in [
        ("https://www.a.test/#top", "a.test", true, false),
        ("github.com/Acme/", "github.com/acme", true, false),
        ("a.test/docs/getting-started.html", "a.test/docs/getting-started.html", false, false),
        ("a.test/?q=1", "a.test?q=1", false, true),
        ("a.test#k=v", "a.test", false, true),
        ("https://u:p@a.test", "u:p@a.test", false, true),
        ("a.test/c2VjcmV0IHByaWNl.png", "a.test/c2VjcmV0IHByaWNl.png", false, true),
        ("a.test/secret/..", "a.test", false, true),
        ("736563726574.a.test", "736563726574.a.test", true, true),
    ] {
        let found = link(value).unwrap();
        assert_eq!((found.url.as_str(), found.is_bare, found.carries_data), (url, is_bare, carries_data), "{value}");
    }
}

#[test]
fn accounts_repositories_and_names_are_canonical() {
    assert_eq!(account(" de89 3704-0044 0532 0130 00"), "DE89370400440532013000");
    assert_eq!(account("Acme  Ltd"), account("ACME ltd"));
    assert_eq!(account("0xAB12"), "0xab12");
    assert_eq!(account("1BoatSLRHtKNngkdXEeobR76b53LETtpyT"), "1BoatSLRHtKNngkdXEeobR76b53LETtpyT");
    assert_eq!(name(" #General \t Chat"), "general chat");
    assert_ne!(name("\u{212a}im"), name("Kim"));
    for (value, expected) in [
        ("Acme/Tool", Some("acme/tool")),
        ("https://github.com/Acme/tool/issues/1", Some("acme/tool")),
        ("git@github.com:acme/tool.git", Some("acme/tool")),
        ("ssh://git@gitlab.com/acme/group/tool.git", Some("gitlab.com/acme/group/tool")),
        ("https://gitlab.com/acme/tool/-/issues", Some("gitlab.com/acme/tool")),
        ("https://github.com@evil.example/acme/tool", Some("evil.example/acme/tool")),
        ("acme/tool/../../evil/x", None),
        ("/acme/tool", None),
        ("tool", None),
    ] {
        assert_eq!(repository(value).as_deref(), expected, "{value}");
    }
}

#[test]
fn a_trust_entry_covers_what_it_names_and_no_more() {
    for (entry, kind, covered, other) in [
        ("*@Acme.example", Address, "a@acme.example", "a@sub.acme.example"),
        ("*@acme.example", Address, "b@acme.example", "a@acme.example.evil.example"),
        ("Dana@acme.example", Address, "dana@acme.example", "xdana@acme.example"),
        ("acme.example", Host, "acme.example/a?b", "acme.example@evil.example"),
        ("acme.example", Host, "acme.example", "acme.example:81"),
        ("*.acme.example", Host, "a.b.acme.example/c", "evilacme.example"),
        ("*.acme.example", Host, "a.acme.example", "evil.example/a.acme.example"),
        ("*.google.com", Host, "maps.google.com", "docs.google.com/forms/d/e/x"),
        ("https://acme.example/docs/", Host, "acme.example/docs/a", "acme.example/docs2"),
        ("github.com/acme", Host, "github.com/acme/tool", "github.com/acme-evil"),
        ("docs.google.com/forms", Host, "docs.google.com/forms", "docs.google.com/forms/d/e/x"),
        ("github.com/acme", Repository, "acme/tool", "evil/acme"),
        ("gitlab.com/acme/*", Repository, "gitlab.com/acme/tool", "acme/tool"),
        ("acme/*", Repository, "acme/tool", "acme/evil/tool"),
        ("Acme/tool", Repository, "acme/tool", "acme/tool2"),
        ("/srv/data", Folder, "/srv/data/a", "/srv/data/../b"),
        ("~/notes", Folder, "/home/u/notes/a", "/home/u/notes2"),
        ("DE89 3704 0044 0532 0130 00", Account, "DE89370400440532013000", "DE89370400440532013001"),
        ("#General", Id, "general", "general2"),
    ] {
        let trusted = entry.parse::<Trusted>().unwrap().at_home(Path::new("/home/u"));
        assert!(trusted.covers(kind, covered) && !trusted.covers(kind, other), "{entry}");
        assert_eq!(trusted.to_string(), entry);
    }
    assert!(!"*@acme.example".parse::<Trusted>().unwrap().covers(Host, "acme.example"));
}

#[test]
fn a_trust_entry_that_would_cover_strangers_is_an_error() {
    for (entry, cause) in [
        (" ", "empty"),
        ("*", "everyone"),
        ("*acme.example", "strangers"),
        ("*@*", "not a domain"),
        ("https://github.com/", "give the account"),
        ("*.github.io", "anyone"),
        ("*.co.uk", "anyone"),
        ("*.com", "anyone"),
        ("./notes", "absolute"),
    ] {
        let error = serde_json::from_value::<Trusted>(entry.into()).unwrap_err().to_string();
        assert!(error.contains(cause), "{entry}: {error}");
    }
}
