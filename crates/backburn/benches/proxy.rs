//! How much latency `backburn mcp` adds to a tool call, with a risk score on SQLite.
//!
//! This program is its own server. Direct and proxied calls take turns, so that both meet the same load.

use std::io::{BufRead, BufReader, Write};
use std::process::{Child, ChildStdin, ChildStdout, Command, Stdio};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};

const WARM_UP: usize = 500;
const CALLS: usize = 5000;
const POLICY: &str = "defaults: false
policies:
  risk:
    use: risk_score
    with: {points: {read_document: 1}, threshold: 50, guard: [send_report], action: deny}
";

fn main() -> Result<()> {
    if std::env::args().any(|arg| arg == "--serve") {
        return serve();
    }
    let home = tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR"))?;
    std::fs::write(home.path().join("policy.yaml"), POLICY)?;
    let server = std::env::current_exe()?;
    let mut proxy = Command::new(env!("CARGO_BIN_EXE_backburn"));
    proxy.env_clear().env("BACKBURN_HOME", home.path()).args(["mcp", "--"]).arg(&server);
    let mut direct = Client::start(Command::new(&server).arg("--serve"))?;
    let mut proxied = Client::start(proxy.arg("--serve"))?;

    let (mut direct_times, mut proxied_times) = (Vec::new(), Vec::new());
    for id in 0..WARM_UP + CALLS {
        direct_times.push(direct.call(id)?);
        proxied_times.push(proxied.call(id)?);
    }
    direct.finish()?;
    proxied.finish()?;

    let [direct, proxied] = [direct_times, proxied_times].map(|mut times| {
        let mut times = times.split_off(WARM_UP);
        times.sort_unstable();
        [50, 99].map(|percentile| times[CALLS * percentile / 100].as_secs_f64() * 1e6)
    });
    println!("{CALLS} calls with 1 KiB results");
    println!("direct   median {:7.1} µs   p99 {:7.1} µs", direct[0], direct[1]);
    println!("proxied  median {:7.1} µs   p99 {:7.1} µs", proxied[0], proxied[1]);
    println!("added    median {:7.1} µs", proxied[0] - direct[0]);
    Ok(())
}

fn serve() -> Result<()> {
    let result = json!({"content": [{"type": "text", "text": "The vendor delivered on schedule.".repeat(31)}]});
    for line in std::io::stdin().lines() {
        let request: Value = serde_json::from_str(&line?)?;
        let response = json!({"jsonrpc": "2.0", "id": request["id"], "result": result});
        std::io::stdout().write_all(format!("{response}\n").as_bytes())?;
    }
    Ok(())
}

struct Client {
    process: Child,
    input: ChildStdin,
    output: BufReader<ChildStdout>,
}

impl Client {
    fn start(command: &mut Command) -> Result<Self> {
        let mut process = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn()?;
        let (input, output) = process.stdin.take().zip(process.stdout.take()).context("no pipes")?;
        Ok(Self { process, input, output: BufReader::new(output) })
    }

    fn call(&mut self, id: usize) -> Result<Duration> {
        let params = json!({"name": "read_document", "arguments": {"name": format!("review-{id}.md")}});
        let request = format!("{}\n", json!({"jsonrpc": "2.0", "id": id, "method": "tools/call", "params": params}));
        let mut response = String::new();
        let started = Instant::now();
        self.input.write_all(request.as_bytes())?;
        self.output.read_line(&mut response)?;
        let took = started.elapsed();
        ensure!(response.contains("on schedule"), "the call did not go through: {response}");
        Ok(took)
    }

    fn finish(mut self) -> Result<()> {
        drop(self.input);
        ensure!(self.process.wait()?.success(), "it ended in failure");
        Ok(())
    }
}
