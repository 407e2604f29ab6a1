//! What a call does, whichever tool or command it came through.

use std::path::PathBuf;

use compact_str::CompactString;
use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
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
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Effects(u16);

impl Effects {
    pub const ANYTHING: Self = Self::of(&Effect::ALL);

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

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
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
    /// The id of a record.
    Id,
}

impl TargetKind {
    pub fn name(self) -> &'static str {
        match self {
            Self::Address => "address",
            Self::Host => "host",
            Self::Path => "path",
            Self::Account => "account",
            Self::Repository => "repository",
            Self::Id => "id",
        }
    }
}

/// Who or what a call acts on.
#[derive(Clone, Debug, PartialEq)]
pub struct Target {
    pub kind: TargetKind,
    pub value: String,
    /// What the call does to it.
    pub effects: Effects,
    /// The argument that it came from.
    pub argument: CompactString,
    /// For a path: every place that it may lead to, links followed. Filled in by the resolve step.
    pub resolved: Vec<PathBuf>,
}

/// What a result brings into the session.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Brings {
    /// Text that someone other than the person wrote.
    pub third_party: bool,
    pub private: bool,
}

impl Brings {
    pub const ANYTHING: Self = Self { third_party: true, private: true };
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Action {
    pub effects: Effects,
    pub targets: Vec<Target>,
    pub brings: Brings,
}
