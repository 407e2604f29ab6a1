//! Cutting a secret into the pieces by which it is recognised.
//!
//! A piece is long enough not to turn up by chance: ten random characters, or twenty of words. They overlap so that
//! any 16 characters of a random key hold one. A secret with less to it is one piece, or none if it is ordinary text.

pub(super) const SHORTEST: usize = 6;
pub(super) const LONGEST: usize = 24;
const SPAN: usize = 16;

/// What a character tells: one of a run such as `0000` or `1234` nothing, and one of a word little.
const WORDY: u8 = 1;
const RANDOM: u8 = 2;
const PIECE_WEIGHT: u8 = 10 * RANDOM;

/// Longer words that stand in for a password while a program is being written.
#[rustfmt::skip]
const COMMON: &[&str] = &[
    "administrator", "anonymous", "changeit", "confidential", "development", "elasticsearch", "encrypted", "localhost",
    "mypassword", "newpassword", "notapplicable", "notavailable", "notprovided", "notrequired", "postgresql",
    "production", "protected", "rabbitmq", "secretkey", "sensitive", "something", "superuser", "temporary",
    "testpassword", "unavailable", "unchanged", "wordpress",
];

/// Openings that all keys of a kind share, and how long the shared part is.
#[rustfmt::skip]
const SHARED: &[(&str, usize)] = &[
    ("b3BlbnNzaC1rZXktdjE", 84), ("MII", 52), ("MIG", 48), ("MC4CAQAw", 21), ("MHcCAQEE", 9), ("AgEIcHlwaS5vcmc", 17),
    ("ATATT3xFfGF0", 12),
];

static FOLDED: [u8; 256] = {
    let (mut table, mut byte) = ([0; 256], 0u8);
    while byte < 128 {
        if byte.is_ascii_alphanumeric() {
            table[byte as usize] = byte.to_ascii_lowercase();
        }
        byte += 1;
    }
    table
};

/// Keeps only letters and digits, in lower case and one byte each.
pub(super) fn normalise(text: &[u8], normal: &mut Vec<u8>) {
    normal.clear();
    if text.is_ascii() {
        return add_ascii(text, normal);
    }
    // A decoded layer is mostly ASCII, with a stray byte here and there.
    for valid in text.utf8_chunks().map(|chunk| chunk.valid()) {
        if valid.is_ascii() {
            add_ascii(valid.as_bytes(), normal);
        } else {
            normal.extend(valid.chars().filter_map(fold));
        }
    }
}

fn add_ascii(text: &[u8], normal: &mut Vec<u8>) {
    let mut length = normal.len();
    normal.resize(length + text.len(), 0);
    for byte in text {
        let folded = FOLDED[usize::from(*byte)];
        if let Some(slot) = normal.get_mut(length) {
            *slot = folded;
        }
        length += usize::from(folded != 0);
    }
    normal.truncate(length);
}

fn fold(c: char) -> Option<u8> {
    const FULL_WIDTH: u32 = 0xfee0;
    match u32::from(c) {
        code @ ..0x80 => Some(FOLDED[code as usize]),
        code @ 0xff01..0xff5f => Some(FOLDED[(code - FULL_WIDTH) as usize]),
        _ => c.to_lowercase().next().filter(|c| c.is_alphanumeric()).map(|c| 0x80 | u32::from(c) as u8),
    }
    .filter(|byte| *byte != 0)
}

/// The normalised pieces of a secret.
pub(super) fn of(secret: &str) -> Vec<Vec<u8>> {
    let (own, weights) = weigh(own_part(secret));
    let mut pieces = cut(&own, &weights);
    if pieces.is_empty() {
        let (mut whole, weights) = weigh(secret);
        let is_word = whole.len() <= 8 && secret.bytes().all(|byte| byte.is_ascii_alphabetic()) && is_wordy(&weights);
        let is_common = is_word || COMMON.iter().any(|word| word.as_bytes() == whole);
        whole.truncate(LONGEST);
        if whole.len() >= SHORTEST && !is_common && weights.iter().take(LONGEST).sum::<u8>() > 3 * RANDOM {
            pieces.push(whole);
        } else if whole.len() < SHORTEST && is_mostly_signs(secret) {
            pieces.push(secret.bytes().take(LONGEST).collect());
        }
    }
    if !secret.is_ascii() && !pieces.is_empty() {
        // Only encoded ASCII is decoded, so any other secret is also known in its encoded forms.
        for (encoded, weights) in super::radix::encodings(secret.as_bytes()).map(|encoded| weigh(&encoded)) {
            pieces.extend(whole_chunks(&encoded, &weights));
        }
    }
    pieces
}

