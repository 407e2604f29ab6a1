//! The messages between the two sides: a length, then JSON, with at most one descriptor.

use std::io::{self, IoSlice, IoSliceMut, Read};
use std::mem::MaybeUninit;
use std::os::fd::{BorrowedFd, OwnedFd};
use std::os::unix::net::UnixStream;
use std::path::PathBuf;

use rustix::io::retry_on_intr;
use rustix::net::{
    RecvAncillaryBuffer, RecvAncillaryMessage, RecvFlags, SendAncillaryBuffer, SendAncillaryMessage, SendFlags,
    recvmsg, sendmsg,
};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

const LONGEST_MESSAGE: usize = 128 * 1024;

/// The first message inward. It holds no secret.
#[derive(Serialize, Deserialize)]
pub struct Setup {
    /// Loopback ports that lead out of the sandbox.
    pub bridges: Vec<u16>,
    pub authority_pem: String,
    pub roots: Option<PathBuf>,
    pub node_roots: Option<PathBuf>,
}

/// Every later message inward: connect to the server on this port.
#[derive(Serialize, Deserialize)]
pub struct Dial(pub u16);

/// Says what the descriptor that comes with it is.
#[derive(Serialize, Deserialize)]
pub enum Outward {
    Proxy,
    /// With no descriptor, the port could not be opened.
    Bridge(u16),
    /// One of the namespace's tables of TCP sockets.
    Sockets,
    Counters,
    /// The command starts now, and nothing of the above is taken any more.
    Ready,
    /// With no descriptor, the server refused.
    Dialled(u16),
}

pub fn send(link: &UnixStream, message: &impl Serialize, descriptor: Option<BorrowedFd<'_>>) -> io::Result<()> {
    let body = serde_json::to_vec(message)?;
    let frame = [&u32::try_from(body.len()).map_err(io::Error::other)?.to_le_bytes(), body.as_slice()].concat();
    let mut space = [MaybeUninit::uninit(); rustix::cmsg_space!(ScmRights(1))];
    let mut control = SendAncillaryBuffer::new(&mut space);
    if descriptor.is_some() {
        control.push(SendAncillaryMessage::ScmRights(descriptor.as_slice()));
    }
    let mut rest = frame.as_slice();
    while !rest.is_empty() {
        let sent = retry_on_intr(|| sendmsg(link, &[IoSlice::new(rest)], &mut control, SendFlags::NOSIGNAL))?;
        control.clear();
        rest = rest.get(sent..).unwrap_or_default();
    }
    Ok(())
}

/// `None` once the other side has gone.
pub fn receive<T: DeserializeOwned>(mut link: &UnixStream) -> io::Result<Option<(T, Option<OwnedFd>)>> {
    let mut length = [0; 4];
    let mut space = [MaybeUninit::uninit(); rustix::cmsg_space!(ScmRights(1))];
    let mut control = RecvAncillaryBuffer::new(&mut space);
    let flags = RecvFlags::CMSG_CLOEXEC;
    let count = match retry_on_intr(|| recvmsg(link, &mut [IoSliceMut::new(&mut length)], &mut control, flags)) {
        Err(rustix::io::Errno::CONNRESET) => 0,
        received => received?.bytes,
    };
    if count == 0 {
        return Ok(None);
    }
    let descriptor = control.drain().find_map(|message| match message {
        RecvAncillaryMessage::ScmRights(mut descriptors) => descriptors.next(),
        _ => None,
    });
    link.read_exact(length.get_mut(count..).unwrap_or_default())?;
    let length = u32::from_le_bytes(length) as usize;
    if length > LONGEST_MESSAGE {
        return Err(io::Error::other("a message on the sandbox's network link is too long"));
    }
    let mut body = vec![0; length];
    link.read_exact(&mut body)?;
    Ok(Some((serde_json::from_slice(&body)?, descriptor)))
}
