//! The side that lives in the sandbox's network namespace.

use std::fs::File;
use std::io::{self, Write};
use std::net::{Ipv4Addr, Ipv6Addr, TcpListener};
use std::os::fd::AsFd;
use std::os::unix::net::UnixStream;
use std::path::Path;
use std::thread;

use backburn_core::containment::{Containment, Grant};

use super::link::{self, Dial, Outward, Setup};
use super::{ports, relay};

/// The tools' own variables outrank a proxy in their settings, which can't be reached from here.
const PROXY_VARIABLES: [&str; 11] = [
    "HTTP_PROXY",
    "HTTPS_PROXY",
    "ALL_PROXY",
    "http_proxy",
    "https_proxy",
    "all_proxy",
    "npm_config_proxy",
    "npm_config_https_proxy",
    "CARGO_HTTP_PROXY",
    "YARN_HTTP_PROXY",
    "YARN_HTTPS_PROXY",
];
const BUNDLE_VARIABLES: [&str; 7] = [
    "SSL_CERT_FILE",
    "CARGO_HTTP_CAINFO",
    "PIP_CERT",
    "REQUESTS_CA_BUNDLE",
    "CURL_CA_BUNDLE",
    "GIT_SSL_CAINFO",
    "CONDA_SSL_VERIFY",
];
const OWN_LOOPBACK: &str = "localhost,.localhost,127.0.0.1,::1,0.0.0.0";

pub struct Inside;

impl Inside {
    /// Opens the ways out, and returns the variables for the command.
    ///
    /// Call it in a long-lived process of the sandbox's network namespace, with loopback up and `/proc` mounted. It
    /// waits for [`Outside::serve`](super::Outside::serve). `scratch` is a private folder that the command can read.
    pub fn start(link: UnixStream, terms: &Containment, scratch: &Path) -> io::Result<Vec<(String, String)>> {
        let (setup, _): (Setup, _) = link::receive(&link)?.ok_or(io::ErrorKind::UnexpectedEof)?;
        for &port in &setup.bridges {
            let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, port)).ok();
            link::send(&link, &Outward::Bridge(port), listener.as_ref().map(AsFd::as_fd))?;
            if let Ok(listener) = TcpListener::bind((Ipv6Addr::LOCALHOST, port)) {
                link::send(&link, &Outward::Bridge(port), Some(listener.as_fd()))?;
            }
        }
        let proxy = TcpListener::bind((Ipv4Addr::LOCALHOST, 0))?;
        link::send(&link, &Outward::Proxy, Some(proxy.as_fd()))?;
        // An open table stays with this namespace, so it can be read outside even after the command has ended.
        for table in ports::socket_tables() {
            link::send(&link, &Outward::Sockets, Some(table.as_fd()))?;
        }
        if let Ok(counters) = File::open("/proc/net/snmp") {
            link::send(&link, &Outward::Counters, Some(counters.as_fd()))?;
        }
        link::send(&link, &Outward::Ready, None)?;

        if terms.grants.iter().any(|grant| matches!(grant, Grant::Listen(_))) {
            thread::Builder::new().spawn(move || answer_dials(&link))?;
        } else {
            // Nothing more will be said, but the other side serves only while the link is open.
            std::mem::forget(link);
        }
        variables(&setup, terms, &format!("http://{}", proxy.local_addr()?), scratch)
    }
}

fn answer_dials(link: &UnixStream) -> io::Result<()> {
    while let Some((Dial(port), _)) = link::receive(link)? {
        let server = relay::connect_to_loopback(port).ok();
        link::send(link, &Outward::Dialled(port), server.as_ref().map(AsFd::as_fd))?;
    }
    Ok(())
}

fn variables(setup: &Setup, terms: &Containment, proxy: &str, scratch: &Path) -> io::Result<Vec<(String, String)>> {
    let mut variables = Vec::new();
    let mut set = |names: &[&str], value: &str| variables.extend(names.iter().map(|&name| (name.into(), value.into())));
    set(&PROXY_VARIABLES, proxy);
    set(&["NO_PROXY", "no_proxy", "npm_config_noproxy"], OWN_LOOPBACK);
    set(&["NODE_USE_ENV_PROXY"], "1");

    let bundle = |name: &str, roots: Option<&Path>| -> io::Result<String> {
        let path = scratch.join(name);
        let mut file = File::create(&path)?;
        file.write_all(setup.authority_pem.as_bytes())?;
        if let Some(mut roots) = roots.and_then(|roots| File::open(roots).ok()) {
            io::copy(&mut roots, &mut file)?;
        }
        Ok(path.to_string_lossy().into_owned())
    };
    let all_roots = bundle("roots.crt", setup.roots.as_deref())?;
    set(&BUNDLE_VARIABLES, &all_roots);
    // Node adds these to its own roots, and parses them at every start.
    let node_roots = bundle("node-roots.crt", setup.node_roots.as_deref())?;
    set(&["NODE_EXTRA_CA_CERTS"], &node_roots);
    // A `cafile` in npm's settings would replace those. Only a tunnel shows npm a server's real certificate.
    let has_tunnels = terms.grants.iter().any(|grant| matches!(grant, Grant::Host(_)));
    set(&["npm_config_cafile"], if has_tunnels { &all_roots } else { &node_roots });
    Ok(variables)
}