/// A password such as `p@$$w0rd`, too little of which is left when normalised. It is kept as written.
fn is_mostly_signs(secret: &str) -> bool {
    let is_rare_sign = |byte: &u8| b"!#$%&*+=?@^~".contains(byte);
    let different: std::collections::BTreeSet<u8> = secret.bytes().collect();
    secret.is_ascii() && secret.len() >= SHORTEST && different.len() >= 5 && different.iter().any(is_rare_sign)
}

fn is_wordy(weights: &[u8]) -> bool {
    weights.iter().all(|weight| *weight <= WORDY)
}

fn whole_chunks(text: &[u8], weights: &[u8]) -> Vec<Vec<u8>> {
    let chunks = text.chunks(LONGEST).zip(weights.chunks(LONGEST));
    let telling = chunks.filter(|(chunk, weights)| {
        chunk.len() == text.len().clamp(SHORTEST, LONGEST) && weights.iter().sum::<u8>() > 3 * RANDOM
    });
    telling.map(|(chunk, _)| chunk.to_vec()).collect()
}

fn cut(text: &[u8], weights: &[u8]) -> Vec<Vec<u8>> {
    let mut possible = (0..text.len()).filter_map(|start| {
        let mut sum = 0;
        let last = weights.get(start..)?.iter().take(LONGEST).position(|weight| {
            sum += weight;
            sum >= PIECE_WEIGHT
        })?;
        Some(start..start + last + 1)
    });
    let mut chosen = Vec::from_iter(possible.next());
    let mut possible = possible.peekable();
    while let (Some(piece), Some(last)) = (possible.next(), chosen.last()) {
        let next_will_do = |next: &std::ops::Range<usize>| {
            next.end <= last.start + 1 + SPAN || (next.len() > SPAN && next.start <= last.start + 4)
        };
        if !possible.peek().is_some_and(next_will_do) {
            chosen.push(piece);
        }
    }
    chosen.into_iter().filter_map(|range| text.get(range).map(<[u8]>::to_vec)).collect()
}

/// A secret without what it has in common with others of its kind.
fn own_part(secret: &str) -> &str {
    let mut own = secret.trim();
    if let Some((_, body)) = own.strip_prefix("-----BEGIN").and_then(|rest| rest.split_once("-----")) {
        own = body.split("-----END").next().unwrap_or(body).trim();
    }
    // A signed token's header and claims recur in its issuer's other tokens, and are of no use without the rest.
    if own.starts_with("eyJ")
        && let Some(signature) = own.splitn(3, '.').nth(2).filter(|rest| rest.len() >= SPAN)
    {
        return signature;
    }
    while let Some((label, rest)) = own.split_once(['-', '_', '.'])
        && rest.len() >= SPAN
        && is_label(label)
    {
        own = rest;
    }
    let shared = SHARED.iter().find(|(opening, _)| own.starts_with(opening));
    shared.and_then(|(_, length)| own.get(*length..)).filter(|rest| rest.len() >= SPAN).unwrap_or(own)
}

/// Such as each part of `sk-ant-api03`.
fn is_label(part: &str) -> bool {
    let name = part.trim_end_matches(|c: char| c.is_ascii_digit());
    let is_one_case = name.bytes().all(|b| b.is_ascii_lowercase()) || name.bytes().all(|b| b.is_ascii_uppercase());
    is_one_case && part.len() <= 8 && part.len() - name.len() <= 2
}

/// The normalised text, and the weight of each of its characters.
fn weigh(text: &str) -> (Vec<u8>, Vec<u8>) {
    let (mut normal, mut weights, mut part) = (Vec::<u8>::new(), Vec::new(), Vec::new());
    let is_one_word = |a: &u8, b: &u8| match (a.is_ascii_alphabetic(), b.is_ascii_alphabetic()) {
        (true, true) => a.is_ascii_uppercase() || b.is_ascii_lowercase(),
        (first, second) => first == second,
    };
    for word in text.as_bytes().chunk_by(is_one_word) {
        normalise(word, &mut part);
        normal.extend(&part);
        weights.resize(normal.len(), if reads_as_word(word) { WORDY } else { RANDOM });
    }
    for (weight, [a, b, c]) in weights.iter_mut().skip(2).zip(normal.array_windows()) {
        if b.wrapping_sub(*a) == c.wrapping_sub(*b) && a.abs_diff(*b) <= 1 {
            *weight = 0;
        }
    }
    (normal, weights)
}

fn reads_as_word(word: &[u8]) -> bool {
    let tail = word.get(1..).unwrap_or_default();
    let is_one_case = tail.iter().all(u8::is_ascii_lowercase) || tail.iter().all(u8::is_ascii_uppercase);
    let mut consonants = word.split(|letter| b"aeiouy".contains(&letter.to_ascii_lowercase()));
    let is_hex = word.len() < 6 && word.iter().all(u8::is_ascii_hexdigit);
    word.len() >= 4 && is_one_case && !is_hex && consonants.all(|run| run.len() < word.len().min(5))
}
