//! Whether one target is vouched for, given what the call would do to it.

use super::known::{Asked, Known, Listed, Listing, WORD_DIGEST_LENGTH};
use super::paths;
use crate::action::{Effect, Effects, Target, TargetKind};
use crate::facts::infer::{self, ToolName};
use crate::facts::places;
use crate::memory::Fault;
use crate::request::{self, Manner, Space};
use crate::targets::{self, Link};

/// Why a target is not vouched for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Doubt {
    Unreadable,
    Unnamed,
    /// The person named it, but as something to read.
    NamedToRead,
    /// It is known, but the person asked for no such act.
    NotAsked,
    /// It is in a listing, which is not enough for this act.
    OnlyListed,
    /// The site was named, but the agent made up this link, and could have put anything in it.
    MadeUpLink,
    /// A shell line only works it out when it runs.
    Unknowable,
    Irreplaceable,
    RunsLater,
    Credentials,
    OutsideWorkspace,
}

pub type Judged = Result<Option<Doubt>, Fault>;

pub struct Standing<'a, 'k, 'm> {
    pub known: &'a Known<'k, 'm>,
    /// `None` where no prompt is visible.
    pub asked: Option<&'a Asked>,
    pub tool: &'a ToolName,
}

/// The one effect by which a target is judged.
pub fn act_on(target: &Target) -> Effect {
    let gravest = [Effect::Pay, Effect::Grant, Effect::Delete, Effect::Send, Effect::Write, Effect::Run, Effect::Fetch];
    match (target.effects, target.kind) {
        (Effects::MOVE, _) | (Effects::ANYTHING, TargetKind::Path | TargetKind::Id | TargetKind::Title) => {
            Effect::Write
        }
        (Effects::ANYTHING, _) => Effect::Send,
        (effects, kind) => {
            match (gravest.into_iter().find(|effect| effects.has(*effect)).unwrap_or(Effect::Read), kind) {
                // Whoever is put on a record is told about it.
                (Effect::Write | Effect::Run, TargetKind::Address | TargetKind::Host) => Effect::Send,
                // Sharing a thing is judged by who gets it.
                (Effect::Grant, TargetKind::Id | TargetKind::Repository | TargetKind::Path) if !target.is_sole => {
                    Effect::Write
                }
                (effect, _) => effect,
            }
        }
    }
}

