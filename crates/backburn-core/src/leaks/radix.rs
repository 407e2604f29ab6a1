//! Taking off one layer of hex, base32 or base64, wherever it starts and whatever punctuation breaks it up.
//!
//! In encoded ASCII only some symbols can stand at each place of a group. One bit-parallel pass finds where enough
//! of them follow each other in any of the three codes, so that little else is ever decoded.

use super::pieces::SHORTEST;

const SEPARATOR: u8 = 0xfe;
const FOREIGN: u8 = 0xff;

struct Code {
    alphabet: &'static [u8],
    /// Bits to a symbol.
    width: usize,
    values: [u8; 256],
    /// Its part of the search's state: a bit for each symbol of the shortest secret, the first symbol's highest.
    first_bit: usize,
    last_bit: usize,
}

impl Code {
    const fn new(alphabet: &'static [u8], last_bit: usize) -> Self {
        let width = alphabet.len().ilog2() as usize;
        let (mut values, mut index) = ([SEPARATOR; 256], 0);
        while index < 128 {
            if (index as u8).is_ascii_alphanumeric() {
                values[index] = FOREIGN;
            }
            index += 1;
        }
        index = 0;
        while index < alphabet.len() {
            values[alphabet[index] as usize] = index as u8;
            if width < 6 {
                values[alphabet[index].to_ascii_uppercase() as usize] = index as u8;
            }
            index += 1;
        }
        if width == 6 {
            (values[b'-' as usize], values[b'_' as usize]) = (62, 63);
        }
        Self { alphabet, width, values, first_bit: last_bit + (SHORTEST * 8).div_ceil(width) - 1, last_bit }
    }

    /// Whether text can be encoded with `value` as its symbol number `place`.
    const fn fits(&self, place: usize, value: u8) -> bool {
        let offset = place * self.width % 8;
        let shift = 16 - offset - self.width;
        let [mask_a, mask_b] = (((1u16 << self.width) - 1) << shift).to_be_bytes();
        let [bits_a, bits_b] = ((value as u16) << shift).to_be_bytes();
        some_text_has(mask_a, bits_a) && some_text_has(mask_b, bits_b)
    }
}

const fn is_text(byte: u8) -> bool {
    matches!(byte, b' '..=b'~' | b'\n' | b'\r' | b'\t')
}

const fn some_text_has(mask: u8, bits: u8) -> bool {
    let mut byte = 0;
    while byte < 128 && !(byte & mask == bits && is_text(byte)) {
        byte += 1;
    }
    byte < 128
}

static CODES: [Code; 3] = [
    Code::new(b"0123456789abcdef", 0),
    Code::new(b"abcdefghijklmnopqrstuvwxyz234567", 12),
    Code::new(b"ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/", 22),
];
const FIRST_BITS: u32 = 1 << CODES[0].first_bit | 1 << CODES[1].first_bit | 1 << CODES[2].first_bit;
const LAST_BITS: u32 = 1 << CODES[0].last_bit | 1 << CODES[1].last_bit | 1 << CODES[2].last_bit;

/// For each byte, the bits of the state that it can move into, and those that it leaves standing.
static STEPS: [(u32, u32); 256] = {
    let (mut steps, mut index) = ([(0, 0); 256], 0);
    while index < 256 * CODES.len() {
        let (byte, code) = (index % 256, &CODES[index / 256]);
        let mut bit = code.last_bit;
        while bit <= code.first_bit {
            if code.values[byte] < SEPARATOR && code.fits(code.first_bit - bit, code.values[byte]) {
                steps[byte].0 |= 1 << bit;
            }
            if !(byte as u8).is_ascii_alphanumeric() && bit < code.first_bit {
                steps[byte].1 |= 1 << bit;
            }
            bit += 1;
        }
        index += 1;
    }
    steps
};

/// Adds to `plain` every stretch of ASCII that is encoded in `text`.
pub(super) fn decode(text: &[u8], plain: &mut Vec<u8>) {
    // Going backwards, a match ends where the encoding starts.
    let mut state = 0;
    let mut starts = vec![0u8; text.len()];
    for (start, byte) in starts.iter_mut().zip(text).rev() {
        let (moves, stays) = STEPS[usize::from(*byte)];
        state = (state << 1 | LAST_BITS) & moves | state & stays;
        // The product gathers the three first bits, lowest code first.
        const GATHER: u64 =
            1 << (32 - CODES[0].first_bit) | 1 << (33 - CODES[1].first_bit) | 1 << (34 - CODES[2].first_bit);
        *start = ((u64::from(state & FIRST_BITS) * GATHER) >> 32) as u8 & 7;
    }
    let mut at = 0;
    while let Some(offset) = starts.get(at..).and_then(|rest| rest.iter().position(|codes| *codes != 0)) {
        at += offset;
        let (Some(text), Some(starts)) = (text.get(at..), starts.get_mut(at..)) else { return };
        for (code, flag) in CODES.iter().zip([1, 2, 4]) {
            if starts.first().is_some_and(|codes| codes & flag != 0) {
                stretch(code, flag, text, starts, plain);
            }
        }
        at += 1;
    }
}

/// Decodes for as long as it gives text. The starts that it passes in step are struck out, which keeps the work linear.
fn stretch(code: &Code, flag: u8, text: &[u8], starts: &mut [u8], plain: &mut Vec<u8>) {
    let from = plain.len();
    let (mut bits, mut count) = (0u32, 0);
    for (byte, start) in text.iter().zip(starts) {
        let value = code.values[usize::from(*byte)];
        match value {
            FOREIGN => break,
            SEPARATOR => continue,
            // Base64's two signs only ever end a group of encoded ASCII. Elsewhere they are punctuation.
            62 | 63 if count != 2 => continue,
            _ if count == 0 => *start &= !flag,
            _ => {}
        }
        (bits, count) = (bits << code.width | u32::from(value), count + code.width);
        if count >= 8 {
            count -= 8;
            match (bits >> count) as u8 {
                byte if is_text(byte) => plain.push(byte),
                _ => break,
            }
        }
    }
    if plain.len() < from + SHORTEST {
        plain.truncate(from);
    }
}

/// The symbols that `bytes` alone decide, in each code and at each alignment.
pub(super) fn encodings(bytes: &[u8]) -> impl Iterator<Item = String> {
    let bits: Vec<u8> = bytes.iter().flat_map(|byte| (0..8).rev().map(move |bit| byte >> bit & 1)).collect();
    let alignments = CODES
        .iter()
        .flat_map(|code| (0..code.width).step_by(1 << code.width.trailing_zeros()).map(move |skipped| (code, skipped)));
    alignments.map(move |(code, skipped)| {
        let symbols = bits.get(skipped..).unwrap_or_default().chunks_exact(code.width);
        let values = symbols.map(|symbol| symbol.iter().fold(0, |value, bit| value << 1 | usize::from(*bit)));
        values.filter_map(|value| code.alphabet.get(value).copied().map(char::from)).collect()
    })
}
