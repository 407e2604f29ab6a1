//! Starting and stopping a node.

use std::net::{Ipv4Addr, SocketAddr, ToSocketAddrs};
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, ensure};
use backburn_guard::Guard;
use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};
use tokio::net::{TcpListener, TcpSocket};
use tokio::runtime::Runtime;
use tokio::signal::unix::{Signal, SignalKind, signal};
use url::Url;

use crate::front::{Front, Site};
use crate::node::Node;
use crate::tls::Tls;
use crate::{api, gateway, limits, listen, notices, tokens};

const ADDRESS: SocketAddr = SocketAddr::new(std::net::IpAddr::V4(Ipv4Addr::LOCALHOST), 8787);

#[derive(clap::Args)]
#[group(id = "server")]
pub struct Options {
    /// The address and port to listen on; port 0 takes any free one
    #[arg(long, value_name = "ADDRESS", default_value_t = ADDRESS, value_parser = parse_address)]
    pub listen: SocketAddr,
    /// Where people and hosts reach the server, if by a name or through a proxy (repeatable; links use the first)
    #[arg(long = "url", value_name = "URL", value_parser = parse_url)]
    pub urls: Vec<Url>,
    /// Serve HTTPS with this certificate chain (PEM)
    #[arg(long, value_name = "FILE", requires = "tls_key")]
    pub tls_cert: Option<PathBuf>,
    /// The certificate's private key (PEM)
    #[arg(long, value_name = "FILE", requires = "tls_cert")]
    pub tls_key: Option<PathBuf>,
    /// Allow plain HTTP off loopback, as behind a proxy that ends TLS
    #[arg(long, conflicts_with = "tls_cert")]
    pub allow_plain_http: bool,
    /// Requests a second that one token may make on this node
    #[arg(long, value_name = "N", default_value_t = limits::REQUESTS_A_SECOND, value_parser = clap::value_parser!(u32).range(1..))]
    pub rate_limit: u32,
    #[command(flatten)]
    pub gateway: gateway::Options,
    #[command(flatten)]
    pub notices: notices::Options,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            listen: ADDRESS,
            urls: Vec::new(),
            tls_cert: None,
            tls_key: None,
            allow_plain_http: false,
            rate_limit: limits::REQUESTS_A_SECOND,
            gateway: gateway::Options::default(),
            notices: notices::Options::default(),
        }
    }
}

fn parse_address(text: &str) -> Result<SocketAddr, String> {
    let port = text.trim_start_matches(':').parse().map(|port| SocketAddr::new(ADDRESS.ip(), port));
    let found = port.ok().or_else(|| text.to_socket_addrs().ok()?.min_by_key(SocketAddr::is_ipv6));
    found.ok_or_else(|| format!("expected an address and a port, such as {ADDRESS}"))
}

fn parse_url(text: &str) -> Result<Url, String> {
    let is_origin = |url: &Url| url.as_str() == format!("{}/", url.origin().ascii_serialization());
    let url = Url::parse(text).ok().filter(|url| matches!(url.scheme(), "http" | "https") && is_origin(url));
    url.ok_or_else(|| "expected a URL with no path, such as https://backburn.example.com".into())
}

/// A node that is listening.
pub struct Server {
    listener: TcpListener,
    front: Front,
    signals: [Signal; 2],
    runtime: Runtime,
    /// Last, since a store's client may not be dropped inside the runtime.
    guard: Arc<Guard>,
}

impl Server {
    /// `guard` must have been built for serving.
    pub fn bind(guard: Guard, options: &Options) -> anyhow::Result<Self> {
        let files = options.tls_cert.as_ref().zip(options.tls_key.as_ref());
        let tls = files.map(|(chain, key)| Tls::load(chain, key)).transpose()?;
        let is_exposed = !options.listen.ip().to_canonical().is_loopback();
        ensure!(
            !is_exposed || tls.is_some() || options.allow_plain_http,
            "on {}, tokens would cross the network in clear; give --tls-cert and --tls-key, or --allow-plain-http",
            options.listen
        );
        let site = Site { urls: options.urls.clone(), tls, is_exposed };
        // The usual soft limit on open files is below the limit on connections.
        let open_files = getrlimit(Resource::Nofile);
        _ = setrlimit(Resource::Nofile, Rlimit { current: open_files.maximum, ..open_files });

        let (guard, runtime) = (Arc::new(guard), Runtime::new()?);
        let entered = runtime.enter();
        let listener = listener(options.listen).with_context(|| format!("can't listen on {}", options.listen))?;
        let mut address = listener.local_addr()?;
        if address.ip().is_unspecified() {
            address.set_ip(ADDRESS.ip());
        }
        let named = site.urls.first().map(|url| url.origin().ascii_serialization());
        let node =
            Node::start(guard.clone(), named.unwrap_or_else(|| format!("{}://{address}", site.scheme())), options)?;
        let signals = [signal(SignalKind::interrupt())?, signal(SignalKind::terminate())?];
        let front = Front::new(node, site, api::routes());
        drop(entered);
        Ok(Self { listener, front, signals, runtime, guard })
    }

    pub fn address(&self) -> std::io::Result<SocketAddr> {
        self.listener.local_addr()
    }

    /// A link to the console that holds a fresh admin token, which lasts 12 hours.
    pub fn sign_in_link(&self) -> anyhow::Result<String> {
        Ok(format!("{}/#token={}", self.front.node.url, tokens::sign_in(&self.guard)?.token))
    }

    /// Serves until SIGINT or SIGTERM, and then lets requests in progress finish.
    pub fn run(self) {
        let Self { listener, front, signals: [mut interrupt, mut terminate], runtime, guard } = self;
        let node = front.node.clone();
        runtime.spawn(async move {
            tokio::select! {
                _ = interrupt.recv() => {}
                _ = terminate.recv() => {}
            }
            tracing::info!("stopping");
            node.stop();
        });
        runtime.block_on(listen::serve(listener, front));
        runtime.shutdown_timeout(Duration::from_secs(1));
        drop(guard);
    }
}

fn listener(address: SocketAddr) -> std::io::Result<TcpListener> {
    let socket = if address.is_ipv4() { TcpSocket::new_v4() } else { TcpSocket::new_v6() }?;
    socket.set_reuseaddr(true)?;
    socket.bind(address)?;
    socket.listen(limits::CONNECTIONS)
}
