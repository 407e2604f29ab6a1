//! Tokens. The store keeps only a hash of each secret, which is random and so needs no salt or stretching.

use backburn_core::duration::Period;
use backburn_core::text;
use backburn_guard::{Error, Guard};
use compact_str::CompactString;
use jiff::Timestamp;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::route::Time;

const KIND: &str = "token";
const NAME_PATTERN: &str = "^[A-Za-z0-9][A-Za-z0-9._@+-]{0,127}$";

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema, clap::ValueEnum)]
#[serde(rename_all = "snake_case")]
pub enum Role {
    /// Sends events for its own sessions, lists policies and proposes additions. It can never approve.
    Host,
    /// Reads sessions and the log, and answers approvals.
    Approver,
    /// Does all of that, and changes policies and tokens.
    Admin,
}

impl std::fmt::Display for Role {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.pad(match self {
            Self::Host => "host",
            Self::Approver => "approver",
            Self::Admin => "admin",
        })
    }
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Token {
    pub id: CompactString,
    pub name: CompactString,
    pub role: Role,
    /// Whose events it sends. An approver with one sees only that actor's sessions.
    pub actor: Option<CompactString>,
    #[schemars(with = "Time")]
    pub created: Timestamp,
    /// Who made it.
    pub by: String,
    #[schemars(with = "Option<Time>")]
    pub expires: Option<Timestamp>,
    #[schemars(with = "Option<Time>")]
    pub revoked: Option<Timestamp>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct NewToken {
    /// The log calls its holder by this name.
    #[schemars(regex(pattern = NAME_PATTERN))]
    pub name: CompactString,
    pub role: Role,
    /// For a host or an admin, the name by default. An approver with none answers for everyone.
    #[schemars(regex(pattern = NAME_PATTERN))]
    pub actor: Option<CompactString>,
    /// How long it lasts, such as `90d`. By default, until it is revoked.
    pub expires_in: Option<Period>,
}

#[derive(Serialize, JsonSchema)]
pub struct Issued {
    /// The secret. It is never shown again.
    pub token: String,
    #[serde(flatten)]
    pub details: Token,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Stored {
    pub hash: String,
    #[serde(flatten)]
    pub token: Token,
}

pub(crate) fn hash(secret: &[u8]) -> impl std::ops::Deref<Target = str> {
    blake3::hash(secret).to_hex()
}

/// An actor has no slash, since one ends its part of a session's id.
pub(crate) fn check_name(field: &str, name: &str) -> Result<(), String> {
    let is_plain = |c: char| c.is_ascii_alphanumeric() || "._@+-".contains(c);
    if name.len() <= 128 && name.starts_with(|c: char| c.is_ascii_alphanumeric()) && name.chars().all(is_plain) {
        return Ok(());
    }
    let name = text::quote(name);
    Err(format!("the {field} {name} must be 1 to 128 letters, digits and `._@+-`, starting with a letter or digit"))
}

impl NewToken {
    pub(crate) fn check(&self) -> Result<(), String> {
        check_name("name", &self.name)?;
        self.actor.iter().try_for_each(|actor| check_name("actor", actor))
    }

    /// Makes the token without storing it.
    pub(crate) fn issue(self, by: &str) -> Result<Issued, Error> {
        self.check().map_err(Error::Refused)?;
        let mut random = [0; 38];
        getrandom::fill(&mut random).map_err(|error| Error::Refused(format!("there is no randomness: {error}")))?;
        let mut id: String = random.iter().map(|byte| format!("{byte:02x}")).collect();
        let token = format!("bb_{}", id.split_off(12));
        let (Self { name, role, actor, expires_in }, created) = (self, Timestamp::now());
        let actor = actor.or_else(|| (role != Role::Approver).then(|| name.clone()));
        let expires = expires_in.map(|period| period.after(created));
        let details = Token { id: id.into(), name, role, actor, created, by: by.into(), expires, revoked: None };
        Ok(Issued { token, details })
    }
}

impl Token {
    pub fn has_expired(&self) -> bool {
        self.expires.is_some_and(|expires| expires <= Timestamp::now())
    }
}

fn put(guard: &Guard, stored: &Stored) -> Result<(), Error> {
    guard.put_record(KIND, &stored.token.id, Some(serde_json::json!(stored)), true)
}

/// A record that can't be read admits nobody.
pub(crate) fn stored(guard: &Guard) -> Result<Vec<Stored>, Error> {
    Ok(guard.records(KIND)?.into_iter().filter_map(|(_, record)| serde_json::from_value(record).ok()).collect())
}

pub fn create(guard: &Guard, new: NewToken, by: &str) -> Result<Issued, Error> {
    let issued = new.issue(by)?;
    put(guard, &Stored { hash: hash(issued.token.as_bytes()).to_owned(), token: issued.details.clone() })?;
    Ok(issued)
}

/// Oldest first.
pub fn list(guard: &Guard) -> Result<Vec<Token>, Error> {
    let mut tokens: Vec<_> = stored(guard)?.into_iter().map(|stored| stored.token).collect();
    tokens.sort_by_key(|token| token.created);
    Ok(tokens)
}

/// `None` if no token has that id.
pub fn revoke(guard: &Guard, id: &str) -> Result<Option<Token>, Error> {
    let Some(mut stored) = stored(guard)?.into_iter().find(|stored| stored.token.id == id) else { return Ok(None) };
    stored.token.revoked.get_or_insert_with(Timestamp::now);
    put(guard, &stored)?;
    Ok(Some(stored.token))
}

/// The token of a sign-in link. Those of earlier starts are deleted once they have expired.
pub(crate) fn sign_in(guard: &Guard) -> Result<Issued, Error> {
    const BY: &str = "backburn serve";
    for token in list(guard)?.iter().filter(|token| token.by == BY && token.has_expired()) {
        guard.put_record(KIND, &token.id, None, false)?;
    }
    let expires_in = Some(Period::seconds(12 * 60 * 60));
    create(guard, NewToken { name: "admin".into(), role: Role::Admin, actor: None, expires_in }, BY)
}
