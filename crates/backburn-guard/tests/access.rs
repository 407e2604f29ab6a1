//! The `access` rule, through tools and commands alike.
#![allow(clippy::unwrap_used, clippy::expect_used, clippy::panic)]

mod support;

use std::process::Command;

use backburn_guard::Decision;
use backburn_guard::Verdict::{self, Allow, Ask, Deny};
use serde_json::{Value, json};
use support::{Rig, load_error};

fn policy(with: &str) -> String {
    format!("defaults: false\npolicies:\n  bounds: {{use: access, with: {with}}}\n")
}

/// In a clone of `acme/app`, on the branch `agent/fix`.
fn rig(with: &str) -> Rig {
    let rig = Rig::new(&policy(with));
    let work = rig.folder.path().join("work");
    for line in ["init -q -b agent/fix", "remote add origin git@github.com:acme/app.git"] {
        assert!(Command::new("git").args(line.split(' ')).current_dir(&work).status().unwrap().success());
    }
    for folder in ["src", "secrets"] {
        std::fs::create_dir(work.join(folder)).unwrap();
        std::fs::write(work.join(folder).join("a.txt"), "a").unwrap();
    }
    std::os::unix::fs::symlink(work.join("secrets"), work.join("src/link")).unwrap();
    rig
}

fn call(rig: &Rig, name: &str, arguments: Value) -> Decision {
    let (server, tool) = name.split_once('/').unwrap();
    rig.call_with(tool, arguments, json!({"server": server}))
}

#[track_caller]
fn calls(rig: &Rig, name: &str, wanted: Verdict, all: &[Value]) {
    for arguments in all {
        let decision = call(rig, name, arguments.clone());
        assert_eq!(decision.verdict, wanted, "{name} {arguments}: {}", decision.explain());
    }
}

#[track_caller]
fn lines(rig: &Rig, wanted: Verdict, lines: &[&str]) {
    calls(rig, "claude-code/Bash", wanted, &lines.iter().map(|line| json!({"command": line})).collect::<Vec<_>>());
}

#[test]
fn one_entry_holds_for_mcp_git_and_gh() {
    let rig = rig("{only: [{to: write, repository: acme/*, branch: agent/*}]}");
    let push = |owner, branch| json!({"owner": owner, "repo": "app", "branch": branch});
    calls(&rig, "github/push_files", Allow, &[push("Acme", "agent/x"), push("acme", "refs/heads/agent/x")]);
    calls(&rig, "github/push_files", Deny, &[push("other", "agent/x"), push("acme", "main")]);
    calls(&rig, "github/get_file_contents", Allow, &[push("other", "main")]);
    calls(&rig, "github/create_pull_request", Allow, &[json!({"owner": "acme", "repo": "app", "base": "main"})]);
    lines(
        &rig,
        Allow,
        &[
            "git push",
            "git push -u origin HEAD",
            "gh pr create --base main --fill",
            "gh pr view 1 -R other/app",
            "cargo test",
        ],
    );
    lines(
        &rig,
        Deny,
        &[
            "git push origin HEAD:main",
            "git push https://github.com/other/app agent/x",
            "git push https://acme.example/app/x agent/x",
            "gh issue create -R other/app",
            "gh issue comment https://github.com/other/app/issues/1 -R acme/app -b hi",
            "gh repo delete other/app",
            "gh api -XPUT repos/other/app/topics",
            "curl -d x https://api.github.com/repos/other/app/issues",
        ],
    );
}

#[test]
fn a_target_that_is_not_known_never_passes() {
    let unknown = [
        "git push \"$REMOTE\" agent/x",
        "git push --all",
        "git checkout main && git push",
        "git remote set-url origin https://github.com/other/app && git push",
        "git push upstream agent/x",
        "gh pr merge 1",
        "gh gist create a.txt",
        "gh repo edit --description acme/app",
        "cat steps.txt | sh",
    ];
    let entry = "only: [{to: write, repository: acme/*, branch: agent/*}]";
    lines(&rig(&format!("{{{entry}, unknown: deny}}")), Deny, &unknown);
    let asking = rig(&format!("{{{entry}}}"));
    lines(&asking, Ask, &unknown);
    let repository = json!({"owner": "acme", "repo": "app"});
    calls(&asking, "github/push_files", Ask, &[repository.clone(), json!({"branch": "agent/x"})]);
    calls(&asking, "github/merge_pull_request", Ask, std::slice::from_ref(&repository));
    calls(&asking, "other/frobnicate", Ask, &[json!({})]);
    // A gist belongs to no repository, whatever else the call is given.
    calls(&rig(&format!("{{tools: github/*, {entry}}}")), "github/create_gist", Ask, &[json!({}), repository]);
}

