//! Tokens that their issuers mark with a prefix, JSON Web Tokens, and whatever follows `Bearer`.

use std::ops::Range;

use super::assignments::looks_generated;
use super::{before, byte, past_escape, run_end, run_start};

#[derive(Clone, Copy, PartialEq)]
enum Body {
    /// Exactly that many capitals and digits.
    Capitals,
    Alphanumeric,
    /// With `-` and `_`.
    UrlSafe,
    /// With `.` between parts too.
    Dotted,
}
use Body::{Alphanumeric, Capitals, Dotted, UrlSafe};

/// Prefixes, what follows them, and its least length.
#[rustfmt::skip]
const FORMATS: &[(&[&str], Body, usize)] = &[
    (&["AKIA", "ASIA", "ABIA", "ACCA"], Capitals, 16),                         // AWS
    (&["ghp_", "gho_", "ghu_", "ghs_", "ghr_"], Alphanumeric, 20),             // GitHub
    (&["github_pat_"], UrlSafe, 40),                                           // GitHub
    (&["glpat-", "glrt-", "gldt-", "glptt-"], Dotted, 20),                     // GitLab
    (&["sk-ant-", "sk-proj-", "sk-svcacct-", "sk-admin-", "sk-or-"], UrlSafe, 20), // Anthropic, OpenAI, OpenRouter
    (&["sk-"], Alphanumeric, 20),                                              // OpenAI and its imitators
    (&["sk_live_", "sk_test_", "rk_live_", "rk_test_", "whsec_"], Alphanumeric, 16), // Stripe
    (&["xoxb-", "xoxp-", "xoxa-", "xoxr-", "xoxs-", "xoxe-", "xapp-"], UrlSafe, 15), // Slack
    (&["AIza"], UrlSafe, 35),                                                  // Google
    (&["GOCSPX-"], UrlSafe, 24),                                               // Google
    (&["ya29."], Dotted, 30),                                                  // Google
    (&["npm_", "hf_", "gsk_", "r8_", "xai-", "pplx-"], Alphanumeric, 30),      // npm, and hosts of models
    (&["pypi-AgE"], UrlSafe, 50),                                              // PyPI
    (&["rubygems_"], Alphanumeric, 48),                                        // RubyGems
    (&["dckr_pat_"], UrlSafe, 24),                                             // Docker
    (&["SG."], Dotted, 60),                                                    // SendGrid
    (&["shpat_", "shpss_", "shpca_", "shppa_"], Alphanumeric, 32),             // Shopify
    (&["sq0atp-", "sq0csp-"], UrlSafe, 22),                                    // Square
    (&["dop_v1_", "doo_v1_", "dor_v1_"], Alphanumeric, 64),                    // DigitalOcean
    (&["hvs.", "hvb."], UrlSafe, 24),                                          // Vault
    (&["dp.pt.", "dp.st."], Dotted, 40),                                       // Doppler
    (&["lin_api_", "ntn_", "sbp_"], Alphanumeric, 40),                         // Linear, Notion, Supabase
    (&["ATATT3", "glsa_", "PMAK-", "tskey-", "figd_"], UrlSafe, 30),           // Atlassian, Grafana, Postman, Tailscale, Figma
    (&["AGE-SECRET-KEY-1"], Alphanumeric, 58),                                 // age
];

/// No token is shorter, so most text is passed over in strides of this length.
const SHORTEST: usize = 20;

/// For each first byte of a prefix, the second bytes as bits.
static OPENINGS: [u128; 128] = {
    let (mut openings, mut format) = ([0; 128], 0);
    while format < FORMATS.len() {
        let mut index = 0;
        while index < FORMATS[format].0.len() {
            let prefix = FORMATS[format].0[index].as_bytes();
            assert!(prefix.len() + FORMATS[format].2 >= SHORTEST);
            openings[prefix[0] as usize] |= 1 << prefix[1];
            index += 1;
        }
        format += 1;
    }
    openings
};

static TOKEN_BYTES: [bool; 256] = {
    let (mut table, mut byte) = ([false; 256], 0u8);
    while byte < 128 {
        table[byte as usize] = byte.is_ascii_alphanumeric() || matches!(byte, b'-' | b'_' | b'.');
        byte += 1;
    }
    table
};

