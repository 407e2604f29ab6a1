//! Tool facts as policy files and packs write them.

use std::fmt;

use serde::de::IntoDeserializer;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use crate::action::{Effect, Effects, TargetKind};
use crate::shapes::{Entries, OneOrMany};

/// What is declared about a tool. Whatever is left out is inferred.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, schemars::JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct ToolFacts {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub does: Option<OneOrMany<Effect>>,
    #[serde(skip_serializing_if = "Entries::is_empty")]
    pub targets: Entries<Field, Role>,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub public: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub returns: Option<OneOrMany<Label>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub vouches: Option<Entries<Field, TargetKind>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub claims: Option<OneOrMany<Field>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub secret: Option<OneOrMany<Field>>,
    /// The field of the result that holds the id of what the call created.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub creates: Option<OneOrMany<Field>>,
    /// The argument that holds SQL. A call whose SQL plainly only reads is a read.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub sql: Option<String>,
    /// The argument that holds a shell line, which runs on this machine. The line then says what the call does.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub shell: Option<String>,
    /// The argument that holds a patch.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub patch: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, schemars::JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Label {
    Private,
    ThirdParty,
}

/// `key`, `parent.key`, `.key` at the top only, `.` for the top itself, or `first+second` for two arguments joined.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, schemars::JsonSchema)]
#[serde(transparent)]
pub struct Field(pub String);

impl Field {
    /// `path` holds the keys that lead to a value, outermost first.
    pub fn matches(&self, path: &[&str]) -> bool {
        let (from_top, written) = self.0.strip_prefix('.').map_or((false, self.0.as_str()), |rest| (true, rest));
        let mut keys = path.iter().rev();
        let mut wanted = written.rsplit('.').filter(|key| !key.is_empty());
        wanted.all(|wanted| keys.next().is_some_and(|key| wanted == "*" || same_key(wanted, key)))
            && (!from_top || keys.next().is_none())
    }

    /// Whether the field is the one at `path`, or lies within it.
    pub fn is_within(&self, path: &[&str]) -> bool {
        let outer = self.0.match_indices('.').skip_while(|(at, _)| *at == 0).map(|(at, _)| Self(self.0[..at].into()));
        self.matches(path) || outer.into_iter().any(|field| field.matches(path))
    }

    pub fn joined(&self) -> Option<(&str, &str)> {
        self.0.split_once('+')
    }
}

/// Keys are compared without regard to letter case or separators.
pub fn same_key(one: &str, other: &str) -> bool {
    let letters = |key| str::bytes(key).filter(|byte| !b"_- ".contains(byte)).map(|byte| byte.to_ascii_lowercase());
    letters(one).eq(letters(other))
}

/// `KIND`, or `EFFECT KIND` where the effect on this target is not the tool's own.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Role {
    pub kind: TargetKind,
    pub effects: Option<Effects>,
}

impl From<TargetKind> for Role {
    fn from(kind: TargetKind) -> Self {
        Self { kind, effects: None }
    }
}

impl fmt::Display for Role {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.effects {
            Some(Effects::MOVE) => f.write_str("move ")?,
            Some(effects) => effects.iter().try_for_each(|effect| write!(f, "{} ", effect.name()))?,
            None => {}
        }
        f.write_str(self.kind.name())
    }
}

impl Serialize for Role {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

impl<'de> Deserialize<'de> for Role {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let written = String::deserialize(deserializer)?;
        let (effect, kind) =
            written.rsplit_once(' ').map_or((None, written.as_str()), |(effect, kind)| (Some(effect.trim()), kind));
        let effects = effect.map(|effect| match effect {
            "move" => Ok(Effects::MOVE),
            _ => Effect::deserialize(effect.into_deserializer()).map(Effects::from),
        });
        Ok(Self { effects: effects.transpose()?, kind: TargetKind::deserialize(kind.into_deserializer())? })
    }
}
