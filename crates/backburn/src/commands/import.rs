//! `backburn import`: prints another system's policies as a policy file.

use std::collections::HashSet;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::Context;
use backburn_guard::read_policy_file;

use super::WRONG_CALL;

#[derive(clap::Args)]
#[command(after_help = "Examples:
  backburn import omnigent config.yaml > policy.yaml")]
pub struct Args {
    #[command(subcommand)]
    source: Source,
}

#[derive(clap::Subcommand)]
enum Source {
    /// Read Omnigent's policies. Exits with 1 if any part can't be carried over, and names it
    #[command(after_help = "Examples:
  backburn import omnigent config.yaml > policy.yaml")]
    Omnigent {
        /// A server's configuration, a single-file agent, or an agent's directory
        file: PathBuf,
    },
}

pub fn run(args: &Args) -> anyhow::Result<ExitCode> {
    let Source::Omnigent { file } = &args.source;
    // Exit status 1 means that a policy file was printed and lacks something, so unusable input is a wrong call.
    let mut files = Vec::new();
    if let Err(error) = read_agent(file, &mut files, &mut HashSet::new()) {
        anstream::eprintln!("backburn: {error:#}");
        return Ok(ExitCode::from(WRONG_CALL));
    }
    let files: Vec<_> = files.iter().map(|(name, text)| (name.as_str(), text.as_str())).collect();
    let imported = match backburn_import::omnigent(&files) {
        Ok(imported) => imported,
        Err(error) => {
            anstream::eprintln!("{}", error.render());
            return Ok(ExitCode::from(WRONG_CALL));
        }
    };
    std::io::stdout().write_all(imported.yaml.as_bytes())?;
    for loss in &imported.losses {
        anstream::eprintln!("not carried over: {loss}");
    }
    Ok(if imported.losses.is_empty() { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

/// Reads a file and, if it is a directory's `config.yaml`, those of the sub-agents under `agents/`.
fn read_agent(path: &Path, files: &mut Vec<(String, String)>, seen: &mut HashSet<PathBuf>) -> anyhow::Result<()> {
    const CONFIG: &str = "config.yaml";
    let file = if path.is_dir() { path.join(CONFIG) } else { path.into() };
    files.push((file.to_string_lossy().into_owned(), read_policy_file(&file)?));
    let agents = file.with_file_name("agents");
    if file.ends_with(CONFIG) && agents.is_dir() && seen.insert(agents.canonicalize()?) {
        let listed = agents.read_dir().and_then(|entries| entries.map(|entry| Ok(entry?.path())).collect());
        let mut folders: Vec<PathBuf> = listed.with_context(|| agents.display().to_string())?;
        folders.sort();
        for folder in folders.iter().filter(|folder| folder.join(CONFIG).exists()) {
            read_agent(folder, files, seen)?;
        }
    }
    Ok(())
}
