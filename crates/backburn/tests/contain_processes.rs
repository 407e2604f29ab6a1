//! A contained command behaves as a process like any other, and reaches none of the host's.
#![cfg(target_os = "linux")]
#![allow(clippy::unwrap_used, clippy::expect_used, clippy::panic)]

mod contain_support;

use std::fs::{self, File};
use std::io::{BufRead, BufReader, Read, Write};
use std::os::linux::net::SocketAddrExt;
use std::os::unix::net::{SocketAddr, UnixListener};
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::path::Path;
use std::process::{Child, ChildStdout, Stdio};

use contain_support::{CANARY, Site, eventually, printed, succeeds};
use rustix::process::{Pid, Signal, geteuid, kill_process, kill_process_group};

/// Returns once the script has printed a line.
fn start(site: &Site, script: &str) -> (Child, BufReader<ChildStdout>) {
    let mut command = site.command(&[], script);
    let mut child = command.process_group(0).stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
    let mut output = BufReader::new(child.stdout.take().unwrap());
    assert!(output.read_line(&mut String::new()).unwrap() > 0);
    (child, output)
}

fn rest(mut output: impl Read) -> String {
    let mut text = String::new();
    output.read_to_string(&mut text).unwrap();
    text
}

#[test]
fn status_streams_and_directory_are_the_commands() {
    let site = Site::new();
    site.write("sub/file", "");
    let mut command = site.command(&[], "cat; pwd; echo oops >&2; yes | head -1");
    command.current_dir(site.path("sub")).stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    let mut child = command.spawn().unwrap();
    child.stdin.take().unwrap().write_all(b"in\n").unwrap();
    assert_eq!(printed(&child.wait_with_output().unwrap()), format!("in\n{}\ny\noops\n", site.path("sub").display()));

    let status = |script| site.command(&[], script).output().unwrap().status;
    assert_eq!(status("exit 42").code(), Some(42));
    for (script, signal) in [("kill -TERM $$", 15), ("kill -KILL $$", 9), ("kill -SEGV $$", 11), ("kill -PIPE $$", 13)]
    {
        assert_eq!(status(script).signal(), Some(signal));
    }
    assert_eq!(site.backburn().args(["contain", "no-such-program"]).output().unwrap().status.code(), Some(127));
}

#[test]
fn streams_give_no_more_than_they_were_opened_for() {
    let site = Site::new();
    site.write("~/in", "kept");
    let mut command = site.command(&[], "echo out > /dev/stdout; ! echo x > /dev/stdin");
    command.stdin(File::open(site.path("~/in")).unwrap()).stdout(File::create(site.path("~/out")).unwrap());
    succeeds(&mut command);
    assert_eq!((site.read("~/in"), site.read("~/out")), ("kept".into(), "out\n".into()));
    site.plain(&format!("{} contain -- bash -c '! echo x >&7' 7>> ~/in", env!("CARGO_BIN_EXE_backburn")));
    assert_eq!(site.read("~/in"), "kept");
}

#[test]
fn a_terminal_stays_a_terminal_but_takes_no_typing() {
    let site = Site::new();
    site.write(
        "inside.py",
        "import fcntl, os, termios\nos.ttyname(0), os.openpty()\nprint('own', file=open('/dev/tty', 'w'))\n\
         try: fcntl.ioctl(0, termios.TIOCSTI, b'x')\nexcept PermissionError: print('refused')",
    );
    let outside = "import pty, sys; pty.spawn([sys.argv[1], 'contain', 'python3', 'inside.py'])";
    let text = succeeds(site.program("python3").args(["-c", outside, env!("CARGO_BIN_EXE_backburn")]));
    assert_eq!(text, "own\r\nrefused\r\n");
}

#[test]
fn signals_reach_the_command() {
    let site = Site::new();
    for send in [kill_process, kill_process_group] {
        let (mut child, output) = start(&site, "trap 'echo caught; exit 7' TERM; echo; while :; do sleep 0.02; done");
        send(Pid::from_child(&child), Signal::TERM).unwrap();
        assert_eq!((child.wait().unwrap().code(), rest(output)), (Some(7), "caught\n".into()));
    }
    let (mut child, output) = start(&site, "echo; sleep 60; echo survived");
    child.kill().unwrap();
    child.wait().unwrap();
    assert_eq!(rest(output), "");
}

#[test]
fn a_background_job_outlives_the_call() {
    let site = Site::new();
    site.works("(until [ -e go ]; do sleep 0.02; done; touch done) >/dev/null 2>&1 &");
    site.write("go", "");
    eventually(|| site.has("done"));
}

