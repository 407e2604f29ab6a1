//! The subcommands, one to a file.

mod approvals;
mod approve;
mod check;
mod completions;
mod connect;
pub mod contain;
mod demo;
mod demo_server;
mod doctor;
mod eval;
pub mod hook;
mod import;
mod init;
mod install;
mod log;
mod mcp;
mod policy_server;
mod reject;
mod replay;
mod request;
mod rules;
mod serve;
mod sessions;
pub mod shell_prefix;
mod test;
mod token;
mod trust;
mod uninstall;
mod verify;

use std::process::ExitCode;

/// The exit status for unusable input, in commands where 1 reports findings. It is also clap's.
const WRONG_CALL: u8 = 2;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Watch a slow-burn attack succeed, and then be stopped
    Demo(demo::Args),
    #[command(hide = true)]
    DemoServer(demo_server::Args),
    /// Guard a coding agent or an MCP client
    Install(install::Args),
    /// Take backburn out of a client's settings
    Uninstall(uninstall::Args),
    /// Serve a team: the HTTP API, the MCP gateway and the console
    Serve(Box<serve::Args>),
    /// Make, list and revoke the tokens of a server
    Token(token::Args),
    /// Have a team server decide for this machine
    Connect(connect::Args),
    /// Prove that the installed gates work, and name what is not covered
    Doctor(doctor::Args),
    /// Stand between an MCP client and a server, over stdio
    Mcp(mcp::Args),
    /// Run a command in the sandbox, as an agent's unknown code is run
    Contain(contain::Args),
    /// Answer one call of a coding agent's hook
    Hook(hook::Args),
    #[command(hide = true)]
    PolicyServer(policy_server::Args),
    /// Read one event a line, and answer each with one decision
    Eval(eval::Args),
    /// Write the facts about a server's tools as a policy file to review
    Init(init::Args),
    /// Find mistakes in a policy file
    Check(check::Args),
    /// Run policy tests
    Test(test::Args),
    /// Show what a policy would have done with past sessions
    Replay(replay::Args),
    /// Print another system's policies as a policy file
    Import(import::Args),
    /// Search for an attack that a policy still allows
    Verify(verify::Args),
    /// Explain the rules that a policy can use
    Rules(rules::Args),
    /// Show the calls that wait for a person
    Approvals(approvals::Args),
    /// Let a held call run, once
    Approve(approve::Args),
    /// Refuse a held call
    Reject(reject::Args),
    /// For an agent: ask a person to open its sandbox
    Request(request::Args),
    /// Choose what to trust
    Trust(trust::Args),
    /// List sessions
    Sessions(sessions::Args),
    /// Show a timeline of decisions
    Log(log::Args),
    /// Print a script that completes commands and options in your shell
    Completions(completions::Args),
}

impl Command {
    pub fn run(self) -> anyhow::Result<ExitCode> {
        match self {
            Self::Demo(args) => demo::run(&args),
            Self::DemoServer(args) => demo_server::run(&args),
            Self::Serve(args) => serve::run(*args),
            Self::Token(args) => token::run(&args),
            Self::Mcp(args) => args.run(),
            Self::Contain(args) => contain::run(&args),
            Self::Hook(args) => hook::run(&args),
            Self::PolicyServer(args) => policy_server::run(&args),
            Self::Eval(args) => eval::run(&args),
            Self::Init(args) => init::run(&args),
            Self::Install(args) => install::run(&args),
            Self::Connect(args) => connect::run(&args),
            Self::Doctor(args) => doctor::run(&args),
            Self::Uninstall(args) => uninstall::run(&args),
            Self::Check(args) => check::run(&args),
            Self::Test(args) => test::run(&args),
            Self::Replay(args) => replay::run(&args),
            Self::Import(args) => import::run(&args),
            Self::Verify(args) => verify::run(&args),
            Self::Rules(args) => Ok(rules::run(&args)),
            Self::Approvals(args) => approvals::run(&args),
            Self::Approve(args) => approve::run(&args),
            Self::Reject(args) => reject::run(&args),
            Self::Request(args) => request::run(&args),
            Self::Trust(args) => trust::run(&args),
            Self::Sessions(args) => sessions::run(&args),
            Self::Log(args) => log::run(&args),
            Self::Completions(args) => completions::run(&args),
        }
    }
}
