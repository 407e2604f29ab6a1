//! What the kernel's tables say about a namespace's TCP ports.

use std::collections::BTreeSet;
use std::fs::File;
use std::io::{BufRead, BufReader, Read, Seek};

const LONGEST_TABLE: u64 = 1 << 20;
const LISTENING: &str = "0A";

/// What usually listens on a port of a developer's machine.
pub fn service(port: u16) -> Option<&'static str> {
    Some(match port {
        1433 => "SQL Server",
        3306 => "MySQL",
        4222 => "NATS",
        5432 | 5433 => "PostgreSQL",
        5672 => "RabbitMQ",
        6379 => "Redis",
        8123 => "ClickHouse",
        9042 => "Cassandra",
        9092 => "Kafka",
        9200 => "Elasticsearch",
        11211 => "Memcached",
        27017 => "MongoDB",
        3000 | 4200 | 5000 | 5173 | 8000 | 8080 => "a web server",
        _ => return None,
    })
}

/// The tables of the caller's namespace. A kernel without IPv6 has only one.
pub fn socket_tables() -> Vec<File> {
    ["/proc/net/tcp", "/proc/net/tcp6"].into_iter().filter_map(|path| File::open(path).ok()).collect()
}

pub fn listening(tables: &[File]) -> BTreeSet<u16> {
    let listening_port = |line: String| {
        let mut fields = line.split_ascii_whitespace();
        let (_, port) = fields.nth(1)?.rsplit_once(':')?;
        u16::from_str_radix(port, 16).ok().filter(|_| fields.nth(1) == Some(LISTENING))
    };
    // The kernel lists listening sockets first.
    tables.iter().flat_map(|table| lines(table).skip(1).map_while(listening_port)).collect()
}

pub fn has_failed_connects(counters: &File) -> bool {
    let mut tcp = lines(counters).filter(|line| line.starts_with("Tcp:"));
    let (Some(names), Some(values)) = (tcp.next(), tcp.next()) else { return false };
    names.split(' ').zip(values.split(' ')).any(|(name, value)| name == "AttemptFails" && value != "0")
}

fn lines(mut table: &File) -> impl Iterator<Item = String> {
    let length = table.rewind().map_or(0, |()| LONGEST_TABLE);
    BufReader::new(table.take(length)).lines().map_while(Result::ok)
}
