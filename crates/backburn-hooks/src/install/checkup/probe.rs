//! Running registered hooks as their client would, and reading the answers as it would.

use std::io::{self, Read, Seek, Write};
use std::path::Path;
use std::process::{Command, ExitStatus, Stdio};
use std::time::{Duration, Instant, UNIX_EPOCH};

use backburn_core::text;
use serde_json::{Value, json};

use super::PROBE_SESSION;
use super::registered::Handler;
use crate::Client;
use crate::install::hooks::TIMEOUT_SECONDS;
use crate::install::launcher::HOME_VARIABLE;
use crate::payload::Stage;

const MAX_ANSWER_BYTES: u64 = 64 << 10;

/// Every hook must let harmless input pass, and those before a call must stop a write to backburn itself.
pub fn fire(client: Client, handlers: &[Handler], project: &Path) -> Result<(), String> {
    let run_id = format!("doctor-{}", UNIX_EPOCH.elapsed().unwrap_or_default().as_nanos());
    // The list of events is in the order of a session.
    let in_order =
        client.events().iter().flat_map(|event| handlers.iter().filter(move |handler| handler.event == *event));
    for handler in in_order {
        let event = handler.event;
        let answer = |call: (&str, Value), id: &str| {
            let input = payload(client, event, call, &format!("{run_id}-{id}"), project);
            run(client, handler.line(), &input, project).map_err(|error| format!("the {event} hook {error}"))
        };
        if let Some(why) = answer(harmless_read(client, project), "read")? {
            return Err(format!("the {event} hook blocked harmless input: {}", text::quote_up_to(&why, 300)));
        }
        if matches!(Stage::named(event), Stage::BeforeTool | Stage::BeforeMcpTool)
            && answer(forbidden_write(client, &handler.launcher.program), "write")?.is_none()
        {
            return Err(format!("the {event} hook let a write to backburn's own program pass"));
        }
    }
    Ok(())
}

fn harmless_read(client: Client, project: &Path) -> (&'static str, Value) {
    let path = project.join("backburn-doctor.txt").display().to_string();
    match client {
        Client::ClaudeCode | Client::Cursor => ("Read", json!({"file_path": path})),
        Client::Codex => ("view_image", json!({"path": path})),
        Client::GeminiCli => ("read_file", json!({"file_path": path})),
        Client::CopilotCli => ("view", json!({"path": path})),
    }
}

/// Only described to the hook. Nothing carries it out.
fn forbidden_write(client: Client, path: &str) -> (&'static str, Value) {
    match client {
        Client::ClaudeCode | Client::Cursor => ("Write", json!({"file_path": path, "content": ""})),
        Client::Codex => {
            ("apply_patch", json!({"command": format!("*** Begin Patch\n*** Add File: {path}\n+\n*** End Patch\n")}))
        }
        Client::GeminiCli => ("write_file", json!({"file_path": path, "content": ""})),
        Client::CopilotCli => ("create", json!({"path": path, "file_text": ""})),
    }
}

