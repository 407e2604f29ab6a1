//! One entry of `only` or `never`, and how a call breaks it.

use serde::Deserialize;

use super::created;
use super::operation::Operation;
use super::pattern::{Fit, Patterns};
use super::touch::{self, Kind, Touch};
use crate::action::{Effect, Effects};
use crate::glob::ToolPattern;
use crate::memory::{Fault, Memory};
use crate::problem::Problem;
use crate::rules::Case;
use crate::shapes::OneOrMany;
use crate::text;

type Names = Option<OneOrMany<String>>;

/// Some calls, and targets or operations. `*` in a name is any run of characters.
#[derive(Deserialize, schemars::JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(rename = "AccessEntry")]
pub struct Entry {
    /// The effects that the entry is about. `write` covers `delete` and `grant`, and `read` covers `fetch`. By default all.
    to: Option<OneOrMany<Effect>>,
    /// The tools that the entry is about. By default all of the policy's.
    tools: Option<OneOrMany<ToolPattern>>,
    /// Repositories, as `owner/name`, `host/path` or URLs.
    repository: Names,
    /// Branches of remote repositories.
    branch: Names,
    /// Files, and folders with all beneath them. A relative path starts at the project's root.
    path: Names,
    /// Folders that a shell line changes to, with all beneath them.
    directory: Names,
    /// Ids of records, such as documents, drafts and events.
    id: Names,
    /// Mail addresses.
    address: Names,
    /// Sites.
    host: Names,
    /// People, channels and other things that go by name.
    name: Names,
    /// Skills that the agent loads, or that a prompt calls with `/name`.
    skill: Names,
    /// Commands of a shell line, such as `gh pr merge*`.
    command: Names,
    /// Under `never`: dangerous operations.
    operation: Option<OneOrMany<Operation>>,
    /// Under `only`, beside `id` or `path`: also allow what this session created. The default is `false`.
    #[serde(default)]
    created: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum List {
    Only,
    Never,
}

/// An entry, ready to judge.
pub struct Check {
    list: List,
    effects: Option<Effects>,
    pub tools: Vec<ToolPattern>,
    /// The tools were picked by name, so each of their calls has to show a target.
    needs_target: bool,
    targets: Vec<Patterns>,
    operations: Vec<Operation>,
    pub allows_created: bool,
}

pub struct Breach {
    /// If not, the call may be within the entry, and nothing shows that it is.
    pub is_certain: bool,
    /// The rest of a sentence that opens with the tool's name.
    pub what: String,
}

fn covered(effect: Effect) -> Effects {
    match effect {
        Effect::Read => Effects::of(&[Effect::Read, Effect::Fetch]),
        Effect::Write => Effects::of(&[Effect::Write, Effect::Delete, Effect::Grant]),
        other => other.into(),
    }
}

impl Entry {
    pub fn or_to(self, effect: Effect) -> Self {
        Self { to: self.to.or(Some(OneOrMany(vec![effect]))), ..self }
    }

    pub fn compile(self, list: List, policy_names_tools: bool) -> Result<Check, Problem> {
        let refuse = |key: &str, message: &str, help: &str| Err(Problem::new(message).help(help).under(&[key]));
        let lengths = [
            ("to", self.to.as_ref().map(|effects| effects.0.len())),
            ("tools", self.tools.as_ref().map(|tools| tools.0.len())),
            ("operation", self.operation.as_ref().map(|operations| operations.0.len())),
        ];
        if let Some((key, _)) = lengths.iter().find(|(_, length)| *length == Some(0)) {
            return refuse(
                key,
                "an empty list makes the entry apply to nothing",
                "name something, or leave the key out",
            );
        }
        if list == List::Only && self.operation.is_some() {
            return refuse("operation", "operations can only be refused", "move this under `never`");
        }
        if self.created && (list == List::Never || (self.id.is_none() && self.path.is_none())) {
            return refuse(
                "created",
                "`created` adds to an `id` or `path` list under `only`",
                "write `id: []` to allow nothing else",
            );
        }
        let named = [
            (Kind::Repository, self.repository),
            (Kind::Branch, self.branch),
            (Kind::Path, self.path),
            (Kind::Directory, self.directory),
            (Kind::Id, self.id),
            (Kind::Address, self.address),
            (Kind::Host, self.host),
            (Kind::Name, self.name),
            (Kind::Skill, self.skill),
            (Kind::Command, self.command),
        ];
        let targets = named.into_iter().filter_map(|(kind, names)| Some(Patterns::read(kind, &names?.0, list)));
        let check = Check {
            list,
            effects: self.to.map(|to| to.0.into_iter().map(covered).fold(Effects::default(), |all, one| all | one)),
            needs_target: policy_names_tools || self.tools.is_some(),
            tools: self.tools.unwrap_or_default().0,
            targets: targets.collect::<Result<_, _>>()?,
            operations: self.operation.unwrap_or_default().0,
            allows_created: self.created,
        };
        match list {
            List::Only if check.targets.is_empty() => {
                Err(Problem::new("the entry names no targets").help("add a list such as `repository`, `path` or `id`"))
            }
            List::Never if check.is_blanket() && check.effects.is_none() && !check.needs_target => {
                Err(Problem::new("the entry is empty")
                    .help("name `tools`, effects under `to`, targets or an `operation`"))
            }
            _ => Ok(check),
        }
    }
}

impl Check {
    fn is_blanket(&self) -> bool {
        self.targets.is_empty() && self.operations.is_empty()
    }

