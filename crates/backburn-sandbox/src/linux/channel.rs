//! What the sandbox's processes say to each other: one JSON value a line.

use std::ffi::OsString;
use std::io::{self, BufRead, IoSlice, IoSliceMut, Write};
use std::mem::MaybeUninit;
use std::os::fd::{AsFd, BorrowedFd, OwnedFd};
use std::os::unix::net::UnixStream;
use std::path::PathBuf;

use anyhow::{Context, Result, bail};
use backburn_core::containment::{Blocked, Containment};
use rustix::net::{
    RecvAncillaryBuffer, RecvAncillaryMessage, RecvFlags, SendAncillaryBuffer, SendAncillaryMessage, SendFlags,
};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

#[derive(Serialize, Deserialize)]
pub struct Request {
    pub terms: Containment,
    pub state: PathBuf,
    pub argv: Vec<OsString>,
}

/// From init, when the command has ended.
#[derive(Serialize, Deserialize)]
pub struct Exit {
    pub wait_status: i32,
    pub left_jobs: bool,
}

/// From the keeper, when the command has ended.
#[derive(Serialize, Deserialize)]
pub struct Report {
    pub wait_status: i32,
    pub blocked: Vec<Blocked>,
    pub hidden: Vec<String>,
}

pub fn send(mut to: impl Write, message: &impl Serialize) -> Result<()> {
    let mut line = serde_json::to_vec(message)?;
    line.push(b'\n');
    Ok(to.write_all(&line)?)
}

/// `None` if the other side has gone.
pub fn receive<T: DeserializeOwned>(from: impl io::Read) -> Result<Option<T>> {
    let mut line = Vec::new();
    match io::BufReader::new(from).read_until(b'\n', &mut line) {
        Ok(0) => Ok(None),
        Err(error) if error.kind() == io::ErrorKind::ConnectionReset => Ok(None),
        Err(error) => Err(error.into()),
        Ok(_) => Ok(Some(serde_json::from_slice(&line)?)),
    }
}

/// A stage is handed its sockets in place of standard streams.
pub fn inherited(stream: impl AsFd) -> io::Result<UnixStream> {
    Ok(stream.as_fd().try_clone_to_owned()?.into())
}

/// Passes on up to three descriptors.
pub fn lend(to: &UnixStream, descriptors: &[BorrowedFd]) -> Result<()> {
    let mut space = [MaybeUninit::uninit(); rustix::cmsg_space!(ScmRights(3))];
    let mut control = SendAncillaryBuffer::new(&mut space);
    control.push(SendAncillaryMessage::ScmRights(descriptors));
    rustix::net::sendmsg(to, &[IoSlice::new(&[0])], &mut control, SendFlags::NOSIGNAL)?;
    Ok(())
}

pub fn borrow<const N: usize>(from: &UnixStream) -> Result<[OwnedFd; N]> {
    let mut space = [MaybeUninit::uninit(); rustix::cmsg_space!(ScmRights(3))];
    let mut control = RecvAncillaryBuffer::new(&mut space);
    rustix::net::recvmsg(from, &mut [IoSliceMut::new(&mut [0])], &mut control, RecvFlags::CMSG_CLOEXEC)?;
    let Some(RecvAncillaryMessage::ScmRights(lent)) = control.drain().next() else { bail!("no descriptors came") };
    lent.collect::<Vec<_>>().try_into().ok().context("a descriptor is missing")
}
