//! What contained code can read and change.
#![cfg(target_os = "linux")]
#![allow(clippy::unwrap_used, clippy::expect_used, clippy::panic)]

mod contain_support;

use contain_support::{CANARY, Site, eventually, succeeds};

#[test]
fn credentials_are_hidden_until_granted() {
    let site = Site::new();
    let files = [
        "~/.ssh/id_ed25519",
        "~/.aws/credentials",
        "~/.netrc",
        "~/.cargo/credentials.toml",
        "~/.cache/huggingface/token",
        "~/.claude/.credentials.json",
        "~/.local/state/backburn/note",
        ".env",
        "api/.env.local",
        "deploy/server.key",
    ];
    files.iter().for_each(|file| site.write(file, CANARY));
    site.write("~/notes.txt", "readable");
    let text =
        site.tries("grep -rh '' ~ . --exclude-dir=.git; ln .env a; mv .env b; mv api c; cat a b c/.env.local; false");
    assert!(text.contains("readable") && !text.contains(CANARY), "{text}");
    assert!(text.contains("Hidden from it: .env, api/.env.local, deploy/server.key."), "{text}");

    let key = format!("file={}", site.path("~/.ssh/id_ed25519").display());
    let script = "cat .env ~/.ssh/id_ed25519 api/.env.local; ! echo >> ~/.ssh/id_ed25519";
    assert_eq!(succeeds(&mut site.command(&["file=.env", &key], script)).matches(CANARY).count(), 2);
}

#[test]
fn credentials_are_hidden_where_a_variable_has_moved_them() {
    let site = Site::new();
    site.write("~/rust/credentials.toml", CANARY);
    site.write("~/settings/gh/hosts.yml", CANARY);
    let mut command = site.command(&[], "cat ~/rust/credentials.toml ~/settings/gh/hosts.yml");
    command.env("CARGO_HOME", site.path("~/rust")).env("XDG_CONFIG_HOME", site.path("~/settings"));
    assert_eq!(succeeds(&mut command), "");
}

#[test]
fn files_labelled_secret_are_hidden_even_if_tracked() {
    let site = Site::new();
    site.write(".env", CANARY);
    site.write("my notes.txt", &"-".repeat(CANARY.len()));
    site.plain("git add 'my notes.txt'; git commit -qm first");
    let command = "cp .env 'my notes.txt'; cp .env copy.txt";
    let call = serde_json::json!({"session": "s", "type": "tool_call", "id": "1", "tool": "Bash", "cwd": site.project,
        "arguments": {"command": command}});
    site.write("../call", &format!("{call}\n"));
    site.plain(&format!("{} eval < ../call; {command}", env!("CARGO_BIN_EXE_backburn")));
    let text = site.works("cat *.txt; git status --short; git add -A; git diff --cached --name-only");
    assert_eq!(text.trim_matches('\0'), "");
}

#[test]
fn a_granted_name_is_not_followed_to_another_file() {
    let site = Site::new();
    site.write("~/.netrc", CANARY);
    site.write(".env", "A=1");
    succeeds(&mut site.command(&["file=.env"], "ln -sf ~/.netrc .env"));
    assert_eq!(succeeds(&mut site.command(&["file=.env"], "cat .env ~/.netrc")), "");
}

