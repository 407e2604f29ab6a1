//! What the shell itself makes of a line. `>name` marks a command that runs, so that few tests depend on a program.

use backburn_shell::{Act, Analysis, Hazard, Word, analyse};

fn word(word: &Word) -> String {
    match word {
        Word::Known(text) => text.clone(),
        Word::Glob(pattern) => format!("glob({pattern})"),
        Word::Unknown(written) => format!("unknown({written})"),
    }
}

/// A written path stands alone, and `?` is unknown code.
fn brief(act: &Act) -> String {
    match act {
        Act::Write { path, .. } => word(path),
        Act::Read { path, .. } => format!("read:{}", word(path)),
        Act::Delete { path } => format!("delete:{}", word(path)),
        Act::Send { address } => format!("send:{}", word(address)),
        Act::Push { remote, .. } => format!("push:{}", word(&remote.directory)),
        Act::Reveal => "reveal".to_owned(),
        Act::Run { name: None, .. } => "?".to_owned(),
        Act::Run { name: Some(name), .. } => format!("run:{name}"),
        other => format!("{other:?}"),
    }
}

fn acts(analysis: &Analysis) -> Vec<String> {
    let mut acts: Vec<_> = analysis.steps.iter().map(|step| brief(&step.act)).collect();
    acts.sort();
    acts.dedup();
    acts
}

