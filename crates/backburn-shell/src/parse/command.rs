//! Lists, pipelines and simple commands.

use super::tree::{Argument, Assigned, Assignment, Chain, Command, Form, Join, Pipeline, Script};
use super::word::Context;
use super::{Parser, name_length};

const CLOSERS: [&str; 8] = ["then", "elif", "else", "fi", "do", "done", "esac", "}"];
const DECLARERS: [&str; 5] = ["export", "declare", "typeset", "local", "readonly"];

impl Parser<'_> {
    /// Reads commands up to whatever closes the construct around them.
    pub(super) fn script(&mut self) -> Script {
        let mut script = Script::new();
        loop {
            self.skip_lines();
            if matches!(self.peek(), None | Some(b')' | b';')) || self.sees_closer() {
                return script;
            }
            let mut chain = self.chain();
            chain.background = self.eat("&");
            let separated = chain.background || self.sees("\n") || (!self.sees_arm_end() && self.eat(";"));
            script.push(chain);
            if !separated {
                return script;
            }
        }
    }

    fn sees_closer(&self) -> bool {
        CLOSERS.iter().any(|closer| self.sees_keyword(closer))
    }

    fn sees_arm_end(&self) -> bool {
        self.sees(";;") || self.sees(";&")
    }

    fn chain(&mut self) -> Chain {
        let mut chain = Chain { first: self.pipeline(), rest: Vec::new(), background: false };
        loop {
            let join = if self.eat("&&") {
                Join::And
            } else if self.eat("||") {
                Join::Or
            } else {
                return chain;
            };
            self.skip_lines();
            chain.rest.push((join, self.pipeline()));
        }
    }

    fn pipeline(&mut self) -> Pipeline {
        let mut pipeline = Pipeline { negated: false, commands: Vec::with_capacity(1) };
        loop {
            if self.eat_keyword("!") {
                // `!(…)` is a pattern where extended globs are on.
                self.tally.doubtful |= self.sees("(");
                pipeline.negated = !pipeline.negated;
            } else if !self.eat_time() {
                break;
            }
            self.skip_blanks();
        }
        loop {
            pipeline.commands.extend(self.command());
            if self.sees("||") || !(self.eat("|&") || self.eat("|")) {
                return pipeline;
            }
            self.skip_lines();
        }
    }

    /// With other options than `-p`, `time` is the program of that name.
    fn eat_time(&mut self) -> bool {
        let start = self.at;
        if !self.eat_keyword("time") {
            return false;
        }
        self.skip_blanks();
        self.eat_keyword("-p");
        self.skip_blanks();
        if self.sees("-") {
            self.at = start;
        }
        self.at != start
    }

    pub(super) fn command(&mut self) -> Option<Command> {
        self.count_node();
        self.nested(|parser| {
            let Some(form) = parser.compound() else { return parser.simple() };
            let mut redirects = Vec::new();
            parser.skip_blanks();
            while let Some(redirect) = parser.redirect() {
                redirects.push(redirect);
                parser.skip_blanks();
            }
            Some(Command { form, redirects })
        })
    }

    fn simple(&mut self) -> Option<Command> {
        let (mut assignments, mut arguments, mut redirects) = (Vec::new(), Vec::new(), Vec::new());
        let (mut declares, mut redirects_both) = (false, false);
        if self.sees_closer() {
            self.fail();
        }
        loop {
            self.skip_blanks();
            redirects_both |= self.sees("&>");
            if let Some(redirect) = self.redirect() {
                redirects.push(redirect);
                continue;
            }
            if self.ends_word(0) {
                break;
            }
            // To a POSIX shell, `&>` ends one command and starts the next.
            self.tally.needs_bash |= redirects_both;
            if (arguments.is_empty() || declares)
                && let Some(assignment) = self.assignment()
            {
                if declares {
                    arguments.push(Argument::Assignment(assignment));
                } else {
                    assignments.push(assignment);
                }
                continue;
            }
            let token = self.token();
            declares |= arguments.is_empty() && DECLARERS.contains(&token.written());
            arguments.push(Argument::Word(token));
        }
        if assignments.is_empty() && arguments.is_empty() && redirects.is_empty() {
            self.fail();
            return None;
        }
        Some(Command { form: Form::Simple { assignments, arguments }, redirects })
    }

    fn assignment(&mut self) -> Option<Assignment> {
        let (name, after) = self.rest().split_at_checked(name_length(self.rest()))?;
        if name.is_empty() || !["=", "+=", "["].iter().any(|sign| after.starts_with(sign)) {
            return None;
        }
        self.at += name.len();
        let subscript = self.eat("[").then(|| self.enclosed(Context::Subscript, "]"));
        let appends = self.eat("+");
        self.require("=");
        let value = match subscript {
            Some(subscript) => Assigned::Element { subscript, value: self.token() },
            None if self.eat("(") => self.array(),
            None => Assigned::Scalar(self.token()),
        };
        Some(Assignment { name: name.to_owned(), appends, value })
    }

    fn array(&mut self) -> Assigned {
        let mut items = Vec::new();
        self.skip_lines();
        while !self.ends_word(0) {
            // `[index]=value` evaluates the index.
            self.tally.doubtful |= self.sees("[");
            items.push(self.token());
            self.skip_lines();
        }
        self.require(")");
        // In `a=(b)#c` the word goes on, and no comment starts.
        self.tally.doubtful |= !self.ends_word(0);
        Assigned::Array(items)
    }
}
