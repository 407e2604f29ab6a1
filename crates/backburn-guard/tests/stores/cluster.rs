//! A real PostgreSQL in a temporary folder, on a loopback port of its own.
#![allow(dead_code, clippy::unwrap_used, clippy::expect_used, clippy::panic)]

use std::net::TcpListener;
use std::os::unix::fs::{MetadataExt, PermissionsExt, chown};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::atomic::{AtomicU32, Ordering};

use tempfile::TempDir;

pub const PASSWORD: &str = "correct-horse";
/// PostgreSQL refuses to run as root.
const NOBODY: u32 = 65534;

pub struct Cluster {
    folder: TempDir,
    programs: PathBuf,
    user: Option<u32>,
    pub port: u16,
}

fn programs() -> PathBuf {
    let debian =
        std::fs::read_dir("/usr/lib/postgresql").into_iter().flatten().map(|entry| entry.unwrap().path().join("bin"));
    let path = std::env::var_os("PATH").unwrap_or_default();
    let found = debian.chain(std::env::split_paths(&path)).find(|folder| folder.join("initdb").exists());
    found.expect("these tests need PostgreSQL: install Debian's `postgresql`, or put `initdb` on PATH")
}

/// Below the ports that the system hands out, so that nothing takes it during a restart.
fn free_port() -> u16 {
    static TRIED: AtomicU32 = AtomicU32::new(0);
    let next = || 10_000 + ((std::process::id() * 64 + TRIED.fetch_add(1, Ordering::Relaxed)) % 20_000) as u16;
    std::iter::repeat_with(next).find(|port| TcpListener::bind(("127.0.0.1", *port)).is_ok()).unwrap()
}

impl Cluster {
    pub fn new() -> Self {
        let folder = TempDir::new_in("/tmp").unwrap();
        let user = (folder.path().metadata().unwrap().uid() == 0).then_some(NOBODY);
        chown(folder.path(), user, user).unwrap();
        let cluster = Self { folder, programs: programs(), user, port: free_port() };
        cluster.write("password", PASSWORD);
        cluster
            .run("initdb", &["-NU", "team", "-EUTF8", "--no-locale", "-Ascram-sha-256", "--pwfile=password", "data"]);
        // A killed server loses what it has not written, synced or not. The store must turn synchronous commits on.
        cluster.configure(&format!(
            "port = {}\nlisten_addresses = '127.0.0.1'\nunix_socket_directories = '{}'\nshared_buffers = 16MB\n\
             fsync = off\nsynchronous_commit = off\ndefault_transaction_isolation = 'repeatable read'",
            cluster.port,
            cluster.folder().display(),
        ));
        cluster.start();
        cluster
    }

    pub fn folder(&self) -> &Path {
        self.folder.path()
    }

    pub fn url(&self) -> String {
        format!("postgres://team:{PASSWORD}@127.0.0.1:{}/postgres", self.port)
    }

    /// Writes a file that only the server's user can read.
    pub fn write(&self, name: &str, text: &str) -> String {
        let path = self.folder().join(name);
        std::fs::write(&path, text).unwrap();
        std::fs::set_permissions(&path, PermissionsExt::from_mode(0o600)).unwrap();
        chown(&path, self.user, self.user).unwrap();
        path.display().to_string()
    }

    /// Adds settings, which apply from the next start.
    pub fn configure(&self, settings: &str) {
        let name = "data/postgresql.auto.conf";
        self.write(name, &format!("{}{settings}\n", std::fs::read_to_string(self.folder().join(name)).unwrap()));
    }

    fn command(&self, program: &str) -> Command {
        let mut command = Command::new(self.programs.join(program));
        command.current_dir(self.folder()).env_clear().stdin(Stdio::null());
        if let Some(user) = self.user {
            command.uid(user).gid(user);
        }
        command
    }

    fn run(&self, program: &str, arguments: &[&str]) -> String {
        let output = self.command(program).args(arguments).output().unwrap();
        let log = || std::fs::read_to_string(self.folder().join("log")).unwrap_or_default();
        assert!(output.status.success(), "{program}: {}\n{}", String::from_utf8_lossy(&output.stderr), log());
        String::from_utf8_lossy(&output.stdout).trim().into()
    }

    pub fn sql(&self, statements: &str) -> String {
        self.run("psql", &["-XAtqc", statements, &self.url()])
    }

    pub fn start(&self) {
        self.run("pg_ctl", &["start", "-wD", "data", "-l", "log"]);
    }

    /// Ends the server with no checkpoint, as a crash would.
    pub fn crash(&self) {
        self.run("pg_ctl", &["stop", "-wD", "data", "-m", "immediate"]);
    }
}

impl Drop for Cluster {
    fn drop(&mut self) {
        _ = self.command("pg_ctl").args(["stop", "-wD", "data", "-m", "immediate"]).output();
    }
}
