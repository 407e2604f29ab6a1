//! The process that stays outside for as long as anything contained lives.

use std::collections::HashSet;
use std::fs::{self, File};
use std::io::Read;
use std::net::Shutdown;
use std::os::fd::{AsFd, OwnedFd};
use std::os::unix::net::UnixStream;
use std::path::PathBuf;
use std::process::Child;
use std::sync::mpsc::{self, Receiver};
use std::thread::JoinHandle;
use std::time::{Duration, Instant, SystemTime};

use anyhow::{Context, Result};
use backburn_core::containment::Blocked;
use rustix::event::{PollFd, PollFlags, Timespec, poll};

use super::caches::Store;
use super::channel::{self, Exit, Report, Request};
use super::lapses::Lapses;
use super::lulls::Lulls;
use super::newcomers::{Newcomers, Sorted};
use super::survey::Survey;
use super::{environment, namespaces, plan};
use crate::{Error, network};

const BETWEEN_SWEEPS: Duration = Duration::from_millis(250);
const QUIET_BEFORE_LULL: Duration = Duration::from_millis(2);
/// A call that ends a lull waits for a sweep, so lulls are this many sweeps' time apart.
const SWEEPS_BETWEEN_LULLS: u32 = 10;
/// Contained code chooses how much there is to report.
const MOST_BLOCKED: usize = 100;

struct Keeper {
    init: Child,
    to_init: UnixStream,
    /// Brings the listener for calls, then a byte for each layer that is in place again.
    answers: UnixStream,
    store: Store,
    survey: Survey,
    lapses: Lapses,
    lulls: Lulls,
    newcomers: Newcomers,
    last_sweep: Instant,
    next_lull: Instant,
    taken: HashSet<PathBuf>,
    hidden: Vec<PathBuf>,
    /// Init's end of the network's link, and the thread that serves the other.
    network: Option<(UnixStream, JoinHandle<()>)>,
    from_network: Receiver<Blocked>,
    blocked: Vec<Blocked>,
}

pub fn main() -> Result<()> {
    close_inherited()?;
    let front = channel::inherited(std::io::stdin())?;
    let request = channel::receive(&front)?.context("no request came")?;
    let tell = |report: Result<Report>| channel::send(&front, &report.map_err(Error::from));
    let mut keeper = match Keeper::start(request) {
        Ok(keeper) => keeper,
        Err(error) => return tell(Err(error)),
    };
    let exit = keeper.await_command();
    if !exit.as_ref().is_ok_and(|exit| exit.left_jobs) {
        keeper.close_network();
        keeper.store.release();
    }
    if tell(exit.map(|exit| keeper.report(&exit))).is_ok() {
        keeper.blocked.clear();
    }
    keeper.await_jobs()
}

/// An open file or socket of the caller's would be a way out.
fn close_inherited() -> Result<()> {
    let numbers = fs::read_dir("/proc/self/fd")?.flatten().filter_map(|entry| entry.file_name().to_str()?.parse().ok());
    for number in numbers.filter(|number| *number > 2).collect::<Vec<i32>>() {
        // One of them was the listing's own, and is closed already.
        let _ = nix::unistd::close(number);
    }
    Ok(())
}

impl Keeper {
    fn start(request: Request) -> Result<Self> {
        namespaces::become_owner()?;
        let ((link, inits_link), (to_init, inits_end)) = (UnixStream::pair()?, UnixStream::pair()?);
        let (answers, inits_answers) = UnixStream::pair()?;
        channel::lend(&to_init, &[inits_answers.as_fd()])?;
        drop(inits_answers);
        let start = SystemTime::now();
        let mut command = super::stage(super::INIT);
        command.env_clear().envs(environment::without_secrets(&request.terms.grants));
        command.stdin(OwnedFd::from(channel::inherited(std::io::stdout())?));
        command.stdout(OwnedFd::from(inits_link.try_clone()?)).stderr(OwnedFd::from(inits_end));
        rustix::stdio::dup2_stdout(File::open("/dev/null")?)?;

        let starting = std::thread::spawn(|| namespaces::spawn_as_init(command));
        let store = Store::open(&request.state, &request.terms.workspace)?;
        let (plan, survey, hidden) = plan::make(&request, &store)?;
        let lapses = Lapses::watch(&plan);
        let init = starting.join().ok().context("the sandbox could not be started")??;
        // What kills the caller's process group must leave someone to sweep.
        rustix::process::setsid()?;

        let (report, from_network) = mpsc::sync_channel(MOST_BLOCKED);
        let serving = std::thread::spawn(move || {
            let failure = report.clone();
            if let Err(error) = network::Outside::serve(link, &request.terms, move |one| drop(report.try_send(one))) {
                let _ =
                    failure.try_send(Blocked { what: format!("the sandbox's network failed: {error}"), needs: None });
            }
        });
        channel::send(&to_init, &plan)?;
        std::env::set_current_dir("/")?;
        // If init has failed, it is about to say why.
        let listener = channel::borrow(&answers).ok().map(|[listener]| listener);
        Ok(Self {
            init,
            to_init,
            answers,
            store,
            survey,
            lapses,
            lulls: Lulls::watch(listener, start)?,
            newcomers: Newcomers::default(),
            last_sweep: Instant::now(),
            next_lull: Instant::now(),
            taken: HashSet::new(),
            hidden,
            network: Some((inits_link, serving)),
            from_network,
            blocked: Vec::new(),
        })
    }

