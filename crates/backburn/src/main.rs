//! The `backburn` command.

mod approval_page;
mod commands;
mod demo;
mod held_call;
#[cfg(test)]
mod help_examples;
mod log_format;
mod mcp_client;
mod options;
mod policy_tests;
mod team;
mod terminal;
mod tool_list;
mod verification;

use std::process::ExitCode;

use clap::Parser;

/// A policy runtime for AI agents: it watches tool calls, remembers, and allows, denies, asks or modifies.
#[derive(Parser)]
#[command(name = "backburn", version)]
#[command(after_help = "Examples:
  backburn demo
  backburn install claude-code
  backburn mcp -- npx -y @modelcontextprotocol/server-filesystem .
  backburn serve")]
struct Cli {
    #[command(subcommand)]
    command: commands::Command,
}

fn main() -> ExitCode {
    backburn_sandbox::enter_stage_if_any();
    if std::env::args_os().nth(1).is_some_and(|word| word == backburn_hooks::prefix::OPTION) {
        commands::shell_prefix::run(&std::env::args_os().skip(2).collect::<Vec<_>>());
    }
    // A hook runs twice for every tool call, so it does not wait for all other commands' parsers to be built.
    if std::env::args_os().nth(1).is_some_and(|word| word == "hook") {
        commands::hook::run(&commands::hook::Args::parse_from(std::env::args_os().skip(1)));
    }
    Cli::parse().command.run().unwrap_or_else(|error| {
        terminal::show_error(&error);
        ExitCode::FAILURE
    })
}
