//! Building the sandbox's view of the files.

use std::ffi::{CString, OsString};
use std::fs::{self, File};
use std::io::{IsTerminal, Seek, SeekFrom, Write};
use std::os::fd::{AsRawFd, OwnedFd};
use std::os::unix::ffi::OsStringExt;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use rustix::fs::{CWD, FileType, Mode, OFlags};
use rustix::io::Errno;
use rustix::mount::{
    MountFlags, MountPropagationFlags, MoveMountFlags, OpenTreeFlags, mount, mount_bind, mount_change, mount_remount,
    move_mount, open_tree,
};

use super::plan::{Cover, Layer, Plan};

pub const NETWORK_SCRATCH: &str = "/dev/.backburn/network";
pub const PRIVATE_CACHES: &str = "/dev/.backburn/caches";
pub const GIT_ATTRIBUTES: &str = "/dev/.backburn/gitattributes";
const STAND_INS: &str = "/dev/.backburn/stand-ins";
const EMPTY_FOLDER: &str = "/dev/.backburn/stand-ins/folder";
const EMPTY_FILE: &str = "/dev/.backburn/stand-ins/file";
const DEVICES: [&str; 6] = ["/dev/null", "/dev/zero", "/dev/full", "/dev/random", "/dev/urandom", "/dev/tty"];
const INERT: MountFlags = MountFlags::NOSUID.union(MountFlags::NODEV);

/// A file that is mounted over `path`, and has yet to be filled from git's index.
pub struct StandIn {
    pub path: PathBuf,
    pub content: File,
}

pub fn probe() -> Result<()> {
    mount_change("/", MountPropagationFlags::PRIVATE | MountPropagationFlags::REC)?;
    super::namespaces::raise_loopback()?;
    mount_proc()
}

pub fn build(plan: &Plan, streams: &mut [OwnedFd; 3]) -> Result<Vec<StandIn>> {
    mount_change("/", MountPropagationFlags::PRIVATE | MountPropagationFlags::REC)
        .context(super::namespaces::REFUSED)?;
    let at = |path: &Path| format!("{} can't be set up in the sandbox", path.display());
    // What is to stay as it is must be picked up before everything is made read-only, or covered.
    let mut sources = Vec::new();
    for layer in &plan.layers {
        sources.push(source_of(layer).with_context(|| at(layer.path()))?);
    }
    let points = mount_points()?;
    for point in &points {
        make_read_only_if_in_sight(point).with_context(|| at(point))?;
    }
    mount_proc().context("/proc can't be mounted in the sandbox")?;
    reopen_protected_input(plan, &mut streams[0]).context("standard input can't be passed on")?;
    mount_devices(streams).context("/dev can't be set up in the sandbox")?;
    // A mount point can't be renamed or removed, even if the mount lies out of sight under the writable layers.
    // There it does not divide the workspace, which would make moving a file across it fail.
    for pin in
        plan.pins.iter().map(Path::new).filter(|pin| !pin.starts_with("/dev") && fs::symlink_metadata(pin).is_ok())
    {
        let is_folder = fs::symlink_metadata(pin).is_ok_and(|file| file.is_dir());
        attach(&pick_up(Path::new(if is_folder { EMPTY_FOLDER } else { EMPTY_FILE }))?, pin)
            .with_context(|| at(pin))?;
    }

    let mut builder = Builder { points, stand_ins: Vec::new(), emptied: Vec::new(), files: 0 };
    for (layer, source) in plan.layers.iter().zip(sources) {
        match builder.apply(layer, source) {
            // Sockets and temporary files come and go.
            Err(_) if matches!(layer.cover, Cover::Text(_)) && !layer.path().exists() => {}
            outcome => outcome.with_context(|| at(layer.path()))?,
        }
    }
    builder.emptied.iter().try_for_each(|folder| make_read_only(folder))?;
    // The stand-ins could be written by these names.
    mount("tmpfs", STAND_INS, "tmpfs", INERT | MountFlags::RDONLY, None)?;
    Ok(builder.stand_ins)
}

/// Protects again what the host has replaced.
pub fn renew(layer: &Layer) -> Result<()> {
    let path = layer.path();
    if layer.cover == Cover::ReadOnly {
        attach(&pick_up(path)?, path)?;
    } else if path.is_dir() {
        mount("tmpfs", path, "tmpfs", INERT, c"mode=700")?;
    } else {
        attach(&pick_up(Path::new("/dev/null"))?, path)?;
    }
    Ok(make_read_only(path)?)
}

