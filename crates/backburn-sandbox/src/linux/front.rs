//! The caller's side, which stands in for the command.

use std::ffi::OsString;
use std::io::Write;
use std::os::fd::OwnedFd;
use std::os::unix::net::UnixStream;
use std::os::unix::process::ExitStatusExt;
use std::path::Path;
use std::process::{ExitStatus, Stdio};

use anyhow::{Context, Result, ensure};
use backburn_core::containment::Containment;
use nix::sys::signal::{SigSet, SigmaskHow, Signal};
use nix::sys::signalfd::{SfdFlags, SignalFd};
use rustix::event::{PollFd, PollFlags, poll};

use super::channel::{self, Report, Request};
use crate::{Ended, Error};

/// A reader of the signals that are passed on. All three processes keep them blocked.
pub fn signals() -> nix::Result<SignalFd> {
    SignalFd::with_flags(&passed_on(), SfdFlags::SFD_CLOEXEC | SfdFlags::SFD_NONBLOCK)
}

fn passed_on() -> SigSet {
    use Signal::{SIGALRM, SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2, SIGWINCH};
    [SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2, SIGALRM, SIGWINCH].into_iter().collect()
}

/// Runs `argv` contained, in the current directory and with our standard streams, until the command itself has ended.
///
/// Each project's caches are kept under `state`. If the sandbox can't be set up, the command does not run.
pub fn run(terms: &Containment, state: &Path, argv: &[OsString]) -> Result<Ended, Error> {
    let mask = passed_on().thread_swap_mask(SigmaskHow::SIG_BLOCK).context("signals can't be blocked")?;
    let report = attend(&Request { terms: terms.clone(), state: state.into(), argv: argv.into() });
    mask.thread_set_mask().context("signals can't be unblocked")?;
    let Report { wait_status, blocked, hidden } = report?;
    Ok(Ended {
        status: ExitStatus::from_raw(wait_status),
        blocked,
        hidden: hidden.into_iter().map(Into::into).collect(),
    })
}

fn attend(request: &Request) -> Result<Report> {
    super::check_stages()?;
    ensure!(!request.argv.is_empty(), "there is no command to run");
    let signals = signals()?;
    let ((keeper, keepers_end), (mut init, inits_end)) = (UnixStream::pair()?, UnixStream::pair()?);
    channel::lend(&init, &[rustix::stdio::stdin(), rustix::stdio::stdout(), rustix::stdio::stderr()])?;
    super::stage(super::KEEPER)
        .stdin(OwnedFd::from(keepers_end))
        .stdout(OwnedFd::from(inits_end))
        .stderr(Stdio::null())
        .spawn()
        .context("the sandbox can't be started")?;
    channel::send(&keeper, request)?;
    loop {
        let mut ready = [PollFd::new(&keeper, PollFlags::IN), PollFd::new(&signals, PollFlags::IN)];
        rustix::io::retry_on_intr(|| poll(&mut ready, None))?;
        while let Some(signal) = signals.read_signal()? {
            // If init has gone, the keeper is about to say so.
            let _ = init.write_all(&[u8::try_from(signal.ssi_signo)?]);
        }
        if !ready[0].revents().is_empty() {
            let report: Result<Report, Error> = channel::receive(&keeper)?.context("the sandbox was killed")?;
            return Ok(report?);
        }
    }
}
