//! Commands that hold other commands.

use std::cell::Cell;
use std::rc::Rc;

use super::tree::{Arm, Chain, Command, Form, Function, Part, Pipeline, Script, Token};
use super::word::Context;
use super::{Parser, name_length};

impl Parser<'_> {
    pub(super) fn compound(&mut self) -> Option<Form> {
        Some(if let Some(expression) = self.arithmetic() {
            self.tally.needs_bash = true;
            Form::Arithmetic(expression)
        } else if self.eat("(") {
            let body = self.body();
            self.require(")");
            Form::Subshell(body)
        } else if self.eat_keyword("{") {
            Form::Group(self.body_until("}"))
        } else if self.eat_keyword("if") {
            self.conditional()
        } else if self.eat_keyword("while") || self.eat_keyword("until") {
            Form::Loop { condition: self.body(), body: self.loop_body() }
        } else if self.eat_keyword("for") {
            self.for_loop(false)
        } else if self.eat_keyword("select") {
            self.for_loop(true)
        } else if self.eat_keyword("case") {
            self.case()
        } else if self.eat_keyword("[[") {
            self.test()
        } else if self.eat_keyword("coproc") {
            self.tally.doubtful = true;
            self.skip_blanks();
            Form::Subshell(self.command().into_iter().map(alone).collect())
        } else {
            return self.function();
        })
    }

    fn body(&mut self) -> Script {
        let body = self.script();
        self.tally.doubtful |= body.is_empty();
        body
    }

    fn body_until(&mut self, closer: &str) -> Script {
        let body = self.body();
        self.require_keyword(closer);
        body
    }

    fn loop_body(&mut self) -> Script {
        self.skip_blanks();
        self.eat(";");
        self.skip_lines();
        if self.eat_keyword("{") {
            return self.body_until("}");
        }
        self.require_keyword("do");
        self.body_until("done")
    }

    fn conditional(&mut self) -> Form {
        let mut branches = vec![(self.body_until("then"), self.body())];
        while self.eat_keyword("elif") {
            branches.push((self.body_until("then"), self.body()));
        }
        let otherwise = if self.eat_keyword("else") { self.body() } else { Script::new() };
        self.require_keyword("fi");
        Form::If { branches, otherwise }
    }

    fn for_loop(&mut self, chosen: bool) -> Form {
        self.skip_blanks();
        if let Some(expressions) = self.arithmetic() {
            let header = Command { form: Form::Arithmetic(expressions), redirects: Vec::new() };
            return Form::Loop { condition: vec![alone(header)], body: self.loop_body() };
        }
        let name = self.take(name_length(self.rest())).to_owned();
        if name.is_empty() || !self.ends_word(0) {
            self.fail();
        }
        self.skip_lines();
        let items = self.eat_keyword("in").then(|| {
            let mut items = Vec::new();
            self.skip_blanks();
            while !self.ends_word(0) {
                items.push(self.token());
                self.skip_blanks();
            }
            items
        });
        Form::For { name, items, chosen, body: self.loop_body() }
    }

    fn case(&mut self) -> Form {
        let subject = self.required_token();
        self.skip_lines();
        self.require_keyword("in");
        let mut arms = Vec::new();
        loop {
            self.skip_lines();
            if self.failed || self.sees_keyword("esac") {
                break;
            }
            self.eat("(");
            let mut patterns = Vec::new();
            loop {
                patterns.push(self.required_token());
                self.skip_blanks();
                if !self.eat("|") {
                    break;
                }
            }
            self.require(")");
            let body = self.script();
            let falls_through = self.eat(";;&") || self.eat(";&");
            arms.push(Arm { patterns, body, falls_through });
            if !falls_through && !self.eat(";;") {
                break;
            }
        }
        self.require_keyword("esac");
        Form::Case { subject, arms }
    }

    fn test(&mut self) -> Form {
        let mut tokens: Vec<Token> = Vec::new();
        loop {
            self.tally.needs_bash |= self.sees("\n");
            self.skip_lines();
            if self.failed || self.eat_keyword("]]") {
                return Form::Test(tokens);
            }
            if tokens.last().is_some_and(|token| token.written() == "=~") {
                tokens.push(self.token_in(Context::Regex));
            } else if self.eat("||") || self.eat(">") || self.eat("<") {
                self.tally.needs_bash = true;
            } else if !(self.eat("&&") || self.eat("(") || self.eat(")")) {
                tokens.push(self.required_token());
            }
        }
    }

    fn function(&mut self) -> Option<Form> {
        let start = self.at;
        let announced = self.eat_keyword("function");
        self.skip_blanks();
        let name = self.take_while(|byte| byte.is_ascii_alphanumeric() || b"_-.:/+@".contains(&byte));
        self.skip_blanks();
        let before_brackets = self.at;
        let bracketed = self.eat("(") && {
            self.skip_blanks();
            self.eat(")")
        };
        if name.is_empty() || !(announced || bracketed) {
            self.at = start;
            return None;
        }
        if !bracketed {
            self.at = before_brackets;
        }
        self.skip_lines();
        let body = self.command()?;
        Some(Form::Function(Rc::new(Function { name: name.to_owned(), body, called: Cell::new(false) })))
    }

    /// Reads `((…))`, unless it turns out to be one subshell inside another.
    pub(super) fn arithmetic(&mut self) -> Option<Vec<Part>> {
        let start = self.at;
        if !self.eat("((") {
            return None;
        }
        let expression = self.enclosed(Context::Arithmetic, ")");
        if self.failed || self.eat(")") {
            return Some(expression);
        }
        self.at = start;
        self.tally.rewinds += 1;
        if self.tally.rewinds > super::MAX_REWINDS {
            self.fail();
        }
        None
    }
}

fn alone(command: Command) -> Chain {
    Chain { first: Pipeline { negated: false, commands: vec![command] }, rest: Vec::new(), background: false }
}
