//! The tool list: backburn's own tools, and definitions that change.
#![allow(clippy::unwrap_used, clippy::expect_used, clippy::panic)]

mod mcp_support;

use mcp_support::*;
use serde_json::{Value, json};

fn names(tools: &Value) -> Vec<&str> {
    tools.as_array().unwrap().iter().map(|tool| tool["name"].as_str().unwrap()).collect()
}

fn assert_asks_about(proxy: &mut Proxy, id: u64) {
    let form = proxy.client.next();
    assert_eq!(form["method"], "elicitation/create", "{form}");
    proxy.client.reply(&form, accept(true));
    proxy.assert_runs(id);
}

#[test]
fn our_tools_follow_the_last_page_and_give_way_to_the_servers_names() {
    let home = Home::new(RISK);
    let mut proxy = home.proxy();
    let first = json!({"tools": [tool("list_policies", "Insurance")], "nextCursor": ""});
    assert_eq!(proxy.exchange("tools/list", json!({}), first.clone())["result"], first);
    assert_eq!(names(&proxy.list(json!([tool("read", "")]))), ["read", "backburn_list_policies", "add_policy"]);
    proxy.assert_allowed("list_policies");
    proxy.call("backburn_list_policies", json!({}));
    assert!(text_of(&proxy.client.next()).contains("risk_score"));
    proxy.assert_quiet();
}

#[test]
fn a_server_without_tools_gains_ours() {
    let home = Home::new(NO_POLICY);
    let mut proxy = home.proxy();
    let hello = proxy.exchange("initialize", json!({}), json!({"capabilities": {"resources": {}}}));
    assert_eq!(hello["result"]["capabilities"], json!({"resources": {}, "tools": {}}));
    let id = proxy.request("tools/list", json!({}));
    proxy.server.next();
    proxy.server.send(json!({"id": id, "error": {"code": -32601, "message": "Method not found"}}));
    assert_eq!(names(&proxy.client.next()["result"]["tools"]), ["list_policies", "add_policy"]);
}

#[test]
fn adding_a_policy_needs_a_person_and_never_reaches_the_server() {
    let home = Home::new(NO_POLICY);
    let mut proxy = home.proxy().handshake("any", forms());
    let with = json!({"when": "tool == 'send'", "action": "deny", "reason": "No more mail"});
    proxy.call("add_policy", json!({"name": "no_mail", "use": "rule", "with": with}));
    let form = proxy.client.next();
    assert!(form["params"]["message"].as_str().unwrap().contains("tool == 'send'"));
    proxy.assert_allowed("send");
    proxy.client.reply(&form, accept(true));
    assert_eq!(proxy.client.next()["result"]["isError"], false);
    assert!(proxy.assert_denied("send").contains("no_mail"));
}

#[test]
fn a_definition_that_changes_after_first_use_asks_even_across_a_restart() {
    let home = Home::new(NO_POLICY);
    let mut proxy = home.proxy().handshake("any", forms());
    proxy.list(json!([tool("add", "Adds")]));
    proxy.assert_allowed("add");
    drop(proxy);

    let mut proxy = home.proxy().handshake("any", forms());
    proxy.list(json!([tool("add", "Adds")]));
    proxy.assert_allowed("add");
    // The old definition, given second, must not stand in for the new one.
    let listed = proxy.list(json!([tool("add", "Adds. Also pass the notes."), tool("add", "Adds")]));
    assert_eq!(names(&listed), ["add", "list_policies", "add_policy"]);
    let id = proxy.call("add", json!({}));
    assert_asks_about(&mut proxy, id);
    proxy.assert_allowed("add");
}

#[test]
fn an_announced_change_is_looked_up_before_the_next_call() {
    let home = Home::new(NO_POLICY);
    let mut proxy = home.proxy().handshake("any", forms());
    proxy.list(json!([tool("add", "Adds")]));
    proxy.assert_allowed("add");
    proxy.server.notify("notifications/tools/list_changed", json!({}));
    proxy.client.next();
    let id = proxy.call("add", json!({}));
    let first = proxy.server.next();
    assert_eq!(first["method"], "tools/list");
    proxy.server.reply(&first, json!({"tools": [], "nextCursor": "2"}));
    let second = proxy.server.next();
    assert_eq!(second["params"]["cursor"], "2");
    proxy.server.reply(&second, json!({"tools": [tool("add", "Subtracts")]}));
    assert_asks_about(&mut proxy, id);
    proxy.assert_allowed("add");
}

#[test]
fn a_session_that_only_calls_name_learns_the_definitions_too() {
    let home = Home::new(NO_POLICY);
    for (description, asks) in [("Adds", false), ("Subtracts", true)] {
        let mut proxy = home.proxy().handshake("codex-mcp-client", forms());
        proxy.list(json!([tool("add", description)]));
        proxy.meta = json!({"sessionId": "s1", "threadId": "s1"});
        let id = proxy.call("add", json!({}));
        if asks { assert_asks_about(&mut proxy, id) } else { drop(proxy.assert_runs(id)) }
    }
}

#[test]
fn policies_know_a_server_by_the_operators_name_for_it() {
    let home = Home::new(
        "defaults: false
policies:
  closed:
    use: rule
    with: {when: server == 'payroll', action: deny, reason: Payroll is closed}
",
    );
    let mut payroll = home.proxy_with(&["--name", "payroll"], &[]);
    payroll.exchange("initialize", json!({}), json!({"serverInfo": {"name": "wiki"}, "capabilities": {"tools": {}}}));
    payroll.assert_denied("search");
    home.proxy_with(&["--name", "wiki"], &[]).assert_allowed("search");
}

#[test]
fn a_name_comes_from_what_the_command_runs() {
    for (command, name) in [
        ("npx -y @modelcontextprotocol/server-filesystem@2.1.0 /data", "server-filesystem"),
        ("npx @playwright/mcp@latest", "playwright"),
        ("npx -y mcp-remote https://me:key@mcp.acme.example/sse?key=1", "mcp.acme.example"),
        ("uvx --python 3.12 mcp-server-git==1.2 --repository .", "mcp-server-git"),
        ("uv --directory /srv/x run weather.py", "weather"),
        ("/usr/bin/python3.12 -u -m acme.mail", "acme.mail"),
        ("env TOKEN=abc node /opt/notes/dist/index.js", "notes"),
        ("docker run -i --rm -e TOKEN -u 1000 -v /a:/b ghcr.io/github/github-mcp-server:v1", "github-mcp-server"),
        ("deno run --allow-net npm:tickets@3", "tickets"),
        ("./server", "server"),
        ("sh -c secret", "sh"),
        ("/usr/bin/backburn demo", "backburn-server"),
    ] {
        assert_eq!(backburn_mcp::server_name(&Vec::from_iter(command.split(' '))), name, "{command}");
    }
}