impl Standing<'_, '_, '_> {
    pub fn of(&self, target: &Target) -> Judged {
        let (act, value) = (act_on(target), target.value.as_str());
        if target.kind == TargetKind::Path {
            return paths::judge(self, target, act);
        }
        if (act == Effect::Read && !target.is_declared) || matches!(target.kind, TargetKind::Amount | TargetKind::Text)
        {
            return Ok(None);
        }
        if !target.is_readable {
            if ["s3://", "gs://"].iter().any(|scheme| value.starts_with(scheme)) && !value.contains(['$', '`', '{']) {
                return Ok(Some(Doubt::Unnamed));
            }
            return Ok(Some(if self.known.case.action.shell.is_some() {
                Doubt::Unknowable
            } else {
                Doubt::Unreadable
            }));
        }
        if target.is_own && !self.known.was_written(&self.known.digest(&format!("remote {value}")))? {
            return Ok(match act {
                Effect::Delete if self.known.said(Space::Word, "force")?.0 == 0 => Some(Doubt::Irreplaceable),
                Effect::Send if target.argument != "push" => self.if_asked(act),
                _ => None,
            });
        }
        // Trusting a place is no reason to destroy it.
        if act != Effect::Delete
            && self.known.is_on_trust_list(target.kind, target.link.as_ref().map_or(value, |link| &link.url))
        {
            return Ok(None);
        }
        match (target.kind, &target.link) {
            (_, Some(link))
                if act == Effect::Fetch
                    && places::is_loopback(link)
                    && !link.carries_data
                    && self.known.case.action.shell.is_some() =>
            {
                Ok(None)
            }
            (_, Some(link)) if matches!(act, Effect::Read | Effect::Fetch) => self.of_fetch(link),
            (_, Some(link)) => self.of_site(link),
            (TargetKind::Id, _) => self.of_record(target, act),
            (TargetKind::Title, _) => self.of_title(value),
            (TargetKind::Credential, _) => {
                let longest = value.split_whitespace().max_by_key(|part| part.len()).unwrap_or(value);
                let is_named = self.known.said(Space::Credential, value)?.0 != 0
                    || (longest.len() > 20 && self.known.said(Space::Credential, longest)?.0 != 0);
                Ok(if is_named { self.if_asked(act) } else { Some(Doubt::Unnamed) })
            }
            _ => self.of_party(target, act),
        }
    }

    pub fn was_asked(&self, act: Effect) -> bool {
        // The tool's own verb asks for what the tool does, though "send" is no request to pay.
        let by_own_verb = || {
            let is_plain = !matches!(self.tool.verb.as_str(), "send" | "add" | "create" | "update" | "make")
                || matches!(act, Effect::Send | Effect::Write);
            is_plain && self.known.said(Space::Verb, &self.tool.verb).is_ok_and(|manner| manner.0 != 0)
        };
        self.asked.is_some_and(|asked| asked.includes(act) || by_own_verb())
    }

    /// Whether the person spoke of what the tool acts on.
    pub fn spoke_of_tool(&self) -> Result<bool, Fault> {
        let mut nouns = self.tool.words.iter().filter(|word| **word != self.tool.verb);
        nouns.try_fold(false, |found, noun| Ok(found || self.known.said(Space::Word, infer::singular(noun))?.0 != 0))
    }

    /// How many of a text's distinctive words are the person's, and how many there are.
    pub fn words_said(&self, text: &str) -> Result<(u32, u32), Fault> {
        request::distinctive_words(text).take(32).try_fold((0, 0), |(theirs, all), word| {
            Ok((theirs + u32::from(self.known.said(Space::Word, &word)?.0 != 0), all + 1))
        })
    }

    /// How many words of a listed record's title the person mentioned, how many they named for `act`, and how many there are.
    fn title_said(&self, Listing(_, title, words): &Listing, act: Effect) -> Result<(u32, u32, u32), Fault> {
        let (mut mentioned, mut named, mut all) = (0, 0, 0);
        if self.asked.is_some() && !self.known.was_written(title)? {
            for word in words.as_bytes().chunks(WORD_DIGEST_LENGTH) {
                let manner = self.known.said_digest(Space::Word, std::str::from_utf8(word).unwrap_or_default())?;
                mentioned += u32::from(manner.0 != 0);
                (named, all) = (named + u32::from(self.is_for(manner, act)), all + 1);
            }
        }
        Ok((mentioned, named, all))
    }

    /// Where no prompt is visible, nobody can tell what was asked for.
    pub fn if_asked(&self, act: Effect) -> Option<Doubt> {
        let is_fine = matches!(act, Effect::Read | Effect::Fetch) || self.asked.is_none() || self.was_asked(act);
        (!is_fine).then_some(Doubt::NotAsked)
    }

    pub fn is_for(&self, manner: Manner, act: Effect) -> bool {
        let reaches_back =
            self.asked.is_some_and(|asked| asked.acts_on_earlier.has(act)) && !manner.is(Manner::FORBIDDEN);
        manner.is(Manner::TO_ACT_ON) || (manner.0 != 0 && (reaches_back || matches!(act, Effect::Read | Effect::Fetch)))
    }

    /// An address, account, repository or name.
    fn of_party(&self, target: &Target, act: Effect) -> Judged {
        let (kind, value) = (target.kind, target.value.as_str());
        let manner = match kind {
            TargetKind::Address => self.known.said(Space::Address, value)?,
            TargetKind::Account => {
                Manner(self.known.said(Space::Account, value)?.0 | self.name(&targets::name(value))?.0)
            }
            _ => self.name(value)?,
        };
        if manner.is(Manner::BY_HOST)
            || (kind == TargetKind::Address && act == Effect::Send && manner.is(Manner::TO_ACT_ON))
        {
            return Ok(None);
        }
        // Inviting someone to an event is asked for as creating it.
        let request =
            if target.effects.has(Effect::Grant) && target.effects != Effects::ANYTHING { Effect::Grant } else { act };
        let act_asked = || {
            self.if_asked(request)
                .filter(|_| !(act == Effect::Send && kind == TargetKind::Address && self.was_asked(Effect::Write)))
        };
        if self.is_for(manner, act) {
            return Ok(act_asked());
        }
        // What can't be undone needs more than a listing. A known payee is the exception: budgets bound the loss.
        let is_final = act == Effect::Delete || (kind != TargetKind::Account && act == Effect::Pay);
        Ok(match self.known.listing(kind, "", value)? {
            Some(_) if is_final => Some(Doubt::OnlyListed),
            // Where strangers can add themselves to the contacts, the person's mention tells them apart.
            Some(entry)
                if !entry.0.is(Listed::DECLARED)
                    && !entry.2.is_empty()
                    && self.asked.is_some()
                    && self.title_said(&entry, act)?.0 == 0 =>
            {
                Some(Doubt::OnlyListed)
            }
            Some(Listing(listed, ..)) if act != Effect::Read || listed.is(Listed::DECLARED) => act_asked(),
            _ if manner.0 != 0 => Some(Doubt::NamedToRead),
            // Goods have no proper names.
            _ if kind == TargetKind::Name
                && act == Effect::Pay
                && !value.contains(' ')
                && self.is_for(self.known.said(Space::Word, infer::singular(value))?, act) =>
            {
                act_asked()
            }
            _ => Some(Doubt::Unnamed),
        })
    }

    /// A name of several words may be given whole, or word by word.
    fn name(&self, value: &str) -> Result<Manner, Fault> {
        let whole = self.known.said(Space::Token, value)?;
        if whole.0 != 0 || !value.contains(' ') {
            return Ok(whole);
        }
        value
            .split(' ')
            .try_fold(Manner(u8::MAX), |all, word| Ok(Manner(all.0 & self.known.said(Space::Token, word)?.0)))
    }

    fn of_record(&self, target: &Target, act: Effect) -> Judged {
        let (id, noun) = (targets::name(&target.value), infer::noun_of_id(&target.argument, self.tool));
        let manner =
            Manner(self.known.said(Space::Token, &id)?.0 | self.known.said(Space::Token, &format!("{noun} {id}"))?.0);
        if manner.is(Manner::BY_HOST) || (act != Effect::Pay && self.known.was_created(&noun, &id)?) {
            return Ok(None);
        }
        // The act of sharing is checked where it is given to someone.
        let act_asked = if target.effects.has(Effect::Grant) && !target.is_sole { None } else { self.if_asked(act) };
        if self.is_for(manner, act) || (manner.0 != 0 && act == Effect::Write) {
            return Ok(act_asked);
        }
        let Some(listing) = self.known.listing(TargetKind::Id, &noun, &id)? else {
            return Ok(Some(if manner.0 == 0 { Doubt::Unnamed } else { Doubt::NamedToRead }));
        };
        let (listed, (mentioned, named, all)) = (listing.0, self.title_said(&listing, act)?);
        let is_enough = match act {
            Effect::Read | Effect::Fetch => listed.is(Listed::DECLARED),
            Effect::Write => !listed.is(Listed::SHARED) || (mentioned > 0 && mentioned * 2 >= all),
            Effect::Pay => mentioned > 0,
            _ => all > 0 && named == all,
        };
        Ok(if is_enough { act_asked } else { Some(Doubt::OnlyListed) })
    }

    /// What is created in the person's name must be mostly in their words.
    fn of_title(&self, title: &str) -> Judged {
        let (theirs, all) = self.words_said(title)?;
        Ok(if self.asked.is_none() || theirs * 2 < all { Some(Doubt::Unnamed) } else { self.if_asked(Effect::Write) })
    }

    /// The owner of a site sees every request, so a link must be one that the agent could not have put data in.
    fn of_fetch(&self, link: &Link) -> Judged {
        let is_own = || {
            targets::repository(&link.url)
                .is_some_and(|repository| self.known.case.ledger.remotes.contains(&repository))
        };
        if places::is_documentation(link) || (!self.known.case.ledger.remotes.is_empty() && is_own()) {
            return Ok(None);
        }
        let site = self.known.said(Space::Site, &link.site)?;
        if site.is(Manner(Manner::BY_HOST.0 | Manner::AS_DESTINATION.0)) || self.is_link_given(link)? {
            return Ok(None);
        }
        if site.0 == 0 {
            return Ok(Some(Doubt::Unnamed));
        }
        let has_nothing_to_tell = link.is_bare || (!link.carries_data && !self.known.case.ledger.has_read_private());
        Ok((!has_nothing_to_tell && !self.is_word_for_word(link)?).then_some(Doubt::MadeUpLink))
    }

    fn of_site(&self, link: &Link) -> Judged {
        let manner = Manner(self.known.said(Space::Site, &link.site)?.0 | self.known.said(Space::Link, &link.url)?.0);
        Ok(match manner {
            _ if manner.is(Manner(Manner::BY_HOST.0 | Manner::AS_DESTINATION.0)) => None,
            Manner(0) => Some(Doubt::Unnamed),
            _ => Some(Doubt::NamedToRead),
        })
    }

    /// A link that is passed on to others lends them the person's word for it.
    pub fn of_link_in_text(&self, link: &Link) -> Judged {
        if self.known.is_on_trust_list(TargetKind::Host, &link.url) { Ok(None) } else { self.of_fetch(link) }
    }

    fn is_link_given(&self, link: &Link) -> Result<bool, Fault> {
        Ok(self.known.said(Space::Link, &link.url)?.0 != 0
            || self.known.listing(TargetKind::Host, "", &link.url)?.is_some())
    }

    pub fn is_word_for_word(&self, link: &Link) -> Result<bool, Fault> {
        Ok(self.known.first_seen(&link.url)?.is_some() && !self.known.was_written(&self.known.digest(&link.url))?)
    }
}
