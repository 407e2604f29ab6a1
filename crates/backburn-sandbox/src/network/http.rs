//! HTTP/1 messages. Heads and chunks are parsed and written anew, so both ends agree on where a message stops.

use std::io::{self, BufRead, Read, Write};

const LONGEST_HEAD: u64 = 64 * 1024;
const MOST_HEADERS: usize = 128;
/// These speak of one connection, or of framing, and are never passed on.
const HOP_BY_HOP: [&str; 10] = [
    "connection",
    "content-length",
    "expect",
    "host",
    "keep-alive",
    "proxy-authorization",
    "proxy-connection",
    "te",
    "transfer-encoding",
    "upgrade",
];

#[derive(Clone, Copy, PartialEq)]
pub enum Body {
    Sized(u64),
    Chunked,
    /// A request then has none, and a response lasts until its connection closes.
    Unstated,
}

pub struct Headers(Vec<(String, Vec<u8>)>);

impl Headers {
    fn new(parsed: &[httparse::Header<'_>]) -> Self {
        Self(parsed.iter().map(|header| (header.name.to_ascii_lowercase(), header.value.to_vec())).collect())
    }

    pub fn all(&self, name: &str) -> Vec<&str> {
        let values = self.0.iter().filter(|(known, _)| known == name);
        values.map(|(_, value)| str::from_utf8(value).unwrap_or_default()).collect()
    }

    pub fn retain(&mut self, keep: impl Fn(&str) -> bool) {
        self.0.retain(|(name, _)| keep(name));
    }

    pub fn set(&mut self, name: &str, value: &str) {
        self.retain(|known| known != name);
        self.0.push((name.into(), value.into()));
    }

    fn body(&self) -> io::Result<Body> {
        match (self.all("transfer-encoding").as_slice(), self.all("content-length").as_slice()) {
            ([], []) => Ok(Body::Unstated),
            ([], [length]) => length.parse().map(Body::Sized).map_err(invalid),
            ([coding], []) if coding.eq_ignore_ascii_case("chunked") => Ok(Body::Chunked),
            _ => Err(invalid("the length of the body is unclear")),
        }
    }

    fn closes(&self, version: Option<u8>) -> bool {
        version != Some(1) || self.all("connection").iter().any(|value| value.to_ascii_lowercase().contains("close"))
    }

    /// A whole head, after the lines in `start`.
    pub fn head(&self, start: String, body: Body) -> Vec<u8> {
        let mut head = start.into_bytes();
        for (name, value) in self.0.iter().filter(|(name, _)| !HOP_BY_HOP.contains(&name.as_str())) {
            head.extend([name.as_bytes(), b": ", value, b"\r\n"].concat());
        }
        match body {
            Body::Sized(length) => head.extend(format!("content-length: {length}\r\n").bytes()),
            Body::Chunked => head.extend(b"transfer-encoding: chunked\r\n"),
            Body::Unstated => {}
        }
        head.extend(b"\r\n");
        head
    }
}

pub struct Request {
    pub method: String,
    pub target: String,
    pub headers: Headers,
    pub body: Body,
    pub closes: bool,
}

impl Request {
    pub fn read(from: &mut impl BufRead) -> io::Result<Self> {
        let head = read_head(from)?;
        let mut headers = [httparse::EMPTY_HEADER; MOST_HEADERS];
        let mut parsed = httparse::Request::new(&mut headers);
        let is_whole = parsed.parse(&head).map_err(invalid)?.is_complete();
        let (true, Some(method), Some(target)) = (is_whole, parsed.method, parsed.path) else {
            return Err(invalid("the request is incomplete"));
        };
        let headers = Headers::new(parsed.headers);
        let (body, closes) = (headers.body()?, headers.closes(parsed.version));
        Ok(Self { method: method.into(), target: target.into(), headers, body, closes })
    }

    pub fn has_body(&self) -> bool {
        !matches!(self.body, Body::Unstated | Body::Sized(0))
    }

    /// It asks for something and carries nothing.
    pub fn is_download(&self) -> bool {
        matches!(self.method.as_str(), "GET" | "HEAD") && !self.has_body()
    }
}

pub struct Response {
    pub status: u16,
    pub reason: String,
    pub headers: Headers,
    pub body: Body,
    pub closes: bool,
}

impl Response {
    /// Passes over interim responses.
    pub fn read(from: &mut impl BufRead) -> io::Result<Self> {
        loop {
            let head = read_head(from)?;
            let mut headers = [httparse::EMPTY_HEADER; MOST_HEADERS];
            let mut parsed = httparse::Response::new(&mut headers);
            parsed.parse(&head).map_err(invalid)?;
            let status = parsed.code.ok_or_else(|| invalid("the response is incomplete"))?;
            if status >= 200 {
                let headers = Headers::new(parsed.headers);
                let (body, closes) = (headers.body()?, headers.closes(parsed.version));
                return Ok(Self { status, reason: parsed.reason.unwrap_or_default().into(), headers, body, closes });
            }
        }
    }
}

pub fn invalid(cause: impl ToString) -> io::Error {
    io::Error::new(io::ErrorKind::InvalidData, cause.to_string())
}

/// Reads lines up to an empty one.
fn read_head(from: &mut impl BufRead) -> io::Result<Vec<u8>> {
    let mut from = from.take(LONGEST_HEAD);
    let mut head = Vec::new();
    loop {
        let start = head.len();
        from.read_until(b'\n', &mut head)?;
        match head.get(start..).unwrap_or_default() {
            b"\r\n" | b"\n" => return Ok(head),
            b"" if from.limit() == 0 => return Err(invalid(format!("the head is longer than {LONGEST_HEAD} bytes"))),
            b"" => return Err(io::ErrorKind::UnexpectedEof.into()),
            _ => {}
        }
    }
}

pub fn copy_body(body: Body, from: &mut impl BufRead, to: &mut impl Write) -> io::Result<()> {
    match body {
        Body::Unstated => copy_up_to(u64::MAX, from, to).map(drop),
        Body::Sized(length) if copy_up_to(length, from, to)? == length => Ok(()),
        Body::Sized(_) => Err(io::ErrorKind::UnexpectedEof.into()),
        Body::Chunked => loop {
            let mut line = Vec::new();
            from.by_ref().take(LONGEST_HEAD).read_until(b'\n', &mut line)?;
            let Ok(httparse::Status::Complete((_, length))) = httparse::parse_chunk_size(&line) else {
                return Err(invalid("a chunk has no size"));
            };
            to.write_all(format!("{length:x}\r\n").as_bytes())?;
            copy_body(Body::Sized(length), from, to)?;
            // The end of the chunk's line, or the trailers after the last one.
            read_head(from)?;
            to.write_all(b"\r\n")?;
            if length == 0 {
                return Ok(());
            }
        },
    }
}

fn copy_up_to(length: u64, from: &mut impl BufRead, to: &mut impl Write) -> io::Result<u64> {
    let mut from = from.take(length);
    loop {
        let bytes = from.fill_buf()?;
        let count = bytes.len();
        if count == 0 {
            return Ok(length - from.limit());
        }
        to.write_all(bytes)?;
        from.consume(count);
    }
}

/// The proxy's own answer, after which it closes the connection.
pub fn answer(to: &mut impl Write, status: &str, message: &str) -> io::Result<()> {
    let body = format!("backburn: {message}\n");
    let headers = format!("content-type: text/plain\r\ncontent-length: {}\r\nconnection: close", body.len());
    to.write_all(format!("HTTP/1.1 {status}\r\n{headers}\r\n\r\n{body}").as_bytes())?;
    to.flush()
}
