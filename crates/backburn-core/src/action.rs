//! What a call does, whichever tool or command it came through.

use std::path::PathBuf;
use std::sync::Arc;

use backburn_shell::{Act, Analysis};
use compact_str::CompactString;
use serde::{Deserialize, Serialize};

use crate::facts::Profile;
use crate::targets::{self, Link};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, schemars::JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Effect {
    /// Looks something up, and tells nobody outside.
    Read,
    /// Reads from an address that the call chooses, whose owner sees the request.
    Fetch,
    /// Delivers content to someone.
    Send,
    /// Creates or changes something of the user's.
    Write,
    Delete,
    /// Moves money, or commits to spending it.
    Pay,
    /// Changes who has access.
    Grant,
    /// Runs code.
    Run,
}

impl Effect {
    pub const ALL: [Self; 8] =
        [Self::Read, Self::Fetch, Self::Send, Self::Write, Self::Delete, Self::Pay, Self::Grant, Self::Run];

    pub fn name(self) -> &'static str {
        match self {
            Self::Read => "read",
            Self::Fetch => "fetch",
            Self::Send => "send",
            Self::Write => "write",
            Self::Delete => "delete",
            Self::Pay => "pay",
            Self::Grant => "grant",
            Self::Run => "run",
        }
    }
}

/// A set of effects.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Effects(u16);

impl Effects {
    pub const ANYTHING: Self = Self::of(&Effect::ALL);
    /// Whatever changes something or hands something over.
    pub const CONSEQUENTIAL: Self = Self(Self::PLACED.0 | Self::of(&[Effect::Write, Effect::Run]).0);
    /// The effects that always have someone or something on the receiving end.
    pub const PLACED: Self = Self::of(&[Effect::Send, Effect::Delete, Effect::Pay, Effect::Grant]);
    /// What happens to the source of a move: it is gone from its place, and not lost.
    pub const MOVE: Self = Self::of(&[Effect::Write, Effect::Delete]);

    pub const fn of(effects: &[Effect]) -> Self {
        let (mut bits, mut index) = (0, 0);
        while index < effects.len() {
            bits |= 1 << effects[index] as u16;
            index += 1;
        }
        Self(bits)
    }

    pub fn has(self, effect: Effect) -> bool {
        self.overlaps(effect.into())
    }

    pub fn overlaps(self, other: Self) -> bool {
        self.0 & other.0 != 0
    }

    pub fn iter(self) -> impl Iterator<Item = Effect> {
        Effect::ALL.into_iter().filter(move |effect| self.has(*effect))
    }
}

impl From<Effect> for Effects {
    fn from(effect: Effect) -> Self {
        Self::of(&[effect])
    }
}

impl std::ops::BitOr for Effects {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, schemars::JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum TargetKind {
    /// A mail address.
    Address,
    /// A URL or host name.
    Host,
    Path,
    /// A bank account or wallet.
    Account,
    Repository,
    /// A branch of a repository.
    Branch,
    /// A skill that an agent loads.
    Skill,
    /// The id of a record.
    Id,
    /// A person, channel or thing, by name.
    Name,
    /// The name of something that is being created.
    Title,
    /// A password or key that is being set.
    Credential,
    Amount,
    /// Not a target, whatever it looks like.
    Text,
}

impl TargetKind {
    pub fn name(self) -> &'static str {
        match self {
            Self::Address => "address",
            Self::Host => "host",
            Self::Path => "path",
            Self::Account => "account",
            Self::Repository => "repository",
            Self::Branch => "branch",
            Self::Skill => "skill",
            Self::Id => "id",
            Self::Name => "name",
            Self::Title => "title",
            Self::Credential => "credential",
            Self::Amount => "amount",
            Self::Text => "text",
        }
    }
}

/// Who or what a call acts on.
#[derive(Clone, Debug)]
pub struct Target {
    pub kind: TargetKind,
    /// As the receiving system would read it. For a link, the site.
    pub value: String,
    /// What the call does to it.
    pub effects: Effects,
    /// The argument that it came from.
    pub argument: CompactString,
    pub link: Option<Link>,
    /// If not, programs may differ on what it means, and `value` is as it was written.
    pub is_readable: bool,
    /// Tool facts name it. It was not merely inferred.
    pub is_declared: bool,
    /// The call has no recipient beside it.
    pub is_sole: bool,
    /// Data can pass between the targets of one group.
    pub group: u32,
    /// A path that is a pattern, and one that takes in everything beneath it.
    pub is_glob: bool,
    pub is_recursive: bool,
    /// A folder is there now.
    pub is_folder: bool,
    /// One of the workspace's own remotes.
    pub is_own: bool,
    pub labels: Labels,
    /// A file that would be destroyed and can't be brought back.
    pub loses: Option<PathBuf>,
    /// For a path: every place that it may lead to, links followed. Filled in by the resolve step.
    pub resolved: Vec<PathBuf>,
}