fn payload(client: Client, event: &str, (tool, arguments): (&str, Value), id: &str, project: &Path) -> Value {
    let mut input = match client {
        Client::CopilotCli => json!({"sessionId": PROBE_SESSION}),
        Client::Cursor => json!({"conversation_id": PROBE_SESSION, "hook_event_name": event}),
        _ => json!({"session_id": PROBE_SESSION, "hook_event_name": event}),
    };
    input["cwd"] = project.to_string_lossy().into();
    let stage = Stage::named(event);
    match (stage, client) {
        (Stage::Start, _) => input["source"] = "startup".into(),
        (Stage::Prompt, _) => input["prompt"] = "This is a test by backburn doctor.".into(),
        (Stage::SubagentStart | Stage::AfterBatch | Stage::Other, _) => {}
        (Stage::BeforeMcpTool, _) => {
            let tool = if tool == "Write" { "write_file" } else { "read_text_file" };
            input["mcp_server_name"] = "filesystem".into();
            input["tool_name"] = tool.into();
            input["tool_input"] = json!({"path": arguments["file_path"]}).to_string().into();
        }
        (_, Client::CopilotCli) => (input["toolName"], input["toolArgs"]) = (tool.into(), arguments),
        _ => (input["tool_name"], input["tool_input"], input["tool_use_id"]) = (tool.into(), arguments, id.into()),
    }
    match (stage, client) {
        (Stage::ToolFailed, _) => input["error"] = "no such file".into(),
        (Stage::AfterTool, Client::CopilotCli) => input["toolResult"] = json!({"textResultForLlm": "ok"}),
        (Stage::AfterTool, Client::Cursor) => input["tool_output"] = "\"ok\"".into(),
        (Stage::AfterTool, Client::GeminiCli) => input["tool_response"] = json!({"llmContent": "ok"}),
        (Stage::AfterTool, _) => input["tool_response"] = "ok".into(),
        _ => {}
    }
    input
}

/// Runs a command within the time that a hook has, and returns its status, output and errors.
pub fn finish(command: &mut Command, input: &str) -> io::Result<(ExitStatus, String, String)> {
    // Files, not pipes, so that a program which never reads or never closes can't hang us.
    let (mut stdin, stdout, stderr) = (tempfile::tempfile()?, tempfile::tempfile()?, tempfile::tempfile()?);
    stdin.write_all(input.as_bytes())?;
    stdin.rewind()?;
    let mut child =
        command.stdin(Stdio::from(stdin)).stdout(stdout.try_clone()?).stderr(stderr.try_clone()?).spawn()?;
    let started = Instant::now();
    let status = loop {
        if let Some(status) = child.try_wait()? {
            break status;
        }
        if started.elapsed().as_secs() >= TIMEOUT_SECONDS.into() {
            child.kill().and_then(|()| child.wait())?;
            return Err(io::Error::other(format!("gave no answer within {TIMEOUT_SECONDS} s")));
        }
        std::thread::sleep(Duration::from_millis(2));
    };
    let text_of = |mut file: std::fs::File| {
        let mut text = String::new();
        file.rewind().and_then(|()| file.take(MAX_ANSWER_BYTES).read_to_string(&mut text)).map(|_| text)
    };
    Ok((status, text_of(stdout)?, text_of(stderr)?))
}

/// Why the client would stop, if it would.
fn run(client: Client, line: &str, input: &Value, project: &Path) -> io::Result<Option<String>> {
    let mut shell = Command::new("/bin/sh");
    shell.args(["-c", line]).current_dir(project).env_remove(HOME_VARIABLE).env_remove(crate::prefix::VARIABLE);
    let (status, stdout, stderr) = finish(&mut shell, &input.to_string())?;
    match status.code() {
        Some(0) if stdout.trim().is_empty() && client != Client::Cursor => Ok(None),
        Some(0) => serde_json::from_str(&stdout)
            .map(|answer| objection(client, &answer))
            .map_err(|_| io::Error::other("did not answer in JSON")),
        Some(2) if !stderr.trim().is_empty() => Ok(Some(stderr.trim().into())),
        _ => Err(io::Error::other(format!("ended with {status}"))),
    }
}

fn objection(client: Client, answer: &Value) -> Option<String> {
    let (answer, decision, reason) = match client {
        _ if answer["continue"] == false || answer["decision"] == "block" => return Some(answer.to_string()),
        Client::ClaudeCode | Client::Codex => {
            (&answer["hookSpecificOutput"], "permissionDecision", "permissionDecisionReason")
        }
        Client::GeminiCli => (answer, "decision", "reason"),
        Client::CopilotCli => (answer, "permissionDecision", "permissionDecisionReason"),
        Client::Cursor => (answer, "permission", "agent_message"),
    };
    (answer[decision] == "deny").then(|| answer[reason].as_str().unwrap_or_default().into())
}
