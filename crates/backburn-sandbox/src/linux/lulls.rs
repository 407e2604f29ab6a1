//! Knowing when the sandbox can't have made a file.
//!
//! Every call that could give something a name, or open it for writing, waits for the keeper's word. A lull is a time
//! when none is under way and none is let through, so what appears in it is the host's. No path is read from a call:
//! another thread could change it before the kernel does.

use std::collections::HashMap;
use std::fs;
use std::io::{ErrorKind, Read, Write};
use std::mem::offset_of;
use std::os::fd::{AsFd, AsRawFd, BorrowedFd, OwnedFd};
use std::os::unix::net::UnixStream;
use std::sync::Arc;
use std::time::{Duration, Instant, SystemTime};

use anyhow::Result;
use libc::{BPF_ABS, BPF_ALU, BPF_AND, BPF_JEQ, BPF_JGT, BPF_JMP, BPF_JSET, BPF_LD, BPF_RET, c_long, sock_filter};
use parking_lot::{Condvar, Mutex};
use rustix::event::{PollFd, PollFlags, poll};
use seccompy::{FilterWithListenerFlags, ReceiveNotificationError, SetFilterError};

/// `openat2` keeps its flags where a filter can't look.
#[rustfmt::skip]
const ALWAYS_HELD: &[c_long] = &[
    libc::SYS_mkdirat, libc::SYS_mknodat, libc::SYS_linkat, libc::SYS_symlinkat, libc::SYS_renameat2, RENAMEAT,
    libc::SYS_openat2, libc::SYS_truncate, libc::SYS_bind,
];
/// libc leaves it out for arm64, whose kernel has it.
const RENAMEAT: c_long = if cfg!(target_arch = "x86_64") { 264 } else { 38 };
#[cfg(target_arch = "x86_64")]
const ALSO_HELD: &[c_long] =
    &[libc::SYS_creat, libc::SYS_mkdir, libc::SYS_mknod, libc::SYS_link, libc::SYS_symlink, libc::SYS_rename];
#[cfg(not(target_arch = "x86_64"))]
const ALSO_HELD: &[c_long] = &[];
/// With the place of their flags.
const OPENING: &[(c_long, usize)] = &[
    (libc::SYS_openat, 2),
    #[cfg(target_arch = "x86_64")]
    (libc::SYS_open, 1),
];
const TO_WRITE: i32 = libc::O_CREAT | libc::O_WRONLY | libc::O_RDWR | libc::O_TRUNC;
/// The ioctls of btrfs and bcachefs, which can make subvolumes.
const NAMING_IOCTLS: [u32; 2] = [0x9400, 0xbc00];
/// `file_setattr`. Later calls, and those of x32, are held unseen.
const LAST_KNOWN_CALL: u32 = 469;

/// Makes this thread's calls wait for whoever has the result. `None` if an outer sandbox has the one such filter.
///
/// The filter that refuses calls also kills those of another architecture.
pub fn hold_calls() -> Result<Option<OwnedFd>> {
    let step = |code: u32, k: u32, jt: u8, jf: u8| sock_filter { code: code as u16, jt, jf, k };
    let load = |offset: usize| step(BPF_LD | BPF_ABS, offset as u32, 0, 0);
    let argument = |index: usize| load(offset_of!(libc::seccomp_data, args) + 8 * index);
    let unless_skip = |test: u32, value: u32, steps: u8| step(BPF_JMP | test, value, 0, steps);
    let [hold, allow] = [libc::SECCOMP_RET_USER_NOTIF, libc::SECCOMP_RET_ALLOW].map(|end| step(BPF_RET, end, 0, 0));

    let mut program = vec![load(offset_of!(libc::seccomp_data, nr)), unless_skip(BPF_JGT, LAST_KNOWN_CALL, 1), hold];
    for call in ALWAYS_HELD.iter().chain(ALSO_HELD) {
        program.extend([unless_skip(BPF_JEQ, *call as u32, 1), hold]);
    }
    for (call, flags) in OPENING {
        program.extend([unless_skip(BPF_JEQ, *call as u32, 4), argument(*flags)]);
        program.extend([unless_skip(BPF_JSET, TO_WRITE as u32, 1), hold, allow]);
    }
    program.extend([step(BPF_JMP | BPF_JEQ, libc::SYS_ioctl as u32, 1, 0), allow]);
    program.extend([argument(1), step(BPF_ALU | BPF_AND, 0xff00, 0, 0)]);
    program.extend(NAMING_IOCTLS.into_iter().flat_map(|kind| [unless_skip(BPF_JEQ, kind, 1), hold]));
    program.push(allow);

    let flags = FilterWithListenerFlags { ignore_non_fatal_signals: true, ..Default::default() };
    match seccompy::set_filter_with_listener(flags, &program) {
        Err(SetFilterError::ListenerAlreadySet) => Ok(None),
        listener => Ok(Some(listener?)),
    }
}

