//! `backburn test`: runs policy tests.

use std::collections::{BTreeMap, BTreeSet};
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, ensure};
use backburn_core::policy::{LoadError, PolicyFile};
use backburn_core::problem::Problem;
use backburn_core::text;
use backburn_guard::read_policy_file;

use super::WRONG_CALL;
use crate::policy_tests::{self, Failure, TestFile};
use crate::terminal::{self, BOLD, GREEN, RED, YELLOW, paint};

/// Folders of other people's files, which a search leaves out along with hidden ones.
const SKIPPED: [&str; 2] = ["node_modules", "target"];

#[derive(clap::Args)]
#[command(after_help = "Examples:
  backburn test
  backburn test policy.test.yaml --strict")]
pub struct Args {
    /// Test files, or folders to search for *.test.yaml [default: the current folder]
    paths: Vec<PathBuf>,
    /// Test this policy file in place of the one that each test file names
    #[arg(long, value_name = "FILE")]
    policy: Option<PathBuf>,
    /// Run only the tests whose names hold this text
    #[arg(long, value_name = "TEXT")]
    only: Option<String>,
    /// Also fail if a policy fired in no test
    #[arg(long)]
    strict: bool,
}

#[derive(Default)]
struct Totals {
    passed: usize,
    failed: usize,
    broken_files: usize,
    /// By the policy file's real path, as several test files may share one.
    coverage: BTreeMap<PathBuf, Coverage>,
}

#[derive(Default)]
struct Coverage {
    shown: String,
    policies: Vec<String>,
    fired: BTreeSet<String>,
}

pub fn run(args: &Args) -> anyhow::Result<ExitCode> {
    // Exit status 1 means that a test failed, so nothing else may end with it.
    Ok(run_all(args).unwrap_or_else(|error| {
        complain(&error);
        ExitCode::from(WRONG_CALL)
    }))
}

fn complain(error: &anyhow::Error) {
    match error.downcast_ref::<LoadError>() {
        Some(error) => anstream::eprintln!("{}", error.render()),
        None => anstream::eprintln!("backburn: {}", text::visible(&format!("{error:#}"))),
    }
}

fn run_all(args: &Args) -> anyhow::Result<ExitCode> {
    let mut files = Vec::new();
    let here = [PathBuf::from(".")];
    for path in if args.paths.is_empty() { &here[..] } else { &args.paths } {
        if path.is_dir() { search(path, &mut files)? } else { files.push(path.clone()) }
    }
    ensure!(!files.is_empty(), "found no file named *.test.yaml");
    let (mut totals, mut out) = (Totals::default(), terminal::out());
    for path in &files {
        let ran = run_file(path, args, &mut totals, &mut out);
        out.flush()?;
        if let Err(error) = ran {
            complain(&error);
            totals.broken_files += 1;
        }
    }
    let Totals { passed, failed, broken_files, coverage } = totals;
    ensure!(passed + failed + broken_files > 0, "no test has such a name");
    let mut has_idle_policy = false;
    for Coverage { shown, policies, fired } in coverage.values() {
        let idle: Vec<_> = policies.iter().filter(|name| !fired.contains(*name)).map(String::as_str).collect();
        if !idle.is_empty() {
            has_idle_policy = true;
            writeln!(out, "{} in {shown}: {}", paint(YELLOW, "no test fired"), idle.join(", "))?;
        }
    }
    let broken = if broken_files == 0 { String::new() } else { format!(", {broken_files} file(s) with mistakes") };
    writeln!(out, "{passed} passed, {failed} failed{broken}")?;
    out.flush()?;
    Ok(ExitCode::from(if broken_files > 0 {
        WRONG_CALL
    } else {
        u8::from(failed > 0 || (args.strict && has_idle_policy))
    }))
}

fn search(folder: &Path, files: &mut Vec<PathBuf>) -> anyhow::Result<()> {
    let listed = std::fs::read_dir(folder).and_then(Iterator::collect::<Result<Vec<_>, _>>);
    let mut entries = listed.with_context(|| folder.display().to_string())?;
    entries.sort_by_key(std::fs::DirEntry::file_name);
    for entry in entries {
        let (name, path) = (entry.file_name().to_string_lossy().to_lowercase(), entry.path());
        if entry.file_type()?.is_dir() {
            if !name.starts_with('.') && !SKIPPED.contains(&name.as_str()) {
                search(&path, files)?;
            }
        } else if name.ends_with(".test.yaml") || name.ends_with(".test.yml") {
            files.push(path.strip_prefix(".").unwrap_or(&path).into());
        }
    }
    Ok(())
}

fn run_file(path: &Path, args: &Args, totals: &mut Totals, out: &mut impl Write) -> anyhow::Result<()> {
    let file = TestFile::read(path)?;
    let (source, shown, real) = match args.policy.as_ref().or(file.policy.as_ref()) {
        Some(policy) => {
            let source = read_policy_file(policy).map_err(|error| match args.policy {
                Some(_) => anyhow::Error::from(error),
                None => file.report(Problem::new(error.to_string()).under(&["policy"])).into(),
            })?;
            (source, text::visible(&policy.to_string_lossy()).into_owned(), policy.canonicalize()?)
        }
        None => (String::new(), "the default policy".into(), PathBuf::new()),
    };
    let policies = PolicyFile::parse(&shown, &source)?.policy_names().map(String::from).collect();
    writeln!(out, "{} against {shown}", paint(BOLD, text::visible(&file.name)))?;
    let coverage = totals.coverage.entry(real).or_insert(Coverage { shown, policies, ..Coverage::default() });
    for (index, test) in file.tests.iter().enumerate() {
        if args.only.as_ref().is_some_and(|only| !test.name.contains(only)) {
            continue;
        }
        let name = text::visible(&test.name);
        let Some(Failure { problem, reasons, is_mistake }) =
            policy_tests::run(&file, test, &source, &mut coverage.fired)?
        else {
            totals.passed += 1;
            writeln!(out, "  {}    {name}", paint(GREEN, "ok"))?;
            continue;
        };
        let report = file.report(problem.under(&["tests", &index.to_string()]));
        if is_mistake {
            return Err(report.into());
        }
        totals.failed += 1;
        writeln!(out, "  {}  {name}\n\n{}", paint(RED, "FAIL"), report.render())?;
        for reason in &reasons {
            writeln!(out, "  {}", terminal::reason_line(reason))?;
        }
        writeln!(out)?;
    }
    Ok(())
}
