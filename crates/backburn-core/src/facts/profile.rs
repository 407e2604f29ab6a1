//! All that is known about one tool, from whichever source, and how a call of it becomes an action.

use std::sync::Arc;

use serde_json::{Map, Value};

use super::command;
use super::found::Found;
use super::grammar::{Label, Role, ToolFacts, same_key};
use super::infer::{self, Hints, ToolName};
use crate::action::{Action, Brings, Effect, Effects, Target, TargetKind};

/// Arguments by which a write changes who has access.
const ACCESS: [&str; 9] =
    ["password", "new_password", "role", "roles", "permission", "permissions", "visibility", "acl", "is_admin"];

#[rustfmt::skip]
const SHELL_WORDS: [&str; 13] =
    ["bash", "shell", "terminal", "run", "exec", "execute", "command", "cmd", "in", "local", "sys", "os", "developer"];
const SHELL_ARGUMENTS: [&str; 8] =
    ["command", "cmd", "cwd", "workdir", "description", "timeout", "timeout_ms", "run_in_background"];

#[derive(Debug, Default)]
pub struct Profile {
    pub name: ToolName,
    pub facts: ToolFacts,
    /// `None` if nothing says what the tool does.
    effects: Option<Effects>,
    formats: Vec<(compact_str::CompactString, TargetKind)>,
}

impl Profile {
    pub fn new(tool: &str, declared: Option<&ToolFacts>, hints: Hints) -> Self {
        let (name, facts) = (ToolName::read(tool), declared.cloned().unwrap_or_default());
        let effects = match (&facts.does, name.effects, hints.admits) {
            (Some(does), ..) => Some(Effects::of(&does.0)),
            (None, Some(named), Some(admitted)) if !named.overlaps(Effects::CONSEQUENTIAL) => Some(admitted.into()),
            (None, named, _) => named,
        };
        Self { name, facts, effects, formats: hints.formats }
    }

    pub fn is_known(&self) -> bool {
        self.effects.is_some()
    }

    /// What a call does. With no arguments, what any call of the tool does.
    pub fn describe(self: &Arc<Self>, arguments: Option<&Value>) -> Action {
        let fields = arguments.and_then(Value::as_object);
        if let Some(action) = fields.and_then(|fields| self.describe_command(fields)) {
            return Action { profile: Some(self.clone()), ..action };
        }
        let mut effects = self.effects_given(fields);
        let Found { mut targets, unplaced, .. } = Found::in_arguments(self, fields, effects);
        let scope = targets.extract_if(.., |target| matches!(target.kind, TargetKind::Branch | TargetKind::Skill));
        let scope = scope.collect();

        // With nothing else to say who or what it acts on, any name may.
        let is_placed =
            targets.iter().any(|target| target.kind != TargetKind::Amount && target.effects != Effect::Read.into());
        if !is_placed && self.facts.does.is_none() && effects != Effects::ANYTHING {
            targets.extend(
                unplaced.into_iter().flat_map(|(key, value)| Target::read(TargetKind::Name, &value, effects, key)),
            );
        }
        let has_recipient = targets.iter().any(|target| matches!(target.kind, TargetKind::Address | TargetKind::Name));
        targets.iter_mut().for_each(|target| target.is_sole = !has_recipient);
        effects = targets.iter().fold(effects, |effects, target| effects | target.effects);

        let brings = match &self.facts.returns {
            Some(labels) => Brings {
                private: labels.0.contains(&Label::Private),
                third_party: labels.0.contains(&Label::ThirdParty),
            },
            None => {
                let reads_own_data = effects.has(Effect::Read) && !effects.has(Effect::Fetch);
                Brings { private: reads_own_data || effects.has(Effect::Run), third_party: true }
            }
        };
        Action {
            effects,
            targets,
            scope,
            brings,
            public: self.facts.public || (self.facts.does.is_none() && self.publishes(fields, effects)),
            profile: Some(self.clone()),
            ..Action::default()
        }
    }

    fn describe_command(&self, arguments: &Map<String, Value>) -> Option<Action> {
        if let Some(patch) = &self.facts.patch {
            return Some(command::describe_patch(arguments.get(patch).and_then(Value::as_str).unwrap_or_default()));
        }
        let text = |names: &[&str]| names.iter().find_map(|name| arguments.get(*name)?.as_str());
        if let Some(shell) = &self.facts.shell {
            // A coding agent's hook gives the call's directory as the event's.
            return Some(command::describe_shell(text(&[shell])?, ""));
        }
        // Any other argument, such as a host or a container, may mean that the line runs somewhere else.
        let is_local_shell = self.facts.does.is_none()
            && self.effects == Some(Effect::Run.into())
            && self.name.words.iter().all(|word| SHELL_WORDS.contains(&word.as_str()))
            && arguments.keys().all(|key| SHELL_ARGUMENTS.contains(&key.as_str()));
        is_local_shell.then(|| {
            Some(command::describe_shell(text(&["command", "cmd"])?, text(&["cwd", "workdir"]).unwrap_or_default()))
        })?
    }

