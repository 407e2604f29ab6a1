//! A name for a server, from the command that starts it. What a server calls itself is only its own claim.

use backburn_core::agent_tools;

/// Programs and subcommands that start something else.
#[rustfmt::skip]
const LAUNCHERS: [&str; 31] = [
    "npx", "pnpx", "bunx", "npm", "pnpm", "yarn", "node", "bun", "deno", "tsx", "ts-node", "uvx", "uv", "pipx", "poetry",
    "python", "py", "docker", "podman", "java", "dotnet", "go", "ruby", "env", "sh", "bash",
    "run", "exec", "dlx", "tool", "mcp-remote",
];

/// Launchers' options whose value is the next word.
#[rustfmt::skip]
const OPTIONS_WITH_VALUE: [&str; 36] = [
    "-p", "--package", "--registry", "--prefix", "-r", "--require", "--import", "--loader", "--env-file", "--config",
    "--from", "--with", "--python", "--directory", "--project", "--index", "--index-url", "--spec", "-X", "-W", "-cp",
    "-e", "--env", "-v", "--volume", "--mount", "--name", "--network", "--user", "-w", "--workdir", "--entrypoint",
    "--platform", "--pull", "--publish", "--add-host",
];
/// The same for containers only: to Python, these mean something else.
const CONTAINER_OPTIONS_WITH_VALUE: [&str; 6] = ["-u", "-m", "--memory", "--cpus", "-l", "--label"];

const EXTENSIONS: [&str; 10] = ["js", "mjs", "cjs", "ts", "py", "rb", "sh", "jar", "dll", "exe"];
/// Parts of a path that many servers share.
const GENERIC: [&str; 11] = ["index", "main", "__main__", "server", "mcp", "cli", "dist", "build", "src", "bin", "lib"];

/// The package, image or script that `command` runs, without its version. It is never backburn's own server name.
pub fn server_name(command: &[impl AsRef<str>]) -> String {
    let mut words = command.iter().map(AsRef::as_ref);
    let (mut name, mut in_container) = ("server", false);
    while let Some(word) = words.next() {
        if OPTIONS_WITH_VALUE.contains(&word) || (in_container && CONTAINER_OPTIONS_WITH_VALUE.contains(&word)) {
            words.next();
        } else if matches!(word, "-c" | "-lc" | "-ec" | "-ic" | "--eval") {
            // The script may hold secrets, and the name is shown and logged.
            break;
        } else if !word.starts_with('-') && !is_assignment(word) {
            name = distinctive_part(word).unwrap_or(name);
            in_container |= matches!(name, "docker" | "podman");
            if !LAUNCHERS.contains(&name.trim_end_matches(|c: char| c.is_ascii_digit() || c == '.')) {
                break;
            }
        }
    }
    if name == agent_tools::SERVER { format!("{name}-server") } else { name.into() }
}

fn is_assignment(word: &str) -> bool {
    word.split_once('=').is_some_and(|(name, value)| !value.starts_with('=') && !name.contains(['>', '<', '~', '/']))
}

fn distinctive_part(word: &str) -> Option<&str> {
    if let Some(address) = word.strip_prefix("https://").or(word.strip_prefix("http://")) {
        let authority = address.split(['/', '?', '#']).next()?;
        return authority.rsplit('@').next().filter(|host| !host.is_empty());
    }
    let word = word.strip_prefix("npm:").or(word.strip_prefix("jsr:")).unwrap_or(word);
    let parts = word.rsplit('/').filter_map(|part| {
        let part = part.trim_start_matches('@').split(['@', ':', '=', '>', '<', '~', '[']).next()?;
        let stem = part.rsplit_once('.').filter(|(_, extension)| EXTENSIONS.contains(extension));
        Some(stem.map_or(part, |(stem, _)| stem)).filter(|part| !matches!(*part, "" | "." | ".."))
    });
    parts.clone().find(|part| !GENERIC.contains(part)).or_else(|| parts.clone().next())
}
