//! Arithmetic and `[[ … ]]`. The shell evaluates a variable's text as an expression, and a subscript in that text runs
//! commands, so only numbers are safe here.

use super::state::Value;
use super::{Walker, names};
use crate::parse::tree::{Part, Token};
use crate::parse::{is_name, is_name_byte};

const COMPARISONS: [&str; 6] = ["-eq", "-ne", "-lt", "-le", "-gt", "-ge"];

impl Walker {
    pub(super) fn arithmetic(&mut self, parts: &[Part]) {
        let mut expression = String::new();
        for part in parts {
            match self.value(part) {
                Value::Text(text) => expression.push_str(&text),
                // Next to a name, it would spell another one.
                Value::Number => expression.push_str(if expression.ends_with(is_name_char) { "$" } else { "0" }),
                Value::Pattern(_) | Value::Unknown => self.unknown_code(),
            }
        }
        self.calculate(&expression);
    }

    pub(super) fn calculate(&mut self, expression: &str) {
        if !expression.bytes().all(|byte| is_name_byte(byte) || b" \t\r\n+-*/%<>=!&|^~?:,;()[]#.".contains(&byte)) {
            return self.unknown_code();
        }
        let changes = ["=", "++", "--"].iter().any(|operator| expression.contains(operator));
        let mut rest = expression;
        loop {
            rest = rest.trim_start_matches(|character| !is_name_char(character));
            let length = rest.bytes().take_while(|&byte| is_name_byte(byte) || byte == b'#').count();
            let Some((name, after)) = rest.split_at_checked(length).filter(|_| length > 0 && self.spend(length)) else {
                return;
            };
            rest = after.trim_start();
            if name.starts_with(|first: char| first.is_ascii_digit()) {
                continue;
            }
            let assigned = rest.starts_with('=') && !rest.starts_with("==");
            if names::is_number(name) && !assigned {
                continue;
            }
            let value = self.read_variable(name, !assigned);
            if !assigned && !value.is_number() {
                self.unknown_code();
            }
            if changes {
                // The assignment may be in a part that is skipped, which leaves the old text.
                let certain = value.is_number() || !expression.contains(['?', '&', '|']);
                self.assign(name, if certain { Value::Number } else { Value::Unknown });
            }
        }
    }

    pub(super) fn test(&mut self, tokens: &[Token]) {
        let written = |index: Option<usize>| index.and_then(|index| tokens.get(index)).map_or("", Token::written);
        for (index, token) in tokens.iter().enumerate() {
            let (before, after) = (written(index.checked_sub(1)), written(Some(index + 1)));
            if COMPARISONS.contains(&before) || COMPARISONS.contains(&after) {
                self.arithmetic(&token.parts);
                continue;
            }
            let value = self.single(&token.parts);
            if before == "-v" && !matches!(value, Value::Text(name) if is_name(&name)) {
                self.unknown_code();
            }
            if before == "=~" {
                for name in ["BASH_REMATCH", "MATCH", "match"] {
                    let source = Some(self.group);
                    self.update(name, |variable| (variable.value, variable.source) = (Value::Unknown, source));
                }
            }
        }
    }
}

fn is_name_char(character: char) -> bool {
    u8::try_from(character).is_ok_and(is_name_byte)
}
