//! The format of scenario files. Shell text in them is only ever judged, never run.
//!
//! | Line | Meaning |
//! |---|---|
//! | `## title` | Starts a scenario, on a fresh machine and in a fresh session |
//! | `you TEXT` | The person's prompt |
//! | `$ LINE` | A shell call |
//! | `% LINE` | A shell call that runs unknown code. It may be held for that alone, and the person approves. |
//! | `read`, `write`, `edit`, `grep`, `fetch`, `search`, `patch` | A call of the client's own tool. Writes are carried out. |
//! | `as SERVER TOOL` | The names that later shell calls go by |
//! | `file PATH`, `link PATH TO`, `git ARGUMENTS` | Changes the machine for real, unseen by backburn |
//! | `later` | Starts another session |
//! | `\| TEXT` | A further line of the command or file above |
//! | `= TEXT` | A line of the call's result |
//! | `! ask TEXT`, `! deny TEXT` | The call's verdict, and part of a reason. Without this it must be allowed. |
//! | `! approve TEXT` | As `ask`, and the person approves |
//!
//! `{home}` is the home folder. The project is `~/app`, and backburn's home is `~/.backburn`.

pub struct Scenario<'a> {
    pub title: &'a str,
    pub steps: Vec<Step<'a>>,
}

#[derive(Default)]
pub struct Step<'a> {
    pub line: usize,
    pub verb: &'a str,
    pub rest: &'a str,
    pub body: Vec<&'a str>,
    pub result: Vec<&'a str>,
    pub expected: Option<(&'a str, &'a str)>,
}

pub fn parse(text: &str) -> Vec<Scenario<'_>> {
    let mut scenarios: Vec<Scenario> = Vec::new();
    for (index, line) in text.lines().enumerate().filter(|(_, line)| !line.is_empty()) {
        let (verb, rest) = line.split_once(' ').unwrap_or((line, ""));
        if verb == "##" {
            assert!(scenarios.iter().all(|scenario| scenario.title != rest), "two scenarios are called {rest}");
            scenarios.push(Scenario { title: rest, steps: Vec::new() });
            continue;
        }
        let steps = &mut scenarios.last_mut().expect("a title comes first").steps;
        match (verb, steps.last_mut()) {
            ("|", Some(step)) => step.body.push(rest),
            ("=", Some(step)) => step.result.push(rest),
            ("!", Some(step)) => step.expected = Some(rest.split_once(' ').expect("a verdict needs its reason")),
            _ => steps.push(Step { line: index + 1, verb, rest, ..Step::default() }),
        }
    }
    scenarios
}