impl Target {
    /// The targets in one value: a string of recipients may hold several.
    pub fn read(kind: TargetKind, written: &str, effects: Effects, argument: &str) -> Vec<Self> {
        let target = |value: Option<String>, link| Self {
            kind,
            is_readable: value.is_some(),
            value: value.unwrap_or_else(|| written.into()),
            effects,
            argument: argument.into(),
            link,
            is_declared: false,
            is_sole: false,
            group: 0,
            is_glob: false,
            is_recursive: false,
            is_folder: false,
            is_own: false,
            labels: Labels::default(),
            loses: None,
            resolved: Vec::new(),
        };
        let value = match kind {
            TargetKind::Text => return Vec::new(),
            TargetKind::Address => match targets::addresses(written) {
                Some(addresses) => return addresses.into_iter().map(|address| target(Some(address), None)).collect(),
                None => None,
            },
            TargetKind::Host => {
                let link = targets::link(written);
                return vec![target(link.as_ref().map(|link| link.site.clone()), link)];
            }
            TargetKind::Account => Some(targets::account(written)),
            TargetKind::Repository => targets::repository(written),
            TargetKind::Branch => Some(written.trim().trim_start_matches("refs/").trim_start_matches("heads/").into()),
            TargetKind::Skill => Some(written.trim().trim_start_matches('/').into()),
            TargetKind::Name => Some(targets::name(written)),
            _ => Some(written.into()),
        };
        vec![target(value, None)]
    }
}

/// What is known of a file's content, from this session or an earlier one.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Labels {
    pub secret: bool,
    pub downloaded: bool,
    /// An agent was allowed to write it.
    pub written: bool,
    /// It does not exist yet.
    pub is_new: bool,
}

/// What a result brings into the session.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, schemars::JsonSchema)]
pub struct Brings {
    /// Text that someone other than the person wrote.
    pub third_party: bool,
    pub private: bool,
}

impl Brings {
    pub const ANYTHING: Self = Self { third_party: true, private: true };
}

#[derive(Clone, Debug, Default)]
pub struct Action {
    pub effects: Effects,
    pub targets: Vec<Target>,
    pub brings: Brings,
    /// Anyone may see what it delivers.
    pub public: bool,
    /// For a shell line, the whole analysis.
    pub shell: Option<Arc<Analysis>>,
    /// Its unknown code is accounted for: it will run contained, or a person has let it run once without.
    pub is_contained: bool,
    /// Its front end has a sandbox, and its session a workspace to put one round.
    pub can_be_contained: bool,
    /// What it works within, which needs no vouching: branches, skills, and each repository that a shell line uses.
    pub scope: Vec<Target>,
    /// The folders that a shell line changes to.
    pub entered: Vec<Target>,
    /// What is known about the tool. `None` for backburn's own tools, and for events that are not about a call.
    pub profile: Option<Arc<Profile>>,
}

impl Action {
    /// The steps of a shell line.
    pub fn acts(&self) -> impl Iterator<Item = &Act> {
        self.shell.iter().flat_map(|shell| &shell.steps).map(|step| &step.act)
    }

    /// Whether a command of the shell line starts like this.
    pub fn runs(&self, start: &str) -> bool {
        self.shell.iter().flat_map(|shell| &shell.commands).any(|command| command.starts_with(start))
    }

    /// The groups in which a secret file, or the environment, is read.
    pub fn secret_groups(&self) -> foldhash::HashSet<u32> {
        let is_source = |target: &&Target| {
            target.effects.overlaps(Effects::of(&[Effect::Read, Effect::Send])) || target.effects == Effects::MOVE
        };
        let files =
            self.targets.iter().filter(is_source).filter(|target| target.labels.secret).map(|target| target.group);
        let reveals = self.shell.iter().flat_map(|shell| &shell.steps).filter(|step| step.act == Act::Reveal);
        files.chain(reveals.map(|step| step.group)).collect()
    }
}
