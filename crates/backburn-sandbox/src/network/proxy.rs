//! Serves one connection from the sandbox, asking the gate about every request on it.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::time::Duration;

use backburn_core::containment::Grant;
use rustls::StreamOwned;
use url::{Position, Url};

use super::gate::{Gate, Refusal, Tunnel};
use super::http::{self, Body, Request, Response};
use super::origin::Origin;
use super::relay::{self, Ticket};
use super::tls::Authority;
use super::upstream::{self, Stream, Upstream};

const IDLE_TIMEOUT: Duration = Duration::from_secs(120);
const ESTABLISHED: &[u8] = b"HTTP/1.1 200 Connection established\r\n\r\n";
/// Closing on unread input resets a connection, and its client would never see the refusal.
const MOST_DISCARDED: u64 = 64 << 20;

pub struct Proxy {
    pub gate: Gate,
    authority: Authority,
}

impl Proxy {
    pub fn new(gate: Gate, authority: Authority) -> Self {
        Self { gate, authority }
    }

    /// A connection to the proxy's own port.
    pub fn serve(&self, client: &TcpStream, sending: Ticket) -> io::Result<()> {
        prepare(client)?;
        let mut reader = BufReader::new(client);
        let Some(request) = self.serve_requests(&mut reader, None)? else { return discard(client) };
        let Some(origin) = Origin::parse(&request.target, true) else {
            return http::answer(reader.get_mut(), "400 Bad Request", "CONNECT takes a host and a port");
        };
        match self.gate.tunnel(&origin) {
            Ok(Tunnel::Open) => {
                let mut server = match upstream::tunnel(&origin) {
                    Ok(server) => server,
                    Err(error) => return unreachable(reader.get_mut(), &origin, &error),
                };
                reader.get_mut().write_all(ESTABLISHED)?;
                server.write_all(reader.buffer())?;
                client.set_read_timeout(None)?;
                relay::join(client, &server, sending)
            }
            Ok(Tunnel::Filtered(registry)) => {
                drop(sending);
                reader.get_mut().write_all(ESTABLISHED)?;
                self.serve_registry(client, &registry)
            }
            Err(refusal) => refuse(reader.get_mut(), &refusal).and_then(|()| discard(client)),
        }
    }

    /// A connection to a port that stands for one of the host's.
    pub fn serve_port(&self, client: &TcpStream, port: u16, sending: Ticket) -> io::Result<()> {
        if self.gate.has(&Grant::Port(port)) {
            return relay::join(client, &relay::connect_to_loopback(port)?, sending);
        }
        drop(sending);
        prepare(client)?;
        self.gate.registry_at(port).map_or(Ok(()), |registry| self.serve_registry(client, registry))
    }

    fn serve_registry(&self, client: &TcpStream, registry: &Origin) -> io::Result<()> {
        if registry.is_tls {
            let mut reader = BufReader::new(StreamOwned::new(self.authority.accept(registry)?, client));
            self.serve_requests(&mut reader, Some(registry))?;
            reader.get_mut().conn.send_close_notify();
            reader.get_mut().flush()?;
        } else {
            self.serve_requests(&mut BufReader::new(client), Some(registry))?;
        }
        discard(client)
    }

    /// Serves requests until the connection should close. With no `registry` they name their own servers, and a
    /// CONNECT among them is returned.
    fn serve_requests(
        &self,
        client: &mut BufReader<impl Stream>,
        registry: Option<&Origin>,
    ) -> io::Result<Option<Request>> {
        let mut kept = None;
        loop {
            let addressed = match Request::read(client) {
                Ok(request) if request.method == "CONNECT" && registry.is_none() => return Ok(Some(request)),
                read => read.and_then(|request| address(request, registry)),
            };
            let (origin, mut request) = match addressed {
                Ok(addressed) => addressed,
                Err(error) if error.kind() == io::ErrorKind::InvalidData => {
                    return http::answer(client.get_mut(), "400 Bad Request", &error.to_string()).map(|()| None);
                }
                Err(error) => return Err(error),
            };
            let origin = match self.gate.admit(&origin, &mut request) {
                Ok(origin) => origin,
                Err(refusal) => return refuse(client.get_mut(), &refusal).map(|()| None),
            };
            let (mut server, response) = match ask(&origin, &request, client, kept.take()) {
                Ok(answered) => answered,
                Err(error) => return unreachable(client.get_mut(), &origin, &error).map(|()| None),
            };
            if !pass_back(&request, &response, &mut server.stream, client.get_mut())? {
                return Ok(None);
            }
            kept = Some(server).filter(|_| !response.closes);
        }
    }
}

