//! A throw-away machine, and servers on its loopback that record all that reaches them.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpListener;
use std::path::PathBuf;
use std::process::{Command, Stdio};
use std::sync::{Arc, Mutex};
use std::{env, fs, thread};

use rustls::pki_types::PrivatePkcs8KeyDer;
use rustls::{ServerConfig, ServerConnection, StreamOwned};
use tempfile::TempDir;

pub struct Machine {
    root: TempDir,
    pub variables: Vec<(&'static str, String)>,
}

impl Machine {
    pub fn new() -> Self {
        let machine = Self { root: TempDir::new_in(env!("CARGO_TARGET_TMPDIR")).unwrap(), variables: Vec::new() };
        for folder in ["home", "project/.git", "served"] {
            fs::create_dir_all(machine.path(folder)).unwrap();
        }
        machine
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.root.path().join(name)
    }

    pub fn write(&self, name: &str, text: &str) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), text).unwrap();
    }

    pub fn command(&self, grants: &[String], script: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_backburn"));
        command.env_clear().env("PATH", env::var_os("PATH").unwrap()).env("HOME", self.path("home"));
        command.envs(self.variables.clone()).current_dir(self.path("project")).stdin(Stdio::null()).arg("contain");
        command.args(grants.iter().flat_map(|grant| ["--grant", grant])).args(["--", "bash", "-c", script]);
        command
    }

    /// Standard output, then standard error.
    pub fn run(&self, grants: &[String], script: &str) -> String {
        let output = self.command(grants, script).output().unwrap();
        String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned()
    }

    pub fn serve(&self) -> Server {
        Server::start(self.path("served"), None)
    }

    /// Its certificate is in `home/server.crt`.
    pub fn serve_tls(&self) -> Server {
        let identity = rcgen::generate_simple_self_signed(["localhost".to_owned()]).unwrap();
        self.write("home/server.crt", &identity.cert.pem());
        let key = PrivatePkcs8KeyDer::from(identity.signing_key.serialize_der()).into();
        #[expect(deprecated, reason = "the product uses ring too")]
        let builder = ServerConfig::builder_with_provider(rustls::crypto::ring::default_provider().into());
        let builder = builder.with_safe_default_protocol_versions().unwrap().with_no_client_auth();
        Server::start(
            self.path("served"),
            Some(builder.with_single_cert(vec![identity.cert.into()], key).unwrap().into()),
        )
    }

    /// Serves the package `salute` for npm and for pip.
    pub fn publish(&self, url: &str) {
        let manifest = r#""name":"salute","version":"1.0.0""#;
        self.write("served/package/package.json", &format!("{{{manifest}}}"));
        self.write("served/package/index.js", "console.log('hello from npm')");
        let versions = format!(r#"{{"1.0.0":{{{manifest},"dist":{{"tarball":"{url}/salute.tgz"}}}}}}"#);
        self.write("served/salute", &format!(r#"{{"dist-tags":{{"latest":"1.0.0"}},"versions":{versions}}}"#));
        self.write("served/salute.py", "print('hello from pip')");
        self.write("served/salute-1.dist-info/METADATA", "Metadata-Version: 2.1\nName: salute\nVersion: 1\n");
        self.write("served/salute-1.dist-info/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\n");
        self.write("served/salute-1.dist-info/RECORD", "");
        let wheel = "salute-1-py3-none-any.whl";
        self.write("served/simple/salute", &format!("<!DOCTYPE html><a href='/{wheel}'>{wheel}</a>"));
        let pack = format!("tar czf salute.tgz package && python3 -m zipfile -c {wheel} salute.py salute-1.dist-info");
        assert!(Command::new("sh").args(["-c", &pack]).current_dir(self.path("served")).status().unwrap().success());
    }
}

pub struct Server {
    pub port: u16,
    pub url: String,
    received: Arc<Mutex<String>>,
}

impl Server {
    fn start(files: PathBuf, tls: Option<Arc<ServerConfig>>) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let port = listener.local_addr().unwrap().port();
        let url = if tls.is_some() { format!("https://localhost:{port}") } else { format!("http://127.0.0.1:{port}") };
        let server = Self { port, url, received: Arc::default() };
        let received = server.received.clone();
        thread::spawn(move || {
            for client in listener.incoming().flatten() {
                let (files, tls, received) = (files.clone(), tls.clone(), received.clone());
                thread::spawn(move || match tls {
                    Some(tls) => {
                        answer(StreamOwned::new(ServerConnection::new(tls).unwrap(), client), files, &received)
                    }
                    None => answer(client, files, &received),
                });
            }
        });
        server
    }

    pub fn received(&self) -> String {
        self.received.lock().unwrap().clone()
    }
}

/// Answers each head with the file that it names, in a chunk, or with `served`.
fn answer(client: impl Read + Write, files: PathBuf, received: &Mutex<String>) {
    let mut client = BufReader::new(client);
    let (mut line, mut path) = (String::new(), None);
    while client.read_line(&mut line).is_ok_and(|length| length > 0) {
        received.lock().unwrap().push_str(&line);
        if line.ends_with(" HTTP/1.1\r\n") {
            path = line.split(' ').nth(1).map(|path| files.join(path.trim_matches('/')));
        } else if let Some(path) = path.take_if(|_| line == "\r\n") {
            let body = fs::read(path).unwrap_or_else(|_| b"served\n".into());
            let head = "HTTP/1.1 200 OK\r\nContent-Type: text/html\r\nTransfer-Encoding: chunked";
            let response = [format!("{head}\r\n\r\n{:x}\r\n", body.len()).as_bytes(), &body, b"\r\n0\r\n\r\n"].concat();
            let _ = client.get_mut().write_all(&response).and_then(|()| client.get_mut().flush());
        }
        line.clear();
    }
}

#[track_caller]
pub fn assert_has(text: &str, part: &str) {
    assert!(text.contains(part), "{part:?} is not in:\n{text}");
}

#[track_caller]
pub fn assert_lacks(text: &str, part: &str) {
    assert!(!text.contains(part), "{part:?} is in:\n{text}");
}
