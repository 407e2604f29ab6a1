//! The generated docs are current, and every example in the docs loads.
//!
//!     UPDATE_DOCS=1 cargo test -p backburn-core --test docs
#![allow(clippy::unwrap_used, clippy::panic)]

use std::fs;
use std::path::{Path, PathBuf};

use backburn_core::policy::{PolicyFile, Reference, policy_schema};
use backburn_core::rules::RULES;
use serde_json::{Value, json};

const START: &str = "<!-- generated -->\n";
const END: &str = "<!-- end generated -->";
const TOP_KEYS: [&str; 5] = ["policies:", "tools:", "trust:", "defaults:", "settings:"];

fn repository() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..")
}

fn assert_current(file: &str, wanted: impl Fn(&str) -> String) {
    let path = repository().join(file);
    let text = fs::read_to_string(&path).unwrap_or_default();
    if std::env::var_os("UPDATE_DOCS").is_some() {
        fs::write(&path, wanted(&text)).unwrap();
    } else {
        assert!(text == wanted(&text), "{file} is out of date: UPDATE_DOCS=1 cargo test -p backburn-core --test docs");
    }
}

fn assert_section_current(file: &str, generated: &str) {
    assert_current(file, |text| {
        let (before, rest) = text.split_once(START).unwrap_or_else(|| panic!("{file} has no generated section"));
        format!("{before}{START}{generated}{END}{}", rest.split_once(END).unwrap().1)
    });
}

/// The YAML blocks that are policy files. A block of another kind says so after `yaml` in its fence.
fn examples(markdown: &str) -> Vec<&str> {
    let blocks = markdown.split("```yaml\n").skip(1).map(|rest| rest.split("```").next().unwrap());
    blocks.filter(|block| block.lines().any(|line| TOP_KEYS.iter().any(|key| line.starts_with(key)))).collect()
}

fn validator() -> impl Fn(&Value) -> Result<(), String> {
    let (mut schemas, mut compiler) = (boon::Schemas::new(), boon::Compiler::new());
    compiler.add_resource("urn:policy", policy_schema()).unwrap();
    let index = compiler.compile("urn:policy", &mut schemas).unwrap();
    move |value| schemas.validate(value, index).map_err(|error| format!("{error:#}"))
}

fn pages(folder: &Path) -> Vec<PathBuf> {
    let entries = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    let found = entries.flat_map(|path| if path.is_dir() { pages(&path) } else { vec![path] });
    found.filter(|path| path.extension().is_some_and(|end| end == "md")).collect()
}

#[test]
fn the_reference_and_the_schema_are_current() {
    let mut index = String::from("| Rule | What it does |\n|---|---|\n");
    for rule in RULES.iter().map(Reference::of) {
        assert_section_current(&format!("docs/rules/{}.md", rule.name), &rule.markdown());
        index += &format!("| [`{0}`](rules/{0}.md) | {1} |\n", rule.name, rule.summary);
    }
    assert_section_current("docs/policies.md", &index);
    assert_current("docs/policy.schema.json", |_| format!("{:#}\n", policy_schema()));
}

#[test]
fn every_rule_has_an_example_and_explains_each_setting() {
    for rule in RULES.iter().map(Reference::of) {
        assert!(examples(&rule.about).iter().any(|example| example.contains(&format!("use: {}", rule.name))));
        for setting in rule.settings {
            assert!(
                !setting.meaning.replace("Required.", "").trim().is_empty(),
                "{}: {} is not explained",
                rule.name,
                setting.key
            );
        }
    }
}

#[test]
fn every_example_in_the_docs_loads_and_fits_the_schema() {
    let validate = validator();
    let mut loaded = 0;
    for page in pages(&repository().join("docs")).into_iter().chain([repository().join("README.md")]) {
        for example in examples(&fs::read_to_string(&page).unwrap()) {
            PolicyFile::parse(&page.to_string_lossy(), example).unwrap_or_else(|error| panic!("{}", error.render()));
            let value: Value = serde_saphyr::from_str(example).unwrap();
            validate(&value).unwrap_or_else(|error| panic!("{}: {error}\n{example}", page.display()));
            loaded += 1;
        }
    }
    assert!(loaded > RULES.len());
}

#[test]
fn the_schema_refuses_what_the_loader_refuses() {
    let validate = validator();
    for policy in [
        json!({"use": "risk"}),
        json!({"use": "risk_score", "with": {"guard": "send", "treshold": 1}}),
        json!({"use": "risk_score", "with": {"guard": "send", "action": "allow"}}),
        json!({"use": "rule", "with": {"when": "true", "memory": {"n": {"count": true, "scope": "world"}}}}),
    ] {
        let file = json!({"policies": {"p": policy}});
        assert!(validate(&file).is_err() && PolicyFile::parse("p.yaml", &file.to_string()).is_err(), "{file}");
    }
}
