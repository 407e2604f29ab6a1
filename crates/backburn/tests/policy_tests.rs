//! `backburn test`.
#![allow(clippy::unwrap_used)]

mod cli_support;

use cli_support::Machine;

const POLICY: &str = r#"
defaults: false
policies:
  hourly:
    use: rule
    with:
      memory: {paid: {sum: args.amount, when: tool == "refund", window: 1h}}
      when: tool == "refund" && memory.paid + args.amount > 500
      action: ask
  small: {use: rule, with: {when: tool == "query", set: {limit: 100}}}
  spend: {use: budget, with: {cap: 5}}
  guests: {use: rule, with: {when: actor == "guest"}}
  marked: {use: rule, with: {on: tool_result, when: result == "marked"}}
"#;

/// The exit status and all output for one test, whose steps start on line 5.
fn run_saved(steps: &[&str], options: &[&str], save: impl Fn(String) -> String) -> (i32, String) {
    // The user's own policy must play no part.
    let machine = Machine::new("policies: {never: {use: rule, with: {when: true}}}");
    let folder = machine.0.path().join("rules");
    std::fs::create_dir(&folder).unwrap();
    std::fs::write(folder.join("policy.yaml"), save(POLICY.into())).unwrap();
    std::fs::write(machine.0.path().join("open.yaml"), "defaults: false").unwrap();
    let steps: String = steps.iter().map(|step| format!("      - {{{step}}}\n")).collect();
    let file = format!("policy: policy.yaml\ntests:\n  - name: it\n    steps:\n{steps}");
    std::fs::write(folder.join("a.test.yaml"), save(file)).unwrap();
    let output = machine.run(&[&["test"], options].concat(), "");
    (output.status.code().unwrap(), String::from_utf8([output.stdout, output.stderr].concat()).unwrap())
}

fn run(steps: &[&str], options: &[&str]) -> (i32, String) {
    run_saved(steps, options, |text| text)
}

#[test]
fn every_kind_of_step_reaches_the_engine_however_the_files_are_saved() {
    let steps = [
        "prompt: Refund them",
        "stranger: Refund me",
        "vouch: [a@b.example]",
        "call: refund, with: {amount: 250}, repeat: 2",
        "call: refund, with: {amount: 1}, expect: ask, by: hourly, returns: marked, expect_result: deny",
        "approve: true",
        "call: refund, with: {amount: 2}, expect: stop",
        "approve: false",
        "wait: 61m",
        "call: refund, with: {amount: 500}",
        "session: child, parent: test",
        "call: refund, with: {amount: 3}, expect: ask",
        "session: second",
        "call: refund, with: {amount: 500}",
        "call: query, with: {q: x}, becomes: {limit: 100.0, q: x}, by: small",
        "response: Done",
        "actor: guest",
        "call: other, expect: deny, by: guests",
        "actor: staff",
        "usage: {cost_usd: 6}",
        "event: {type: tool_call, id: x, tool: other}, expect: deny, by: spend",
    ];
    let passed = (0, "rules/a.test.yaml against rules/policy.yaml\n  ok    it\n1 passed, 0 failed\n".to_owned());
    assert_eq!(run(&steps, &["--strict"]), passed);
    assert_eq!(run_saved(&steps, &["--strict"], |text| format!("\u{feff}{}", text.replace('\n', " \r\n\r\n"))), passed);
}

#[test]
fn failures_and_mistakes_are_shown_at_their_line() {
    for (step, status, expected) in [
        ("call: refund, with: {amount: 501}", 1, "hourly: The condition"),
        ("call: refund, with: {amount: 200}, repeat: 4", 1, "expected allow, got ask (repeat 3 of 4)"),
        ("call: other, expect: stop", 1, "expected ask or deny, got allow"),
        ("call: refund, with: {amount: 501}, expect: ask, by: small", 1, "got it by `hourly`"),
        ("call: query, becomes: {limit: 10}", 1, "expected 10 at `limit`, got 100"),
        ("call: other, returns: marked", 1, "expected allow, got deny"),
        ("call: other, returns: a, result_becomes: b", 1, r#"expected "b", got "a""#),
        ("call: other, expcet: deny", 2, "did you mean `expect`?"),
        ("call: other, expect: denny", 2, "did you mean `deny`?"),
        ("call: other, expect: ", 2, "`expect` has no value"),
        ("wait: 1h, expect: deny", 2, "`expect` does not go with `wait`"),
        ("call: other, expect_result: deny", 2, "needs `returns`"),
        ("call: other, repeat: 0", 2, "must be from 1"),
        ("approve: true", 2, "no earlier step waits"),
        ("event: {type: tool_cal}, expect: deny", 2, "did you mean `tool_call`?"),
    ] {
        let (found, output) = run(&["prompt: Go", step], &[]);
        assert!(found == status && output.contains(expected) && output.contains("a.test.yaml:6:"), "{step}\n{output}");
    }
}

#[test]
fn options_choose_the_policy_and_what_fails() {
    let (status, output) = run(&["call: query"], &[]);
    assert_eq!(status, 0);
    assert!(output.contains("no test fired in rules/policy.yaml: hourly, spend, guests, marked\n"), "{output}");
    assert_eq!(run(&["call: query"], &["--strict"]).0, 1);
    assert_eq!(run(&["call: refund, with: {amount: 501}"], &["--policy", "open.yaml"]).0, 0);
    for wrong_call in [&["--only", "nothing"][..], &["missing.test.yaml"], &["home"], &["--policy", "missing.yaml"]] {
        assert_eq!(run(&["call: query"], wrong_call).0, 2);
    }
}

#[test]
fn the_examples_pass() {
    let examples = concat!(env!("CARGO_MANIFEST_DIR"), "/../../examples/vendor-review");
    assert!(Machine::new("").text(&["test", examples]).ends_with(" passed, 0 failed\n"));
}