/// `/dev/stdin` opens the file anew on the host's own mount, where Landlock allows whatever lies in a writable folder.
fn reopen_protected_input(plan: &Plan, input: &mut OwnedFd) -> Result<()> {
    let file = rustix::fs::fstat(&input)?;
    let kind = FileType::from_raw_mode(file.st_mode);
    ensure!(!kind.is_dir(), "it is a folder, which would lead out of the sandbox");
    if !kind.is_file() || file.st_nlink == 0 {
        return Ok(());
    }
    let path = fs::read_link(format!("/proc/self/fd/{}", input.as_raw_fd()))?;
    let innermost = plan.layers.iter().rfind(|layer| path.starts_with(layer.path()));
    if innermost.is_some_and(|layer| layer.cover != Cover::Writable) {
        let mut reopened = File::open(&path)?;
        reopened.seek(SeekFrom::Start(rustix::fs::tell(&input)?))?;
        *input = reopened.into();
    }
    Ok(())
}

fn source_of(layer: &Layer) -> Result<Option<OwnedFd>> {
    Ok(Some(match &layer.cover {
        Cover::Writable | Cover::Granted => pick_up(layer.path())?,
        Cover::Private(folder) => pick_up(Path::new(folder))?,
        Cover::Cache(store) => private_cache(layer.path(), Path::new(store))?,
        _ => return Ok(None),
    }))
}

struct Builder {
    points: Vec<PathBuf>,
    stand_ins: Vec<StandIn>,
    emptied: Vec<PathBuf>,
    files: usize,
}

impl Builder {
    fn apply(&mut self, layer: &Layer, source: Option<OwnedFd>) -> Result<()> {
        let path = layer.path();
        if let Some(source) = source {
            if !path.exists() {
                make_mount_point(path, FileType::from_raw_mode(rustix::fs::fstat(&source)?.st_mode).is_dir())?;
            }
            attach(&source, path)?;
            return if layer.cover == Cover::Granted { self.seal(path) } else { Ok(()) };
        }
        match &layer.cover {
            Cover::EmptyFolder => {
                mount("tmpfs", path, "tmpfs", INERT, c"mode=700")?;
                self.emptied.push(path.into());
            }
            Cover::Text(text) if path == Path::new(GIT_ATTRIBUTES) => fs::write(path, text)?,
            Cover::Blank(size) => self.stand_in(path)?.set_len(*size)?,
            Cover::Text(text) | Cover::Stripped(text) => self.stand_in(path)?.write_all(text.as_bytes())?,
            Cover::Indexed => {
                let content = self.stand_in(path)?;
                self.stand_ins.push(StandIn { path: path.into(), content });
            }
            _ => {
                attach(&pick_up(path)?, path)?;
                self.seal(path)?;
            }
        }
        Ok(())
    }

    /// Makes a mount read-only, with those beneath it.
    fn seal(&self, path: &Path) -> Result<()> {
        make_read_only(path)?;
        let mut inner = self.points.iter().filter(|point| point.starts_with(path));
        Ok(inner.try_for_each(|point| make_read_only_if_in_sight(point))?)
    }

    fn stand_in(&mut self, path: &Path) -> Result<File> {
        self.files += 1;
        let source = Path::new(STAND_INS).join(self.files.to_string());
        let file = File::create_new(&source)?;
        mount_bind(&source, path)?;
        make_read_only(path)?;
        Ok(file)
    }
}

fn pick_up(path: &Path) -> rustix::io::Result<OwnedFd> {
    open_tree(
        CWD,
        path,
        OpenTreeFlags::OPEN_TREE_CLONE | OpenTreeFlags::OPEN_TREE_CLOEXEC | OpenTreeFlags::AT_RECURSIVE,
    )
}

/// Does not follow a link at `path`, but mounts on it.
fn attach(source: &OwnedFd, path: &Path) -> rustix::io::Result<()> {
    move_mount(source, "", CWD, path, MoveMountFlags::MOVE_MOUNT_F_EMPTY_PATH)
}

fn make_mount_point(path: &Path, is_folder: bool) -> std::io::Result<()> {
    if is_folder {
        return fs::create_dir_all(path);
    }
    fs::create_dir_all(path.parent().unwrap_or(path))?;
    File::create_new(path).map(drop)
}

fn make_read_only(point: &Path) -> rustix::io::Result<()> {
    // The kernel refuses to lift these, and the two kinds of flag have the same values.
    let kept = INERT | MountFlags::NOEXEC;
    let flags = MountFlags::from_bits_retain(rustix::fs::statvfs(point)?.f_flag.bits() as u32) & kept;
    mount_remount(point, flags | MountFlags::BIND | MountFlags::RDONLY, "")
}

