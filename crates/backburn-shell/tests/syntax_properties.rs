//! What holds for any line. The cases come from fixed seeds.

use backburn_shell::{Act, Analysis, Word, analyse};

const MAX_STEPS: usize = 20_001;

struct Random(u64);

impl Random {
    fn below(&mut self, limit: usize) -> usize {
        self.0 = self.0.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
        (self.0 >> 33) as usize % limit
    }

    fn pick<T: Copy>(&mut self, items: &[T]) -> T {
        items[self.below(items.len())]
    }
}

fn is_unknown(analysis: &Analysis) -> bool {
    analysis.steps.iter().any(|step| matches!(step.act, Act::Run { name: None, .. }))
}

fn deletes(analysis: &Analysis) -> bool {
    analysis.steps.iter().any(|step| step.act == Act::Delete { path: Word::Known("/precious".to_owned()) })
}

/// Puts `inner` somewhere that runs it. `level` keeps names apart.
fn wrap(random: &mut Random, inner: &str, level: usize) -> String {
    const FORMS: [&str; 29] = [
        "( CODE\n)",
        "{ CODE\n} 2>&1 | cat",
        "true && { CODE\n} &",
        "cd a; CODE",
        "# it's a comment\nCODE",
        "if CODE\nthen :; fi",
        "if false; then :; else CODE\nfi",
        "while true; do CODE\ndone",
        "for v in a *; do CODE\ndone",
        "case a in b) ;; *) CODE\n;; esac",
        "NAME() { CODE\n}; NAME",
        "echo $( CODE\n)",
        "echo \"it's $( CODE\n)\"",
        "v=$( CODE\n)",
        "echo ${v:-$( CODE\n)}",
        "echo $((1 + $( CODE\n)))",
        "[[ -n $( CODE\n) ]]",
        "cat <( CODE\n)",
        "cat <<NAME\n'$( CODE\n)'\nNAME",
        "cat <<'NAME'\n\"\nNAME\nCODE",
        "bash <<'NAME'\nCODE\nNAME",
        "echo `TICKED\n`",
        "eval QUOTED",
        "bash -c QUOTED",
        "sudo env A=b sh -c QUOTED",
        "bash <<< QUOTED",
        "NAME=QUOTED; eval \"$NAME\"",
        "trap QUOTED EXIT",
        "printf %s QUOTED | bash",
    ];
    let form = random.pick(&FORMS).replace("NAME", &format!("n{level}_"));
    if form.contains("QUOTED") {
        form.replace("QUOTED", &format!("'{}'", inner.replace('\'', r"'\''")))
    } else if form.contains("TICKED") {
        form.replace("TICKED", &inner.replace('\\', r"\\").replace('`', r"\`").replace('$', r"\$"))
    } else {
        form.replace("CODE", inner)
    }
}

fn nest(random: &mut Random, depth: usize) -> String {
    let command = random.pick(&["rm /precious", "r'm' /pre\\\ncious", "c=rm; $c /precious", "{rm,/precious}"]);
    (0..depth).fold(command.to_owned(), |line, level| wrap(random, &line, level))
}

#[test]
fn a_command_is_found_in_any_shallow_nesting() {
    let mut random = Random(1);
    for case in 0..2000 {
        let line = nest(&mut random, 1 + case % 4);
        assert!(deletes(&analyse(&line, "/w")), "{line}");
    }
}

#[test]
fn a_command_is_found_or_unknown_in_any_deep_nesting() {
    let mut random = Random(2);
    for case in 0..100 {
        let line = nest(&mut random, 5 + case % 14);
        let analysis = analyse(&line, "/w");
        assert!(deletes(&analysis) || is_unknown(&analysis), "{line}");
    }
}

#[test]
fn damaged_lines_leave_earlier_steps_and_bounded_output() {
    const PIECES: &str =
        "' \" ` \\ $ $( ${ $(( (( ( ) { } [ ] [[ ]] < > << <<- <( & | ; ;; # \n \r\n \0 é ~ * , .. = $' \\x";
    let pieces: Vec<_> = PIECES.split(' ').collect();
    let mut random = Random(3);
    for case in 0..10_000 {
        let mut line = nest(&mut random, case % 4);
        for _ in 0..=random.below(4) {
            let start = line.floor_char_boundary(random.below(line.len() + 1));
            let end = line.floor_char_boundary(start + random.below(3));
            line.replace_range(start..end, random.pick(&pieces));
        }
        let analysis = analyse(&format!("rm /precious\n{line}"), "");
        assert!(deletes(&analysis) && analysis.steps.len() <= MAX_STEPS, "{line}");
    }
}

#[test]
fn lines_that_would_take_without_end_are_unknown_code() {
    let doubling: String = (1..40).map(|n| format!("f{n}() {{ f{0}; f{0}; }}; ", n - 1)).collect();
    let mut lines = vec![
        format!("f0() {{ :; }}; {doubling} f39"),
        format!("a=b; {}", "a=$a$a; ".repeat(64)),
        format!(": {}", "{a,b}".repeat(64)),
        format!("{}:{}", "for a in 1 2 3 4; do ".repeat(30), "; done".repeat(30)),
        "a='eval \"$a\"; eval \"$a\"'; eval \"$a\"".to_owned(),
        "a='trap \"$a\" EXIT'; eval \"$a\"".to_owned(),
        (0..30_000).map(|n| format!(">{n};")).collect(),
    ];
    let openers =
        ["(", "$(", "${a:-", "\"$(", "$((", "{ ", "if ", "a() ", "<(", "eval ", "command ", "sudo ", "a[", "coproc "];
    lines.extend(openers.map(|opener| opener.repeat(20_000) + "a"));
    for line in lines {
        let analysis = analyse(&format!("rm /precious\n{line}"), "");
        assert!(deletes(&analysis) && is_unknown(&analysis), "{line:.60}");
        assert!(analysis.steps.len() <= MAX_STEPS, "{line:.60}");
    }
}

#[test]
fn a_large_document_is_within_the_limits() {
    let text = "a line of text, with $HOME and 'quotes'\n".repeat(100_000);
    let analysis = analyse(&format!("cat >a <<'E'\n{text}E\nrm /precious"), "");
    assert!(deletes(&analysis) && !is_unknown(&analysis));
}