    /// Waits a while for init to speak or end, then looks at what has happened. Returns whether it did.
    fn watch(&mut self) -> Result<bool> {
        let lull = self.lulls.since();
        let until_sweep = BETWEEN_SWEEPS.saturating_sub(self.last_sweep.elapsed());
        let until_lull = self.next_lull.saturating_duration_since(Instant::now()).max(QUIET_BEFORE_LULL);
        let wait = Timespec::try_from(if lull.is_some() { until_sweep } else { until_sweep.min(until_lull) })?;
        let bell = self.lulls.bell();
        let mut ready = [PollFd::new(&self.to_init, PollFlags::IN), PollFd::new(&bell, PollFlags::IN)];
        rustix::io::retry_on_intr(|| poll(&mut ready, Some(&wait)))?;
        let [has_news, call_waits] = ready.map(|one| !one.revents().is_empty());
        // A lull's first sweep finds what was made before it.
        let lull_begins = Instant::now() >= self.next_lull && self.lulls.begin_after(QUIET_BEFORE_LULL);
        if has_news || call_waits || lull_begins || self.last_sweep.elapsed() >= BETWEEN_SWEEPS {
            let start = Instant::now();
            self.collect(lull);
            if lull_begins {
                self.next_lull = start + (start.elapsed() * SWEEPS_BETWEEN_LULLS).min(BETWEEN_SWEEPS);
            }
        }
        if call_waits {
            self.lulls.end()?;
        }
        Ok(has_news)
    }

    fn collect(&mut self, lull: Option<SystemTime>) {
        let Sorted { planted, adopted } = self.newcomers.sort(self.survey.sweep(), lull);
        self.last_sweep = Instant::now();
        adopted.iter().filter_map(|path| self.survey.resolve(path)).for_each(|path| self.lapses.protect(path));
        for layer in self.lapses.take() {
            // If init has gone, there is nothing left to protect it from.
            if channel::send(&self.to_init, &layer).is_ok() {
                let _ = self.answers.read_exact(&mut [0]);
            }
        }
        // A job that puts a file back would keep it in place nearly all the time.
        let persistent = planted.iter().find(|path| self.taken.contains(*path));
        let ended =
            persistent.filter(|_| self.init.kill().and_then(|()| self.init.wait()).is_ok()).map(|path| Blocked {
                what: format!("creating {} again, and ended the command with all its jobs", path.display()),
                needs: None,
            });
        self.taken.extend(planted.iter().cloned());
        let taken = planted.iter().map(|path| self.store.take_away(path));
        for one in taken.chain(ended).chain(self.from_network.try_iter()) {
            if self.blocked.len() < MOST_BLOCKED && !self.blocked.contains(&one) {
                self.blocked.push(one);
            }
        }
    }

    /// The network makes its last reports as its link closes.
    fn close_network(&mut self) {
        if let Some((link, serving)) = self.network.take()
            && link.shutdown(Shutdown::Both).is_ok()
        {
            let _ = serving.join();
        }
        self.blocked.extend(self.from_network.try_iter());
    }

    fn await_command(&mut self) -> Result<Exit> {
        while !self.watch()? {}
        match channel::receive::<Result<Exit, Error>>(&self.to_init)? {
            Some(exit) => Ok(exit?),
            None => Ok(Exit { wait_status: libc::SIGKILL, left_jobs: false }),
        }
    }

    fn report(&mut self, exit: &Exit) -> Report {
        self.blocked.extend(self.store.take_unreported().into_iter().take(MOST_BLOCKED));
        let hidden = self.hidden.iter().map(|path| path.to_string_lossy().into()).collect();
        Report { wait_status: exit.wait_status, blocked: self.blocked.clone(), hidden }
    }

    fn await_jobs(mut self) -> Result<()> {
        while !self.watch()? {
            self.store.keep_unreported(self.blocked.drain(..));
        }
        // Init's socket closes before the last of its processes is dead.
        self.init.wait()?;
        self.collect(self.lulls.since());
        self.close_network();
        self.store.keep_unreported(self.blocked.drain(..));
        Ok(())
    }
}
