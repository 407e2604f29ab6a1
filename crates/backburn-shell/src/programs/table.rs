//! Finds entries in the program tables, in place. `data/README.md` describes their format.

const TEXT: &str = concat!(
    include_str!("data/files.txt"),
    include_str!("data/system.txt"),
    include_str!("data/git.txt"),
    include_str!("data/network.txt"),
    include_str!("data/build.txt"),
    include_str!("data/cloud.txt"),
);
const SLOTS: usize = 2048;

/// A name's place in the text, and that of its entry's body.
#[derive(Clone, Copy)]
struct Slot {
    name: (u32, u32),
    body: (u32, u32),
}

/// A hash table of the top-level names, built by the compiler.
static INDEX: [Option<Slot>; SLOTS] = index(TEXT.as_bytes());

const fn hash(bytes: &[u8], mut at: usize, end: usize) -> usize {
    let mut hash = 0x811c_9dc5_u32;
    while at < end {
        hash = (hash ^ bytes[at] as u32).wrapping_mul(0x0100_0193);
        at += 1;
    }
    hash as usize % SLOTS
}

const fn index(text: &[u8]) -> [Option<Slot>; SLOTS] {
    let mut slots = [None; SLOTS];
    let mut start = 0;
    while start < text.len() {
        let mut end = start + 1;
        while end < text.len() && (text[end - 1] != b'\n' || text[end] == b' ') {
            end += 1;
        }
        if text[start] != b'#' && text[start] != b'\n' {
            let mut colon = start;
            while text[colon] != b':' {
                colon += 1;
            }
            while start < colon {
                let mut stop = start;
                while stop < colon && text[stop] != b',' {
                    stop += 1;
                }
                let mut slot = hash(text, start, stop);
                while slots[slot].is_some() {
                    slot = (slot + 1) % SLOTS;
                }
                slots[slot] = Some(Slot { name: (start as u32, stop as u32), body: (colon as u32 + 1, end as u32) });
                start = stop + 1;
            }
        }
        start = end;
    }
    slots
}

/// A program, a subcommand or a named set.
#[derive(Clone, Copy)]
pub struct Entry {
    /// Its first line: traits, operands and options.
    heading: &'static str,
    /// The heading and the lines of options that continue it.
    own: &'static str,
    subcommands: &'static str,
}

impl Entry {
    pub fn find(name: &str) -> Option<Self> {
        let text = |(start, end): (u32, u32)| TEXT.get(start as usize..end as usize);
        let first = hash(name.as_bytes(), 0, name.len());
        let mut slots = (first..first + SLOTS).map_while(|slot| *INDEX.get(slot % SLOTS)?);
        text(slots.find(|slot| text(slot.name) == Some(name))?.body).map(Self::new)
    }

    fn new(body: &'static str) -> Self {
        let mut lines = body.split_inclusive('\n');
        let heading = lines.next().unwrap_or_default();
        let more: usize = lines.take_while(|line| line.trim_start().starts_with(['-', '['])).map(str::len).sum();
        let (own, subcommands) = body.split_at(heading.len() + more);
        Self { heading, own, subcommands }
    }

    pub fn has_subcommands(self) -> bool {
        !self.subcommands.is_empty()
    }

    /// The first subcommand that has a name for which `matches` holds.
    pub fn subcommand(self, matches: impl Fn(&str) -> bool) -> Option<Self> {
        let indent = |line: &str| line.len() - line.trim_ascii_start().len();
        let level = indent(self.subcommands);
        let mut at = 0;
        let mut lines = self.subcommands.split_inclusive('\n');
        while let Some(line) = lines.next() {
            if indent(line) == level
                && let Some((names, heading)) = line.split_once(':')
                && names.trim_start().split(',').any(&matches)
            {
                let below: usize = lines.take_while(|line| indent(line) > level).map(str::len).sum();
                let start = at + names.len() + 1;
                return self.subcommands.get(start..start + heading.len() + below).map(Self::new);
            }
            at += line.len();
        }
        None
    }

    pub fn heading(self) -> impl Iterator<Item = &'static str> {
        self.heading.split_ascii_whitespace()
    }

    /// Whether the heading has this trait.
    pub fn is(self, wanted: &str) -> bool {
        self.heading().any(|token| token == wanted)
    }

    pub fn tokens(self) -> impl Iterator<Item = &'static str> {
        self.own.split_ascii_whitespace()
    }

    /// Whether this set holds `text`.
    pub fn lists(self, text: &str) -> bool {
        self.tokens().flat_map(|token| token.split(',')).any(|pattern| matches(pattern, text))
    }
}

/// Whether the set of this name holds `text`.
pub fn listed(set: &str, text: &str) -> bool {
    Entry::find(set).is_some_and(|set| set.lists(text))
}

/// A pattern may hold one `*`.
pub fn matches(pattern: &str, text: &str) -> bool {
    match pattern.bytes().position(|byte| byte == b'*').map(|star| pattern.split_at(star)) {
        Some((start, end)) => text.strip_prefix(start).is_some_and(|rest| rest.ends_with(end.trim_start_matches('*'))),
        None => pattern == text,
    }
}