#[test]
fn no_secret_comes_through_variables_or_proc() {
    let site = Site::new();
    let script = "env; cat /proc/*/environ /proc/*/task/*/environ; ls /proc/1/fd/1/ || readlink /proc/1/fd/1; true";
    let mut command = site.command(&["variable=WANTED_TOKEN"], script);
    for name in ["ANTHROPIC_API_KEY", "GITHUB_TOKEN", "DB_PASSWORD", "SSH_AUTH_SOCK", "CLAUDE_CODE_MESSAGING_SOCKET"] {
        command.env(name, CANARY);
    }
    command.env("DATABASE_URL", format!("postgres://me:{CANARY}@db.example/app"));
    command.env("GH_PAT", CANARY).env("REPORTS", format!("https://{CANARY}@errors.example/1"));
    command.env("OTHER", format!("ghp_{CANARY}a1B2c3D4e5F6g7")).env("WANTED_TOKEN", "granted").env("EDITOR", "vi");
    let text = succeeds(&mut command);
    assert!(!text.contains(CANARY) && !text.contains("socket:"), "{text}");
    assert!(text.contains("WANTED_TOKEN=granted") && text.contains("EDITOR=vi"), "{text}");
}

#[test]
fn the_hosts_processes_are_out_of_reach() {
    let site = Site::new();
    let mut bystander = site.program("sleep").arg("60").process_group(0).spawn().unwrap();
    let script = format!("! kill {0} && ! ls /proc/{0} && kill 0", bystander.id());
    let status = site.command(&[], &script).process_group(bystander.id().try_into().unwrap()).output().unwrap().status;
    assert!(status.code() != Some(126) && bystander.try_wait().unwrap().is_none());
    bystander.kill().unwrap();
    assert_eq!(bystander.wait().unwrap().signal(), Some(9));
    let rights = site.works("grep -E '^(Cap|NoNewPrivs)' /proc/self/status");
    assert!(rights.matches("0000000000000000").count() == 5 && rights.contains("NoNewPrivs:\t1"), "{rights}");
}

#[test]
fn only_its_own_and_granted_sockets_answer() {
    let site = Site::new();
    site.write(
        "dial.py",
        "import socket, sys\nown = socket.socket(socket.AF_UNIX)\nown.bind(sys.argv[1])\nown.listen()\n\
         print([socket.socket(socket.AF_UNIX).connect_ex(path.replace('@', '\\0')) == 0 for path in sys.argv[1:]])",
    );
    let name = site.project.to_str().unwrap();
    let _abstract = UnixListener::bind_addr(&SocketAddr::from_abstract_name(name).unwrap()).unwrap();
    let _by_path = ["a.sock", "../b.sock", "~/c.sock"].map(|path| UnixListener::bind(site.path(path)).unwrap());
    let script = format!("python3 dial.py own$RANDOM a.sock ../b.sock ~/c.sock @{name}");
    assert_eq!(site.works(&script), "[True, False, False, False, False]\n");
    let grant = format!("file={}", site.path("~/c.sock").display());
    assert_eq!(succeeds(&mut site.command(&[&grant], &script)), "[True, False, False, True, False]\n");
}

#[test]
fn a_command_that_cannot_be_contained_does_not_run() {
    let site = Site::new();
    site.write("~/.local/state/backburn/contained", "in the way");
    let output = site.command(&[], "touch ran").output().unwrap();
    assert!(output.status.code() == Some(126) && !site.has("ran"), "{}", printed(&output));
}

#[test]
fn it_contains_an_ordinary_user() {
    let site = Site::new();
    site.write("~/.netrc", CANARY);
    site.write("~/.cache/old", "");
    site.write(".env", CANARY);
    let program = site.path("../backburn");
    fs::copy(env!("CARGO_BIN_EXE_backburn"), &program).unwrap();
    let mut command = site.program("env");
    command.arg(&program).args(["contain", "bash", "-ec"]);
    command.arg("cat ~/.netrc .env; echo > ~/.cache/new; echo > .mcp.json; git commit -qm a --allow-empty; id -u");
    if geteuid().is_root() {
        site.plain("chown -R 4321:4321 ..");
        command.uid(4321).gid(4321);
    }
    for _ in 0..2 {
        let text = succeeds(&mut command);
        assert!(!text.contains(CANARY) && !text.ends_with("\n0\n"), "{text}");
        assert!(!site.has("~/.cache/new") && !site.has(".mcp.json"));
    }
}

#[test]
fn cargo_tests_a_project() {
    let site = Site::new();
    site.write("Cargo.toml", "[package]\nname = \"tiny\"\nedition = \"2021\"\n");
    site.write("src/lib.rs", "#[test] fn adds() { assert_eq!(1 + 1, 2) }");
    let tools = Path::new(env!("CARGO")).parent().unwrap();
    let text = site.works(&format!("PATH={}:$PATH; cargo test --lib --offline", tools.display()));
    assert!(text.contains("1 passed"), "{text}");
}