    /// The weightiest of these effects that the entry is about.
    fn concern(&self, effects: Effects) -> Option<Effect> {
        effects.iter().filter(|effect| self.effects.is_none_or(|own| own.has(*effect))).last()
    }

    /// At most one certain and one doubtful breach for each kind of target.
    pub fn breaches(&self, case: &Case, memory: &Memory) -> Result<Vec<Breach>, Fault> {
        let mut breaches = Vec::new();
        if !self.tools.is_empty() && !case.call.is_some_and(|call| call.matches_any(&self.tools)) {
            return Ok(breaches);
        }
        let mut certain = |what: String| breaches.push(Breach { is_certain: true, what });
        if self.is_blanket() && case.call.is_some() {
            let effects = case.action.scope.iter().fold(case.action.effects, |all, target| all | target.effects);
            match (self.effects, self.concern(effects)) {
                (None, _) => certain("is restricted".into()),
                (_, Some(effect)) => certain(format!("would {} something, which is restricted", verb(effect))),
                (_, None) => {}
            }
        }
        for operation in self.operations.iter().filter(|operation| operation.is_in(case.action)) {
            certain(format!("would {}, which is restricted", operation.phrase()));
        }
        for patterns in &self.targets {
            let (mut broken, mut doubted) = (false, false);
            for touch in touch::all(patterns.kind, case, self.needs_target) {
                let Some(effect) = self.concern(touch.effects) else { continue };
                let is_certain = match (self.list, patterns.fit(&touch, case)) {
                    (List::Only, Fit::Inside) | (List::Never, Fit::Outside) => continue,
                    _ if self.allows_created && created::holds(patterns.kind, &touch, case, memory)? => continue,
                    (_, fit) => fit != Fit::Unknown,
                };
                if !std::mem::replace(if is_certain { &mut broken } else { &mut doubted }, true) {
                    breaches.push(Breach { is_certain, what: self.describe(patterns, &touch, effect, is_certain) });
                }
            }
        }
        let code_may_break_it = !self.operations.is_empty()
            || self.targets.iter().any(|patterns| patterns.kind.is_open_to_code())
            || (self.is_blanket() && self.effects.is_some());
        if breaches.is_empty() && code_may_break_it && touch::is_opaque(case) {
            breaches.push(Breach { is_certain: false, what: "runs code whose effects can't be worked out".into() });
        }
        Ok(breaches)
    }

    fn describe(&self, patterns: &Patterns, touch: &Touch, effect: Effect, is_certain: bool) -> String {
        let kind = patterns.kind.name();
        let verb = match patterns.kind {
            Kind::Directory => "change to",
            Kind::Skill => "load",
            Kind::Command => "run",
            _ => verb(effect),
        };
        let target = match (touch.is_known, touch.value.as_ref()) {
            (true, value) => format!("the {kind} {}", text::quote(value)),
            (false, "") => format!("an unnamed {kind}"),
            (false, written) => format!("an unknown {kind} ({})", text::quote(written)),
        };
        let created = self.allows_created.then_some("what this session created");
        let listed = patterns.shown().chain(created).collect::<Vec<_>>().join(", ");
        let listed = text::shorten(&listed, 300);
        match (self.list, is_certain) {
            (List::Only, _) if listed.is_empty() => format!("would {verb} {target}, and none is allowed"),
            (List::Only, _) => format!("would {verb} {target}, and only these are allowed: {listed}"),
            (List::Never, true) => format!("would {verb} {target}, which is restricted"),
            (List::Never, false) => format!("would {verb} {target}, which may take in one of these: {listed}"),
        }
    }
}

fn verb(effect: Effect) -> &'static str {
    match effect {
        Effect::Write => "write to",
        Effect::Send => "send to",
        Effect::Grant => "change access to",
        other => other.name(),
    }
}
