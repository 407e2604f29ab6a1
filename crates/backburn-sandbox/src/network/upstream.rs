//! Connections to servers that have been allowed, through the user's own proxy if they have one.

use std::io::{self, BufReader, Read, Write};
use std::net::{TcpStream, ToSocketAddrs};
use std::time::Duration;
use std::{env, iter};

use base64::prelude::{BASE64_STANDARD, Engine};
use percent_encoding::percent_decode_str;
use rustls::StreamOwned;
use url::Url;

use super::http::{Request, Response};
use super::origin::{Origin, is_local};
use super::{relay, tls};

const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);
const BUFFER: usize = 64 * 1024;

pub trait Stream: Read + Write {}
impl<T: Read + Write> Stream for T {}

/// An HTTP connection to one server.
pub struct Upstream {
    pub origin: Origin,
    pub stream: BufReader<Box<dyn Stream>>,
    /// The proxy that plain requests are addressed to.
    proxy: Option<UserProxy>,
}

impl Upstream {
    pub fn open(origin: &Origin) -> io::Result<Self> {
        let (stream, proxy): (Box<dyn Stream>, _) = if origin.is_tls {
            (Box::new(StreamOwned::new(tls::connect(origin)?, tunnel(origin)?)), None)
        } else if let Some(proxy) = UserProxy::to(origin)? {
            (Box::new(dial(&proxy.origin, true)?), Some(proxy))
        } else {
            (Box::new(dial(origin, false)?), None)
        };
        Ok(Self { origin: origin.clone(), stream: BufReader::with_capacity(BUFFER, stream), proxy })
    }

    pub fn send_head(&mut self, request: &Request) -> io::Result<()> {
        let (Request { method, target, .. }, origin) = (request, &self.origin);
        let start = match &self.proxy {
            Some(proxy) => format!("{method} http://{origin}{target} HTTP/1.1\r\nhost: {origin}\r\n{}", proxy.login),
            None => format!("{method} {target} HTTP/1.1\r\nhost: {origin}\r\n"),
        };
        self.stream.get_mut().write_all(&request.headers.head(start, request.body))
    }

    pub fn response(&mut self) -> io::Result<Response> {
        self.stream.get_mut().flush()?;
        Response::read(&mut self.stream)
    }
}

/// A bare connection to the server.
pub fn tunnel(origin: &Origin) -> io::Result<TcpStream> {
    let Some(proxy) = UserProxy::to(origin)? else { return dial(origin, false) };
    let mut stream = dial(&proxy.origin, true)?;
    let target = origin.with_port();
    stream.write_all(format!("CONNECT {target} HTTP/1.1\r\nhost: {target}\r\n{}\r\n", proxy.login).as_bytes())?;
    // A byte at a time, since what follows the head is the server's.
    match Response::read(&mut BufReader::with_capacity(1, &stream))?.status {
        200..300 => Ok(stream),
        status => Err(io::Error::other(format!("the machine's proxy answered {status}"))),
    }
}

/// The one place where a name is resolved. Only an address that was allowed as such may be a local one.
fn dial(origin: &Origin, may_be_local: bool) -> io::Result<TcpStream> {
    if origin.host == "localhost" {
        return relay::connect_to_loopback(origin.port);
    }
    let may_be_local = may_be_local || origin.address().is_some();
    let mut failure = io::Error::other("its name leads to a loopback or link-local address");
    let addresses = (origin.host.as_str(), origin.port).to_socket_addrs()?;
    for address in addresses.filter(|address| may_be_local || !is_local(address.ip())) {
        match TcpStream::connect_timeout(&address, CONNECT_TIMEOUT) {
            Ok(stream) => return stream.set_nodelay(true).map(|()| stream),
            Err(error) => failure = error,
        }
    }
    Err(failure)
}

/// The `Authorization` value for a URL's user and password.
pub fn basic_login(url: &Url) -> Option<String> {
    let password = url.password().unwrap_or_default();
    let pair: Vec<u8> =
        percent_decode_str(url.username()).chain(iter::once(b':')).chain(percent_decode_str(password)).collect();
    (pair.len() > 1).then(|| format!("Basic {}", BASE64_STANDARD.encode(pair)))
}

struct UserProxy {
    origin: Origin,
    /// A header line, or nothing.
    login: String,
}

impl UserProxy {
    fn to(server: &Origin) -> io::Result<Option<Self>> {
        let setting = |name: &str| {
            [name, &name.to_uppercase()].into_iter().find_map(|name| env::var(name).ok().filter(|set| !set.is_empty()))
        };
        let exempts = |entry: &str| {
            let name = entry.trim().trim_start_matches(['*', '.']).to_ascii_lowercase();
            entry.trim() == "*"
                || format!(".{}", server.host).ends_with(&format!(".{name}"))
                || name == server.with_port()
        };
        let is_direct = server.is_loopback() || setting("no_proxy").is_some_and(|list| list.split(',').any(exempts));
        let proxy = setting(if server.is_tls { "https_proxy" } else { "http_proxy" }).or_else(|| setting("all_proxy"));
        let Some(proxy) = proxy.filter(|_| !is_direct) else { return Ok(None) };
        let unusable = || io::Error::other("the machine's proxy is not an http:// one");
        let url = if proxy.contains("://") { proxy } else { format!("http://{proxy}") };
        let url = Url::parse(&url).map_err(|_| unusable())?;
        let origin = Origin::of(&url).filter(|origin| !origin.is_tls).ok_or_else(unusable)?;
        let login = basic_login(&url).map(|login| format!("proxy-authorization: {login}\r\n")).unwrap_or_default();
        Ok(Some(Self { origin, login }))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_does_not_lead_to_loopback() -> io::Result<()> {
        let server = std::net::TcpListener::bind("127.0.0.1:0")?;
        // In this spelling it is a name like any other, which every machine resolves by itself.
        let origin = Origin { host: "LOCALHOST".into(), port: server.local_addr()?.port(), is_tls: false };
        assert!(dial(&origin, true).is_ok());
        assert!(dial(&origin, false).is_err());
        Ok(())
    }
}
