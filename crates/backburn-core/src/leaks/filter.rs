//! A keyed Bloom filter of pieces, searched as it is stored: as text, six bits to a character.
//!
//! A piece is entered twice: by its opening, which is tried at every place in a text, and whole.

use serde_json::Value;

use super::pieces::{LONGEST, SHORTEST};
use crate::memory::{DigestKey, Fault};

const BLANK: u8 = 0x40;
/// Some piece has punctuation in it.
const AS_WRITTEN: u32 = 1;
const MIN_WORDS: usize = 1 << 7;
const MAX_WORDS: usize = 1 << 14;
const WORDS_A_PIECE: usize = 2;

/// Choices of three of the 48 bits that a word of eight characters holds.
static PATTERNS: [u64; 1024] = {
    let (mut patterns, mut index, mut random) = ([0u64; 1024], 0, 1u64);
    while index < patterns.len() {
        random = random.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
        patterns[index] |= 1 << (random >> 58) & 0x3f3f_3f3f_3f3f_3f3f;
        index += (patterns[index].count_ones() == 3) as usize;
    }
    patterns
};

pub(super) struct Filter {
    /// A power of two of words.
    bits: Vec<u8>,
    pieces: usize,
    /// The lengths that pieces have, as bits, and `AS_WRITTEN`.
    lengths: u32,
    seed: [u64; 2],
}

impl Filter {
    pub fn new(key: &DigestKey) -> Self {
        Self { bits: vec![BLANK; MIN_WORDS * 8], pieces: 0, lengths: 0, seed: seed(key) }
    }

    pub fn from_stored(stored: Vec<Value>, key: &DigestKey) -> Option<Self> {
        let [pieces, lengths, Value::String(bits)] = <[Value; 3]>::try_from(stored).ok()? else { return None };
        let (pieces, lengths) = (u32::try_from(pieces.as_u64()?).ok()? as usize, lengths.as_u64()?.try_into().ok()?);
        let is_whole = bits.len().is_power_of_two() && bits.len() >= MIN_WORDS * 8;
        is_whole.then(|| Self { bits: bits.into_bytes(), pieces, lengths, seed: seed(key) })
    }

    pub fn into_stored(self) -> Value {
        vec![Value::from(self.pieces), self.lengths.into(), String::from_utf8_lossy(&self.bits).into()].into()
    }

    pub fn len(&self) -> usize {
        self.pieces
    }

    /// Makes room. The low bits of a hash choose its word, so in a filter that is repeated all entries still hold.
    pub fn reserve(&mut self, more: usize) {
        let (words, needed) = (self.bits.len() / 8, (self.pieces + more) * WORDS_A_PIECE);
        if needed > words && words < MAX_WORDS {
            self.bits = self.bits.repeat(needed.next_power_of_two().max(words * 4).min(MAX_WORDS) / words);
        }
    }

    pub fn insert(&mut self, piece: &[u8]) {
        let Some(opening) = piece.first_chunk() else { return };
        let [first, second] = self.whole(piece);
        for hash in [self.opening(opening), first, second] {
            let (index, pattern) = self.place(hash);
            if let Some(word) = self.bits.as_chunks_mut().0.get_mut(index) {
                *word = (u64::from_le_bytes(*word) | pattern).to_le_bytes();
            }
        }
        self.pieces += 1;
        self.lengths |= 1 << piece.len();
        if piece.iter().any(u8::is_ascii_punctuation) {
            self.lengths |= AS_WRITTEN;
        }
    }

    pub fn has_pieces_as_written(&self) -> bool {
        self.lengths & AS_WRITTEN != 0
    }

    pub fn may_hold(&self, piece: &[u8]) -> bool {
        self.whole(piece).into_iter().all(|hash| self.has(hash))
    }

    /// Offers `confirm` each stretch of text that may be a piece, forwards or backwards.
    pub fn search<T>(
        &self,
        text: &[u8],
        mut confirm: impl FnMut(&[u8]) -> Result<Option<T>, Fault>,
    ) -> Result<Option<T>, Fault> {
        for (at, _) in text.array_windows().enumerate().filter(|(_, window)| self.has(self.opening(window))) {
            let mut backwards = [0; LONGEST];
            let behind = text.get(..at + SHORTEST).unwrap_or_default();
            backwards.iter_mut().zip(behind.iter().rev()).for_each(|(slot, byte)| *slot = *byte);
            let mut lengths = self.lengths & !AS_WRITTEN;
            while lengths != 0 {
                let length = lengths.trailing_zeros() as usize;
                lengths &= lengths - 1;
                for piece in [text.get(at..at + length), backwards.get(..length)].into_iter().flatten() {
                    if self.may_hold(piece)
                        && let Some(found) = confirm(piece)?
                    {
                        return Ok(Some(found));
                    }
                }
            }
        }
        Ok(None)
    }

    /// The same in both directions, so that one pass finds reversed text too.
    fn opening(&self, &[a, b, c, d, e, f]: &[u8; SHORTEST]) -> u64 {
        let forwards = u64::from_le_bytes([a, b, c, d, e, f, 0, 0]);
        self.mix(forwards.min(forwards.swap_bytes() >> 16))
    }

    fn whole(&self, piece: &[u8]) -> [u64; 2] {
        let add = |hash, part: &[u8]| self.mix(part.iter().fold(0, |word, byte| word << 8 | u64::from(*byte)) ^ hash);
        let hash = piece.chunks(8).fold(self.seed[1], add);
        [hash, self.mix(hash)]
    }

    fn mix(&self, value: u64) -> u64 {
        let product = u128::from(value ^ self.seed[0]) * u128::from(self.seed[1]);
        (product >> 64) as u64 ^ product as u64
    }

    fn place(&self, hash: u64) -> (usize, u64) {
        ((hash >> 16) as usize & (self.bits.len() / 8 - 1), PATTERNS[(hash >> 54) as usize])
    }

    fn has(&self, hash: u64) -> bool {
        let (index, pattern) = self.place(hash);
        self.bits.as_chunks().0.get(index).is_some_and(|word| u64::from_le_bytes(*word) & pattern == pattern)
    }
}

fn seed(key: &DigestKey) -> [u64; 2] {
    let hash = blake3::keyed_hash(&key.0, b"the filter of secrets");
    let words = hash.as_bytes().as_chunks().0;
    [u64::from_le_bytes(words[0]), u64::from_le_bytes(words[1]) | 1]
}
