//! Joins two connections, and keeps count of those that are open.

use std::io;
use std::net::{Ipv4Addr, Ipv6Addr, Shutdown, TcpStream};
use std::sync::Arc;
use std::thread;
use std::time::Duration;

use parking_lot::{Condvar, Mutex};

pub fn connect_to_loopback(port: u16) -> io::Result<TcpStream> {
    let connect = |address: std::net::SocketAddr| TcpStream::connect_timeout(&address, Duration::from_secs(5));
    connect((Ipv4Addr::LOCALHOST, port).into()).or_else(|_| connect((Ipv6Addr::LOCALHOST, port).into()))
}

/// Copies both ways until both have ended. `sending` is held until all that the inner side sent has been passed on.
pub fn join(inner: &TcpStream, outer: &TcpStream, sending: Ticket) -> io::Result<()> {
    thread::scope(|scope| {
        thread::Builder::new().spawn_scoped(scope, || pour(outer, inner))?;
        pour(inner, outer);
        drop(sending);
        Ok(())
    })
}

fn pour(mut from: &TcpStream, mut to: &TcpStream) {
    let _ = to.set_nodelay(true);
    let ending = match io::copy(&mut from, &mut to) {
        Ok(_) => Shutdown::Write,
        Err(_) => Shutdown::Both,
    };
    let _ = to.shutdown(ending);
}

/// The number of tickets that are held.
#[derive(Default)]
pub struct Tally {
    held: Mutex<usize>,
    returned: Condvar,
}

pub struct Ticket(Arc<Tally>);

impl Tally {
    pub fn ticket(self: &Arc<Self>) -> Ticket {
        *self.held.lock() += 1;
        Ticket(self.clone())
    }

    pub fn held(&self) -> usize {
        *self.held.lock()
    }

    pub fn wait_for_none(&self, patience: Duration) {
        self.returned.wait_while_for(&mut self.held.lock(), |held| *held > 0, patience);
    }
}

impl Drop for Ticket {
    fn drop(&mut self) {
        *self.0.held.lock() -= 1;
        self.0.returned.notify_all();
    }
}
