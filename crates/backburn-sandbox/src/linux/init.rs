//! Process 1 of the sandbox. When it ends, the kernel kills everything inside.

use std::fs::File;
use std::io::{BufReader, ErrorKind, Read, Write};
use std::os::fd::{AsFd, OwnedFd};
use std::os::unix::net::UnixStream;
use std::path::Path;
use std::process::{Command, Stdio};
use std::sync::atomic::{AtomicBool, Ordering};

use anyhow::{Context, Result};
use backburn_core::text;
use nix::sys::signal::{SigSet, Signal, kill};
use nix::sys::signalfd::SignalFd;
use nix::unistd::{Pid, getpgid};
use rustix::io::{Errno, retry_on_intr};
use rustix::process::{DumpableBehavior, WaitOptions, set_dumpable_behavior, wait};
use serde::Deserialize;

use super::channel::{self, Exit};
use super::plan::{Layer, Plan};
use super::{front, lulls, mounts, namespaces, restrict};
use crate::{Error, network};

static HAS_ENDED: AtomicBool = AtomicBool::new(false);

pub fn main() -> Result<()> {
    let keeper = channel::inherited(std::io::stderr())?;
    let exit = run(&keeper);
    HAS_ENDED.store(true, Ordering::SeqCst);
    channel::send(&keeper, &exit.map_err(Error::from))?;
    while retry_on_intr(|| wait(WaitOptions::empty())).is_ok() {}
    Ok(())
}

fn run(keeper: &UnixStream) -> Result<Exit> {
    // This keeps contained code out of our memory and descriptors, the network's link among them.
    set_dumpable_behavior(DumpableBehavior::NotDumpable)?;
    let front = channel::inherited(std::io::stdin())?;
    let mut streams = channel::borrow(&front)?;
    let [answers] = channel::borrow(keeper)?.map(UnixStream::from);
    namespaces::raise_loopback()?;
    let mut from_keeper = serde_json::Deserializer::from_reader(BufReader::new(keeper.try_clone()?));
    let mut plan = Plan::deserialize(&mut from_keeper).context("no plan came")?;
    let stand_ins = mounts::build(&plan, &mut streams)?;
    std::env::set_current_dir(&plan.directory).context("the working directory is not there in the sandbox")?;
    let link = channel::inherited(std::io::stdout())?;
    let variables = network::Inside::start(link, &plan.terms, Path::new(mounts::NETWORK_SCRATCH))
        .context("the sandbox's network can't be started")?;
    plan.variables.extend(variables);

    let signals = front::signals()?;
    while signals.read_signal()?.is_some() {}
    let renewed = answers.try_clone()?;
    std::thread::spawn(move || renew_layers(from_keeper.into_iter().map_while(Result::ok), renewed));
    // Restrictions bind a thread and what it starts, so the rest of this process keeps its rights.
    let spawning = std::thread::spawn(move || spawn(&plan, streams, stand_ins, &answers));
    let command = match spawning.join().ok().context("the command could not be started")?? {
        Ok(command) => command,
        Err(code) => return Ok(Exit { wait_status: code << 8, left_jobs: false }),
    };
    std::thread::spawn(move || pass_signals_on(front, &signals, command));
    loop {
        if let Some((ended, status)) = retry_on_intr(|| wait(WaitOptions::empty()))?
            && ended.as_raw_pid() == command.as_raw()
        {
            let left_jobs = !matches!(wait(WaitOptions::NOHANG), Err(Errno::CHILD));
            return Ok(Exit { wait_status: status.as_raw(), left_jobs });
        }
    }
}

/// The inner error is the exit code that a shell gives for a program that it can't run.
fn spawn(
    plan: &Plan,
    streams: [OwnedFd; 3],
    stand_ins: Vec<mounts::StandIn>,
    keeper: &UnixStream,
) -> Result<Result<Pid, i32>> {
    let listener = restrict::this_thread(plan, &streams)
        .and_then(|()| lulls::hold_calls().context("calls that make files can't be watched"));
    // The keeper waits for this, whatever the outcome.
    channel::lend(keeper, listener.iter().flatten().next().map(AsFd::as_fd).as_slice())?;
    drop(listener?);
    SigSet::empty().thread_set_mask()?;
    for mounts::StandIn { path, content } in stand_ins {
        let (Some(folder), Some(name)) = (path.parent(), path.file_name()) else { continue };
        let mut git = Command::new("git");
        git.args(["cat-file", "blob"]).arg(Path::new(":.").join(name)).current_dir(folder);
        // If git can't say, the file stays empty.
        let _ = git.stdin(Stdio::null()).stdout(content).stderr(Stdio::null()).status();
    }
    let (program, arguments) = plan.argv.split_first().context("there is no command to run")?;
    let [input, output, errors] = streams;
    let mut complaints = File::from(errors.try_clone()?);
    let mut command = Command::new(program);
    command.args(arguments).envs(plan.variables.iter().cloned()).stdin(input).stdout(output).stderr(errors);
    match command.spawn() {
        Ok(child) => Ok(Ok(Pid::from_raw(child.id().try_into()?))),
        Err(error) => {
            writeln!(complaints, "backburn: {} can't be run: {error}", text::quote(&program.to_string_lossy()))?;
            Ok(Err(if error.kind() == ErrorKind::NotFound { 127 } else { 126 }))
        }
    }
}

/// Nothing contained may outlive its protection, or the keeper that watches over it.
fn renew_layers(mut lapsed: impl Iterator<Item = Layer>, mut done: UnixStream) {
    let _ =
        lapsed.find(|layer| mounts::renew(layer).is_err() && layer.path().exists() || done.write_all(&[0]).is_err());
    std::process::exit(1);
}

fn pass_signals_on(mut front: UnixStream, own: &SignalFd, command: Pid) {
    let (mut number, mut sent_to_group) = ([0], Vec::new());
    while front.read_exact(&mut number).is_ok() {
        // What reached us too was sent to the caller's whole process group, where the command has had it already.
        sent_to_group.extend(std::iter::from_fn(|| own.read_signal().ok()?).map(|signal| signal.ssi_signo));
        let had_it = sent_to_group.contains(&number[0].into()) && getpgid(Some(command)) == getpgid(None);
        sent_to_group.retain(|signal| *signal != u32::from(number[0]));
        if let (false, Ok(signal)) = (had_it, Signal::try_from(i32::from(number[0]))) {
            let _ = kill(command, signal);
        }
    }
    if !HAS_ENDED.load(Ordering::SeqCst) {
        // The caller was killed, and it stood for the command.
        std::process::exit(1);
    }
}