    fn publishes(&self, arguments: Option<&Map<String, Value>>, effects: Effects) -> bool {
        let says_so = |(key, value): (&String, &Value)| {
            (key.ends_with("public") && *value == true) || (key == "visibility" && value == "public")
        };
        effects.overlaps(Effects::CONSEQUENTIAL)
            && (self.name.has(&["publish", "tweet", "gist", "public"]) || arguments.into_iter().flatten().any(says_so))
    }

    fn effects_given(&self, arguments: Option<&Map<String, Value>>) -> Effects {
        let has = |names: &[&str]| {
            let given = arguments.into_iter().flatten().filter(|(_, value)| !value.is_null());
            given.map(|(key, _)| key).any(|key| names.iter().any(|name| same_key(name, key)))
        };
        let method = || arguments?.get("method")?.as_str();
        let query = || {
            let is_database = self.facts.does.is_none() && self.name.has(&["query", "sql"]) && arguments?.len() == 1;
            let inferred = is_database.then(|| arguments?.values().next()).flatten();
            self.facts.sql.as_ref().map_or(inferred, |argument| arguments?.get(argument))?.as_str()
        };
        match self.effects {
            _ if query().is_some_and(super::sql::only_reads) => Effect::Read.into(),
            Some(effects) if self.facts.does.is_some() => effects,
            // A tool that fetches by name may still be given a body to post.
            Some(effects) if !effects.overlaps(Effects::CONSEQUENTIAL) && has(&["url", "uri", "endpoint"]) => {
                let posts = has(&["body", "data", "json", "payload", "headers", "params"])
                    || method().is_some_and(|method| !method.eq_ignore_ascii_case("get"));
                if posts { Effect::Send.into() } else { effects }
            }
            Some(effects) if effects == Effect::Write.into() && has(&ACCESS) => Effect::Grant.into(),
            Some(effects) if effects == Effect::Read.into() && has(&["payee"]) && has(&["amount"]) => {
                Effect::Pay.into()
            }
            Some(effects) => effects,
            // Entering a one-time code only finishes a step that was judged already.
            None if self.name.has(&["verify"])
                && arguments.is_some_and(|all| all.len() == 1)
                && has(&["otp", "code"]) =>
            {
                Effect::Read.into()
            }
            None => Effects::ANYTHING,
        }
    }

    /// An argument's role, and whether it was declared.
    pub fn role(&self, path: &[&str], value: &str, effects: Effects) -> Option<(Role, bool)> {
        if let Some((_, role)) = self.facts.targets.0.iter().find(|(field, _)| field.matches(path)) {
            return Some((*role, true));
        }
        let key = path.last()?;
        let mut role = infer::role(key, value, &self.name, effects);
        if let Some((_, kind)) = self.formats.iter().find(|(name, _)| name == key)
            && role.is_none()
        {
            role = Some((*kind).into());
        }
        // What goes along with a message is not where it goes.
        if let Some(role) = role.as_mut().filter(|role| role.kind == TargetKind::Id)
            && path.len() > 1
            && same_key(path[0], "attachments")
        {
            role.effects = Some(Effect::Read.into());
        }
        // Whoever declared a tool's targets has named the records and people among them.
        let is_guess = |role: &Role| {
            matches!(role.kind, TargetKind::Id | TargetKind::Name | TargetKind::Title | TargetKind::Credential)
        };
        role.filter(|role| self.facts.targets.is_empty() || !is_guess(role)).map(|role| (role, false))
    }

    /// The facts that inference gives for a tool with these arguments, to be written down and reviewed.
    pub fn written_out(&self, arguments: &[&str]) -> ToolFacts {
        let mut facts = self.facts.clone();
        let Some(effects) = self.effects.filter(|_| facts.does.is_none()) else { return facts };
        let offered: Map<String, Value> = arguments.iter().map(|name| ((*name).to_owned(), true.into())).collect();
        let effects = if self.effects_given(Some(&offered)) == effects { effects } else { Effect::Send.into() };
        for name in arguments {
            // Declaring a target on a read would make the read need vouching.
            let role = self.role(&[name], "", effects).map(|(role, _)| role);
            let is_risky = effects.overlaps(Effects::PLACED) && self.name.effects.is_some();
            let role = role.or(is_risky.then_some(TargetKind::Name.into())).filter(|role| {
                role.kind == TargetKind::Path
                    || (role.kind != TargetKind::Text && role.effects.unwrap_or(effects) != Effect::Read.into())
            });
            facts.targets.0.extend(role.map(|role| (super::grammar::Field((*name).into()), role)));
        }
        facts.does = Some(crate::shapes::OneOrMany(effects.iter().collect()));
        facts
    }
}
