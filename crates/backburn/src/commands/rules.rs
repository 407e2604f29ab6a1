//! `backburn rules`: explains the rules that a policy can use.

use std::process::ExitCode;

use anstream::println;
use backburn_core::policy::{self, Reference};
use backburn_core::rules::{RULES, RuleKind};

use crate::terminal::{BOLD, paint};

#[derive(clap::Args)]
#[command(after_help = "Examples:
  backburn rules
  backburn rules risk_score
  backburn rules --schema > policy.schema.json")]
pub struct Args {
    /// The rule to explain [default: list them all]
    #[arg(value_parser = rule_named)]
    name: Option<&'static RuleKind>,
    /// Print the JSON Schema of a policy file, for an editor
    #[arg(long, conflicts_with = "name")]
    schema: bool,
}

fn rule_named(name: &str) -> Result<&'static RuleKind, String> {
    RuleKind::named(&name.to_lowercase()).map_err(|problem| problem.to_string())
}

pub fn run(args: &Args) -> ExitCode {
    match args.name {
        _ if args.schema => println!("{:#}", policy::policy_schema()),
        Some(kind) => explain(&Reference::of(kind)),
        None => {
            for rule in RULES.iter().map(Reference::of) {
                println!("{} {}", paint(BOLD, format!("{:14}", rule.name)), rule.summary);
            }
            println!("\n`backburn rules NAME` gives a rule's settings and an example.");
        }
    }
    ExitCode::SUCCESS
}

fn explain(rule: &Reference) {
    println!("{}\n", paint(BOLD, rule.name));
    let mut is_example = false;
    for line in rule.about.lines() {
        if line.starts_with("```") {
            is_example = !is_example;
        } else {
            println!("{}{line}", if is_example { "    " } else { "" });
        }
    }
    println!("\nSettings, under `with`:");
    for setting in &rule.settings {
        println!("  {}\n      {}", paint(BOLD, &setting.key), setting.meaning);
    }
}
