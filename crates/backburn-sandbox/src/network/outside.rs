//! The side that lives in the host's network namespace. It trusts nothing that comes over the link.

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::fs::File;
use std::io;
use std::net::{Ipv4Addr, TcpListener, TcpStream};
use std::os::fd::{AsFd, OwnedFd};
use std::os::unix::net::UnixStream;
use std::sync::Arc;
use std::time::{Duration, Instant};
use std::{env, thread};

use backburn_core::containment::{Blocked, Containment, Grant};
use rustix::event::{PollFd, PollFlags, Timespec, poll};

use super::gate::Gate;
use super::link::{self, Dial, Outward, Setup};
use super::ports;
use super::proxy::Proxy;
use super::relay::{self, Tally, Ticket};
use super::settings;
use super::tls::Authority;

/// Further connections wait in the kernel's queue.
const MOST_CONNECTIONS: usize = 400;
const MOST_WAITING_VISITORS: usize = 64;
const LOOK_EVERY: Duration = Duration::from_millis(200);
/// A server that lives longer than this is probably meant for a person rather than for a test.
const LONG_LIVED: Duration = Duration::from_secs(3);
/// From here up the kernel picks ports by chance, so a grant would be of no use next time.
const FIRST_EPHEMERAL_PORT: u16 = 32768;
const PATIENCE: Duration = Duration::from_secs(1);

pub struct Outside;

impl Outside {
    /// Serves one sandbox until the link closes. Some reports are made only then, just before it returns.
    ///
    /// Call it in the host's network namespace, with the user's own environment and files.
    pub fn serve(
        link: UnixStream,
        terms: &Containment,
        report: impl Fn(Blocked) + Send + Sync + 'static,
    ) -> io::Result<()> {
        let gate = Gate::new(terms.grants.clone(), settings::registries(terms), report);
        let authority = Authority::new()?;
        let setup = Setup {
            bridges: bridges(&gate),
            authority_pem: authority.pem(),
            roots: openssl_probe::probe().cert_file,
            node_roots: env::var_os("NODE_EXTRA_CA_CERTS").map(Into::into),
        };
        link.set_read_timeout(Some(PATIENCE))?;
        link.set_write_timeout(Some(PATIENCE))?;
        match link::send(&link, &setup, None) {
            Err(error) if error.kind() == io::ErrorKind::BrokenPipe => return Ok(()),
            sent => sent?,
        }
        let proxy = Arc::new(Proxy::new(gate, authority));
        Switchboard { link, proxy, bridges: setup.bridges, state: State::default() }.run()
    }
}

fn bridges(gate: &Gate) -> Vec<u16> {
    let granted = gate.grants().iter().filter_map(|grant| match grant {
        Grant::Port(port) => Some(*port),
        _ => None,
    });
    // With both grants, the first command serves the port and later ones reach that server.
    let is_left_to_serve =
        |port: &u16| gate.has(&Grant::Listen(*port)) && !ports::listening(&ports::socket_tables()).contains(port);
    let ports: BTreeSet<u16> = granted.filter(|port| !is_left_to_serve(port)).chain(gate.registry_ports()).collect();
    ports.into_iter().collect()
}

/// Where a listening socket's connections go.
#[derive(Clone, Copy, PartialEq)]
enum Door {
    Proxy,
    Bridge(u16),
    /// From the host to a server inside.
    Inward(u16),
}

struct Switchboard {
    link: UnixStream,
    proxy: Arc<Proxy>,
    bridges: Vec<u16>,
    state: State,
}

#[derive(Default)]
struct State {
    is_ready: bool,
    proxy_port: u16,
    doors: Vec<(Door, TcpListener)>,
    tables: Vec<File>,
    counters: Option<File>,
    /// The command's own servers, and when each was first seen.
    servers: BTreeMap<u16, Instant>,
    ever_served: BTreeSet<u16>,
    /// The host's connections for which a dial is under way, in the order of the answers.
    visitors: VecDeque<(u16, TcpStream)>,
    connections: Arc<Tally>,
    sending: Arc<Tally>,
}