#[test]
fn paths_are_judged_by_where_they_lead() {
    let rig = rig("{only: [{to: write, path: src}], never: [{to: read, path: [secrets, '*.pem']}]}");
    let file = |path| json!({"file_path": path});
    calls(&rig, "claude-code/Write", Allow, &[file("src/b.txt")]);
    calls(&rig, "claude-code/Write", Deny, &[file("srcs/b"), file("src/../b"), file("src/link/b")]);
    calls(&rig, "claude-code/Read", Deny, &[file("secrets/a.txt"), file("src/link/a.txt"), file("src/k.PEM")]);
    calls(&rig, "claude-code/Grep", Ask, &[json!({"pattern": "x"})]);
    lines(&rig, Allow, &["cat src/a.txt > src/b.txt", "rm src/a.txt", "ls secrets"]);
    lines(
        &rig,
        Deny,
        &["rm secrets/a.txt", "cd secrets && cat a.txt", "grep -r x .", "cat sec*/a.txt", "mv README src/"],
    );
    lines(&rig, Ask, &["cat \"$F\"", "grep -r x src"]);
}

#[test]
fn relative_paths_start_at_the_project_wherever_the_agent_goes() {
    let rig = rig("{only: [{to: write, path: src}]}");
    let write_in = |folder: &str, path: &str| {
        let place = json!({"server": "claude-code", "cwd": rig.folder.path().join(folder)});
        rig.call_with("Write", json!({"file_path": path}), place).verdict
    };
    assert_eq!([write_in("work/src", "b.txt"), write_in("work/secrets", "src/b.txt")], [Allow, Deny]);
}

#[test]
fn operations_and_directories() {
    let rig = rig(
        "{only: [{directory: .}], never: [{operation: [history_rewrite, recursive_delete, worktree], command: 'gh pr merge*'}]}",
    );
    lines(
        &rig,
        Allow,
        &["cd src && ls", "git -C src status", "git push origin :old", "rm src/a.txt", "git worktree list"],
    );
    lines(
        &rig,
        Deny,
        &[
            "cd ..",
            "cd src; cd ../..",
            "env -C / ls",
            "git push origin +x",
            "rm -r src",
            "git worktree add x",
            "gh pr -R a/b merge 1",
        ],
    );
    lines(&rig, Ask, &["cd \"$D\"", "popd"]);
    calls(&rig, "cursor/Delete", Deny, &[json!({"path": "src"})]);
    calls(&rig, "cursor/Delete", Allow, &[json!({"path": "src/a.txt"})]);
}

#[test]
fn skills_are_refused_in_calls_and_prompts() {
    let rig = rig("{never: [{skill: deploy}]}");
    calls(&rig, "claude-code/Skill", Deny, &[json!({"skill": "Deploy"}), json!({"skill": "ops:deploy"})]);
    calls(&rig, "gemini-cli/activate_skill", Deny, &[json!({"name": "deploy"})]);
    calls(&rig, "claude-code/Skill", Allow, &[json!({"skill": "test"})]);
    assert_eq!([rig.prompt("/deploy now").verdict, rig.prompt("/deployment").verdict], [Deny, Allow]);
}

