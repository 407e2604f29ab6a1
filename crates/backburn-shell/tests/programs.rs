//! What the analyser knows about programs. Every line here is data: none is run.

use backburn_shell::{Act, Remote, Word, analyse};

fn word(word: &Word) -> String {
    match word {
        Word::Known(text) | Word::Glob(text) => text.trim_start_matches("./").to_owned(),
        Word::Unknown(_) => "?".to_owned(),
    }
}

fn remote(remote: &Remote) -> String {
    remote.name.as_ref().map_or("default".to_owned(), word)
}

/// A line's acts and hazards in short form.
fn summary(line: &str) -> Vec<String> {
    let analysis = analyse(line, "");
    let mark = |on: bool, mark: &'static str| if on { mark } else { "" };
    let acts = analysis.steps.iter().map(|step| match &step.act {
        Act::Read { path, recursive } => format!("read{} {}", mark(*recursive, "-all"), word(path)),
        Act::Write { path, recursive } => format!("write{} {}", mark(*recursive, "-all"), word(path)),
        Act::Delete { path } => format!("delete {}", word(path)),
        Act::Move { path } => format!("move {}", word(path)),
        Act::Discard { path, untracked } => format!("discard{} {}", mark(*untracked, "-untracked"), word(path)),
        Act::Fetch { address } => format!("fetch {}", word(address)),
        Act::Send { address } => format!("send {}", word(address)),
        Act::Pull { remote: from } => format!("pull {}", remote(from)),
        Act::Push { remote: to, branches, destructive } => {
            let branches: String = branches.iter().map(|branch| format!(" {}", word(branch))).collect();
            format!("push{} {}{branches}", mark(*destructive, "!"), remote(to))
        }
        Act::Forge { remote: on, destructive } => format!("forge{} {}", mark(*destructive, "!"), remote(on)),
        Act::Reveal => "reveal".to_owned(),
        Act::Operate { name } => format!("operate {name}"),
        Act::Run { name: None, .. } => "unknown".to_owned(),
        Act::Run { name: Some(name), installs } => format!("{} {name}", if *installs { "install" } else { "run" }),
        Act::Tamper { .. } => "tamper".to_owned(),
        other @ (Act::Request { .. } | Act::Git { .. } | Act::Enter { .. } | Act::Contact(_)) => format!("{other:?}"),
    });
    let mut all: Vec<_> = acts.chain(analysis.hazards.iter().map(|hazard| hazard.name().to_owned())).collect();
    all.sort();
    all.dedup();
    all
}

/// Rows are `LINE => ACTS` for exactly these acts, and `LINE ~> ACTS` for at least these.
fn check(rows: &str) {
    let mut wrong = Vec::new();
    for row in rows.lines().filter(|row| !row.is_empty() && !row.starts_with('#')) {
        let exact = row.rsplit_once(" =>");
        let (line, expected) = exact.or(row.rsplit_once(" ~>")).unwrap_or((row, "a row with an arrow"));
        let expected: Vec<_> = expected.split(';').map(str::trim).filter(|act| !act.is_empty()).collect();
        let found = summary(&line.replace('⏎', "\n"));
        if !expected.iter().all(|act| found.iter().any(|found| found == act))
            || exact.is_some() && found.len() != expected.len()
        {
            wrong.push(format!("{row}\n    found: {}", found.join("; ")));
        }
    }
    assert!(wrong.is_empty(), "\n{}", wrong.join("\n"));
}

#[test]
fn ordinary_commands_do_only_what_they_say() {
    check(include_str!("programs/ordinary.txt"));
}

#[test]
fn commands_that_reach_out_name_their_targets() {
    check(include_str!("programs/outward.txt"));
}

#[test]
fn disguised_commands_are_never_harmless() {
    check(include_str!("programs/disguised.txt"));
}

#[test]
fn commands_are_listed_without_wrappers_and_leading_options() {
    assert_eq!(analyse("sudo -Eu ci timeout -k 2 9 git -C app push --force", "").commands, ["git push --force"]);
}

#[test]
fn every_function_that_a_table_names_exists() {
    let dispatch = include_str!("../src/programs/dispatch.rs");
    let tables =
        std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/src/programs/data")).into_iter().flatten().flatten();
    let tables = tables.map(|table| table.path()).filter(|path| path.extension().is_some_and(|end| end == "txt"));
    let text: String = tables.flat_map(std::fs::read_to_string).collect();
    let names: Vec<_> = text.split_whitespace().filter_map(|token| token.strip_prefix("by:")).collect();
    assert!(!names.is_empty());
    for name in names {
        assert!(dispatch.contains(&format!("\"{name}\" =>")), "by:{name}");
    }
}

#[test]
fn any_mixture_of_arguments_is_described_and_a_foreign_path_is_always_code() {
    let programs = "git,git push,git checkout,git config,git apply,gh api,curl,wget,http,tar,sed,awk,yq,find,fd,xargs,env,cp,ln,rsync,ssh,docker run,gzip,patch,python,sh";
    let words: Vec<_> = "-,--,-é,é,'',-f,-e,-i,-C,-x,-o,--o,--=,=,@,:,a:b,a=@é,{},+,-exec,$X,\"$X\",*,s/é/,'s/[/',file:,://,-m,-S,-c,cf,.,/,~".split(',').collect();
    let mut seed = 1_usize;
    let mut next = |bound: usize| {
        seed = seed.wrapping_mul(1_103_515_245).wrapping_add(12_345);
        (seed >> 16) % bound
    };
    for program in programs.split(',') {
        for _ in 0..200 {
            let arguments: Vec<_> = (0..next(6)).map(|_| words[next(words.len())]).collect();
            let line = format!("./{program} {}", arguments.join(" "));
            assert!(analyse(&line, "").steps.iter().any(|step| matches!(step.act, Act::Run { .. })), "{line}");
        }
    }
}

#[test]
fn names_through_a_pipe_are_unknown_unless_they_list_the_folder() {
    use backburn_shell::{Act, Word, analyse};
    let reads_unknown = |line: &str| {
        analyse(line, "").steps.iter().any(|step| matches!(&step.act, Act::Read { path: Word::Unknown(_), .. }))
    };
    for line in [
        "find . -name '*.py' | xargs wc -l",
        "git ls-files | grep -v test | sort | xargs cat",
        "grep -rl x src | xargs cat",
    ] {
        assert!(!reads_unknown(line), "{line}");
    }
    let lines = [
        "cat list | xargs cat",
        "find ~ | xargs cat",
        "ls | sed s,^,/etc/, | xargs cat",
        "ls | xargs cat < list",
        "{ cat list; ls; } | xargs cat",
    ];
    for line in lines {
        assert!(reads_unknown(line), "{line}");
    }
}
