//! How the levels add up. Each level can only add policies, and its facts and trust never reach a level above it.

use std::sync::Arc;

use compact_str::{CompactString, format_compact};
use serde::Serialize;
use serde_json::{Value, json};

use super::addition::Addition;
use super::file::{Mode, PolicyFile, Spec};
use super::settings::{Chosen, Settings};
use crate::facts::infer::Hints;
use crate::facts::{Profile, View};
use crate::glob::ToolPattern;
use crate::problem::Problem;
use crate::rules::additions::Additions;
use crate::rules::changed_tools::ChangedTools;
use crate::rules::flow::Flow;
use crate::rules::sandbox_requests::SandboxRequests;
use crate::rules::self_protection::SelfProtection;
use crate::rules::{CallName, Rule};
use crate::sensitive::Finder;
use crate::targets::Trusted;
use crate::text;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Level {
    /// Always on.
    Builtin,
    Managed,
    User,
    Project,
    Session,
}

pub struct Policy {
    pub name: CompactString,
    pub level: Level,
    pub spec: Spec,
    /// The name that its memory is kept under. No two policies share one.
    pub(crate) owner: CompactString,
    pub(crate) rule: Arc<dyn Rule>,
    /// It may also call out.
    pub(crate) may_modify: bool,
    /// Which of the set's views describes calls to it.
    pub(crate) view: usize,
}

impl Policy {
    /// The same for the same policy in any process.
    fn fingerprint(&self) -> CompactString {
        blake3::hash(json!([self.owner, self.spec]).to_string().as_bytes()).to_hex()[..12].into()
    }

    /// The built-in guards keep no count, and another front end may show them more, so they always judge.
    pub(crate) fn has_judged(&self, fingerprints: &str) -> bool {
        !fingerprints.is_empty() && self.level != Level::Builtin && fingerprints.contains(self.fingerprint().as_str())
    }
}

/// The policies that judge an event.
#[derive(Clone)]
pub struct PolicySet {
    pub(crate) policies: Vec<Arc<Policy>>,
    pub(crate) views: Vec<Arc<View>>,
    pub(crate) protection: Arc<SelfProtection>,
    pub settings: Settings,
    /// What the policies hide, which the log must hide too.
    pub hidden: Vec<Arc<dyn Finder>>,
    /// What an operator should know about how the files were applied.
    pub notices: Vec<String>,
}

impl PolicySet {
    pub fn new(protection: SelfProtection, managed: Option<&PolicyFile>, user: &PolicyFile) -> Self {
        let settings = user.settings.over(Settings::default());
        let settings = managed.map_or(settings, |managed| managed.settings.over(settings));
        let mut set = Self {
            policies: Vec::new(),
            views: Vec::new(),
            protection: Arc::new(protection),
            settings,
            hidden: Vec::new(),
            notices: Vec::new(),
        };

        let top = managed.unwrap_or(user);
        set.widen_view(top);
        let builtins: [(&str, Arc<dyn Rule>); 4] = [
            ("self_protection", set.protection.clone()),
            ("added_policies", Arc::new(Additions)),
            ("changed_tools", Arc::new(ChangedTools)),
            ("sandbox", Arc::new(SandboxRequests)),
        ];
        for (name, rule) in builtins {
            let spec = Spec { rule: name.into(), with: None, mode: Mode::Enforce };
            set.push(Level::Builtin, "builtin", name, spec, rule, false);
        }
        if top.defaults != Some(false) {
            let (level, origin) =
                if managed.is_some() { (Level::Managed, "managed defaults") } else { (Level::User, "defaults") };
            let spec = Spec { rule: "flow".into(), with: None, mode: Mode::Enforce };
            set.push(level, origin, "flow", spec, Arc::new(Flow::default()), true);
        }
        if let Some(managed) = managed {
            set.push_file(Level::Managed, "managed", managed, true);
            set.widen_view(user);
            if user.defaults == Some(false) && managed.defaults != Some(false) {
                set.notices
                    .push("`defaults: false` has no effect: the default policies belong to the managed file".into());
            }
        }
        set.push_file(Level::User, "user", user, true);
        set
    }

    /// Adds a project's file. Until the user trusts it, it has only the rights of a policy that an agent adds.
    pub fn add_project(&mut self, path: &str, file: &PolicyFile, trusted: bool) {
        let shown = text::visible(path);
        if trusted {
            self.widen_view(file);
        } else if !file.trust.is_empty() || !file.tools.is_empty() {
            self.notices
                .push(format!("{shown}: `trust` and `tools` are ignored until you run `backburn trust project`"));
        }
        if file.defaults == Some(false) || file.settings != Chosen::default() {
            self.notices.push(format!("{shown}: `defaults` and `settings` have no effect in a project's file"));
        }
        self.push_file(Level::Project, &format!("project {path}"), file, trusted);
    }

