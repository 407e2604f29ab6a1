//! `backburn import omnigent`.
#![allow(clippy::unwrap_used, clippy::expect_used, clippy::panic)]

mod cli_support;

use cli_support::{Machine, call};
use serde_json::json;

const CONFIG: &str = "
policies:
  risk:
    type: function
    handler: omnigent.policies.builtins.risk_score.risk_score_policy
    factory_params: {tool_points: {read_document: 30}, guarded_tools: [send_report], escalate_action: DENY}
";

fn write(machine: &Machine, path: &str, text: impl AsRef<[u8]>) {
    let path = machine.0.path().join(path);
    std::fs::create_dir_all(path.parent().unwrap()).unwrap();
    std::fs::write(path, text).unwrap();
}

#[test]
fn the_printed_file_is_accepted_and_enforced() {
    let machine = Machine::new("");
    write(&machine, "server.yaml", CONFIG);
    write(&machine, "home/policy.yaml", machine.text(&["import", "omnigent", "server.yaml"]));
    assert!(machine.text(&["check", "home/policy.yaml"]).contains("1 policy"));
    let tools = ["read_document", "send_report", "read_document", "send_report"];
    let events: String = tools.iter().enumerate().map(|(id, tool)| call(id, tool, &json!({}))).collect();
    let verdicts: Vec<_> = machine.eval(events).iter().map(|decision| decision["verdict"].clone()).collect();
    assert_eq!(verdicts, ["allow", "allow", "allow", "deny"]);
}

#[test]
fn a_directory_brings_its_sub_agents_and_losses_exit_with_1() {
    let machine = Machine::new("");
    write(&machine, "agent/config.yaml", "spec_version: 1\nguardrails: {policies: {audit: {handler: acme.audit}}}");
    write(&machine, "agent/agents/worker/config.yaml", format!("name: worker{CONFIG}"));
    for path in ["agent", "agent/config.yaml"] {
        let output = machine.run(&["import", "omnigent", path], "");
        let (printed, said) = (String::from_utf8(output.stdout).unwrap(), String::from_utf8(output.stderr).unwrap());
        assert_eq!(output.status.code(), Some(1));
        assert!(said.contains("acme.audit") && printed.contains("acme.audit"), "{said}");
        assert!(printed.contains("  worker.risk:\n    use: risk_score"), "{printed}");
    }
}

#[test]
fn a_wrong_call_exits_with_2_and_prints_no_policy() {
    let machine = Machine::new("");
    write(&machine, "broken.yaml", "policies: [");
    write(&machine, "binary.yaml", [0xff, 0xfe, 0]);
    for rest in [
        &["omnigent"][..],
        &["other", "x"],
        &["omnigent", "absent"],
        &["omnigent", "broken.yaml"],
        &["omnigent", "binary.yaml"],
    ] {
        let output = machine.run(&[&["import"], rest].concat(), "");
        assert_eq!((output.status.code(), output.stdout.len()), (Some(2), 0), "{rest:?}");
    }
}

#[test]
fn listed_sub_agents_that_were_not_read_are_named() {
    let machine = Machine::new("");
    for path in ["agent/config.yaml", "agent/other.yaml", "alone/config.yaml"] {
        write(&machine, path, "spec_version: 1\ntools: {agents: [worker]}");
    }
    write(&machine, "agent/agents/worker/config.yaml", "spec_version: 1");
    for (path, status) in [("agent", 0), ("agent/other.yaml", 1), ("alone", 1)] {
        let output = machine.run(&["import", "omnigent", path], "");
        let said = String::from_utf8(output.stderr).unwrap();
        assert_eq!((output.status.code(), said.contains("worker")), (Some(status), status == 1), "{path}: {said}");
    }
}
