//! Which proxies share a history.
#![allow(clippy::unwrap_used, clippy::expect_used, clippy::panic)]

mod mcp_support;

use mcp_support::*;
use serde_json::json;

fn read_twice(proxy: &mut Proxy) {
    proxy.assert_allowed("read");
    proxy.assert_allowed("read");
}

#[test]
fn a_read_through_one_proxy_blocks_a_send_through_another_with_no_set_up() {
    let home = Home::new(RISK);
    let mut files = home.proxy_with(&["--name", "files"], &[]);
    let mut mail = home.proxy_with(&["--name", "mail"], &[]);
    mail.assert_allowed("send");
    read_twice(&mut files);
    assert!(mail.assert_denied("send").contains("[risk]"));
}

#[test]
fn killing_the_proxy_forgets_nothing() {
    let home = Home::new(RISK);
    home.proxy().assert_allowed("read");
    home.proxy().assert_allowed("read");
    home.proxy().assert_denied("send");
}

#[test]
fn conversation_ids_in_the_environment_are_used_as_they_are() {
    for variable in ["BACKBURN_SESSION", "CLAUDE_CODE_SESSION_ID", "COPILOT_AGENT_SESSION_ID"] {
        let home = Home::new(RISK);
        read_twice(&mut home.proxy_with(&[], &[(variable, "one")]));
        home.proxy_with(&[], &[(variable, "two")]).assert_allowed("send");
        home.proxy_with(&["--session", "one"], &[(variable, "two")]).assert_denied("send");
    }
}

#[test]
fn a_newer_id_from_the_same_claude_code_process_does_not_split_its_history() {
    let home = Home::new(RISK);
    let start = |id| home.proxy_with(&[], &[("CLAUDE_CODE_SESSION_ID", id)]).handshake("claude-code", json!({}));
    read_twice(&mut start("before-clear"));
    start("after-clear").assert_denied("send");
}

#[test]
fn a_sub_agents_thread_and_requests_without_an_id_stay_in_the_conversation() {
    let home = Home::new(RISK);
    let mut proxy = home.proxy();
    proxy.meta = json!({"sessionId": "one", "threadId": "one"});
    read_twice(&mut proxy);
    proxy.meta = json!({"sessionId": "one", "threadId": "helper"});
    proxy.assert_denied("send");
    proxy.meta = json!({});
    proxy.assert_denied("send");
    proxy.meta = json!({"sessionId": "two", "threadId": "two"});
    proxy.assert_allowed("send");
}

#[test]
fn the_operators_session_outranks_the_clients() {
    let home = Home::new(RISK);
    let mut proxy = home.proxy_with(&["--session", "fixed"], &[]);
    read_twice(&mut proxy);
    proxy.meta = json!({"sessionId": "fresh"});
    proxy.assert_denied("send");
}
