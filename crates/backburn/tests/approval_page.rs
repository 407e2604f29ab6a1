//! The page that a proxy opens when its client can't ask. A script stands in for the browser.
#![allow(clippy::unwrap_used, clippy::expect_used, clippy::panic)]

mod mcp_support;
mod team_support;

use std::fs;
use std::process::Stdio;

use mcp_support::{ASK_TO_PAY, Home, Proxy, Running, accept, eventually, forms};
use serde_json::{Value, json};
use team_support::{agent, call, decision, request};
use tempfile::TempDir;

struct Browser(TempDir);

impl Browser {
    /// It notes each link, and is as talkative as a real one.
    fn new() -> Self {
        let folder = TempDir::new().unwrap();
        fs::write(folder.path().join("browser"), r#"echo "$1"; echo "$1" >&2; echo "$1" >>"$0.links""#).unwrap();
        Self(folder)
    }

    fn env(&self) -> [(&str, String); 2] {
        let browser = format!("no-such-browser:sh {}/browser %s", self.0.path().display());
        [("BROWSER", browser), ("BACKBURN_NO_APPROVAL_PAGE", "0".into())]
    }

    fn proxy(&self, home: &Home, options: &[&str], capabilities: Value) -> Proxy {
        let env = self.env();
        home.proxy_with(options, &env.each_ref().map(|(name, value)| (*name, &**value)))
            .handshake("client", capabilities)
    }

    fn links(&self) -> Vec<String> {
        fs::read_to_string(self.0.path().join("browser.links")).unwrap_or_default().lines().map(Into::into).collect()
    }

    /// Follows the first link, and gives the page's address and token.
    fn visit(&self) -> (String, String) {
        let link = eventually(|| self.links().into_iter().next());
        let response = agent().get(&link).call().unwrap();
        let token = response.headers()["location"].to_str().unwrap().strip_prefix("/#token=").unwrap();
        (link.split_once("/open/").unwrap().0.into(), token.into())
    }
}

fn listed(page: &str, token: &str, query: &str) -> Vec<String> {
    let listing: Value =
        serde_json::from_str(&request("GET", &format!("{page}/v1/approvals{query}"), token, "").1).unwrap();
    listing["approvals"].as_array().unwrap().iter().map(|held| held["id"].as_str().unwrap().into()).collect()
}

#[test]
fn the_person_answers_this_proxys_calls_and_nothing_else() {
    let (home, browser) = (Home::new(ASK_TO_PAY), Browser::new());
    let others = decision(home.backburn().arg("eval"), &call("1", "pay", json!({})))["approval"]["id"].take();
    let others = others.as_str().unwrap();
    let mut proxy = browser.proxy(&home, &[], json!({}));
    proxy.assert_allowed("read");
    assert!(browser.links().is_empty());

    let first = proxy.call("pay", json!({"amount": 1}));
    let (page, token) = browser.visit();
    let [held] = listed(&page, &token, "?status=all").try_into().unwrap();
    let status = |method, path: &str, token, body| request(method, &format!("{page}{path}"), token, body).0;
    let yes = r#"{"granted":true,"trust":null}"#;
    assert!(request("GET", &format!("{page}/"), "", "").1.contains("<title>"));
    assert_eq!(status("POST", &format!("/v1/approvals/{held}"), "bb_guess", yes), 401);
    assert_eq!(status("POST", &format!("/v1/approvals/{others}"), &token, yes), 404);
    for path in
        [&format!("/v1/approvals/{others}"), "/v1/log", "/v1/sessions", "/v1/policies", "/v1/tokens", "/metrics"]
    {
        assert_eq!(status("GET", path, &token, ""), 404, "{path}");
    }
    assert_eq!(status("POST", "/v1/events", &token, "{}"), 404);
    let rebound = agent().get(format!("{page}/v1/me")).header("Host", "rebound.example");
    assert_eq!(rebound.header("Authorization", format!("Bearer {token}")).call().unwrap().status(), 403);

    let second = proxy.call("pay", json!({"amount": 2}));
    let both = listed(&page, &token, &format!("?wait=30&known={held}"));
    let next = both.iter().find(|id| **id != held).unwrap();
    assert_eq!(status("POST", &format!("/v1/approvals/{held}"), &token, yes), 200);
    assert_eq!(proxy.assert_runs(first)["arguments"], json!({"amount": 1}));
    assert_eq!(status("POST", &format!("/v1/approvals/{next}"), &token, r#"{"granted":false}"#), 200);
    assert!(proxy.refusal(second).contains("refused"));
}

#[test]
fn a_link_that_is_used_twice_opens_nothing_for_either() {
    let (home, browser) = (Home::new(ASK_TO_PAY), Browser::new());
    let mut proxy = browser.proxy(&home, &[], json!({}));
    proxy.call("pay", json!({}));
    let (page, token) = browser.visit();
    let (link, me) = (&browser.links()[0], format!("{page}/v1/me"));
    assert_eq!(request("GET", &me, link.rsplit('/').next().unwrap(), "").0, 401);
    assert_eq!(request("GET", &me, &token, "").0, 200);
    assert_eq!(request("GET", link, "", "").0, 410);
    assert_eq!(request("GET", &me, &token, "").0, 401);
}

#[test]
fn the_link_never_reaches_the_agent() {
    let (home, browser) = (Home::new(&format!("{ASK_TO_PAY}settings: {{approval_wait: 1s}}\n")), Browser::new());
    let [out, errors] = ["out", "errors"].map(|name| fs::File::create(home.path().join(name)).unwrap());
    let mut command = home.backburn();
    command.envs(browser.env()).args(["mcp", "--", "sh", "-c", "env >&2; cat >received"]);
    let mut proxy = Running(command.stdin(Stdio::piped()).stdout(out).stderr(errors).spawn().unwrap());
    let pay = json!({"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": "pay"}});
    std::io::Write::write_all(proxy.0.stdin.as_mut().unwrap(), format!("{pay}\n").as_bytes()).unwrap();
    let (page, token) = browser.visit();
    eventually(|| fs::read_to_string(home.path().join("out")).unwrap().contains("in their browser").then_some(()));

    let code = browser.links()[0].rsplit('/').next().unwrap().to_owned();
    for file in fs::read_dir(home.path()).unwrap().map(|entry| entry.unwrap().path()).filter(|path| path.is_file()) {
        let text = String::from_utf8_lossy(&fs::read(&file).unwrap()).into_owned();
        assert!([&page, &token, &code].iter().all(|secret| !text.contains(*secret)), "{file:?}");
    }
}

#[test]
fn no_page_opens_where_it_is_not_wanted() {
    let (home, browser) = (Home::new(&format!("{ASK_TO_PAY}settings: {{approval_wait: 1s}}\n")), Browser::new());
    for option in ["--unattended", "--no-approval-page"] {
        assert!(!browser.proxy(&home, &[option], json!({})).assert_denied("pay").contains("browser"));
    }
    let mut proxy = browser.proxy(&home, &[], forms());
    let id = proxy.call("pay", json!({}));
    let form = proxy.client.next();
    proxy.client.reply(&form, accept(true));
    proxy.assert_runs(id);
    assert!(browser.links().is_empty());
}