    pub fn add_to_session(&mut self, session: &str, addition: &Addition) -> Result<(), Problem> {
        let (spec, rule) = addition.build()?;
        self.push(Level::Session, &format!("session {session}"), &addition.name, spec, rule, false);
        Ok(())
    }

    pub fn policies(&self) -> impl Iterator<Item = &Policy> {
        self.policies.iter().map(Arc::as_ref)
    }

    /// What is known about a tool at the lowest level.
    pub fn profile(&self, call: CallName, hints: &Hints) -> Arc<Profile> {
        self.views.last().cloned().unwrap_or_default().profile(call, hints)
    }

    /// The `trust` entries that reach the lowest level.
    pub fn trusted(&self) -> &[Trusted] {
        self.views.last().map_or(&[], |view| &view.trust)
    }

    /// See [`Rule::gist`]. What the engine itself keeps counts whole.
    pub fn gist(&self, owner: &str, key: &str, stored: &Value) -> Option<Value> {
        let policy = self.policies().find(|policy| policy.owner == owner);
        policy.map_or_else(|| Some(stored.clone()), |policy| policy.rule.gist(key, stored))
    }

    pub fn fingerprints(&self) -> String {
        self.policies()
            .filter(|policy| policy.level != Level::Builtin)
            .map(|policy| policy.fingerprint() + " ")
            .collect()
    }

    /// Of these fingerprints, those of policies that can't tell this call from the same one under another server's name.
    pub fn blind_to_server(&self, fingerprints: &str, call: CallName) -> String {
        let is_blind = |policy: &&Policy| {
            let picks_server =
                |pattern: &ToolPattern| pattern.names_server() && pattern.matches(call.server, call.tool);
            !policy.rule.named_tools().into_iter().any(picks_server)
                && !self.views[policy.view].described().any(picks_server)
                && !json!(policy.spec.with).to_string().contains("server")
        };
        let judged = self.policies().filter(|policy| policy.has_judged(fingerprints));
        judged.filter(is_blind).map(|policy| policy.fingerprint() + " ").collect()
    }

    /// The answer to `list_policies`. Patterns to mask and a model's URL are left out, as they may spell out a secret.
    pub fn listing(&self) -> Value {
        let describe = |policy: &Policy| {
            let mut spec = policy.spec.clone();
            spec.with.iter_mut().for_each(|with| with.retain(|key, _| !["patterns", "hide", "url"].contains(&&**key)));
            json!({"name": policy.name, "level": policy.level, "use": spec.rule, "with": spec.with, "mode": spec.mode})
        };
        json!({"policies": self.policies().map(describe).collect::<Vec<_>>()})
    }

    /// Guarded names that look like misspellings of one of these tools.
    ///
    /// A name with no near miss may belong to another server, so it is not reported.
    pub(crate) fn near_misses(&self, offered: &[&str]) -> Vec<String> {
        let mut notices = Vec::new();
        for policy in self.policies() {
            for pattern in policy.rule.named_tools() {
                if !offered.iter().any(|tool| pattern.could_match(tool))
                    && let Some(meant) = text::closest(pattern.tool(), offered.iter().copied())
                {
                    let (name, pattern, meant) = (&policy.name, text::visible(pattern.as_str()), text::name(meant));
                    notices.push(format!(
                        "policy `{name}` names `{pattern}`, which matches no tool; did you mean `{meant}`?"
                    ));
                }
            }
        }
        notices
    }

    fn widen_view(&mut self, file: &PolicyFile) {
        if self.views.is_empty() || !file.tools.is_empty() || !file.trust.is_empty() {
            let view = self.views.last().cloned().unwrap_or_default();
            self.views.push(Arc::new(view.with(&file.tools, &file.trust)));
        }
    }

    fn push_file(&mut self, level: Level, origin: &str, file: &PolicyFile, may_modify: bool) {
        for (name, spec, rule) in &file.policies {
            self.push(level, origin, name, spec.clone(), rule.clone(), may_modify);
        }
    }

    fn push(&mut self, level: Level, origin: &str, name: &str, spec: Spec, rule: Arc<dyn Rule>, may_modify: bool) {
        // A name holds no colon, so the last one always ends the origin.
        let owner = format_compact!("{origin}:{name}");
        // Whoever may not modify may not blank the log either.
        self.hidden.extend(rule.hides().filter(|_| may_modify));
        let view = self.views.len().saturating_sub(1);
        self.policies.push(Arc::new(Policy { name: name.into(), level, spec, owner, rule, may_modify, view }));
    }
}
