//! `backburn doctor`: proves that each installed gate works by firing it, and names what is not covered.

use std::io::Write;
use std::path::PathBuf;
use std::process::{Command, ExitCode};
use std::time::Duration;

use anyhow::ensure;
use backburn_core::gate::TOKEN_VARIABLE;
use backburn_core::{Event, EventKind, Gate, text};
use backburn_guard::{Connection, Guard, Home, Remote};
use backburn_hooks::POLICY_SERVER;
use backburn_hooks::install::{App, Checkup, Finding, HOME_VARIABLE, Launcher, PROBE_SESSION, Places, Status};
use serde_json::{Value, json};

use crate::mcp_client::Client;
use crate::team;
use crate::terminal::{self, BOLD, DIM, GREEN, RED, YELLOW, paint};

const SERVER_TIME_LIMIT: Duration = Duration::from_secs(30);
const RECONNECT: &str = "Check the server, then run `backburn connect URL` again, or `backburn connect --forget`.";
/// Words by which a policy shows that it is about a coding agent's shell.
const SHELL_WORDS: [&str; 5] = ["bash", "shell", "powershell", "run_shell_command", "commands"];

#[derive(clap::Args)]
#[command(after_help = "Examples:
  backburn doctor
  backburn doctor codex --json")]
pub struct Args {
    /// The client to check [default: each one that backburn is installed in]
    client: Option<App>,
    /// Put this directory in front of the paths of managed settings
    #[arg(long, value_name = "DIR")]
    root: Option<PathBuf>,
    /// Print the report as JSON
    #[arg(long)]
    json: bool,
}

struct Report {
    own: Vec<Finding>,
    clients: Vec<Checkup>,
}

