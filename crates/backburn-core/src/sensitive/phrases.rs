//! Secrets that follow their name with no sign between: `--password X`, and `the secret key is X`.

use std::ops::Range;
use std::sync::LazyLock;

use memchr::memmem::Finder;

use super::assignments::{is_name_byte, literal, quoted};
use super::names::{self, Secrecy};
use super::{before, byte, run_end, run_start};

static DASHES: LazyLock<Finder> = LazyLock::new(|| Finder::new("--"));
static IS: LazyLock<Finder> = LazyLock::new(|| Finder::new(" is"));

pub(super) fn find(bytes: &[u8], add: &mut impl FnMut(Range<usize>)) {
    if bytes.len() < 12 {
        return;
    }
    let options = DASHES.find_iter(bytes).filter(|at| before(bytes, *at) <= b' ').filter_map(|at| {
        let end = run_end(bytes, at, is_name_byte);
        value(bytes, end, names::secrecy(bytes.get(at..end)?)?)
    });
    let sentences = IS.find_iter(bytes).filter_map(|at| {
        let name = bytes.get(at.saturating_sub(32)..at).filter(|_| before(bytes, at).is_ascii_alphabetic())?;
        names::secrecy(name)?;
        value(bytes, at + 3 + usize::from(byte(bytes, at + 3) == b':'), Secrecy::Possible)
    });
    options.chain(sentences).for_each(add);
}

/// The value after the space at `space`. Without quotes it could be the next word, so it must look generated.
fn value(bytes: &[u8], space: usize, secrecy: Secrecy) -> Option<Range<usize>> {
    let start = (byte(bytes, space) == b' ').then_some(space + 1)?;
    if let Some(content) = quoted(bytes, start) {
        return literal(bytes, content, secrecy);
    }
    let end = run_end(bytes, start, |byte| byte.is_ascii_graphic() && !b"\"'`\\".contains(&byte));
    let end = run_start(bytes, end, |byte| b".,;:)".contains(&byte));
    let word = bytes.get(start..end)?;
    // Such as `base64-encoded`, `256-bit` or `SHA256`.
    let is_term = [&b"-bit"[..], b"-bits", b"-byte", b"ed", b"256", b"512", b"ase64", b"25519"]
        .iter()
        .any(|ending| word.ends_with(ending) && word.len() < 16 && (ending.len() > 2 || word.contains(&b'-')));
    literal(bytes, start..end, Secrecy::Possible).filter(|_| !is_term && !b"-/<[".contains(&byte(word, 0)))
}