impl Switchboard {
    fn run(mut self) -> io::Result<()> {
        let mut looked = Instant::now();
        loop {
            let link_is_readable = self.wait()?;
            // First, so that what a command sent just before it ended is not lost.
            self.accept();
            if link_is_readable {
                let Some((message, descriptor)) = link::receive(&self.link)? else { break };
                self.take(message, descriptor)?;
            }
            if looked.elapsed() >= LOOK_EVERY {
                self.follow_servers();
                looked = Instant::now();
            }
        }
        self.state.doors.clear();
        self.report_failed_connects();
        self.state.sending.wait_for_none(PATIENCE);
        Ok(())
    }

    fn has_room(&self, door: Door) -> bool {
        let may_wait = !matches!(door, Door::Inward(_)) || self.state.visitors.len() < MOST_WAITING_VISITORS;
        may_wait && self.state.connections.held() < MOST_CONNECTIONS
    }

    fn wait(&self) -> io::Result<bool> {
        let doors = self.state.doors.iter().filter(|(door, _)| self.has_room(*door)).map(|(_, socket)| socket.as_fd());
        let watch = |socket| PollFd::from_borrowed_fd(socket, PollFlags::IN);
        let mut watched: Vec<_> = [self.link.as_fd()].into_iter().chain(doors).map(watch).collect();
        let timeout = Timespec::try_from(LOOK_EVERY).map_err(io::Error::other)?;
        rustix::io::retry_on_intr(|| poll(&mut watched, Some(&timeout)))?;
        Ok(watched.first().is_some_and(|link| !link.revents().is_empty()))
    }

    fn take(&mut self, message: Outward, descriptor: Option<OwnedFd>) -> io::Result<()> {
        let state = &mut self.state;
        let unexpected = || io::Error::other("the sandbox sent an unexpected message on its network link");
        match (message, descriptor) {
            (Outward::Dialled(port), server) => {
                let (_, visitor) =
                    state.visitors.pop_front().filter(|(wanted, _)| *wanted == port).ok_or_else(unexpected)?;
                if let Some(server) = server {
                    self.spawn(move |_, sending| relay::join(&server.into(), &visitor, sending));
                }
            }
            _ if state.is_ready || state.doors.len() > 2 * self.bridges.len() + 1 => return Err(unexpected()),
            (Outward::Ready, None) => state.is_ready = true,
            (Outward::Proxy, Some(socket)) => {
                let listener = TcpListener::from(socket);
                state.proxy_port = listener.local_addr()?.port();
                self.open(Door::Proxy, listener)?;
            }
            (Outward::Bridge(port), Some(socket)) if self.bridges.contains(&port) => {
                self.open(Door::Bridge(port), socket.into())?;
            }
            (Outward::Bridge(port), None) => {
                self.proxy.gate.report(format!("port {port} can't be opened inside the sandbox"), None);
            }
            (Outward::Sockets, Some(table)) if state.tables.len() < 2 && is_of_proc(&table) => {
                state.tables.push(table.into());
            }
            (Outward::Counters, Some(table)) if is_of_proc(&table) => state.counters = Some(table.into()),
            _ => return Err(unexpected()),
        }
        Ok(())
    }

    fn open(&mut self, door: Door, listener: TcpListener) -> io::Result<()> {
        listener.set_nonblocking(true)?;
        self.state.doors.push((door, listener));
        Ok(())
    }

    fn accept(&mut self) {
        for (door, listener) in &self.state.doors {
            while self.has_room(*door)
                && let Ok((client, _)) = listener.accept()
            {
                match *door {
                    Door::Proxy => self.spawn(move |proxy, sending| proxy.serve(&client, sending)),
                    Door::Bridge(port) => self.spawn(move |proxy, sending| proxy.serve_port(&client, port, sending)),
                    Door::Inward(port) => {
                        if link::send(&self.link, &Dial(port), None).is_ok() {
                            self.state.visitors.push_back((port, client));
                        }
                    }
                }
            }
        }
    }

