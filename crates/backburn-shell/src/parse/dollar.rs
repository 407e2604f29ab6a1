//! Everything that starts with `$`.

use std::mem;
use std::rc::Rc;

use super::tree::{Operator, Parameter, Part, Script};
use super::word::{Context, literal};
use super::{Parser, name_length};

const OPERATORS: [(&str, Operator); 15] = [
    (":-", Operator::Default),
    (":?", Operator::Default),
    (":=", Operator::Assign),
    (":+", Operator::Alternative),
    ("::", Operator::Slice),
    (":", Operator::Slice),
    ("-", Operator::Default),
    ("?", Operator::Default),
    ("=", Operator::Assign),
    ("+", Operator::Alternative),
    ("#", Operator::Edit),
    ("%", Operator::Edit),
    ("/", Operator::Edit),
    ("^", Operator::Edit),
    (",", Operator::Edit),
];

impl<'a> Parser<'a> {
    pub(super) fn dollar(&mut self, context: Context, parts: &mut Vec<Part>) {
        let quoted = context.is_quoted();
        self.at += 1;
        while self.eat("\\\n") {}
        let part = match self.peek() {
            Some(b'(') => match self.arithmetic() {
                Some(expression) => Part::Arithmetic(expression.into()),
                None => Part::Substitution { script: self.substitution(), quoted },
            },
            Some(b'[') => {
                self.at += 1;
                self.tally.needs_bash = true;
                Part::Arithmetic(self.enclosed(Context::Subscript, "]").into())
            }
            Some(b'{') => Part::Parameter { parameter: Rc::new(self.braced_parameter(quoted)), quoted },
            Some(b'\'') if !quoted => self.escaped_string(),
            Some(b'"') if !quoted => return self.double_quotes(parts),
            // zsh's `$=name`, `$~name` and `$^name`.
            Some(b'=' | b'~' | b'^') if !quoted => Part::Opaque,
            _ => match self.parameter_name() {
                "" => literal(context, "$"),
                name => Part::Parameter { parameter: Rc::new(self.plain_parameter(name)), quoted },
            },
        };
        parts.push(part);
    }

    /// Reads `(…)` as commands.
    pub(super) fn substitution(&mut self) -> Rc<Script> {
        self.require("(");
        let outer = (mem::take(&mut self.pending), mem::replace(&mut self.in_substitution, true));
        let script = self.script();
        // Shells disagree on where the text of a here-document is that is still open here.
        self.tally.doubtful |= !self.pending.is_empty();
        (self.pending, self.in_substitution) = outer;
        self.require(")");
        Rc::new(script)
    }

    fn parameter_name(&mut self) -> &'a str {
        match self.peek() {
            Some(b'0'..=b'9' | b'@' | b'*' | b'#' | b'?' | b'-' | b'$' | b'!') => self.take(1),
            _ => self.take(name_length(self.rest())),
        }
    }

    fn plain_parameter(&self, name: &str) -> Parameter {
        let operator = match self.rest().as_bytes() {
            [b'\\', b'\n', next, ..] if super::is_name_byte(*next) || *next == b'\\' => Operator::Opaque,
            // zsh takes a subscript or a modifier without braces.
            [b'[', ..] => Operator::Edit,
            [b':', modifier, ..] if b"aAcehlPqQrstu".contains(modifier) => Operator::Edit,
            _ => Operator::None,
        };
        Parameter { name: name.to_owned(), braced: false, subscript: Vec::new(), operator, operand: Vec::new() }
    }

    fn braced_parameter(&mut self, quoted: bool) -> Parameter {
        self.at += 1;
        let prefix = match (self.peek(), self.peek_at(1)) {
            (Some(b'#' | b'!'), Some(next)) if next != b'}' => self.take(1),
            _ => "",
        };
        let name = match self.take_while(|byte| byte.is_ascii_digit()) {
            "" if self.sees("$") && !self.sees("$}") => "",
            "" => self.parameter_name(),
            digits => digits,
        };
        let lists_all = self.eat("[@]") || self.eat("[*]");
        let subscript = if self.eat("[") { self.enclosed(Context::Subscript, "]") } else { Vec::new() };
        let written = OPERATORS.iter().find(|(sign, _)| self.eat(sign)).map(|&(_, operator)| operator);
        let operator = match (prefix, written) {
            _ if name.is_empty() || (written.is_none() && !self.sees("}")) => Operator::Opaque,
            ("", Some(operator)) => operator,
            ("", None) if lists_all || !subscript.is_empty() => Operator::Edit,
            ("", None) => Operator::None,
            ("#", None) => Operator::Length,
            ("!", None) if lists_all => Operator::Edit,
            ("!", _) => Operator::Indirect,
            _ => Operator::Opaque,
        };
        let operand = self.enclosed(Context::Operand { quoted }, "}");
        Parameter { name: name.to_owned(), braced: true, subscript, operator, operand }
    }

    /// Reads the quotes of `$'…'`.
    fn escaped_string(&mut self) -> Part {
        self.at += 1;
        let mut bytes = Vec::new();
        let mut understood = true;
        loop {
            bytes.extend(self.take_while(|byte| !matches!(byte, b'\'' | b'\\')).bytes());
            if !self.eat("\\") {
                break;
            }
            understood &= self.decode_escape(&mut bytes).is_some();
        }
        self.require("'");
        match String::from_utf8(bytes) {
            // bash ends the string at a NUL, and zsh doesn't.
            Ok(text) if understood && !text.contains('\0') => Part::Quoted(text.into()),
            _ => Part::Opaque,
        }
    }

    fn decode_escape(&mut self, bytes: &mut Vec<u8>) -> Option<()> {
        if matches!(self.peek(), Some(b'0'..=b'7')) {
            bytes.push(u8::try_from(self.number(8, 3)?).ok()?);
            return Some(());
        }
        let byte = match self.take_char() {
            "a" => 7,
            "b" => 8,
            "e" | "E" => 27,
            "f" => 12,
            "n" => b'\n',
            "r" => b'\r',
            "t" => b'\t',
            "v" => 11,
            "\\" => b'\\',
            "\"" => b'"',
            "?" => b'?',
            "'" => {
                self.tally.needs_bash = true;
                b'\''
            }
            "x" => u8::try_from(self.number(16, 2)?).ok()?,
            width @ ("u" | "U") => {
                let character = char::from_u32(self.number(16, if width == "u" { 4 } else { 8 })?)?;
                bytes.extend(character.encode_utf8(&mut [0; 4]).bytes());
                return Some(());
            }
            _ => return None,
        };
        bytes.push(byte);
        Some(())
    }

    fn number(&mut self, radix: u32, most: usize) -> Option<u32> {
        let length = self.rest().chars().take(most).take_while(|digit| digit.is_digit(radix)).count();
        u32::from_str_radix(self.take(length), radix).ok()
    }
}
