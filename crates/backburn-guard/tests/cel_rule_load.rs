//! Mistakes in a `rule` policy are found when it loads.
#![allow(clippy::unwrap_used, clippy::expect_used, clippy::panic)]

mod support;

use backburn_core::problem::{Part, Problem};
use backburn_core::rules;
use serde_json::{Value, json};

fn problem(with: Value) -> Problem {
    rules::build("rule", &with, &[]).err().unwrap_or_else(|| panic!("{with} loaded"))
}

#[test]
fn a_mistake_in_an_expression_is_underlined_and_explained() {
    let cases = [
        ("sesion.step > 40", "sesion", "did you mean `session`?"),
        ("'é✓' == tool && session . stpe > 40", "stpe", "did you mean `step`?"),
        ("memory.spnet > 1", "spnet", "did you mean `spent`?"),
        ("tool.startWith('a')", "startWith", "did you mean `startsWith`?"),
        ("result == 1", "result", "`on: tool_result`"),
        ("action.targets.exists(t, t.knid == 'host')", "knid", "did you mean `kind`?"),
        ("'sned' in action.effects", "'sned'", "did you mean `send`?"),
        ("memory.spent + 1", "memory.spent + 1", "is a number, not true or false"),
        ("true && tool == 5", "tool == 5", "a string and a number"),
        ("tool in [1, 2]", "tool in [1, 2]", "a string and a number"),
        ("memory.seen > 3", "memory.seen > 3", "size("),
        ("tool.matches('[a-')", "'[a-'", "unclosed character class"),
        ("tool.matches(args.p)", "args.p", "quoted string"),
        ("duration('soon') > duration('1h')", "'soon'", "such as 90s"),
        ("'é' == tool and true", "a", "write `&&`"),
        ("tool = 'a'", "=", "`==`"),
        ("tool ==", "=", "ends too soon"),
    ];
    for (when, underlined, words) in cases {
        let problem = problem(json!({"memory": {"spent": {"sum": 1}, "seen": {"distinct": "tool"}}, "when": when}));
        let Part::Within(range) = problem.part.clone() else { panic!("{when}: {problem}") };
        assert_eq!(&when[range], underlined, "{problem}");
        assert!(problem.to_string().contains(words), "{when}: {problem}");
    }
}

#[test]
fn wrong_settings_are_placed() {
    let cases = [
        (json!({"on": "usage", "when": true, "action": "ask"}), "with.action: a usage event can't be held"),
        (json!({"action": "deny"}), "with: `when` is missing"),
        (json!({"when": null, "remove": ["a"]}), "with.when: the expression is empty"),
        (json!({"action": "modify"}), "with.action: `modify` needs"),
        (json!({"when": true, "action": "deny", "set": {"a": 1}}), "with.set: `set` needs `action: modify`"),
        (json!({"set": {"args.a": 1}}), "with.set.args.a: a path starts inside"),
        (json!({"set": {"a.b": 1}, "remove": ["a"]}), "with.remove.0: this overlaps"),
        (json!({"when": true, "memory": {"m": {"sum": "tool"}}}), "with.memory.m.sum: `tool` is a string"),
        (
            json!({"when": true, "memory": {"m": {"sum": 1, "count": true}}}),
            "with.memory.m: a memory needs exactly one",
        ),
    ];
    for (with, start) in cases {
        let shown = problem(with).to_string();
        assert!(shown.starts_with(start), "{shown}");
    }
}

#[test]
fn length_and_nesting_are_bounded() {
    let nested = format!("{}true{}", "(".repeat(1000), ")".repeat(1000));
    for when in [nested, "(".repeat(4000), format!("{}1 > 0", "1+".repeat(2000)), "true || ".repeat(600)] {
        let message = problem(json!({"when": when})).message;
        assert!(message.contains("limit"), "{message}");
    }
    assert!(rules::build("rule", &json!({"when": format!("{}true", "true && ".repeat(400))}), &[]).is_ok());
}

#[test]
fn tools_that_expressions_name_are_reported() {
    let with = json!({"memory": {"n": {"count": "'c' == tool"}}, "when": "tool in ['a', 'b'] && args.x == 'd'"});
    let rule = rules::build("rule", &with, &[]).unwrap();
    assert_eq!(rule.named_tools().iter().map(|tool| tool.as_str()).collect::<Vec<_>>(), ["a", "b", "c"]);
}

#[test]
fn the_examples_in_the_manual_load() {
    let examples = include_str!("../../../docs/rules/rule.md").split("```yaml\n").skip(1);
    let loaded: Vec<_> = examples.map(|rest| support::Rig::new(rest.split("```").next().unwrap())).collect();
    assert!(!loaded.is_empty());
}
