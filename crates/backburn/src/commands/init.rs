//! `backburn init`: writes the facts that backburn would use for a server's tools, as a policy file to review.
//!
//! The server chooses every name and description. Whatever can't be written so that it means only itself stays a comment.

use std::collections::HashMap;
use std::ffi::OsString;
use std::fs::File;
use std::io::{self, Write};
use std::path::PathBuf;
use std::process::{Command, ExitCode};
use std::time::Duration;

use anyhow::{Context, ensure};
use backburn_core::facts::{self, Explained};
use backburn_core::policy::PolicyFile;
use backburn_core::text;
use backburn_mcp::server_name;
use serde_json::Value;

use crate::mcp_client::Client;

const MAX_NAME_BYTES: usize = 128;
const MAX_DESCRIPTION_CHARS: usize = 100;
const MAX_FACTS_BYTES: usize = 1500;

const HEADER: &str = "\
# The facts that backburn would use for this server's tools. Correct them, then add them to your policy file.
# Descriptions in quotes are the server's own words. An entry that is not commented out wins over inference.
#
#   does:    read fetch send write delete pay grant run
#   targets: ARGUMENT: address host account repository name id path title credential amount text
#   returns: private third_party
#   vouches: result fields that no stranger can choose
tools:
";

#[derive(clap::Args)]
#[command(after_help = "Examples:
  backburn init --output policy.yaml -- python server.py")]
pub struct Args {
    /// The name by which policies know the server, as given to `backburn mcp` [default: its package, image or script]
    #[arg(long)]
    name: Option<String>,
    /// Write to this new file [default: standard output]
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    /// How long the server has to start and list its tools
    #[arg(long, value_name = "SECONDS", default_value_t = 60)]
    timeout: u64,
    /// The command that starts the server
    #[arg(required = true, trailing_var_arg = true)]
    command: Vec<OsString>,
}

pub fn run(args: &Args) -> anyhow::Result<ExitCode> {
    let words: Vec<_> = args.command.iter().map(|word| word.to_string_lossy()).collect();
    let server = args.name.clone().unwrap_or_else(|| server_name(&words));
    ensure!(is_literal(&server), "a policy can't name the server {}; choose another with --name", text::quote(&server));
    if let Some(path) = &args.output {
        ensure!(!path.exists(), "{} exists; name a new file", path.display());
    }

    let (program, arguments) = args.command.split_first().context("no command for the server")?;
    let tools = Client::start(Command::new(program).args(arguments), Duration::from_secs(args.timeout))?.tools()?;
    let policy = policy_file(&server, &tools)?;
    match &args.output {
        Some(path) => File::create_new(path)
            .and_then(|mut file| file.write_all(policy.as_bytes()))
            .with_context(|| format!("cannot write {}", path.display()))?,
        None => io::stdout().write_all(policy.as_bytes())?,
    }
    Ok(ExitCode::SUCCESS)
}

fn policy_file(server: &str, tools: &[Value]) -> anyhow::Result<String> {
    // Patterns ignore letter case, so tools that differ only by it would share one entry's facts.
    let mut definitions: HashMap<String, Vec<&Value>> = HashMap::new();
    for tool in tools {
        let name = tool["name"].as_str().context("the server lists a tool with no name")?.to_ascii_lowercase();
        definitions.entry(name).or_default().push(tool);
    }
    let mut policy = HEADER.to_owned();
    for explained in facts::explain(server, tools) {
        let key = format!("{server}/{}", explained.tool);
        let named = |name: &str| definitions.get(&name.to_ascii_lowercase()).map_or(&[][..], Vec::as_slice);
        let namesakes = named(&explained.tool);
        let definition = namesakes.iter().find(|tool| tool["name"] == explained.tool.as_str());
        policy.push('\n');
        if let Some(description) = definition.and_then(|tool| tool["description"].as_str()) {
            policy += &comment(&text::quote_up_to(description.trim(), MAX_DESCRIPTION_CHARS));
        }
        policy += &if is_literal(&explained.tool) && namesakes.len() == 1 && named(&key).is_empty() {
            entry(&key, &explained)?
        } else {
            comment(&format!("LEFT OUT: no pattern names only {}.", text::quote(&explained.tool)))
        };
    }
    PolicyFile::parse("the facts", &policy).context("the server's tools don't fit in a policy file")?;
    Ok(policy)
}

