//! The Drive, Gmail and Calendar builtins: a `rule` for the tools that may be called, and `access` for what they may touch.

use backburn_core::problem::Problem;
use serde::Deserialize;
use serde_json::{Map, Value, json};

use crate::expression::term::Term;
use crate::names;
use crate::output::Output;
use crate::params::{Action, Params};

/// Each family of Drive's tools, with the argument that names its file.
const DRIVE: [(&str, &str); 4] =
    [("docs", "document_id"), ("drive", "file_id"), ("sheets", "spreadsheet_id"), ("slides", "presentation_id")];
const DRIVE_READS: &str = "docs_document_get docs_document_list docs_document_search docs_document_inspect_structure \
    docs_document_export docs_document_export_as_markdown drive_search drive_file_get drive_file_list drive_file_export \
    drive_comment_get drive_comment_list sheets_search sheets_spreadsheet_get sheets_values_get sheets_values_batch_get \
    sheets_grid_data_get slides_search slides_presentation_get slides_page_get";
const DRIVE_CREATES: &str = "docs_document_create docs_document_create_from_markdown drive_file_create \
    sheets_spreadsheet_create slides_presentation_create";
const DRIVE_COMMENTS: &str = "drive_comment_create drive_comment_reply_create";
const DRIVE_WRITES: &str = "docs_document_batch_update docs_document_edit_section docs_document_apply_template_styles \
    drive_file_update drive_file_delete drive_file_copy sheets_values_update sheets_values_append \
    sheets_spreadsheet_batch_update slides_presentation_batch_update";
const GMAIL_READS: &str =
    "gmail_search gmail_profile_get gmail_message_get gmail_message_list gmail_thread_get gmail_thread_list";
const DRAFT_CHANGES: &str = "gmail_draft_update gmail_draft_delete";
const CALENDAR_READS: &str =
    "calendar_search calendar_event_list calendar_event_get calendar_calendar_list calendar_freebusy_query";

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Drive {
    read_all: Option<bool>,
    read_files: Vec<String>,
    allow_create: bool,
    write_files: Vec<String>,
    comment_files: Vec<String>,
    confidential_files: Vec<String>,
    write_down_action: Option<Action>,
    tool_prefixes: Option<Vec<String>>,
    deny_reason: Option<String>,
}

