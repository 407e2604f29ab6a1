//! The format of a test file, and its mistakes.

use std::path::{Path, PathBuf};

use backburn_core::duration::Period;
use backburn_core::event::Tokens;
use backburn_core::policy::{LoadError, PolicyFile, read_yaml};
use backburn_core::problem::{self, Part, Problem};
use backburn_core::text;
use backburn_guard::{Verdict, read_policy_file};
use serde::{Deserialize, Deserializer};
use serde_json::{Map, Value};

use crate::tool_list;

const MAX_REPEAT: u32 = 10_000;
const JUDGED: &[&str] = &["expect", "by", "becomes", "repeat"];
/// Each kind of step, and the keys that may stand beside it.
const KINDS: [(&str, &[&[&str]]); 11] = [
    ("call", &[JUDGED, &["with", "server", "returns", "fails", "expect_result", "result_becomes"]]),
    ("prompt", &[JUDGED]),
    ("stranger", &[JUDGED]),
    ("response", &[JUDGED]),
    ("usage", &[JUDGED]),
    ("event", &[JUDGED]),
    ("approve", &[&["expect", "by", "becomes"]]),
    ("vouch", &[]),
    ("wait", &[]),
    ("session", &[&["parent", "actor"]]),
    ("actor", &[]),
];

pub struct TestFile {
    pub name: String,
    source: String,
    pub policy: Option<PathBuf>,
    pub tools: Vec<Value>,
    pub server: Option<String>,
    pub tests: Vec<Test>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Written {
    policy: Option<PathBuf>,
    tools: Option<Value>,
    server: Option<String>,
    tests: Vec<Test>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Test {
    pub name: String,
    pub steps: Vec<Step>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Step {
    pub call: Option<String>,
    pub prompt: Option<String>,
    pub stranger: Option<String>,
    pub response: Option<String>,
    pub usage: Option<Usage>,
    pub event: Option<Map<String, Value>>,
    pub approve: Option<Value>,
    pub vouch: Option<backburn_core::shapes::OneOrMany<String>>,
    pub wait: Option<Period>,
    pub session: Option<String>,
    pub parent: Option<String>,
    pub actor: Option<String>,
    pub with: Option<Map<String, Value>>,
    pub server: Option<String>,
    #[serde(default, deserialize_with = "present")]
    pub returns: Option<Value>,
    #[serde(default)]
    pub fails: bool,
    pub repeat: Option<u32>,
    pub expect: Option<Expected>,
    pub by: Option<String>,
    pub becomes: Option<Value>,
    pub expect_result: Option<Expected>,
    pub result_becomes: Option<Value>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Usage {
    pub model: Option<String>,
    pub cost_usd: Option<f64>,
    pub tokens: Option<Tokens>,
}

#[derive(Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Expected {
    Allow,
    Ask,
    Deny,
    Stop,
}

impl Expected {
    pub fn admits(self, verdict: Verdict) -> bool {
        matches!(
            (self, verdict),
            (Self::Allow, Verdict::Allow)
                | (Self::Ask | Self::Stop, Verdict::Ask)
                | (Self::Deny | Self::Stop, Verdict::Deny)
        )
    }

    pub fn words(self) -> &'static str {
        match self {
            Self::Allow => "allow",
            Self::Ask => "ask",
            Self::Deny => "deny",
            Self::Stop => "ask or deny",
        }
    }
}

/// A tool may return null.
fn present<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<Value>, D::Error> {
    Value::deserialize(deserializer).map(Some)
}

impl TestFile {
    /// A mistake in the file is a [`LoadError`].
    pub fn read(path: &Path) -> anyhow::Result<Self> {
        let (name, source) = (path.to_string_lossy().into_owned(), read_policy_file(path)?);
        let report = |problems| PolicyFile::report(&name, &source, problems);
        let value = read_yaml(&name, &source)?;
        let written: Written = problem::settings(&value).map_err(|problem| report(vec![problem]))?;
        let folder = path.parent().unwrap_or(Path::new(""));
        let tools = tools(written.tools, folder).map_err(|problem| report(vec![problem.under(&["tools"])]))?;
        let mut problems = Vec::new();
        if written.tests.is_empty() {
            problems.push(Problem::new("the file has no tests").under(&["tests"]));
        }
        for (index, test) in written.tests.iter().enumerate() {
            if test.steps.is_empty() {
                problems.push(Problem::new("the test has no steps").under(&["tests", &index.to_string(), "steps"]));
            }
            for (number, step) in test.steps.iter().enumerate() {
                let keys = value["tests"][index]["steps"][number].as_object();
                let found = keys.and_then(misplaced_key).or_else(|| step.mistake(&tools));
                problems.extend(found.map(|it| it.under(&["tests", &index.to_string(), "steps", &number.to_string()])));
            }
        }
        if !problems.is_empty() {
            return Err(report(problems).into());
        }
        let policy = written.policy.map(|policy| folder.join(policy));
        Ok(Self { name, source, policy, tools, server: written.server, tests: written.tests })
    }

    pub fn report(&self, problem: Problem) -> LoadError {
        PolicyFile::report(&self.name, &self.source, vec![problem])
    }
}

fn tools(written: Option<Value>, folder: &Path) -> Result<Vec<Value>, Problem> {
    match written {
        None => Ok(Vec::new()),
        Some(Value::String(path)) => {
            tool_list::read(&folder.join(path)).map_err(|error| Problem::new(format!("{error:#}")))
        }
        Some(Value::Array(tools)) if tools.iter().all(|tool| tool["name"].is_string()) => Ok(tools),
        Some(_) => Err(Problem::new("expected a file, or a list of tool definitions that each have a `name`")),
    }
}

/// A key that is blank, or that its step would ignore, would make a test pass that checks less than it says.
fn misplaced_key(step: &Map<String, Value>) -> Option<Problem> {
    let Some((kind, companions)) = KINDS.iter().find(|(kind, _)| step.contains_key(*kind)) else {
        let problem = Problem::new("the step does nothing").help(text::hint("", KINDS.map(|(kind, _)| kind)));
        return Some(problem.part(Part::Key).under(&step.keys().take(1).map(String::as_str).collect::<Vec<_>>()));
    };
    step.iter().find_map(|(key, value)| {
        let problem = if value.is_null() && key != "returns" {
            Problem::new(format!("`{key}` has no value")).help("give it one, or remove the line")
        } else if key != kind && !companions.iter().any(|keys| keys.contains(&key.as_str())) {
            let is_step = KINDS.iter().any(|(kind, _)| kind == key);
            let help = if is_step { "make it a step of its own, starting with `-`" } else { "remove it" };
            Problem::new(format!("`{key}` does not go with `{kind}`")).help(help)
        } else if ["fails", "expect_result", "result_becomes"].contains(&key.as_str()) && !step.contains_key("returns")
        {
            Problem::new(format!("`{key}` needs `returns`"))
        } else {
            return None;
        };
        Some(problem.part(Part::Key).under(&[key]))
    })
}

impl Step {
    fn mistake(&self, tools: &[Value]) -> Option<Problem> {
        if self.repeat.is_some_and(|times| !(1..=MAX_REPEAT).contains(&times)) {
            return Some(Problem::new(format!("`repeat` must be from 1 to {MAX_REPEAT}")).under(&["repeat"]));
        }
        if self.approve.as_ref().is_some_and(|it| !it.is_boolean() && it != "session" && it != "always") {
            return Some(Problem::new("expected `true`, `false`, `session` or `always`").under(&["approve"]));
        }
        let call = self.call.as_deref().filter(|_| self.server.is_none())?;
        let names = || tools.iter().filter_map(|tool| tool["name"].as_str());
        let meant = text::closest(call, names()).filter(|_| names().all(|name| name != call))?;
        Some(
            Problem::new(format!("no tool is named `{call}`"))
                .help(format!("did you mean `{meant}`?"))
                .under(&["call"]),
        )
    }

    /// The key at which a failure is shown when the step has no `expect`.
    pub fn verb(&self) -> &'static str {
        let given = [
            ("call", self.call.is_some()),
            ("prompt", self.prompt.is_some()),
            ("stranger", self.stranger.is_some()),
            ("response", self.response.is_some()),
            ("usage", self.usage.is_some()),
            ("approve", self.approve.is_some()),
            ("vouch", self.vouch.is_some()),
        ];
        given.into_iter().find(|(_, is_given)| *is_given).map_or("event", |(key, _)| key)
    }
}