fn is_token_byte(byte: u8) -> bool {
    TOKEN_BYTES[usize::from(byte)]
}

impl Body {
    fn accepts(self, byte: u8) -> bool {
        match self {
            Capitals => byte.is_ascii_uppercase() || byte.is_ascii_digit(),
            Alphanumeric => byte.is_ascii_alphanumeric(),
            UrlSafe => is_token_byte(byte) && byte != b'.',
            Dotted => is_token_byte(byte),
        }
    }
}

pub(super) fn find(bytes: &[u8], add: &mut impl FnMut(Range<usize>)) {
    let mut start = 0;
    while let Some(window) = bytes.get(start..start + SHORTEST) {
        start = match window.iter().rposition(|byte| !is_token_byte(*byte)) {
            Some(gap) => start + gap + 1,
            None => in_word(bytes, start..run_end(bytes, start + SHORTEST, is_token_byte), add),
        };
    }
}

/// Tries each part of a long word as the start of a token, and says where to search on.
fn in_word(bytes: &[u8], word: Range<usize>, add: &mut impl FnMut(Range<usize>)) -> usize {
    if bytes.get(word.start.wrapping_sub(7)..word.start).is_some_and(|lead| lead.eq_ignore_ascii_case(b"bearer ")) {
        let end = run_end(bytes, word.end, |byte| is_token_byte(byte) || b"+/=~".contains(&byte));
        let token = word.start..run_start(bytes, end, |byte| byte == b'.');
        if bytes.get(token.clone()).is_some_and(looks_generated) {
            add(token);
            return end;
        }
    }
    let mut at = if before(bytes, word.start) == b'%' { word.start + 2 } else { past_escape(bytes, word.start) };
    let mut no_jwt_before = 0;
    while at + SHORTEST <= word.end {
        let mut end = prefixed(bytes, at);
        if at >= no_jwt_before && bytes.get(at..at + 3) == Some(b"eyJ") {
            no_jwt_before = run_end(bytes, at, |byte| UrlSafe.accepts(byte));
            end = jwt_end(bytes, no_jwt_before).filter(|_| no_jwt_before - at >= 12);
        }
        if let Some(end) = end {
            add(at..end);
        }
        at = run_end(bytes, end.unwrap_or(at), |byte| byte.is_ascii_alphanumeric()) + 1;
    }
    word.end
}

/// The end of the token in a known format that starts at `start`.
fn prefixed(bytes: &[u8], start: usize) -> Option<usize> {
    let seconds = OPENINGS.get(usize::from(byte(bytes, start)))?;
    (seconds.checked_shr(byte(bytes, start + 1).into())? & 1 == 1).then_some(())?;
    let rest = bytes.get(start..)?;
    let (prefix, body, least) = FORMATS.iter().find_map(|(prefixes, body, least)| {
        let prefix = prefixes.iter().find(|prefix| rest.iter().zip(prefix.bytes()).all(|(a, b)| *a == b))?;
        Some((prefix.len(), *body, *least))
    })?;
    let head = rest.get(prefix..prefix + least).filter(|head| head.iter().all(|byte| body.accepts(*byte)))?;
    let is_blank = head.iter().rev().take(12).all(|byte| b"xX0.-_".contains(byte));
    let is_words = head.iter().all(|byte| !byte.is_ascii_digit() && !byte.is_ascii_uppercase())
        && head.iter().filter(|byte| !byte.is_ascii_alphabetic()).count() > 1;
    let end = start + prefix + least;
    if is_blank || is_words || (body == Capitals && byte(bytes, end).is_ascii_alphanumeric()) {
        return None;
    }
    Some(run_start(bytes, run_end(bytes, end, |byte| body.accepts(byte)), |byte| byte == b'.'))
}

/// The end of a signed (three-part) or encrypted (five-part) token whose header ends at `at`.
fn jwt_end(bytes: &[u8], mut at: usize) -> Option<usize> {
    let mut parts = 1;
    while parts < 5 && byte(bytes, at) == b'.' {
        (at, parts) = (run_end(bytes, at + 1, |byte| UrlSafe.accepts(byte)), parts + 1);
    }
    (parts >= 3).then(|| run_start(bytes, at, |byte| byte == b'.'))
}
