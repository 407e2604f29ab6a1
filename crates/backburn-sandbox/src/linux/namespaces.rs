//! Making the namespaces.

use std::fs;
use std::process::{Child, Command};

use anyhow::{Context, Result, anyhow, ensure};
use nix::sched::{CloneFlags, unshare};
use rustix::net::{AddressFamily, RecvFlags, SendFlags, SocketType};
use rustix::process::{getegid, geteuid};
use rustix::thread::{CapabilitySet, capabilities, configure_capability_in_ambient_set, set_capabilities};

pub const REFUSED: &str = "this system does not let backburn make and use a user namespace";

/// Whether anything is in force that is known to refuse namespaces, so that only trying will tell.
pub fn may_be_restricted() -> bool {
    let read = |name: &str| fs::read_to_string(format!("/proc/{name}")).unwrap_or_default();
    matches!(read("sys/user/max_user_namespaces").trim(), "" | "0")
        || read("sys/user/max_net_namespaces").trim() == "0"
        || read("sys/kernel/unprivileged_userns_clone").trim() == "0"
        || read("sys/kernel/apparmor_restrict_unprivileged_userns").trim() == "1"
        || !read("self/status").contains("Seccomp:\t0")
        || !read("self/uid_map").contains("4294967295")
        || read("self/mounts").contains(" /proc/sys ")
}

pub fn probe() -> Result<()> {
    become_owner()?;
    ensure!(spawn_as_init(super::stage(super::PROBE_INIT))?.wait()?.success());
    Ok(())
}

/// Enters a new user namespace as the same user. There must be no other thread yet.
pub fn become_owner() -> Result<()> {
    let (user, group) = (geteuid().as_raw(), getegid().as_raw());
    let enter = || {
        unshare(CloneFlags::CLONE_NEWUSER)?;
        fs::write("/proc/self/setgroups", "deny")?;
        fs::write("/proc/self/uid_map", format!("{user} {user} 1"))?;
        fs::write("/proc/self/gid_map", format!("{group} {group} 1"))
    };
    enter().context(REFUSED)
}

/// Starts process 1 of new namespaces. They are made on a thread of their own, so the caller stays outside them.
pub fn spawn_as_init(mut command: Command) -> Result<Child> {
    let spawn = move || {
        unshare(
            CloneFlags::CLONE_NEWNS | CloneFlags::CLONE_NEWPID | CloneFlags::CLONE_NEWNET | CloneFlags::CLONE_NEWIPC,
        )
        .context(REFUSED)?;
        // Only root keeps capabilities across exec without this.
        let mut sets = capabilities(None)?;
        sets.inheritable = sets.permitted;
        set_capabilities(None, sets)?;
        for capability in sets.permitted.iter_names().map(|(_, capability): (_, CapabilitySet)| capability) {
            configure_capability_in_ambient_set(capability, true)?;
        }
        Ok(command.spawn()?)
    };
    std::thread::spawn(spawn).join().map_err(|_| anyhow!("the namespaces could not be made"))?
}

pub fn raise_loopback() -> Result<()> {
    const LOOPBACK: u32 = 1;
    let (flags, up) = ((libc::NLM_F_REQUEST | libc::NLM_F_ACK) as u16, libc::IFF_UP.to_ne_bytes());
    // A `nlmsghdr` and an `ifinfomsg`, as in rtnetlink(7).
    let header = [&32_u32.to_ne_bytes()[..], &libc::RTM_NEWLINK.to_ne_bytes(), &flags.to_ne_bytes(), &[0; 8]].concat();
    let request = [&header[..], &[0; 4], &LOOPBACK.to_ne_bytes(), &up, &up].concat();
    let socket = rustix::net::socket(AddressFamily::NETLINK, SocketType::RAW, None)?;
    rustix::net::send(&socket, &request, SendFlags::empty())?;
    let mut reply = [0xff; 64];
    rustix::net::recv(&socket, &mut reply, RecvFlags::empty())?;
    ensure!(reply[16..20] == [0; 4], "the sandbox's loopback can't be brought up");
    Ok(())
}