pub fn run(args: &Args) -> anyhow::Result<ExitCode> {
    let (places, current) = (Places::find(args.root.as_deref(), Home::find()?.state)?, Launcher::current(false)?);
    let mut report = Report { own: check_home(None), clients: Vec::new() };
    for app in args.client.map_or_else(App::all, |app| vec![app]) {
        let mut checkup = Checkup::of(&places, app, &current, super::hook::check_sandbox);
        if checkup.is_installed || checkup.has_unreadable_file || args.client.is_some() {
            check_programs(&mut checkup, &current);
            checkup.findings.sort_by_key(|finding| finding.status);
            report.clients.push(checkup);
        } else if checkup.is_present {
            report
                .own
                .push(Finding::gap(format!("{} is set up here, and backburn is not installed in it", app.name())));
        }
    }
    if report.clients.is_empty() {
        report.own.push(Finding::problem("backburn is not installed in any client", "Run `backburn install CLIENT`."));
    }

    let mut out = terminal::out();
    if args.json {
        writeln!(out, "{:#}", report.json())?;
    } else {
        report.print(&mut out)?;
    }
    out.flush()?;
    Ok(if report.problems() == 0 { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

fn open(home: Option<&str>) -> Result<Guard, backburn_guard::Error> {
    home.into_iter().fold(Guard::builder(), |builder, home| builder.home(home)).open()
}

fn connection(home: Option<&str>) -> Result<Option<(Connection, Home)>, backburn_guard::Error> {
    let home = home.map_or_else(Home::find, |folder| Ok(Home::at(folder)))?;
    Ok(Connection::load(&home)?.map(|connection| (connection, home)))
}

fn gate(home: Option<&str>) -> Result<Box<dyn Gate>, backburn_guard::Error> {
    Ok(match connection(home)? {
        Some((connection, _)) => Box::new(Remote::new(&connection, Guard::builder())?),
        None => Box::new(open(home)?),
    })
}

fn check_server(connection: &Connection, home: &Home) -> Vec<Finding> {
    let mut findings = vec![match super::connect::check(connection) {
        Ok(described) => Finding::ok(format!("Connected {described}")),
        Err(error) => Finding::problem(format!("{error:#}"), RECONNECT),
    }];
    findings.extend(team::set_aside(home).into_iter().map(Finding::gap));
    if connection.allow_plain_http && connection.address().is_ok_and(|address| address.scheme() == "http") {
        findings.push(Finding::gap(
            "The server is reached without TLS: the network can read the token and forge decisions",
        ));
    }
    if std::env::var_os(TOKEN_VARIABLE).is_some() {
        findings
            .push(Finding::gap(format!("{TOKEN_VARIABLE} is set, and an agent that is started from here can read it")));
    }
    findings
}

/// Asking for the notices loads the project's policy files too.
fn check_home(home: Option<&str>) -> Vec<Finding> {
    match connection(home) {
        Ok(Some((connection, home))) => return check_server(&connection, &home),
        Ok(None) => {}
        Err(error) => return vec![Finding::problem(error.to_string(), RECONNECT)],
    }
    match open(home).and_then(|guard| guard.notices()) {
        Ok(notices) => {
            let loaded = Finding::ok("The policy loads and the store opens");
            [loaded].into_iter().chain(notices.into_iter().map(Finding::gap)).collect()
        }
        Err(error) => vec![Finding::problem(error.to_string(), "Correct this. Until then every call is denied.")],
    }
}

/// Starts the registered MCP programs, then clears the test calls out of each home.
fn check_programs(checkup: &mut Checkup, current: &Launcher) {
    let remedy = format!("Check your policy, then run `backburn install {}`.", checkup.app.name());
    let failed = |what: &str, error: anyhow::Error| Finding::problem(format!("{what}: {error:#}"), &remedy);
    for launcher in checkup.policy_servers.clone() {
        checkup.report(match try_policy_server(&launcher) {
            Ok(()) => Finding::ok("The policy server offers list_policies and add_policy"),
            Err(error) => failed("The policy server does not work", error),
        });
    }
    for launcher in checkup.proxies.clone() {
        match try_proxy(&launcher) {
            Ok(listing) => {
                checkup.report(Finding::ok("The proxy blocked a write to backburn and passed a read"));
                for name in shell_policies(&listing).into_iter().filter(|_| !checkup.has_hooks).collect::<Vec<_>>() {
                    checkup.report(Finding::gap(format!(
                        "The policy {} is about shell commands, and the client's own shell never reaches the proxy",
                        text::quote(name)
                    )));
                }
            }
            Err(error) => checkup.report(failed("The proxy does not work", error)),
        }
    }
    for Launcher { home, .. } in checkup.launchers.clone() {
        let probe = Event::new(PROBE_SESSION, EventKind::Start { continues: false });
        if gate(home.as_deref()).is_ok_and(|gate| gate.wants_usage(&probe)) {
            checkup.report(budget_gap(checkup));
        }
        if home.is_some() && home != current.home {
            check_home(home.as_deref()).into_iter().for_each(|finding| checkup.report(finding));
        }
        // A home that does not open has been reported, and holds no test calls.
        _ = open(home.as_deref()).and_then(|guard| guard.reset_session(PROBE_SESSION));
    }
}

fn budget_gap(checkup: &Checkup) -> Finding {
    Finding::gap(match checkup.app {
        App::Agent(client) if checkup.has_hooks && client.exposes_usage() => {
            "Budgets count the tokens in the client's transcript, at your prices. Requests that it leaves out go uncounted"
        }
        _ => "This client shows backburn no usage, so budgets count nothing that it spends",
    })
}

fn start(launcher: &Launcher, arguments: &[&str]) -> anyhow::Result<Client> {
    let mut command = Command::new(&launcher.program);
    command.args(arguments).env_remove(HOME_VARIABLE).envs(launcher.home.iter().map(|home| (HOME_VARIABLE, home)));
    Client::start(&mut command, SERVER_TIME_LIMIT)
}

fn try_policy_server(launcher: &Launcher) -> anyhow::Result<()> {
    let tools = start(launcher, &[POLICY_SERVER])?.tools()?;
    for name in ["list_policies", "add_policy"] {
        ensure!(tools.iter().any(|tool| tool["name"] == name), "it does not offer {name}");
    }
    Ok(())
}

/// Returns the policies that the proxy lists. A server with no tools stands in for the user's, which may have side effects.
fn try_proxy(launcher: &Launcher) -> anyhow::Result<Value> {
    let proxy = ["mcp", "--name", "filesystem", "--session", PROBE_SESSION, "--unattended", "--"];
    let mut client = start(launcher, &[&proxy[..], &[&launcher.program, POLICY_SERVER, "--empty"]].concat())?;
    let mut call = |tool, arguments| client.call(tool, &arguments, &mut |_| Ok(false));
    let write = call("write_file", json!({"path": launcher.program, "content": ""}))?;
    ensure!(write.is_error && write.text.contains("self_protection"), "it let a write to backburn's own program pass");
    let listing = call("list_policies", json!({}))?;
    ensure!(!listing.is_error, "it blocked a harmless call: {}", text::quote_up_to(&listing.text, 300));
    Ok(serde_json::from_str(&listing.text)?)
}

fn shell_policies(listing: &Value) -> Vec<&str> {
    let is_about_shell = |policy: &&Value| {
        let spec = policy["with"].to_string().to_lowercase();
        spec.contains("args.command")
            || spec.split(|c: char| !c.is_alphanumeric() && c != '_').any(|word| SHELL_WORDS.contains(&word))
    };
    let policies = listing["policies"].as_array().into_iter().flatten();
    policies.filter(is_about_shell).filter_map(|policy| policy["name"].as_str()).collect()
}

impl Report {
    fn problems(&self) -> usize {
        let findings = self.own.iter().chain(self.clients.iter().flat_map(|client| &client.findings));
        findings.filter(|finding| finding.status == Status::Problem).count()
    }

    fn json(&self) -> Value {
        let own_is_sound = self.own.iter().all(|finding| finding.status != Status::Problem);
        let client = |checkup: &Checkup| {
            let protected = own_is_sound && checkup.is_protected();
            json!({"client": checkup.app.name(), "protected": protected, "findings": checkup.findings})
        };
        let clients: Vec<_> = self.clients.iter().map(client).collect();
        json!({"protected": self.problems() == 0, "findings": self.own, "clients": clients})
    }

    fn print(&self, out: &mut impl Write) -> std::io::Result<()> {
        let clients = self.clients.iter().map(|client| (client.app.name(), &client.findings));
        for (title, findings) in [("backburn", &self.own)].into_iter().chain(clients) {
            writeln!(out, "{}", paint(BOLD, title))?;
            for finding in findings {
                let label = match finding.status {
                    Status::Ok => paint(GREEN, "ok     "),
                    Status::Problem => paint(RED, "PROBLEM"),
                    Status::Gap => paint(YELLOW, "gap    "),
                };
                writeln!(out, "  {label}  {}", text::visible(&finding.message))?;
                if let Some(remedy) = &finding.remedy {
                    writeln!(out, "           {}", paint(DIM, remedy))?;
                }
            }
            writeln!(out)?;
        }
        match self.problems() {
            0 => writeln!(out, "{}", paint(GREEN, "Protected, apart from the gaps above.")),
            1 => writeln!(out, "{}", paint(RED, "Not protected: 1 problem.")),
            count => writeln!(out, "{}", paint(RED, format!("Not protected: {count} problems."))),
        }
    }
}