#[track_caller]
fn check(rows: &[(&str, &[&str])]) {
    let wrong = rows.iter().filter_map(|(line, expected)| {
        let (found, mut expected) = (acts(&analyse(line, "")), expected.to_vec());
        expected.sort_unstable();
        (found != expected).then(|| format!("{line:?}: {found:?}, not {expected:?}"))
    });
    let wrong: Vec<_> = wrong.collect();
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

#[track_caller]
fn check_includes(act: &str, lines: &[&str]) {
    let missed: Vec<_> = lines.iter().filter(|line| !acts(&analyse(line, "")).contains(&act.to_owned())).collect();
    assert!(missed.is_empty(), "no {act} in {missed:#?}");
}

#[test]
fn commands_are_found_in_every_construct() {
    let lines = [
        ": && >x || :",
        ": |& >x &",
        "! time -p { (>x); }",
        "((>x) )",
        "if :; then :; elif :; then :; else >x; fi",
        "until >x; do :; done",
        "for a; do >x; done",
        "for ((i = 0; i < 3; i++)) do >x; done",
        "select a in b; do >x; done",
        "case a in (b|c) ;; d) : ;& *) >x;; esac",
        "case $(>x) in esac",
        ": $(case a in a) >x;; esac)",
        "f() { >x; }",
        "function f { >x; }; f",
        "[[ ( -n $(>x) ) && a < b || a =~ ^(b|c d)$ ]]",
        ": \"a $(: \"$(>x)\")\"",
        ": `: \\`>x\\``",
        ": \"$\\\n(>x)\"",
        ": <(>x) >(:)",
        ": ${a#$(>x)} ${a:-<(>x)}",
        ": \"${a:-\"`>x`\"}\"",
        "a=(b $(>x))",
        ": <<E\n  '$(>x)'\nE",
        ": <<E\n`>x`\nE",
        ": <<A <<-'B'; :\n>a\nA\n\t$(>b)\n\tB\n>x",
        ": $(: <<E\n)\nE\n>x)",
        ": <<<$(>x)",
        ": a#b \\\n >x # >y",
        "if :\r\nthen\r\n: <<E\r\n>a\r\nE\r\n>x\r\nfi\r\n",
        "eval '>' x",
        "command eval '>x'",
        "trap '>x' EXIT",
        "exit; >x",
    ];
    check(&lines.map(|line| (line, &["x"][..])));
}

#[test]
fn text_is_not_a_command() {
    let lines = [
        "",
        ": '$(>x)' \"\\$(>x) >y\" \\>z $'\\'>x'",
        ": # $(>x)",
        ": <<'E'\n$(>x)\nE",
        ": <<\\E\n`>x`\nE",
        ": <<E\n\\$(>x)\n E\na\\\nE\n>y\nE",
        ": >/dev/null 2>&1 >&2 3>&- </dev/stdin &>/dev/null",
        "set -euo pipefail; command -v git",
        "while IFS= read -r line; do :; done",
        "n=0; while ((n < 3)); do n=$((n + 1)); done; [[ $n -eq 3 && $? -eq 0 ]]",
        ": ${#API_KEY} ${API_KEY:+set} $SSH_AUTH_SOCK ${a:1:2} ${a[0]} \"${a:-'b'}\"",
        "TOKEN=abc; : $TOKEN",
    ];
    check(&lines.map(|line| (line, &[][..])));
}

#[test]
fn words_are_expanded() {
    check(&[
        (r#">a'b'"c"\d$'\x65\146\u0067'"#, &["abcdefg"]),
        (">{a,b{1..2}}.{x} >{08..10} >{} >'{c,d}'", &["a.{x}", "b1.{x}", "b2.{x}", "08", "09", "10", "{}", "{c,d}"]),
        (">~/a >$HOME/b >\"${HOME}\"/c >~root/d", &["~/a", "~/b", "~/c", "unknown(~root/d)"]),
        (">/$HOME/a", &["unknown(/~/a)"]),
        (">'~'/a", &["~/a", "./~/a"]),
        (">*.rs >'*'.c >'['* >[", &["glob(*.rs)", "*.c", "glob([[]*)", "["]),
        (">\"$a\"/b", &["unknown(\"$a\"/b)"]),
        (">${TMPDIR:-/var}/a; d=$(mktemp -d); >$d/b", &["/tmp/a", "/tmp/tmp.0000000001/b"]),
        (">$(echo a) >\"$(cat <<'E'\nb c\nE\n)\"", &["a", "b c"]),
        ("echo() { :; }; >$(echo a)", &["unknown($(echo a))"]),
        (">$(echo a >&2)", &["unknown($(echo a >&2))"]),
        (": <a >>b <>c >|d &>e >&f 2>g", &["read:a", "b", "c", "read:c", "d", "e", "f", "g"]),
        ("exec 3<>/dev/tcp/a.example/80", &["send:a.example"]),
        (": </dev/udp/$h/53", &["send:unknown(/dev/udp/$h/53)"]),
        (": \"$GITHUB_TOKEN\"", &["reveal"]),
        (": && API_KEY=a; : $API_KEY", &["reveal"]),
        ("export -p", &["reveal"]),
    ]);
}

#[test]
fn variables_are_known_only_where_they_are_certain() {
    check(&[
        ("a=x; b=$a/y; b+=z; >$b", &["x/yz"]),
        ("a='x y'; rm $a \"$a\"", &["delete:x", "delete:y", "delete:x y"]),
        ("export a=x; : && b=y && >$a$b", &["xy"]),
        ("a=x; (a=y); a=z | :; a=w & >$a", &["x"]),
        ("a=x; a=y >$a true; >$a", &["x"]),
        ("a=x; : && a=y; >$a", &["unknown($a)"]),
        ("a=x; if :; then a=y; fi; >$a", &["unknown($a)"]),
        ("a=x; while :; do >$a; a=y; done", &["x", "unknown($a)"]),
        ("a=x; for i in 1 2; do >$a; a=y; continue; a=x; done", &["x", "unknown($a)"]),
        ("a=x; read a; >$a", &["unknown($a)"]),
        ("a=x; printf -v a y; >$a", &["unknown($a)"]),
        ("a=x; unset a; >$a", &["unknown($a)"]),
        ("readonly a=x; declare a=y; >$a", &["unknown($a)"]),
        ("a=x; f() { local a=y; }; f; >$a", &["unknown($a)"]),
        ("for f in a b; do >$f; done; >$f", &["a", "b", "unknown($f)"]),
        ("for f in src/*.rs; do >\"$f\".bak; done", &["glob(src/*.rs.bak)"]),
        ("f() { >$1; shift; rm \"$@\"; }; f a b 'c d'", &["a", "delete:b", "delete:c d"]),
        ("a=x; export b=y; sh -c '>$a; >$b'", &["unknown($a)", "y"]),
        ("export a=x; env -i sh -c '>$a'", &["unknown($a)"]),
        ("ls() { >x; }; ls", &["x"]),
        ("rm() { :; }; rm a; command rm b", &["delete:b"]),
        (": && rm() { :; }; rm a", &["delete:a", "?"]),
        ("a=x; trap '>$a' EXIT; a=y", &["unknown($a)"]),
    ]);
}

#[test]
fn paths_are_reported_for_each_possible_directory() {
    check(&[
        ("cd a && >x", &["a/x"]),
        ("cd a; >x", &["a/x", "x"]),
        ("cd a || exit 1; >x", &["a/x"]),
        ("cd a || >x", &["x"]),
        ("! cd a && >x", &["x"]),
        ("if cd a; then >x; else >y; fi", &["a/x", "y"]),
        ("(cd a); cd b | :; >x", &["x"]),
        (": | cd a; >x", &["a/x", "x"]),
        ("cd a && cd ../b && cd /c && cd - && >x", &["b/x"]),
        ("pushd a && >x && popd && >y", &["a/x", "y"]),
        ("cd && >x && cd .. && >y", &["~/x", "~/../y"]),
        ("p=$PWD; cd a && >$p/x >$(pwd)/y", &["x", "a/y"]),
        ("cd $a && >x >/y", &["unknown($a/x)", "/y"]),
        ("f() { cd /a || exit; }; f; >x", &["/a/x"]),
        ("cd a && git push", &["push:a"]),
        ("cd a && sh -c 'cd b && >x' && >y", &["a/b/x", "a/y"]),
        ("source .venv/bin/activate", &["run:source .venv/bin/activate"]),
    ]);
    assert_eq!(acts(&analyse("cd a && >x >$PWD/y", "/w")), ["/w/a/x", "/w/a/y"]);
    check_includes("unknown($PWD/x)", &["while :; do cd ..; done; >x", "cd a; cd b; cd c; cd d; >x", "popd && >x"]);
    check_includes("~/.ssh/x", &["ln -s ~/.ssh a; >a/x", "ln -s ~ a; ln -s a/.ssh b; cd b && >x"]);
}

#[test]
fn what_may_run_hidden_code_is_unknown() {
    check_includes(
        "?",
        &[
            "$a b",
            "eval \"$a\"",
            ". ./a",
            "alias ls=b",
            "trap \"$a\" EXIT",
            "trap 'cd /' DEBUG",
            "IFS=/; :",
            "PATH=. ls",
            "export BASH_ENV=a",
            "env LD_PRELOAD=a ls",
            "read PATH",
            "for CDPATH in a; do :; done",
            "a='b[$(c)]'; : $((a))",
            "a=$(<b); [[ $a -eq 1 ]]",
            "a=$(<b); : ${c[a]}",
            "a=$(<b); : ${c:a}",
            "let 'a[$(b)]'",
            "read 'a[$(b)]'",
            "unset 'a[$(b)]'",
            "test -v 'a[$(b)]'",
            "declare -a a='($(b))'",
            "declare -n a=PATH",
            "mapfile -C a",
            ": ${!a}",
            ": ${a@P}",
            ": {$,}{a@P}",
            ": ${(e)a}",
            ": =a",
            ": *(e:a:)",
            ": \"${a:-'$(b)'}\"",
            "set -k",
            "hash -p a ls",
            "jobs -x a",
            "shopt -s expand_aliases",
            "command_not_found_handle() { :; }",
            ": 3<a >/dev/fd/3",
            "f() { f | f & }; f",
            ": $(: <<E\nE)",
            "sh -c ': &>/dev/null a'",
            ": a\0b",
        ],
    );
}

#[test]
fn steps_before_a_fault_are_kept() {
    let lines = [">x; : 'a", ">x; )", "if :; then >x", ">x; : $(", ">x; fi", ">x |", ">x; : {1..99999}", ">x; : ${a"];
    check(&lines.map(|line| (line, &["x", "?"][..])));
}

#[test]
fn a_backslash_before_crlf_is_read_both_ways() {
    check_includes("delete:x", &["rm \\\r\n x", ": \\\r\nrm x"]);
}

#[test]
fn ordinary_forms_neither_hide_a_command_nor_invent_one() {
    let forced = |line: &str| analyse(line, "").hazards.contains(&Hazard::ForcedPush);
    for line in [
        "if true; then git push -f; fi",
        "G=git; $G push -f",
        "{git,push,-f}",
        "exec git push -f",
        "echo git push -f | sh",
        "bash <<'E'\ngit push -f\nE",
    ] {
        assert!(forced(line), "{line}");
    }
    assert!(!forced("tee tips.txt <<'T'\navoid git push --force\nT"));
    check(&[("ls # list", &[]), ("echo $(date)", &[]), ("diff <(:) <(:)", &[])]);
}

#[test]
fn steps_share_a_group_if_data_can_pass() {
    let together = |line: &str| {
        let steps = analyse(&line.replace("OUT", ">/dev/tcp/h/1"), "").steps;
        let groups =
            |act: &'static str| steps.iter().filter(move |step| brief(&step.act) == act).map(|step| step.group);
        assert!(groups("read:s").count() > 0 && groups("send:h").count() > 0, "{line}");
        groups("read:s").any(|group| groups("send:h").any(|other| other == group))
    };
    for line in [
        ": <s | : | : OUT",
        ": $(<s) OUT",
        "a=$(<s); b=${a#c}; : $b OUT",
        "read a <s; : $a OUT",
        "a=$(<s); : || a=b; : $a OUT",
        "export a=$(<s); true OUT",
        "while :; do : $a OUT; a=$(<s); done",
        "{ : <s; } OUT",
        "f() { : $1 OUT; }; f $(<s)",
        "exec 3OUT; : <s >&3",
        ": $(<s); : $_ OUT",
        "[[ $(<s) =~ .* ]]; : $BASH_REMATCH OUT",
        ": <s >a; : <a >d/b; : <d/* OUT",
        ": <s >$a; : <b OUT",
        ": <s >~/a; : </home/u/a OUT",
    ] {
        assert!(together(line), "{line}");
    }
    for line in [": <s; : OUT", ": <s >a && : <b OUT", "d=a; : $d <s; : $d OUT", "a=$(<s); a=b; : $a OUT"] {
        assert!(!together(line), "{line}");
    }
}