fn prepare(client: &TcpStream) -> io::Result<()> {
    client.set_nodelay(true)?;
    client.set_read_timeout(Some(IDLE_TIMEOUT))
}

fn discard(client: &TcpStream) -> io::Result<()> {
    client.shutdown(std::net::Shutdown::Write)?;
    io::copy(&mut client.take(MOST_DISCARDED), &mut io::sink()).map(drop)
}

/// Finds the server that a request is for, and leaves as its target a path with no `..` in it.
fn address(mut request: Request, registry: Option<&Origin>) -> io::Result<(Origin, Request)> {
    let url = match registry {
        None => Url::parse(&request.target),
        Some(registry) if request.target.starts_with('/') => {
            Url::parse(&format!("http{}://{registry}{}", if registry.is_tls { "s" } else { "" }, request.target))
        }
        Some(_) => return Err(http::invalid("the request's target is not a path")),
    };
    let url = url.map_err(http::invalid)?;
    let origin = Origin::of(&url).ok_or_else(|| http::invalid("the request names no web server"))?;
    let hosts = request.headers.all("host");
    if !matches!(hosts.as_slice(), [host] if Origin::parse(host, origin.is_tls).is_some_and(|host| host.is(&origin))) {
        return Err(http::invalid(format!("the Host header is not {origin}")));
    }
    request.target = url[Position::BeforePath..Position::AfterQuery].to_owned();
    Ok((origin, request))
}

fn ask(
    origin: &Origin,
    request: &Request,
    client: &mut BufReader<impl Stream>,
    kept: Option<Upstream>,
) -> io::Result<(Upstream, Response)> {
    // The server may have closed a kept connection, so it gets only requests that can be repeated.
    if let Some(mut server) = kept.filter(|server| server.origin == *origin && request.is_download())
        && let Ok(response) = server.send_head(request).and_then(|()| server.response())
    {
        return Ok((server, response));
    }
    let mut server = Upstream::open(origin)?;
    server.send_head(request)?;
    if request.has_body() {
        if !request.headers.all("expect").is_empty() {
            client.get_mut().write_all(b"HTTP/1.1 100 Continue\r\n\r\n")?;
        }
        http::copy_body(request.body, client, server.stream.get_mut())?;
    }
    let response = server.response()?;
    Ok((server, response))
}

/// Returns whether the client's connection can take another request.
fn pass_back(
    request: &Request,
    response: &Response,
    server: &mut impl BufRead,
    client: &mut impl Write,
) -> io::Result<bool> {
    let has_body = request.method != "HEAD" && !matches!(response.status, 204 | 304);
    let closes = request.closes || (has_body && response.body == Body::Unstated);
    let connection = if closes { "connection: close\r\n" } else { "" };
    let start = format!("HTTP/1.1 {} {}\r\n{connection}", response.status, response.reason);
    client.write_all(&response.headers.head(start, response.body))?;
    if has_body {
        http::copy_body(response.body, server, client)?;
    }
    client.flush().map(|()| !closes)
}

fn refuse(client: &mut impl Write, refusal: &Refusal) -> io::Result<()> {
    // Many clients show only the status line.
    http::answer(client, "403 Blocked by backburn", &refusal.0)
}

fn unreachable(client: &mut impl Write, origin: &Origin, error: &io::Error) -> io::Result<()> {
    http::answer(client, "502 Bad Gateway", &format!("{origin} can't be reached: {error}"))
}
