//! `backburn hook`: one call of a coding agent's hook.
//!
//! Most clients go ahead when a hook crashes or is late, so every way out of here is an answer.

use std::io::{self, Read, Write};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use anyhow::{Context, anyhow};
use backburn_core::event::MAX_EVENT_BYTES;
use backburn_guard::{Gate, Home};
use backburn_hooks::{Client, Hook, Notes, Payload, Reply};

use crate::options::GuardOptions;
use crate::team;

/// The status by which clients know a refusal.
const REFUSED: i32 = 2;
/// Holds a usual payload, so that one read takes it.
const INPUT_BUFFER_BYTES: usize = 16 << 10;

/// Answer one call of a coding agent's hook
#[derive(clap::Parser)]
#[command(bin_name = "backburn hook")]
#[command(after_help = "Examples:
  backburn hook claude-code < payload.json")]
pub struct Args {
    /// claude-code, codex, gemini-cli, copilot-cli or cursor
    client: Client,
    /// The hook's event, for clients whose input does not name it
    #[arg(long, value_name = "NAME")]
    event: Option<String>,
    /// Nobody is there: trust no prompt, and deny whatever would be asked
    #[arg(long)]
    unattended: bool,
    /// Block if there is no decision by then. Keep it below the client's timeout.
    #[arg(long, value_name = "SECONDS", default_value = "10", value_parser = team::seconds)]
    deadline: Duration,
    #[command(flatten)]
    guard: GuardOptions,
}

pub fn check_sandbox() -> Result<(), String> {
    backburn_sandbox::check().map_err(|why| why.to_string())
}

struct Run {
    hook: Hook,
    payload: OnceLock<Payload>,
    server: OnceLock<String>,
}

pub fn run(args: &Args) -> ! {
    let mut hook = match Hook::new(args.client, args.event.as_deref(), check_sandbox) {
        Ok(hook) => hook,
        Err(mistake) => finish(Reply::Refusal(format!("backburn hook: {mistake}"))),
    };
    hook.is_attended = !args.unattended;
    hook.is_headless = std::env::var_os("CLAUDE_CODE_SESSION_ATTENDED").is_some_and(|attended| attended == "0");
    hook.approve_options = args.guard.store_option();
    let run = Arc::new(Run { hook, payload: OnceLock::new(), server: OnceLock::new() });
    match catch_unwind(AssertUnwindSafe(|| run.answer(args))) {
        Ok(Err(error)) => run.fail(&format!("{error:#}")),
        Err(_) => run.fail("an internal error, which is a bug in backburn"),
    }
}

impl Run {
    /// Ends the process as soon as there is an answer: what was decided is committed, and closing down only takes time.
    fn answer(self: &Arc<Self>, args: &Args) -> anyhow::Result<std::convert::Infallible> {
        let (watched, deadline) = (self.clone(), args.deadline);
        let watchdog = move || {
            std::thread::sleep(deadline);
            let missing = if watched.payload.get().is_some() { "no decision" } else { "no complete input" };
            let source = watched.server.get().map(|url| format!(" from the server {url}")).unwrap_or_default();
            watched.fail(&format!("it timed out, with {missing}{source} after {} s", deadline.as_secs_f64()))
        };
        std::thread::Builder::new().spawn(watchdog).context("cannot start the watchdog")?;

        let mut input = Vec::with_capacity(INPUT_BUFFER_BYTES);
        io::stdin().take(MAX_EVENT_BYTES as u64 + 1).read_to_end(&mut input).context("cannot read the hook's input")?;
        let payload = self.hook.read(&input).map_err(|cause| anyhow!(cause))?;
        let payload = self.payload.get_or_init(|| payload);
        let home = Home::find()?;
        // A server gives up before the watchdog does, so that the denial can name the cause.
        let (gate, notices): (Box<dyn Gate>, _) = match args.guard.remote(deadline / 5 * 4)? {
            Some(remote) => {
                self.server.get_or_init(|| remote.url().into());
                (Box::new(remote), team::set_aside(&home))
            }
            None => (Box::new(args.guard.open_quietly()?), Vec::new()),
        };
        finish(self.hook.answer(payload, &*gate, &Notes::new(&home.state), &notices))
    }

    fn fail(&self, cause: &str) -> ! {
        finish(self.hook.fail(self.payload.get(), cause))
    }
}

/// The lock is never given back, so of a decision and the watchdog only the first is heard.
fn finish(reply: Reply) -> ! {
    let mut out = io::stdout().lock();
    let refusal = match reply {
        Reply::Silence => None,
        Reply::Json(answer) => {
            let written = out.write_all(format!("{answer}\n").as_bytes()).and_then(|()| out.flush());
            written.err().map(|error| format!("backburn could not give its answer: {error}"))
        }
        Reply::Refusal(why) => Some(why),
    };
    if let Some(why) = &refusal {
        _ = writeln!(io::stderr(), "{why}");
    }
    std::process::exit(if refusal.is_some() { REFUSED } else { 0 })
}
