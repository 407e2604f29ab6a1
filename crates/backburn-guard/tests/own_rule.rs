//! Rules that a program brings.
#![allow(clippy::unwrap_used, clippy::panic)]

mod support;

use backburn_guard::Verdict::{Allow, Ask, Deny};
use backburn_guard::rule::{Case, Fault, Finding, Memory, Opinion, Rule, Scope};
use backburn_guard::{LogFilter, StoreLocation};
use serde_json::json;
use support::{Rig, builder_in};

#[derive(serde::Deserialize)]
#[serde(deny_unknown_fields)]
struct Fragile {
    most: u64,
}

impl Rule for Fragile {
    fn judge(&self, case: &Case, memory: &mut Memory) -> Result<Opinion, Fault> {
        let count: u64 = memory.read(Scope::Session, "count")?.unwrap_or(0);
        memory.set(Scope::Session, "count", count + 1);
        match case.call.unwrap().tool {
            "panic" => panic!("on purpose"),
            "fail" => Err(Fault("on purpose".into())),
            _ if count >= self.most => Ok(Finding::new(Ask, "too many", "").into()),
            _ => Ok(Opinion::default()),
        }
    }
}

const POLICY: &str = "defaults: false\npolicies: {own: {use: fragile, with: {most: 2}}}";

#[test]
fn errors_never_allow_when_a_rule_fails_or_panics_and_nothing_is_remembered() {
    for in_memory in [true, false] {
        let rig = Rig::with(|builder, _| {
            let builder = builder.rule::<Fragile>("fragile").policy_text(POLICY);
            if in_memory { builder.store(StoreLocation::Memory) } else { builder }
        });
        let verdicts = ["work", "panic", "fail", "work", "work"].map(|tool| rig.call(tool, json!({})).verdict);
        assert_eq!(verdicts, [Allow, Deny, Deny, Allow, Ask]);
        assert_eq!(rig.guard.log(&LogFilter::default()).unwrap().len(), 5);
    }
}

#[test]
fn its_settings_and_name_are_checked_and_an_agent_cannot_use_it() {
    let folder = tempfile::tempdir().unwrap();
    let error = |name, policy: &str| {
        builder_in(folder.path()).rule::<Fragile>(name).policy_text(policy).open().err().unwrap().to_string()
    };
    assert!(error("fragile", &POLICY.replace("most", "mots")).contains("did you mean `most`"));
    assert!(error("fragil", POLICY).contains("did you mean `fragil`"));
    assert!(error("limit", "").contains("another name"));

    let rig = Rig::with(|builder, _| builder.rule::<Fragile>("fragile").policy_text(""));
    assert_eq!(rig.call("add_policy", json!({"name": "p", "use": "fragile", "with": {"most": 1}})).verdict, Deny);
}