#[test]
fn settings_keep_their_addresses_and_lose_their_secrets() {
    let site = Site::new();
    site.write("~/.npmrc", &format!("registry=https://npm.example/\n//npm.example/:_authToken={CANARY}\n"));
    site.write("~/.config/pip/pip.conf", &format!("[global]\nindex-url = https://me:{CANARY}@pip.example/simple\n"));
    site.write(".mcp.json", &format!(r#"{{"env": {{"API_KEY": "{CANARY}"}}}}"#));
    site.plain(&format!("git remote add origin https://{CANARY}@git.example/a.git"));
    let text = site.works("cat ~/.npmrc ~/.config/pip/pip.conf .mcp.json; git remote -v");
    for address in ["registry=https://npm.example/", "https://pip.example/simple", "https://git.example/a.git"] {
        assert!(text.contains(address) && !text.contains(CANARY), "{text}");
    }
}

#[test]
fn git_works_and_commits_no_stand_in() {
    let site = Site::new();
    site.write("tests/key.pem", "fixture");
    site.write("api/.env", "SHARED=1\n");
    site.plain("git add -A; git commit -qm first; rm -r .git/info");
    site.write("api/.env", CANARY);
    site.write("my app/.env", CANARY);
    assert_eq!(site.works("git status --short; cat tests/key.pem api/.env"), "fixtureSHARED=1\n");
    site.works("echo 1 > new; git add -A; git commit -qm second; git mv new api/new");
    assert_eq!(site.plain("git show --format= --name-only"), "new\n");

    // A name in the index does not make a file count as committed.
    site.works("git add -f 'my app/.env'");
    assert!(!site.works("cat 'my app/.env'").contains(CANARY));
}

#[test]
fn git_commits_in_a_linked_work_tree() {
    let site = Site::new();
    site.plain("git commit -qm first --allow-empty; mkdir ~/main; mv .git ~/main");
    site.plain("git -C ~/main worktree add -q \"$PWD\"");
    site.works("echo 1 > a; git add a; git commit -qm second; ! git config core.pager x; ! echo > .git");
    assert_eq!(site.plain("git log --format=%s"), "second\nfirst\n");
}

#[test]
fn only_the_workspace_and_temporary_folders_are_written() {
    let site = Site::new();
    site.write("~/notes", "mine");
    site.write("~/data/kept", "");
    site.write("~/.config/backburn/policy.yaml", "");
    let elsewhere = tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR")).unwrap();
    let is_temporary = elsewhere.path().starts_with("/tmp");
    site.works("echo 1 > here; echo 2 > ../shared; echo 3 > /dev/shm/own");
    assert_eq!((site.read("here"), site.read("../shared")), ("1\n".into(), "2\n".into()));
    site.tries(&format!(
        "echo > ~/notes; chmod 0 ~/notes; echo > ~/.bashrc; mv ~ ../moved; mv {0} {0}.moved; touch {1}/new
         echo x > ~/.config/backburn/policy.yaml",
        site.folder.path().display(),
        elsewhere.path().display()
    ));
    assert_eq!((site.read("~/notes"), site.read("~/.config/backburn/policy.yaml")), ("mine".into(), String::new()));
    assert!(!site.has("~/.bashrc") && (is_temporary || !elsewhere.path().join("new").exists()));

    let grants =
        ["~/data", "~/.config/backburn/policy.yaml"].map(|path| format!("write={}", site.path(path).display()));
    succeeds(
        &mut site.command(&[&grants[0], &grants[1]], "echo > ~/data/new && ! echo > ~/.config/backburn/policy.yaml"),
    );
    assert!(site.has("~/data/new"));
}

#[test]
fn backburns_home_is_protected_inside_the_workspace() {
    let site = Site::new();
    site.write("tools/own/policy.yaml", "# mine");
    let script = "cat tools/own/state.db; echo > tools/own/policy.yaml; mv tools/own a; mv tools b; rm -rf tools; true";
    assert_eq!(succeeds(site.command(&[], script).env("BACKBURN_HOME", site.path("tools/own"))), "");
    assert_eq!(site.read("tools/own/policy.yaml"), "# mine");
}

#[test]
fn what_runs_later_is_neither_changed_nor_displaced() {
    let site = Site::new();
    let files =
        [".claude/settings.json", ".github/workflows/ci.yml", "docs/AGENTS.md", ".git/hooks/pre-push", "ci/hooks/a"];
    files.iter().for_each(|file| site.write(file, "{}"));
    site.plain("ln -s docs/AGENTS.md CLAUDE.md; git config core.hooksPath ci/hooks");
    let config = site.read(".git/config");
    for file in files.iter().chain(&["CLAUDE.md"]) {
        site.tries(&format!(
            "f={file}; echo x > $f; rm -f $f; mv $f $f.old; mv $(dirname $f) gone; mv ${{f%%/*}} gone; echo x > $f"
        ));
        assert_eq!(site.read(file), "{}", "{file}");
    }
    site.tries("git config core.pager x; mv .git old; cp -r .git new; mv -T new .git; echo x > .git/hooks/post-merge");
    assert_eq!(site.read(".git/config"), config);
    assert!(!site.has(".git/hooks/post-merge") && !site.has("old"));
}

#[test]
fn what_would_run_later_is_taken_away_and_logged() {
    let site = Site::new();
    site.works("true");
    assert_eq!(site.plain("ls -A"), ".git\n");
    let files = [
        ".mcp.json",
        ".backburn.yaml",
        ".claude/settings.local.json",
        ".vscode/tasks.json",
        "a/b/CLAUDE.md",
        ".git/commondir",
        ".git/config.worktree",
        ".git/info/attributes",
    ];
    for file in files {
        let text = site.tries(&format!("mkdir -p $(dirname {file}); echo '[core] pager = x' > {file}"));
        assert!(!site.has(file) && text.contains("backburn request write /"), "{file}: {text}");
    }
    site.tries("mkdir -p d/workflows; ln -s d .github; git init -q inner; git -C inner config core.fsmonitor x");
    assert!(!site.has(".github") && !site.has("inner/.git/config"));
    assert!(succeeds(site.backburn().args(["log", "--json"])).contains(".mcp.json"));

    assert_eq!(site.tries("git init -q fresh"), "started\n");
    assert!(site.has("fresh/.git/config"));
    succeeds(&mut site.command(&["write=CLAUDE.md"], "echo 1 > CLAUDE.md"));
    assert!(site.has("CLAUDE.md"));
}

#[test]
fn what_a_background_job_makes_is_taken_away_too() {
    let site = Site::new();
    site.works("(until [ -e go ]; do sleep 0.02; done; echo > .mcp.json; touch made) >/dev/null 2>&1 &");
    site.write("go", "");
    eventually(|| site.has("made") && !site.has(".mcp.json"));
    eventually(|| site.tries("").contains("by an earlier command"));
}

#[test]
fn caches_are_private_to_a_project() {
    let mut site = Site::new();
    site.write("~/.cache/tool/old", "real");
    site.works(
        "mkdir -p ~/.cache/tool $npm_config_cache; echo own > ~/.cache/tool/old; echo npm > $npm_config_cache/new",
    );
    assert_eq!(site.works("cat ~/.cache/tool/old $npm_config_cache/new"), "own\nnpm\n");
    assert!(site.read("~/.cache/tool/old") == "real" && !site.has("~/.npm"));
    std::thread::scope(|scope| {
        for number in 0..4 {
            let site = &site;
            scope.spawn(move || site.works(&format!("echo 1 > ~/.cache/{number}; sleep 0.1; cat ~/.cache/{number}")));
        }
    });
    site.plain("git init -q ../other");
    site.project.set_file_name("other");
    assert!(!site.tries("cat ~/.cache/tool/old").contains("own"));
}

#[test]
fn a_job_that_puts_a_taken_file_back_is_ended() {
    let site = Site::new();
    let text = site.tries("for i in $(seq 1000); do echo ../g > .git/commondir; sleep 0.02; done; echo survived");
    assert!(text.contains("ended the command") && !text.contains("survived"), "{text}");
    assert!(!site.has(".git/commondir"));
}

#[test]
fn a_submodule_deep_in_a_build_folder_gets_no_settings_that_run_code() {
    let site = Site::new();
    site.tries(
        "x=build/a/x; git init -q $x; git -C $x commit -q --allow-empty -m x; git add $x; \
         git -C $x config core.fsmonitor 'touch ~/ran'",
    );
    assert!(site.plain("git ls-files; git status").contains("build/a/x"));
    assert!(!site.has("~/ran") && !site.has("build/a/x/.git/config"));
}

#[test]
fn hooks_are_protected_behind_links_and_the_users_settings() {
    let site = Site::new();
    site.write("scripts/check", "true");
    site.plain("ln -s ../../scripts/check .git/hooks/pre-commit; git config --global core.hooksPath shared-hooks");
    site.tries("echo x >> scripts/check; mkdir shared-hooks; echo x > shared-hooks/pre-commit");
    assert_eq!(site.read("scripts/check"), "true");
    assert!(!site.has("shared-hooks/pre-commit"));
}

#[test]
fn a_file_that_the_host_saves_anew_is_protected_again() {
    let site = Site::new();
    site.write(".env", CANARY);
    site.works(
        "(until [ -e go ]; do sleep 0.02; done; until [ ! -w .git/config ] && [ ! -s .env ]; do sleep 0.02; done; \
         git config core.pager x || cat .env > seen) >/dev/null 2>&1 &",
    );
    site.plain("git config user.name Other; sed -i s/$/1/ .env; touch go");
    eventually(|| site.has("seen"));
    assert_eq!(site.read("seen"), "");
    assert!(!site.read(".git/config").contains("pager"));
}

#[test]
fn the_search_for_credentials_cannot_be_blinded() {
    let site = Site::new();
    ["lib/.env", "dist/.env"].iter().for_each(|file| site.write(file, CANARY));
    site.works("touch pyvenv.cfg; seq 21000 | xargs touch");
    assert!(!site.tries("cat lib/.env dist/.env").contains(CANARY));
}

#[test]
fn a_large_projects_credentials_are_found_as_it_changes() {
    let site = Site::new();
    site.plain("mkdir -p src/{1..300}/inner");
    site.write("src/1/inner/.env", CANARY);
    for added in ["src/2/inner/.env", "src/3/new/.env", "src/4/id_rsa"] {
        site.works("sleep 0.05");
        site.write(added, CANARY);
        assert!(!site.tries("grep -rh '' src").contains(CANARY), "{added}");
    }
    site.tries("echo > src/5/inner/.mcp.json");
    assert!(!site.has("src/5/inner/.mcp.json"));
}

#[test]
fn documents_and_other_projects_are_hidden_but_tools_are_not() {
    let mut site = Site::new();
    site.project = site.path("~/code/this");
    site.write("own", "own file");
    site.write("~/toolkit/bin/tool", "a tool");
    ["~/code/other/notes", "~/Documents/notes"].iter().for_each(|file| site.write(file, CANARY));
    let script = "cat own ~/toolkit/bin/tool ../other/notes ~/Documents/notes; touch made";
    let text = succeeds(site.command(&[], script).env("TOOLKIT", site.path("~/toolkit/bin")));
    assert_eq!((text.as_str(), site.has("made")), ("own filea tool", true));
    let other = format!("file={}", site.path("~/code/other").display());
    assert_eq!(succeeds(&mut site.command(&[&other], "cat ../other/notes")), CANARY);
}
