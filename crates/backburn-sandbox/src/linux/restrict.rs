//! What binds the command beside its namespaces: no capabilities, Landlock, and seccomp.

use std::collections::BTreeMap;
use std::io::IsTerminal;
use std::os::fd::OwnedFd;

use anyhow::{Context, Result};
use landlock::{
    ABI, Access, AccessFs, CompatLevel, Compatible, PathBeneath, Ruleset, RulesetAttr, RulesetCreatedAttr, Scope,
    path_beneath_rules,
};
use rustix::fs::{FileType, OFlags};
use rustix::io::Errno;
use rustix::thread::{self, CapabilitySet, CapabilitySets};
use seccompiler::{
    BpfProgram, SeccompAction, SeccompCmpArgLen, SeccompCmpOp, SeccompCondition, SeccompFilter, SeccompRule, TargetArch,
};

use super::plan::{Cover, Plan};

/// The kernel's keyrings, ways round this filter, and parts of the kernel that no build needs.
const REFUSED_CALLS: [libc::c_long; 10] = [
    libc::SYS_add_key,
    libc::SYS_keyctl,
    libc::SYS_request_key,
    libc::SYS_io_uring_setup,
    libc::SYS_io_uring_enter,
    libc::SYS_io_uring_register,
    libc::SYS_bpf,
    libc::SYS_userfaultfd,
    libc::SYS_open_by_handle_at,
    libc::SYS_syslog,
];

fn required_ruleset() -> Result<Ruleset> {
    let ruleset = Ruleset::default().set_compatibility(CompatLevel::HardRequirement);
    let ruleset = ruleset.handle_access(AccessFs::from_write(ABI::V2)).ok();
    Ok(ruleset.context("the kernel lacks Landlock of Linux 5.19 or later")?.set_compatibility(CompatLevel::BestEffort))
}

fn architecture() -> Result<TargetArch> {
    std::env::consts::ARCH.try_into().ok().context("there is no system call filter for this processor")
}

pub fn check() -> Result<()> {
    required_ruleset()?;
    architecture().map(drop)
}

pub fn this_thread(plan: &Plan, streams: &[OwnedFd; 3]) -> Result<()> {
    thread::set_no_new_privs(true)?;
    landlock(plan, streams).context("Landlock can't be applied")?;
    drop_capabilities().context("capabilities can't be dropped")?;
    seccomp().context("the system call filter can't be applied")
}

fn drop_capabilities() -> Result<()> {
    for bit in 0..u64::BITS {
        match thread::remove_capability_from_bounding_set(CapabilitySet::from_bits_retain(1 << bit)) {
            Err(Errno::INVAL) => break,
            outcome => outcome?,
        }
    }
    let none = CapabilitySet::empty();
    Ok(thread::set_capabilities(None, CapabilitySets { effective: none, permitted: none, inheritable: none })?)
}

/// Read-only mounts don't stop writes to pipes, devices and sockets, nor those through `/proc/self/fd`. This does.
fn landlock(plan: &Plan, streams: &[OwnedFd; 3]) -> Result<()> {
    let write = AccessFs::from_write(ABI::V5);
    let writable = plan.layers.iter().filter(|layer| layer.cover.is_writable()).map(|layer| layer.path());
    let granted = plan.layers.iter().filter(|layer| layer.cover == Cover::Granted).map(|layer| layer.path());
    let mut ruleset = required_ruleset()?
        .handle_access(write | AccessFs::ResolveUnix)?
        .scope(Scope::from_all(ABI::V6))?
        .create()?
        .add_rules(path_beneath_rules(writable, write))?
        .add_rules(path_beneath_rules(["/dev"], write))?
        .add_rules(path_beneath_rules(granted, AccessFs::ResolveUnix))?;
    // `> /dev/stdout` opens the stream's file anew.
    for stream in streams {
        let is_file = FileType::from_raw_mode(rustix::fs::fstat(stream)?.st_mode).is_file();
        let is_linked = || rustix::fs::fstat(stream).is_ok_and(|file| file.st_nlink > 0);
        let is_output = rustix::fs::fcntl_getfl(stream)?.intersects(OFlags::WRONLY | OFlags::RDWR);
        if is_output && (is_file && is_linked() || stream.is_terminal()) {
            ruleset = ruleset.add_rule(PathBeneath::new(stream, write & AccessFs::from_file(ABI::V5)))?;
        }
    }
    ruleset.restrict_self()?;
    Ok(())
}

fn seccomp() -> Result<()> {
    let argument = |index, test, value: u64| SeccompCondition::new(index, SeccompCmpArgLen::Dword, test, value);
    let is = |index, value| SeccompRule::new(vec![argument(index, SeccompCmpOp::Eq, value)?]);
    let mut rules = BTreeMap::from(REFUSED_CALLS.map(|call| (call, Vec::new())));
    // These type into the terminal.
    rules.insert(libc::SYS_ioctl, vec![is(1, libc::TIOCSTI as _)?, is(1, libc::TIOCLINUX as _)?]);
    // Other families, such as vsock, take no notice of a network namespace.
    let families = [libc::AF_UNIX, libc::AF_INET, libc::AF_INET6, libc::AF_NETLINK];
    let is_other = families.iter().map(|family| argument(0, SeccompCmpOp::Ne, *family as u64));
    rules.insert(libc::SYS_socket, vec![SeccompRule::new(is_other.collect::<Result<_, _>>()?)?]);
    // The command shares a process group with its caller, whom only a newer Landlock shields from `kill 0`.
    if Ruleset::default().set_compatibility(CompatLevel::HardRequirement).scope(Scope::Signal).is_err() {
        rules.insert(libc::SYS_kill, vec![is(0, 0)?]);
    }
    if cfg!(target_arch = "x86_64") {
        const X32: libc::c_long = 0x4000_0000;
        const X32_IOCTL: libc::c_long = 514;
        let calls: Vec<_> = rules.keys().copied().chain([X32_IOCTL]).collect();
        rules.extend(calls.into_iter().map(|call| (call | X32, Vec::new())));
    }
    let refusal = SeccompAction::Errno(libc::EPERM as u32);
    let program: BpfProgram = SeccompFilter::new(rules, SeccompAction::Allow, refusal, architecture()?)?.try_into()?;
    Ok(seccompiler::apply_filter(&program)?)
}
