//! Variables that make a program load code or go elsewhere.

use super::call::Call;
use super::table::{Entry, listed};
use super::words::{text, value};
use crate::{Act, Word};

pub fn apply(call: &mut Call, program: Entry, environment: &[(String, Word)]) {
    let online = call.behaviour.acts.iter().any(|act| {
        !matches!(
            act,
            Act::Read { .. } | Act::Write { .. } | Act::Delete { .. } | Act::Move { .. } | Act::Discard { .. }
        )
    }) || program.is("online");
    for (name, word) in environment {
        let name = name.to_ascii_uppercase();
        if listed("@harmless-variables", &name) || listed("@viewer-variables", &name) && is_plain_viewer(word) {
            continue;
        }
        let mut own =
            program.heading().filter_map(|token| token.strip_prefix("env:")).flat_map(|patterns| patterns.split(','));
        let steers = own.any(|pattern| super::table::matches(pattern, &name));
        if program.is("agent") && listed("@agent-variables", &name) {
            call.tamper();
        } else if online && listed("@proxy-variables", &name) {
            if !text(word).is_empty() {
                call.send(word);
            }
        } else if online && listed("@registry-variables", &name) {
            call.fetch(word);
        } else if steers || listed("@code-variables", &name) || online && listed("@connection-variables", &name) {
            call.unknown();
        }
    }
}

/// A pager or editor that only gets out of the way.
pub fn is_plain_viewer(word: &Word) -> bool {
    matches!(value(word), Some("" | ":" | "true" | "false" | "cat" | "less"))
}