fn entry(key: &str, explained: &Explained) -> anyhow::Result<String> {
    let key = scalar(key);
    if !explained.is_known {
        let mark = "UNKNOWN: nothing describes this tool, so its calls ask. Uncomment it, and keep what it does.";
        let does = "  does: [read, fetch, send, write, delete, pay, grant, run]";
        return Ok([mark, &format!("{key}:"), does].map(comment).concat());
    }
    let facts = serde_json::to_value(&explained.facts)?;
    let fields = facts.as_object().into_iter().flatten().filter(|(_, value)| !value.is_null());
    let lines: String = fields.map(|(name, value)| format!("    {name}: {}\n", flow(value))).collect();
    Ok(match explained.pack {
        Some(pack) => comment(&format!("From the {pack} pack.")) + &format!("  {key}:\n{lines}"),
        // Inference also looks at each call's values, and a declaration would stop some of that.
        None if lines.len() <= MAX_FACTS_BYTES && has_only_plain_fields(&facts) => {
            let entry = format!("Inferred. To change or confirm it, uncomment it.\n{key}:\n{lines}");
            entry.lines().map(|line| comment(line.strip_prefix("  ").unwrap_or(line))).collect()
        }
        None => comment(&format!("LEFT OUT: {key} has too many fields, or one whose name would be read as a pattern.")),
    })
}

/// Whether a name can stand in a tool pattern, and match only itself.
fn is_literal(name: &str) -> bool {
    (1..=MAX_NAME_BYTES).contains(&name.len())
        && !name.contains(['*', '?', '/', ','])
        && name.trim() == name
        && text::visible(name) == name
}

/// Whether every field that the facts name is short, and none is a wildcard.
fn has_only_plain_fields(facts: &Value) -> bool {
    let is_plain = |name: &str| {
        name.len() <= MAX_NAME_BYTES
            && name.split(['.', '+']).all(|part| part.contains(char::is_alphanumeric) && !part.contains('*'))
    };
    match facts {
        Value::Object(fields) => fields.iter().all(|(name, value)| is_plain(name) && has_only_plain_fields(value)),
        Value::Array(items) => items.iter().all(has_only_plain_fields),
        Value::String(name) => is_plain(name),
        _ => true,
    }
}

fn comment(line: &str) -> String {
    // YAML has no place for these two, even in a comment.
    format!("  # {}\n", text::visible(line).replace(['\u{fffe}', '\u{ffff}'], "\u{fffd}"))
}

/// A value in YAML's one-line style.
fn flow(value: &Value) -> String {
    match value {
        Value::String(text) => scalar(text),
        Value::Array(items) => format!("[{}]", items.iter().map(flow).collect::<Vec<_>>().join(", ")),
        Value::Object(fields) => {
            let fields: Vec<_> = fields.iter().map(|(key, item)| format!("{}: {}", scalar(key), flow(item))).collect();
            format!("{{{}}}", fields.join(", "))
        }
        other => other.to_string(),
    }
}

/// Bare where YAML can only read it as this string, and otherwise quoted, in ASCII.
fn scalar(text: &str) -> String {
    let is_bare = text.starts_with(|c: char| c.is_ascii_alphabetic())
        && text.chars().all(|c| c.is_ascii_alphanumeric() || "_-./+ ".contains(c))
        && !text.ends_with(' ')
        && !["true", "false", "null"].iter().any(|word| text.eq_ignore_ascii_case(word));
    if is_bare {
        return text.into();
    }
    let escape = |c: char| match c {
        '"' | '\\' => format!("\\{c}"),
        ' '..='~' => c.into(),
        _ => format!("\\U{:08x}", u32::from(c)),
    };
    format!("\"{}\"", text.chars().map(escape).collect::<String>())
}