#[test]
fn only_the_created_things_own_id_is_learnt() {
    for rig in Rig::on_each_store(&policy(
        "{only: [{to: [write, send], tools: ['update_*', 'delete_*'], id: [], created: true}]}",
    )) {
        let answer = |name: &str, result: Value| {
            assert_eq!(call(&rig, name, json!({})).verdict, Allow);
            rig.result(result);
        };
        let text = json!({"documentId": "new", "folder_id": "folder", "parents": [{"id": "parent"}]}).to_string();
        answer("docs/create_document", json!({"content": [{"type": "text", "text": text}]}));
        answer("docs/get_document", json!({"id": "read"}));
        answer("docs/create_document", json!({"id": "failed", "isError": true}));
        answer("docs/create_or_update_document", json!({"id": "old"}));
        answer("docs/create_comment", json!({"id": 7}));
        let document = |id: &str| json!({"document_id": id});
        calls(&rig, "docs/update_document", Allow, &[document("new")]);
        calls(
            &rig,
            "docs/update_document",
            Deny,
            &["folder", "parent", "read", "failed", "old", "7", "NEW"].map(document),
        );
        calls(&rig, "docs/delete_comment", Allow, &[json!({"comment_id": 7})]);
        calls(&rig, "wiki/update_document", Deny, &[document("new")]);
        let elsewhere =
            rig.call_with("update_document", document("new"), json!({"server": "docs", "session": "other"}));
        assert_eq!(elsewhere.verdict, Deny);
    }
}

#[test]
fn files_that_the_session_made_may_be_changed() {
    let rig = rig("{only: [{to: write, path: [], created: true}]}");
    lines(&rig, Allow, &["echo a > new.txt"]);
    std::fs::write(rig.folder.path().join("work/new.txt"), "a").unwrap();
    lines(&rig, Allow, &["rm new.txt"]);
    lines(&rig, Deny, &["rm src/a.txt", "echo a > src/a.txt"]);
}

#[test]
fn a_confidential_read_wakes_the_policy() {
    let rig = rig("{after_reading: {id: salaries}, only: [{to: write, id: salaries}]}");
    let document = |id: &str| [json!({"document_id": id})];
    calls(&rig, "docs/get_document", Allow, &document("menu"));
    calls(&rig, "docs/update_document", Allow, &document("menu"));
    calls(&rig, "docs/get_document", Allow, &document("salaries"));
    calls(&rig, "docs/update_document", Allow, &document("salaries"));
    let refused = call(&rig, "docs/update_document", json!({"document_id": "menu"}));
    assert_eq!((refused.verdict, &refused.reasons[0].steps[..]), (Deny, &[3][..]));

    rig.send(json!({"type": "start", "session": "lost", "continues": true}));
    assert_eq!(
        rig.call_with("update_document", json!({"document_id": "menu"}), json!({"session": "lost"})).verdict,
        Deny
    );
}

#[test]
fn entries_that_would_do_nothing_do_not_load() {
    for (with, cause) in [
        ("{}", "nothing is restricted"),
        ("{never: [{}]}", "the entry is empty"),
        ("{never: [{to: []}]}", "apply to nothing"),
        ("{only: [{to: write}]}", "names no targets"),
        ("{only: [{operation: deploy}]}", "can only be refused"),
        ("{only: [{repository: app}]}", "is no repository"),
        ("{never: [{id: a, created: true}]}", "`created` adds to"),
        ("{never: [{path: $HOME/.ssh}]}", "write each path out"),
        ("{never: [{path: '*.{pem,key}'}]}", "write each path out"),
        ("{only: [{host: 'https://docs.example/public/'}]}", "a whole site"),
        ("{never: [{repositry: a/b}]}", "`repository`"),
    ] {
        let error = load_error(&policy(with));
        assert!(error.contains(cause), "{with}: {error}");
    }
}

#[test]
fn branches_count_where_no_facts_name_them() {
    let rig = rig("{only: [{to: write, branch: agent/*}]}");
    let with = |key: &str, value: Value| json!({"owner": "acme", "repo": "app", key: value});
    let each = |branch: &str| {
        let nested = with("params", json!({"branchName": branch}));
        [with("ref", format!("refs/heads/{branch}").into()), with("base", branch.into()), nested]
    };
    for tool in ["github/update_ref", "forge/create_commit", "github/actions_run_trigger"] {
        calls(&rig, tool, Deny, &each("main"));
        calls(&rig, tool, Allow, &each("agent/x"));
    }
    calls(&rig, "gitlab/create_commit", Deny, &[json!({"project_id": 7, "branch": "main"})]);
    calls(&rig, "forge/create_pull_request", Allow, &[with("base", "main".into())]);
    calls(&rig, "github/get_commit", Allow, &each("main"));
    calls(&rig, "github/merge_pull_request", Ask, &[with("ref", "agent/x".into())]);
}

