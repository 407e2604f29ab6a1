//! `backburn connect`, and what `doctor` makes of it.
#![allow(clippy::unwrap_used, clippy::expect_used, clippy::panic)]

mod mcp_support;
mod team_support;

use std::fs;
use std::os::unix::fs::PermissionsExt;

use backburn_guard::{Connection, Guard, Remote};
use mcp_support::{ASK_TO_PAY, Home, NO_POLICY};
use serde_json::{Value, json};
use team_support::{Team, call, complaint, decision, feed, stand_in};

#[test]
fn a_connection_is_kept_privately_and_can_be_forgotten() {
    let (team, home) = (Team::new(NO_POLICY), Home::new(ASK_TO_PAY));
    let token = team.host_token();
    let said = String::from_utf8(feed(home.backburn().args(["connect", &team.url]), &token).stdout).unwrap();
    assert!(
        said.contains("as dana") && said.contains("policy.yaml does not apply") && !said.contains(&token),
        "{said}"
    );
    assert_eq!(fs::metadata(home.path().join("server.json")).unwrap().permissions().mode() & 0o777, 0o600);

    let verdict = |options: &[&str]| decision(home.backburn().arg("eval").args(options), &call("1", "pay", json!({})));
    assert_eq!(verdict(&[])["verdict"], "allow");
    assert_eq!(verdict(&["--server", &format!("{}/", team.url)])["verdict"], "allow");
    assert_eq!(verdict(&["--local"])["verdict"], "ask");
    assert!(complaint(home.backburn().args(["eval", "--policy", "policy.yaml"]), "").contains("add --local"));

    let (other, heard) = stand_in(|_| String::new());
    assert!(complaint(home.backburn().args(["eval", "--server", &other]), "").contains("BACKBURN_TOKEN"));
    assert!(heard.try_recv().is_err());

    let points_to_console =
        || String::from_utf8(feed(home.backburn().arg("approvals"), "").stderr).unwrap().contains("console");
    assert!(points_to_console());
    home.run(&["connect", "--forget"]);
    assert!(!points_to_console());
    assert!(!home.path().join("server.json").exists());
    assert_eq!(verdict(&[])["verdict"], "ask");
}

#[test]
fn an_unsafe_connection_is_not_kept() {
    let (team, home) = (Team::new(NO_POLICY), Home::new(""));
    let link = format!("{}/#token={}", team.url, team.admin);
    for (url, token, cause) in [
        (&*team.url, &*team.admin, "use a host's token"),
        (&team.url, "bb_wrong", "does not accept the token"),
        (&team.url, "", "the token is empty"),
        (&link, "", "never part of it"),
    ] {
        let said = complaint(home.backburn().args(["connect", url]), token);
        assert!(said.contains(cause) && !said.contains(&team.admin), "{said}");
    }
    assert!(!home.path().join("server.json").exists());
}

/// Making a `Remote` sends nothing.
#[test]
fn plain_http_to_another_machine_needs_a_flag() {
    let takes = |connection: &Connection| Remote::new(connection, Guard::builder()).is_ok();
    for url in ["http://backburn.invalid", "http://localhost.invalid", "http://127.0.0.1.invalid"] {
        assert!(!takes(&Connection::new(url, "t")), "{url}");
        assert!(takes(&Connection { allow_plain_http: true, ..Connection::new(url, "t") }), "{url}");
    }
    for url in ["http://localhost:1", "http://[::1]:1", "HTTP://127.0.0.1:1/"] {
        assert!(takes(&Connection::new(url, "t")), "{url}");
    }
}

#[test]
fn a_server_does_not_replace_the_administrators_policy() {
    let home = Home::new(ASK_TO_PAY);
    let machine = Guard::builder().managed_file(home.path().join("policy.yaml"));
    let refusal = Remote::new(&Connection::new("http://127.0.0.1:1", "t"), machine).err().unwrap();
    assert!(refusal.to_string().contains("governs this machine"), "{refusal}");
}

#[test]
fn a_damaged_connection_is_no_reason_to_decide_locally() {
    let home = Home::new(NO_POLICY);
    for damaged in ["", "null", r#"{"url": 1}"#] {
        fs::write(home.path().join("server.json"), damaged).unwrap();
        assert!(complaint(home.backburn().arg("eval"), "").contains("server.json is damaged"), "{damaged}");
    }
}

#[test]
fn a_private_certificate_is_trusted_only_when_it_is_named() {
    let home = Home::new("");
    let [certificate, key, other] = ["cert", "key", "other"].map(|name| home.path().join(name).display().to_string());
    let [own, strangers] = [(); 2].map(|()| rcgen::generate_simple_self_signed(["127.0.0.1".into()]).unwrap());
    fs::write(&certificate, own.cert.pem()).unwrap();
    fs::write(&key, own.signing_key.serialize_pem()).unwrap();
    fs::write(&other, strangers.cert.pem()).unwrap();
    let team = Team::with(ASK_TO_PAY, &["--tls-cert", &certificate, "--tls-key", &key], &[]);
    let created = team.home.run(&["token", "create", "dana", "--role", "host"]);
    let token = created.split_whitespace().find(|word| word.starts_with("bb_")).unwrap();

    for options in [&[][..], &["--server-ca", &other]] {
        let said = complaint(home.backburn().args(["connect", &team.url]).args(options), token);
        assert!(said.contains("is not trusted"), "{said}");
    }
    assert!(feed(home.backburn().args(["connect", &team.url, "--server-ca", &certificate]), token).status.success());
    assert_eq!(decision(home.backburn().arg("eval"), &call("1", "pay", json!({})))["verdict"], "ask");
}

#[test]
fn doctor_fires_the_installed_hooks_through_the_server() {
    let (team, user) = (Team::new(""), tempfile::tempdir().unwrap());
    let (home, project) = (team.machine(), user.path().join("project"));
    fs::create_dir(&project).unwrap();
    let run =
        |arguments: &[&str]| feed(home.backburn().env("HOME", user.path()).current_dir(&project).args(arguments), "");
    assert!(String::from_utf8(run(&["install", "claude-code"]).stdout).unwrap().contains(&team.url));
    let report = || serde_json::from_slice::<Value>(&run(&["doctor", "claude-code", "--json"]).stdout).unwrap();
    for report in [report(), report()] {
        assert!(report["protected"] == true && report["findings"].to_string().contains("Connected to"), "{report:#}");
    }
    assert_ne!(team.get("/v1/log?verdict=deny")["entries"], json!([]));

    let tokens = team.get("/v1/tokens");
    let host = tokens["tokens"].as_array().unwrap().iter().find(|token| token["role"] == "host").unwrap();
    let revoke = format!("{}/v1/tokens/{}", team.url, host["id"].as_str().unwrap());
    assert!(team_support::request("DELETE", &revoke, &team.admin, "").0 < 300);
    let report = report();
    assert!(report["protected"] == false && report["findings"].to_string().contains("revoked"), "{report:#}");
}