struct State {
    lull_since: Option<SystemTime>,
    last_call: Instant,
    /// Each thread's last call, until it is known to have returned.
    under_way: HashMap<u32, i32>,
}

pub struct Lulls {
    shared: Arc<(Mutex<State>, Condvar)>,
    /// Readable when a call waits for the lull to end.
    bell: UnixStream,
    ringer: Arc<UnixStream>,
    is_listening: bool,
}

impl Lulls {
    /// Without a listener there is never a lull. With one, the first has lasted since `start`.
    pub fn watch(listener: Option<OwnedFd>, start: SystemTime) -> Result<Self> {
        let (bell, ringer) = UnixStream::pair()?;
        let is_listening = listener.is_some();
        let state =
            State { lull_since: is_listening.then_some(start), last_call: Instant::now(), under_way: HashMap::new() };
        let lulls =
            Self { shared: Arc::new((state.into(), Condvar::new())), bell, ringer: ringer.into(), is_listening };
        if let Some(listener) = listener {
            let (shared, ringer) = (lulls.shared.clone(), lulls.ringer.clone());
            // Once the listener is closed, the calls fail.
            std::thread::spawn(move || let_through(&listener, &shared, &ringer));
        }
        Ok(lulls)
    }

    pub fn bell(&self) -> BorrowedFd<'_> {
        self.bell.as_fd()
    }

    /// When the present lull began.
    pub fn since(&self) -> Option<SystemTime> {
        self.shared.0.lock().lull_since
    }

    /// Begins a lull, if no call has come for that long and all have returned.
    pub fn begin_after(&self, quiet: Duration) -> bool {
        let mut state = self.shared.0.lock();
        if !self.is_listening || state.lull_since.is_some() || state.last_call.elapsed() < quiet {
            return false;
        }
        state.under_way.retain(|thread, call| may_be_in(*thread, *call));
        state.lull_since = state.under_way.is_empty().then(SystemTime::now);
        state.lull_since.is_some()
    }

    /// Answers the bell.
    pub fn end(&self) -> Result<()> {
        (&self.bell).read_exact(&mut [0])?;
        let mut state = self.shared.0.lock();
        (state.lull_since, state.last_call) = (None, Instant::now());
        self.shared.1.notify_one();
        Ok(())
    }
}

fn let_through(listener: &OwnedFd, (state, ended): &(Mutex<State>, Condvar), mut ringer: &UnixStream) -> Result<()> {
    loop {
        let call = match seccompy::receive_notification(listener.as_raw_fd()) {
            Err(ReceiveNotificationError::Interrupted | ReceiveNotificationError::Unknown(libc::EINTR)) => {
                let mut ready = [PollFd::new(listener, PollFlags::IN)];
                rustix::io::retry_on_intr(|| poll(&mut ready, None))?;
                if ready[0].revents().contains(PollFlags::HUP) {
                    return Ok(());
                }
                continue;
            }
            call => call?,
        };
        let mut state = state.lock();
        while state.lull_since.is_some() {
            ringer.write_all(&[0])?;
            ended.wait(&mut state);
        }
        state.last_call = Instant::now();
        state.under_way.insert(call.pid, call.data.nr);
        // The thread may have been killed.
        let _ = seccompy::send_response(listener.as_raw_fd(), seccompy::continue_syscall(call));
    }
}

/// The kernel tells which call a thread sleeps in, and nothing of one that runs.
fn may_be_in(thread: u32, call: i32) -> bool {
    let read = |name: &str| fs::read_to_string(format!("/proc/{thread}/{name}"));
    match read("syscall") {
        Ok(now) => now.split(' ').next().and_then(|number| number.parse().ok()).is_none_or(|now: i32| now == call),
        Err(error) if error.kind() == ErrorKind::NotFound => false,
        Err(_) => !read("status").is_ok_and(|status| status.contains("\nState:\tZ")),
    }
}
