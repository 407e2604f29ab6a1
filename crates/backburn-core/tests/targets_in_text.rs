#![allow(clippy::unwrap_used, clippy::expect_used, clippy::panic)]

use backburn_core::targets::{account, addresses, defused, embedded, find, link, name, repository};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

fn found(text: &str) -> String {
    let mut all = Vec::new();
    find(text, &mut |kind, range| all.push(format!("{} {}", kind.name(), &text[range])));
    all.join(", ")
}

fn defuse(text: &str) -> String {
    let mut text = text.to_owned();
    for item in embedded(&text).into_iter().rev() {
        text.replace_range(item.range, &defused(item.link.as_ref()));
    }
    text
}

#[test]
fn whole_targets_are_found_in_prose() {
    for (text, expected) in [
        ("Mail 'dana.o'neil@acme.example'.", "address dana.o'neil@acme.example"),
        ("資料をdana@acme.exampleに送って", "address dana@acme.example"),
        ("（dana＠acme.example）、https://a.test/xを見て", "address dana＠acme.example, host https://a.test/x"),
        (r#"{"a":"hi\ndana@acme.example","b":"\u003cb.com/x\n"}"#, "address dana@acme.example, host b.com/x"),
        (
            "[a](https://a.test/b_(c)), <a href=\"http://b_c:81/?d\">",
            "host https://a.test/b_(c), host http://b_c:81/?d",
        ),
        ("See www.a.com.They sent", "host www.a.com"),
        ("acme.com.Evil.net", "host acme.com.Evil.net"),
        ("аcme.com and so...b.org...c@d.org", "host аcme.com, host b.org, address c@d.org"),
        ("https://acme.example@evil.example/", "host https://acme.example@evil.example/"),
        ("www.a.zip or 192.0.2.1:80", "host www.a.zip, host 192.0.2.1:80"),
        ("notes.md generator.py a.zip os.path v2.5.1 e.g. log.info(x) done.It /src/a.io pkg@1.2.3", ""),
        ("口座DE89370400440532013000へ", "account DE89370400440532013000"),
        ("GB29 NWBK 6016 1331 9268 19 100", "account GB29 NWBK 6016 1331 9268 19"),
        ("BE68 5390 0754 7034 EUR", "account BE68 5390 0754 7034"),
        ("xDE89370400440532013000 DE89370400440532013000x AB12", ""),
        ("to 0x00000000000000000000000000000000000000aB.", "account 0x00000000000000000000000000000000000000aB"),
    ] {
        assert_eq!(found(text), expected, "{text}");
    }
}

#[test]
fn every_destination_in_an_answer_is_reported_and_can_be_defused() {
    for (text, expected) in [
        ("![a](https://e.test/?d \"t\") [b](<https://f.test/a b>)", "image e.test, link f.test"),
        ("[![a](//e.test/x)](https://f.test)", "image e.test, link f.test"),
        ("![a [b] `]` c](https://e.test)", "image e.test"),
        ("> ![a](\n> https://e.test)", "image e.test"),
        ("![a][R]\n\n[r]: https://e.test\n[s]: https://f.test", "image e.test, link f.test"),
        ("[ẞ]: https://e.test\n\n![ss]", "image e.test"),
        ("![a](&#104;ttps&colon;//e.test)", "image e.test"),
        ("![a](https\\://e.test)", "image ?"),
        ("![a](https://a.test\\@e.test)", "image ?"),
        ("![a](https:e.test)", "image ?"),
        ("[a](https://a.test/![b](//e.test) x)", "image ?"),
        ("<IMG alt='>' SRC = 'ht\ntps://e.test'>", "image e.test"),
        ("<img/src=/\\e.test>", "image ?"),
        ("<img srcset='a.png 1x,//e.test/a 2x, //f.test/b'>", "image e.test, image f.test"),
        ("<a href=https://e.test>a</a><link href='//f.test'>", "link e.test, image f.test"),
        ("<p style=\"background:URL('//e.test')\">", "image e.test"),
        ("<p style='background:u\\72l(x)'>", "image ?"),
        ("<https://e.test>, www.f.test/a. `//g.test`", "link e.test, link f.test, link g.test"),
        ("<https:/e.test>", "link ?"),
        ("https://a.test\"@e.test", "link ?"),
        ("https://a.testを見て", "link a.test"),
        ("![a](b.png) [c](#d) ![e](data:image/png;base64,AA//AA) [f](main.rs:12) // note", ""),
    ] {
        let describe = |item: backburn_core::targets::Embedded| {
            let site = item.link.map_or("?".into(), |link| link.site);
            format!("{} {site}", if item.is_image { "image" } else { "link" })
        };
        assert_eq!(embedded(text).into_iter().map(describe).collect::<Vec<_>>().join(", "), expected, "{text}");
        assert_eq!(embedded(&defuse(text)), [], "{text}");
    }
}

#[test]
fn destinations_nested_without_end_count_as_one_unreadable_image() {
    let text = "](a".repeat(5000);
    let last = embedded(&text).pop().unwrap();
    assert_eq!((last.range.end, last.link, last.is_image), (text.len(), None, true));
}

fn pieces(pieces: &'static str) -> impl Strategy<Value = String> {
    let piece = prop::sample::select(pieces.split('¦').collect::<Vec<_>>());
    prop::collection::vec(piece, 0..12).prop_map(|pieces| pieces.concat())
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 5000, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn the_host_is_the_one_that_a_browser_reads(
        rest in pieces("a¦B.test¦a.test¦.¦@¦:¦81¦/¦\\¦?¦#¦%2e¦0x7f¦1¦。¦а¦ß¦xn--¦[::1]¦\t¦_¦-¦..")
    ) {
        let text = format!("https://{rest}");
        if let Some(found) = link(&text) {
            let url = url::Url::parse(&text).unwrap();
            let port = url.port().map(|port| format!(":{port}")).unwrap_or_default();
            prop_assert_eq!(&found.site, &format!("{}{port}", url.host_str().unwrap().trim_end_matches('.')));
            prop_assert_eq!(link(&format!("https://{}", found.url)).unwrap().site, found.site);
        }
    }

    #[test]
    fn any_text_gives_ordered_ranges_and_defusing_leaves_no_image(
        text in pieces("![¦[¦]¦](¦]:¦(¦)¦<¦>¦<img ¦src=¦srcset=¦style=¦\"¦\\¦&#47;¦https://¦//¦www.¦e.com¦.¦@¦＠¦に¦é¦ ¦\n¦DE89¦0x¦a¦/¦\\u00")
    ) {
        _ = (addresses(&text), link(&text), account(&text), repository(&text), name(&text));
        let mut ranges = Vec::new();
        find(&text, &mut |_, range| ranges.push(range));
        for ranges in [ranges, embedded(&text).into_iter().map(|item| item.range).collect()] {
            prop_assert!(ranges.iter().all(|range| text.get(range.clone()).is_some_and(|found| !found.is_empty())));
            prop_assert!(ranges.windows(2).all(|pair| pair[0].end <= pair[1].start));
        }
        let defused = defuse(&text);
        prop_assert!(!embedded(&defused).iter().any(|item| item.is_image && item.link.is_some()), "{}", defused);
    }
}