    /// A connection that fails, or gets no thread, is closed, which is how its client learns of it.
    fn spawn(&self, serve: impl FnOnce(&Proxy, Ticket) -> io::Result<()> + Send + 'static) {
        let (proxy, open, sending) = (self.proxy.clone(), self.state.connections.ticket(), self.state.sending.ticket());
        let _ = thread::Builder::new().spawn(move || {
            let _ = serve(&proxy, sending);
            drop(open);
        });
    }

    /// Holds the host's port for just as long as a granted server listens inside.
    fn follow_servers(&mut self) {
        let mut listening = ports::listening(&self.state.tables);
        listening.retain(|port| *port != self.state.proxy_port && !self.bridges.contains(port));
        self.state.servers.retain(|port, _| listening.contains(port));
        self.state.doors.retain(|(door, _)| !matches!(door, Door::Inward(port) if !listening.contains(port)));
        for port in listening {
            self.state.ever_served.insert(port);
            let is_long_lived = self.state.servers.entry(port).or_insert_with(Instant::now).elapsed() > LONG_LIVED;
            if !self.proxy.gate.has(&Grant::Listen(port)) {
                if is_long_lived && port < FIRST_EPHEMERAL_PORT {
                    let what = format!("the server on port {port} can't be reached from outside the sandbox");
                    self.proxy.gate.report(what, Some(Grant::Listen(port)));
                }
            } else if !self.state.doors.iter().any(|(door, _)| *door == Door::Inward(port))
                && let Err(error) =
                    TcpListener::bind((Ipv4Addr::LOCALHOST, port)).and_then(|host| self.open(Door::Inward(port), host))
                && is_long_lived
            {
                let what = format!("the server on port {port} can't be given the machine's port: {}", error.kind());
                self.proxy.gate.report(what, None);
            }
        }
    }

    /// The kernel counts refused connections but not their ports, so this names the likely ones.
    fn report_failed_connects(&self) {
        if !self.state.counters.as_ref().is_some_and(ports::has_failed_connects) {
            return;
        }
        let gate = &self.proxy.gate;
        for port in ports::listening(&ports::socket_tables()) {
            let service = ports::service(port).or_else(|| gate.has(&Grant::Listen(port)).then_some("a server"));
            if let Some(service) = service
                && !self.bridges.contains(&port)
                && !self.state.ever_served.contains(&port)
            {
                let what = format!("a local connection was refused, perhaps to the machine's port {port} ({service})");
                gate.report(what, Some(Grant::Port(port)));
            }
        }
    }
}

/// Any other file might never answer a read.
fn is_of_proc(file: &OwnedFd) -> bool {
    rustix::fs::fstatfs(file).is_ok_and(|system| system.f_type == rustix::fs::PROC_SUPER_MAGIC)
}

#[cfg(test)]
mod tests {
    use std::io::Write;

    use super::*;

    #[test]
    fn a_link_that_breaks_the_rules_is_dropped() -> io::Result<()> {
        let listener = TcpListener::bind("127.0.0.1:0")?;
        let socket = Some(listener.as_fd());
        type Fault<'a> = &'a dyn Fn(&UnixStream) -> io::Result<()>;
        let faults: [Fault<'_>; 5] = [
            &|mut link| link.write_all(&[0xff; 8]),
            &|link| link::send(link, &Outward::Bridge(1), socket),
            &|link| link::send(link, &Outward::Dialled(1), socket),
            &|link| link::send(link, &Outward::Sockets, socket),
            &|link| link::send(link, &Outward::Ready, None).and_then(|()| link::send(link, &Outward::Proxy, socket)),
        ];
        for fault in faults {
            let (inside, outside) = UnixStream::pair()?;
            fault(&inside)?;
            inside.shutdown(std::net::Shutdown::Write)?;
            assert!(Outside::serve(outside, &Containment::default(), drop).is_err());
        }
        Ok(())
    }
}