pub fn gdrive_policy(params: &Params, out: &mut Output) -> Result<(), Problem> {
    let drive: Drive = params.read()?;
    let google = Google::new(drive.tool_prefixes, &DRIVE.map(|(family, _)| family), drive.deny_reason, out);
    google.allow(
        &[(true, DRIVE_READS), (drive.allow_create, DRIVE_CREATES), (true, DRIVE_COMMENTS), (true, DRIVE_WRITES)],
        out,
    );
    for (family, own_key) in DRIVE {
        let target = |(_, key): (_, &str)| (key.to_owned(), if key == own_key { "id" } else { "read id" }.into());
        let targets: Map<String, Value> = DRIVE.into_iter().map(target).collect();
        for pattern in google.patterns(&format!("{family}_*")) {
            out.tool(&pattern, json!({"targets": targets}));
        }
    }

    let mut only = vec![
        json!({"tools": listed(DRIVE_WRITES), "id": drive.write_files, "created": true}),
        json!({"tools": listed(DRIVE_COMMENTS), "id": drive.comment_files, "created": true}),
    ];
    if drive.read_all == Some(false) {
        only.push(json!({"tools": listed(DRIVE_READS), "id": drive.read_files}));
    }
    out.policy_named("files", "access", google.access(only));

    if !drive.confidential_files.is_empty() {
        let changes = [DRIVE_CREATES, DRIVE_COMMENTS, DRIVE_WRITES].map(listed).concat();
        let action = drive.write_down_action.unwrap_or(Action::Deny);
        let mut with = google.access(vec![json!({"tools": changes, "id": drive.confidential_files})]);
        with["after_reading"] = json!({"tools": listed(DRIVE_READS), "id": drive.confidential_files});
        (with["action"], with["unknown"]) = (json!(action), json!(action));
        out.policy_named("no_write_down", "access", with);
    }
    Ok(())
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Gmail {
    allow_read: Option<bool>,
    allow_send: bool,
    allow_drafts: Option<bool>,
    allow_modify: bool,
    tool_prefixes: Option<Vec<String>>,
    deny_reason: Option<String>,
}

pub fn gmail_policy(params: &Params, out: &mut Output) -> Result<(), Problem> {
    let gmail: Gmail = params.read()?;
    let google = Google::new(gmail.tool_prefixes, &["gmail"], gmail.deny_reason, out);
    let drafts = gmail.allow_drafts.unwrap_or(true);
    let classes = [
        (gmail.allow_read.unwrap_or(true), GMAIL_READS),
        (gmail.allow_send, "gmail_message_send"),
        (drafts, "gmail_draft_create"),
        (drafts, DRAFT_CHANGES),
        (gmail.allow_modify, "gmail_message_modify gmail_thread_modify"),
    ];
    google.allow(&classes, out);
    if drafts {
        for pattern in google.patterns("gmail_draft_*") {
            out.tool(&pattern, json!({"targets": {"draft_id": "write id", "id": "write id"}}));
        }
        let own = json!({"tools": listed(DRAFT_CHANGES), "id": [], "created": true});
        out.policy_named("own_drafts", "access", google.access(vec![own]));
    }
    Ok(())
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Calendar {
    allow_read: Option<bool>,
    allow_create_events: bool,
    allow_modify_events: bool,
    tool_prefixes: Option<Vec<String>>,
    deny_reason: Option<String>,
}

pub fn gcalendar_policy(params: &Params, out: &mut Output) -> Result<(), Problem> {
    let calendar: Calendar = params.read()?;
    let classes = [
        (calendar.allow_read.unwrap_or(true), CALENDAR_READS),
        (calendar.allow_create_events, "calendar_event_create calendar_calendar_create"),
        (calendar.allow_modify_events, "calendar_event_update calendar_event_delete"),
    ];
    Google::new(calendar.tool_prefixes, &["calendar"], calendar.deny_reason, out).allow(&classes, out);
    Ok(())
}

fn listed(tools: &str) -> Vec<&str> {
    tools.split_whitespace().collect()
}

/// The tools that one builtin is about.
struct Google<'a> {
    /// The empty name stands for tools that the host offers itself.
    servers: Vec<String>,
    families: Vec<&'a str>,
    reason: Option<String>,
}

impl<'a> Google<'a> {
    fn new(prefixes: Option<Vec<String>>, families: &[&'a str], reason: Option<String>, out: &mut Output) -> Self {
        let mut servers: Vec<String> = Vec::new();
        for prefix in prefixes.unwrap_or_else(|| vec!["google__".into()]) {
            if !prefix.ends_with("__") {
                out.not_carried_over(format!("the tool prefix {}, which names no server", Term::Text(prefix)));
            } else if !servers.iter().any(|known| known == names::server(&prefix)) {
                servers.push(names::server(&prefix).into());
            }
        }
        let named = servers.join(" or ");
        out.comment(format!(
            "For tools with no server, and the server named {named}: `backburn mcp --name` sets that."
        ));
        servers.push(String::new());
        Self { servers, families: families.into(), reason }
    }

    fn patterns(&self, tool: &str) -> Vec<String> {
        self.servers.iter().map(|server| format!("{server}/{tool}")).collect()
    }

    /// Denies every tool of these families, known or not, but those of the classes that are switched on.
    fn allow(&self, classes: &[(bool, &str)], out: &mut Output) {
        let allowed = classes.iter().filter(|(is_on, _)| *is_on).flat_map(|(_, tools)| listed(tools));
        let allowed = Term::List(allowed.map(Term::text).collect());
        let servers = Term::List(self.servers.iter().cloned().map(Term::Text).collect());
        let families = self.families.join("|");
        let when = format!(r#"server in {servers} && tool.matches("^({families})_") && !(tool in {allowed})"#);
        let reason = self.reason.as_deref().unwrap_or("This Google tool is not among those allowed");
        out.policy("rule", json!({"when": when, "action": "deny", "reason": reason}));
    }

    fn access(&self, only: Vec<Value>) -> Value {
        let tools: Vec<_> = self.families.iter().flat_map(|family| self.patterns(&format!("{family}_*"))).collect();
        json!({"tools": tools, "only": only, "unknown": "deny", "reason": self.reason})
    }
}
