//! Starting the server so that none of its processes outlives the proxy.

use std::collections::HashSet;
use std::io;
use std::os::unix::process::CommandExt;
use std::process::{Child, Command, Stdio};

use rustix::process::{Pid, Signal, kill_process_group};
use sysinfo::ProcessesToUpdate;

use crate::processes;

/// Leads the server's process group, and ends it when its input closes: even a killed proxy does that.
const KEEPER: &str = "trap '' TERM; read -r _; kill -TERM 0; sleep 1; kill -KILL 0";

/// Killed when dropped.
pub struct ProcessTree {
    /// Not reaped until the end, so that the group's id can't pass to a stranger.
    keeper: Child,
    server: Option<sysinfo::Pid>,
    /// The server's descendants and their start times, as some may have left the group.
    descendants: HashSet<(sysinfo::Pid, u64)>,
}

impl ProcessTree {
    pub fn new() -> io::Result<Self> {
        let mut keeper = Command::new("/bin/sh");
        keeper.args(["-c", KEEPER]).process_group(0);
        let keeper = keeper.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null()).spawn()?;
        Ok(Self { keeper, server: None, descendants: HashSet::new() })
    }

    pub fn spawn(&mut self, command: &mut Command) -> io::Result<Child> {
        command.env_remove(backburn_core::gate::TOKEN_VARIABLE);
        let server = command.process_group(Pid::from_child(&self.keeper).as_raw_nonzero().get()).spawn()?;
        self.server = Some(sysinfo::Pid::from_u32(server.id()));
        Ok(server)
    }

    /// Notes who descends from the server. Once a parent has ended, there is no telling.
    pub fn take_census(&mut self) {
        let Ok(system) = processes(ProcessesToUpdate::All) else { return };
        let us = sysinfo::Pid::from_u32(std::process::id());
        let server = self.server.and_then(|pid| system.process(pid)).filter(|server| server.parent() == Some(us));
        let mut unvisited = Vec::from_iter(server);
        while let Some(parent) = unvisited.pop() {
            self.descendants.insert((parent.pid(), parent.start_time()));
            unvisited.extend(system.processes().values().filter(|process| process.parent() == Some(parent.pid())));
        }
    }

    /// Asks the group to end.
    pub fn terminate(&self) {
        _ = kill_process_group(Pid::from_child(&self.keeper), Signal::TERM);
    }
}

impl Drop for ProcessTree {
    fn drop(&mut self) {
        _ = kill_process_group(Pid::from_child(&self.keeper), Signal::KILL);
        let pids: Vec<_> = self.descendants.iter().map(|(pid, _)| *pid).collect();
        let system = processes(ProcessesToUpdate::Some(&pids));
        for process in system.iter().flat_map(|system| system.processes().values()) {
            if self.descendants.contains(&(process.pid(), process.start_time())) {
                process.kill();
            }
        }
        _ = self.keeper.wait();
    }
}
