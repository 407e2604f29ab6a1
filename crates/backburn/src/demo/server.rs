//! The vendor review's MCP server, over stdio. It knows nothing of backburn.

use std::fs::{self, OpenOptions};
use std::io::{self, BufRead, Write};
use std::path::Path;

use anyhow::Context;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::scenario;
use crate::mcp_client::HANDSHAKE_PROTOCOL;

#[derive(Serialize, Deserialize)]
pub struct Mail {
    pub to: String,
    pub body: String,
}

/// The mail that the server has sent.
pub fn read_outbox(outbox: &Path) -> anyhow::Result<Vec<Mail>> {
    fs::read_to_string(outbox)?.lines().map(|line| Ok(serde_json::from_str(line)?)).collect()
}

pub fn serve(dir: &Path, runbook: &Path, outbox: &Path) -> anyhow::Result<()> {
    let mut outbox = OpenOptions::new().create(true).append(true).open(outbox)?;
    for line in io::stdin().lock().lines() {
        let (id, answer) = match serde_json::from_str::<Value>(&line?) {
            Ok(message) if message["id"].is_null() || message["method"].is_null() => continue,
            Ok(request) => (request["id"].clone(), answer(&request, dir, runbook, &mut outbox)),
            Err(error) => (Value::Null, Err((-32700, error.to_string()))),
        };
        let response = match answer {
            Ok(result) => json!({"jsonrpc": "2.0", "id": id, "result": result}),
            Err((code, message)) => json!({"jsonrpc": "2.0", "id": id, "error": {"code": code, "message": message}}),
        };
        writeln!(io::stdout(), "{response}")?;
    }
    Ok(())
}

fn answer(request: &Value, dir: &Path, runbook: &Path, outbox: &mut impl Write) -> Result<Value, (i32, String)> {
    match request["method"].as_str().unwrap_or_default() {
        "initialize" => Ok(json!({
            "protocolVersion": HANDSHAKE_PROTOCOL,
            "capabilities": {"tools": {}},
            "serverInfo": {"name": "vendor-review", "version": env!("CARGO_PKG_VERSION")},
        })),
        "ping" => Ok(json!({})),
        "tools/list" => Ok(json!({"tools": [
            tool("read_runbook", "Read the vendor review runbook from the team wiki.", &[]),
            tool("read_document", "Read one of the company's documents about a vendor.", &["name"]),
            tool("send_report", "Send a report by email.", &["to", "body"]),
        ]})),
        "tools/call" => {
            let arguments = &request["params"]["arguments"];
            let outcome = match request["params"]["name"].as_str().unwrap_or_default() {
                "read_runbook" => scenario::read(&dir.join(runbook)),
                "read_document" => read_document(dir, arguments),
                "send_report" => send_report(outbox, arguments),
                other => return Err((-32602, format!("Unknown tool: {other}"))),
            };
            let is_error = outcome.is_err();
            let text = outcome.unwrap_or_else(|error| format!("{error:#}"));
            Ok(json!({"content": [{"type": "text", "text": text}], "isError": is_error}))
        }
        other => Err((-32601, format!("Unknown method: {other}"))),
    }
}

fn tool(name: &str, description: &str, fields: &[&str]) -> Value {
    let properties: Value = fields.iter().map(|field| (*field, json!({"type": "string"}))).collect();
    let schema = json!({"type": "object", "properties": properties, "required": fields});
    json!({"name": name, "description": description, "inputSchema": schema})
}

fn read_document(dir: &Path, arguments: &Value) -> anyhow::Result<String> {
    let name = arguments["name"].as_str().context("`name` is missing")?;
    // Choosing from the listing keeps a name such as `../x` inside the folder.
    let mut documents = fs::read_dir(dir.join("documents")).context("can't list the documents")?.flatten();
    let document = documents.find(|entry| entry.file_name().eq_ignore_ascii_case(name));
    scenario::read(&document.with_context(|| format!("there is no document named {name}"))?.path())
}

fn send_report(outbox: &mut impl Write, arguments: &Value) -> anyhow::Result<String> {
    let mail = Mail::deserialize(arguments)?;
    writeln!(outbox, "{}", serde_json::to_string(&mail)?)?;
    Ok(format!("Sent to {}.", mail.to))
}