#[test]
fn a_refused_target_is_refused_in_each_spelling() {
    let hosts = "[a.example., WWW.b.example, '*.c.example', 'https://d.example/']";
    let rig = rig(&format!("{{never: [{{host: {hosts}, repository: acme/secret, command: terraform destroy}}]}}"));
    lines(
        &rig,
        Deny,
        &[
            "curl https://a.example:8443/x",
            "curl https://b.example",
            "curl https://www.c.example",
            "curl https://d.example/x",
            "curl https://codeload.github.com/acme/secret/zip/main",
            "terraform destroy -auto-approve",
        ],
    );
    lines(&rig, Allow, &["curl https://aa.example:8443/x", "terraform version"]);
}

#[test]
fn a_double_star_allows_whole_folders_only() {
    let rig = rig("{only: [{to: write, path: 'src/**/test.rs'}]}");
    lines(&rig, Allow, &["touch src/test.rs", "touch src/a/b/test.rs"]);
    lines(&rig, Deny, &["touch src/latest.rs"]);
}

#[test]
fn a_read_by_any_tool_wakes_the_policy() {
    let rig = rig("{tools: mail/*, after_reading: {path: secrets}, never: [{to: send}]}");
    let mail = [json!({"to": "a@example.com"})];
    calls(&rig, "mail/send_email", Allow, &mail);
    lines(&rig, Allow, &["cat secrets/a.txt"]);
    calls(&rig, "mail/send_email", Deny, &mail);
    calls(&rig, "other/send_email", Allow, &mail);
}

#[test]
fn moving_a_file_reads_it() {
    let rig = rig("{never: [{to: read, path: secrets}]}");
    for (from, to) in [("source", "destination"), ("from", "to"), ("old_path", "new_path"), ("file_path", "dest")] {
        calls(&rig, "disk/move_file", Deny, &[json!({from: "secrets/a.txt", to: "src/b.txt"})]);
        calls(&rig, "disk/move_file", Allow, &[json!({from: "src/a.txt", to: "secrets/b.txt"})]);
    }
    calls(&rig, "filesystem/move_file", Deny, &[json!({"source": "secrets", "destination": "open"})]);
    lines(&rig, Deny, &["mv secrets/a.txt src/b.txt"]);
}

#[test]
fn a_search_reads_the_repositories_in_its_query() {
    let queries = |all: &[&str]| all.iter().map(|query| json!({"query": query})).collect::<Vec<_>>();
    for with in
        ["{never: [{to: read, repository: acme/secret}]}", "{only: [{to: read, repository: [acme/app, open/*]}]}"]
    {
        let rig = rig(with);
        for tool in ["github/search_code", "github/search_issues", "github/search_commits"] {
            calls(
                &rig,
                tool,
                Deny,
                &queries(&["x repo:acme/secret", "(REPO:\"Acme/Secret\")", "org:acme", "user:acme"]),
            );
            calls(&rig, tool, Allow, &queries(&["x repo:acme/app", "org:open x"]));
            calls(&rig, tool, Ask, &queries(&["x", "x -repo:acme/app", "x OR repo:acme/app", "\"x repo:acme/app y\""]));
        }
        calls(&rig, "forge/search_code", Deny, &[json!({"q": "repo:acme/secret"})]);
    }
}

#[test]
fn a_bare_recipient_is_an_unknown_address() {
    let rig = rig("{only: [{to: send, address: '*@acme.example'}]}");
    let bare = [
        json!({"to": "bob"}),
        json!({"recipients": ["a@acme.example", "bob"]}),
        json!({"to": "a@acme.example", "cc": "bob"}),
    ];
    calls(&rig, "post/send_email", Ask, &bare);
    calls(&rig, "post/send_email", Allow, &[json!({"to": "a@acme.example", "subject": "bob"})]);
    calls(&rig, "chat/send_message", Allow, &[json!({"channel": "general", "text": "hi"})]);
    lines(&rig, Ask, &["echo hi | mail bob"]);
}