/// What we can't reach, the command can't either.
fn make_read_only_if_in_sight(point: &Path) -> rustix::io::Result<()> {
    match make_read_only(point) {
        Err(Errno::NOENT | Errno::ACCESS | Errno::INVAL | Errno::NOTDIR) => Ok(()),
        outcome => outcome,
    }
}

fn mount_points() -> Result<Vec<PathBuf>> {
    let table = fs::read("/proc/self/mounts")?;
    let fields = table.split(|byte| *byte == b'\n').filter_map(|line| line.split(|byte| *byte == b' ').nth(1));
    let unescape = |field: &[u8]| {
        let mut pieces = field.split(|byte| *byte == b'\\');
        let mut path = pieces.next().unwrap_or_default().to_vec();
        for (octal, rest) in pieces.filter_map(|piece| piece.split_at_checked(3)) {
            path.push(octal.iter().fold(0_u8, |byte, digit| (byte << 3) | (digit & 7)));
            path.extend(rest);
        }
        PathBuf::from(OsString::from_vec(path))
    };
    Ok(fields.map(unescape).filter(|point| !point.starts_with("/proc")).collect())
}

fn mount_proc() -> Result<()> {
    mount("proc", "/proc", "proc", INERT | MountFlags::NOEXEC, None)?;
    // The ports are the sandbox's own, and the command has no capability to bind low ones with.
    fs::write("/proc/sys/net/ipv4/ip_unprivileged_port_start", "0")?;
    Ok(make_read_only(Path::new("/proc"))?)
}

fn mount_devices(streams: &[OwnedFd; 3]) -> Result<()> {
    let mut devices: Vec<_> = DEVICES.iter().filter_map(|path| Some((*path, pick_up(Path::new(path)).ok()?))).collect();
    // `ttyname` looks for the terminal in /dev.
    let terminal = streams.iter().find(|stream| stream.is_terminal());
    let terminal = terminal.and_then(|stream| fs::read_link(format!("/proc/self/fd/{}", stream.as_raw_fd())).ok());
    devices.extend(terminal.and_then(|path| Some(("/dev/console", pick_up(&path).ok()?))));

    mount("tmpfs", "/dev", "tmpfs", MountFlags::NOSUID, c"mode=755")?;
    for (path, device) in devices {
        File::create_new(path)?;
        attach(&device, Path::new(path))?;
    }
    for folder in ["/dev/pts", "/dev/shm", NETWORK_SCRATCH, EMPTY_FOLDER] {
        fs::create_dir_all(folder)?;
    }
    File::create_new(EMPTY_FILE)?;
    mount("devpts", "/dev/pts", "devpts", MountFlags::NOSUID | MountFlags::NOEXEC, c"newinstance,ptmxmode=666")?;
    symlink("pts/ptmx", "/dev/ptmx")?;
    for (name, target) in [("fd", ""), ("stdin", "/0"), ("stdout", "/1"), ("stderr", "/2")] {
        symlink(format!("/proc/self/fd{target}"), format!("/dev/{name}"))?;
    }
    Ok(())
}

/// The real cache with the project's changes laid over it. Where overlays don't work, a cache that starts empty.
fn private_cache(real: &Path, store: &Path) -> Result<OwnedFd> {
    let [changes, work, view] = ["changes", "work", "view"].map(|name| store.join(name));
    [&changes, &work, &view].into_iter().try_for_each(fs::create_dir_all)?;
    // Without `volatile`, every unmount would sync the whole disk. It leaves a mark that bars the next mount.
    let _ = fs::remove_dir_all(work.join("work/incompat"));
    // Descriptors spare us escaping the paths.
    let open = |path: &Path| rustix::fs::open(path, OFlags::PATH | OFlags::CLOEXEC, Mode::empty());
    let folders = [open(real)?, open(&changes)?, open(&work)?];
    let [lower, upper, work] = folders.each_ref().map(|folder| format!("/proc/self/fd/{}", folder.as_raw_fd()));
    let options = CString::new(format!("lowerdir={lower},upperdir={upper},workdir={work},userxattr,volatile"))?;
    if mount("overlay", &view, "overlay", INERT, options.as_c_str()).is_ok() {
        return Ok(pick_up(&view)?);
    }
    mount_bind(&changes, &view)?;
    // cargo's folder also holds its programs and settings.
    for name in ["bin", "config.toml", "env"].into_iter().filter(|name| real.join(name).exists()) {
        let point = view.join(name);
        if !point.exists() {
            make_mount_point(&point, real.join(name).is_dir())?;
        }
        attach(&pick_up(&real.join(name))?, &point)?;
        make_read_only(&point)?;
    }
    Ok(pick_up(&view)?)
}
