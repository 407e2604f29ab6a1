//! A remote server that the test plays, one HTTP request at a time.

use std::collections::HashMap;
use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::mpsc;

use serde_json::{Value, json};

use super::PATIENCE;

pub struct Web {
    pub url: String,
    requests: mpsc::Receiver<Request>,
}

/// Dropping it closes the connection.
pub struct Request {
    pub method: String,
    pub headers: HashMap<String, String>,
    pub body: Value,
    stream: TcpStream,
}

impl Web {
    pub fn new() -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let (url, (sender, requests)) = (format!("http://{}/mcp", listener.local_addr().unwrap()), mpsc::channel());
        std::thread::spawn(move || {
            listener
                .incoming()
                .filter_map(|stream| Request::read(stream.ok()?))
                .try_for_each(|one| sender.send(one).ok())
        });
        Self { url, requests }
    }

    pub fn next(&self) -> Request {
        self.requests.recv_timeout(PATIENCE).expect("no request came")
    }

    pub fn is_quiet(&self) -> bool {
        self.requests.try_recv().is_err()
    }

    /// Answers the next request, which must be a handshake.
    pub fn greet(&self, session: &str) -> HashMap<String, String> {
        let mut hello = self.next();
        assert_eq!((&hello.body["method"], hello.header("mcp-session-id")), (&json!("initialize"), None));
        let answer = hello.response(json!({"protocolVersion": "2025-06-18", "capabilities": {"tools": {}}}));
        hello.reply(200, &format!("content-type: application/json\r\nmcp-session-id: {session}\r\n"), answer);
        hello.headers
    }
}

impl Request {
    fn read(stream: TcpStream) -> Option<Self> {
        stream.set_read_timeout(Some(PATIENCE)).ok()?;
        let mut reader = BufReader::new(&stream);
        let head: Vec<_> = reader.by_ref().lines().map_while(Result::ok).take_while(|line| !line.is_empty()).collect();
        let pairs = head.iter().filter_map(|line| line.split_once(": "));
        let headers: HashMap<String, String> = pairs.map(|(name, value)| (name.into(), value.into())).collect();
        let mut body = vec![0; headers.get("content-length").map_or(0, |length| length.parse().unwrap())];
        reader.read_exact(&mut body).ok()?;
        let method = head.first()?.split(' ').next()?.into();
        Some(Self { method, headers, body: serde_json::from_slice(&body).unwrap_or_default(), stream })
    }

    pub fn header(&self, name: &str) -> Option<&str> {
        self.headers.get(name).map(String::as_str)
    }

    pub fn response(&self, result: Value) -> Value {
        json!({"jsonrpc": "2.0", "id": self.body["id"], "result": result})
    }

    pub fn write(&mut self, text: impl std::fmt::Display) {
        _ = self.stream.write_all(text.to_string().as_bytes());
    }

    pub fn reply(&mut self, status: u16, headers: &str, body: impl std::fmt::Display) {
        let body = body.to_string();
        self.write(format!(
            "HTTP/1.1 {status} X\r\nconnection: close\r\ncontent-length: {}\r\n{headers}\r\n{body}",
            body.len()
        ));
    }

    pub fn answer(&mut self, result: Value) {
        self.reply(200, "content-type: application/json\r\n", self.response(result));
    }

    pub fn begin_events(&mut self) {
        self.write("HTTP/1.1 200 OK\r\nconnection: close\r\ncontent-type: text/event-stream; charset=utf-8\r\n\r\n");
    }

    pub fn assert_hung_up(&mut self) {
        assert_eq!(self.stream.read(&mut [0]).map_err(|error| error.kind()), Ok(0));
    }
}
