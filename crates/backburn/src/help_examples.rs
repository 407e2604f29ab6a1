//! Holds the examples in `--help` to the real parser.
#![allow(clippy::unwrap_used, clippy::panic)]

use clap::{Command, CommandFactory, Parser};

use crate::Cli;

fn check(command: &Command, path: &[&str]) {
    let help = command.get_after_help().map(ToString::to_string).unwrap_or_default();
    let (_, examples) = help.split_once("Examples:\n").unwrap_or_else(|| panic!("{path:?} has no examples"));
    assert!(!examples.is_empty(), "{path:?}");
    for example in examples.lines() {
        let words = shlex::split(example).unwrap();
        let words: Vec<_> = words.iter().map(String::as_str).take_while(|word| !["<", ">"].contains(word)).collect();
        assert!(words.starts_with(path), "{example} is no example of {path:?}");
        if let Err(error) = Cli::try_parse_from(words) {
            panic!("{example}\n{error}");
        }
    }
    for inner in command.get_subcommands().filter(|inner| !inner.is_hide_set()) {
        check(inner, &[path, &[inner.get_name()]].concat());
    }
}

#[test]
fn every_command_has_examples_that_parse() {
    check(&Cli::command(), &["backburn"]);
}
