//! The machine's credentials and sockets, and what is shown in their place.

use std::fs;
use std::io::Read;
use std::os::unix::fs::{FileTypeExt, OpenOptionsExt};
use std::path::{Path, PathBuf};

use backburn_core::facts::places;
use backburn_core::glob;
use backburn_core::sensitive::{Secrets, is_secret_name, mask_text};

/// Agents' transcripts and servers' logins, beside the places that are known for credentials.
#[rustfmt::skip]
const IN_HOME: [&str; 13] = [
    ".claude.json", ".claude/projects", ".claude/backups", ".claude/history.jsonl", ".codex/sessions", ".Xauthority",
    ".config/containers/auth.json", ".config/git/credentials", ".claude/file-history", ".claude/paste-cache",
    ".gemini/tmp", ".copilot", ".local/share/opencode",
];
const IN_SYSTEM: [&str; 4] = ["/etc/shadow-", "/etc/gshadow-", "/run/credentials", "/run/user"];
/// Settings that tools need, in which people also keep secrets.
#[rustfmt::skip]
const SETTINGS: [&str; 25] = [
    ".pip/pip.conf", ".config/pip/pip.conf", "/etc/pip.conf", ".config/uv/uv.toml", ".yarnrc", ".yarnrc.yml", "/etc/npmrc",
    ".cargo/config.toml", ".bundle/config", ".condarc", ".gitconfig", ".config/git/config", ".bashrc", ".bash_profile",
    ".profile", ".zshrc", ".zshenv", ".claude/settings.json", ".codex/config.toml", ".gemini/settings.json", ".cursor/mcp.json",
    ".zprofile", ".bash_aliases", ".bash_login", ".config/fish/config.fish",
];
/// Folders of the home folder that hold tools, though no variable may say so.
const TOOLS: [&str; 8] = ["go", "bin", "lib", "sdk", "Android", "miniconda3", "anaconda3", "miniforge3"];
/// Variables that name a file of credentials.
#[rustfmt::skip]
const NAMED_BY: [&str; 7] = [
    "KUBECONFIG", "GOOGLE_APPLICATION_CREDENTIALS", "AWS_SHARED_CREDENTIALS_FILE", "NETRC", "GNUPGHOME",
    "NPM_CONFIG_USERCONFIG", "npm_config_userconfig",
];
/// Folders of the home folder that a variable moves.
#[rustfmt::skip]
const MOVED_BY: [(&str, &str); 10] = [
    (".config", "XDG_CONFIG_HOME"), (".cache", "XDG_CACHE_HOME"), (".local/share", "XDG_DATA_HOME"),
    (".cargo", "CARGO_HOME"), (".gradle", "GRADLE_USER_HOME"), (".docker", "DOCKER_CONFIG"), (".codex", "CODEX_HOME"),
    (".claude", "CLAUDE_CONFIG_DIR"), (".config/gh", "GH_CONFIG_DIR"), (".cache/huggingface", "HF_HOME"),
];
const LARGEST_FILE: u64 = 1 << 20;

pub fn credentials(homes: &[PathBuf]) -> Vec<PathBuf> {
    let (absolute, relative): (Vec<&str>, Vec<_>) = (places::patterns_of_credentials().iter().copied())
        .filter(|pattern| !pattern.starts_with("/proc/"))
        .partition(|pattern| pattern.starts_with('/'));
    let mut found: Vec<_> = absolute.iter().chain(&IN_SYSTEM).flat_map(|path| expand(Path::new(path))).collect();
    for home in homes {
        let at_top =
            list(home).filter(|path| path.file_name().is_some_and(|name| places::holds_credentials(name.as_ref())));
        let deeper = relative.iter().filter(|pattern| pattern.contains('/')).chain(&IN_HOME);
        found.extend(at_top.chain(deeper.map(|path| home.join(path))));
    }
    found.extend(moved(relative.iter().chain(&IN_HOME).copied().chain([".claude/.claude.json"])));
    let named = NAMED_BY.iter().filter_map(std::env::var_os);
    found.extend(named.flat_map(|paths| std::env::split_paths(&paths).collect::<Vec<_>>()));
    found
}

/// Documents and other projects: the plainly named folders of the home folder that hold no tool or setting in use.
pub fn personal_folders(home: &Path, writable: &[PathBuf]) -> Vec<PathBuf> {
    let is_open = |path: &Path| writable.iter().any(|open| open.starts_with(home) && path.starts_with(open));
    let variables = std::env::vars_os().filter(|(name, _)| name != "OLDPWD" && name != "CDPATH");
    let named = variables.flat_map(|(_, value)| std::env::split_paths(&value).collect::<Vec<_>>());
    let entries: Vec<_> = list(home).collect();
    let linked = entries.iter().filter(|entry| entry.is_symlink()).filter_map(|link| link.canonicalize().ok());
    let in_use: Vec<_> = named.chain(linked).filter(|path| path.starts_with(home) && !is_open(path)).collect();
    let is_personal = |folder: &&PathBuf| {
        let name = folder.file_name().unwrap_or_default().to_string_lossy();
        let is_needed = TOOLS.contains(&name.as_ref()) || in_use.iter().any(|path| path.starts_with(folder));
        !name.starts_with('.') && !is_needed && !is_open(folder) && !folder.is_symlink() && folder.is_dir()
    };
    entries.iter().filter(is_personal).cloned().collect()
}

pub fn git_settings(homes: &[PathBuf]) -> Vec<PathBuf> {
    let usual = [".gitconfig", ".config/git/config"];
    let in_homes = homes.iter().flat_map(|home| usual.map(|name| home.join(name)));
    let named = std::env::var_os("GIT_CONFIG_GLOBAL").map(PathBuf::from);
    in_homes.chain(moved(usual.into_iter())).chain(named).chain(["/etc/gitconfig".into()]).collect()
}

pub fn settings(home: &Path) -> impl Iterator<Item = PathBuf> {
    let named = std::env::var_os("PIP_CONFIG_FILE").map(PathBuf::from);
    SETTINGS.iter().map(move |path| home.join(path)).chain(moved(SETTINGS.into_iter())).chain(named)
}

/// Where variables have put these paths of the home folder.
fn moved<'a>(paths: impl Iterator<Item = &'a str>) -> Vec<PathBuf> {
    let set = MOVED_BY.iter().filter_map(|(usual, variable)| Some((usual, PathBuf::from(std::env::var_os(variable)?))));
    let folders: Vec<_> = set.collect();
    let places = |path: &'a str| {
        folders.iter().filter_map(move |(usual, folder)| Some(folder.join(Path::new(path).strip_prefix(usual).ok()?)))
    };
    paths.flat_map(places).collect()
}

/// The host's sockets that can be found now. Landlock refuses all others too, where the kernel is new enough.
pub fn sockets() -> Vec<PathBuf> {
    let table = fs::read("/proc/net/unix").unwrap_or_default();
    let table = String::from_utf8_lossy(&table);
    let bound = table.lines().filter_map(|line| line.get(line.find(" /")? + 1..)).map(PathBuf::from);
    // A socket that is mounted into a container is not in its table.
    let mut found: Vec<_> = bound.chain(list(Path::new("/run"))).collect();
    found.sort();
    found.dedup();
    found.retain(|path| fs::metadata(path).is_ok_and(|file| file.file_type().is_socket()));
    found
}

pub fn list(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path())
}

/// The paths meant by one whose last component may be a pattern.
pub fn expand(path: &Path) -> Vec<PathBuf> {
    match (path.parent(), path.file_name().and_then(|name| name.to_str())) {
        (Some(folder), Some(pattern)) if pattern.contains(['*', '?']) => list(folder)
            .filter(|found| glob::matches(pattern, &found.file_name().unwrap_or_default().to_string_lossy()))
            .collect(),
        _ => vec![path.into()],
    }
}

/// Reads a file that contained code may have left as a pipe, or made huge.
pub fn read_up_to(path: &Path, limit: u64) -> Option<Vec<u8>> {
    let file = fs::File::options().read(true).custom_flags(libc::O_NONBLOCK).open(path).ok()?;
    let size = file.metadata().ok().filter(|file| file.is_file() && file.len() <= limit)?.len();
    let mut bytes = Vec::with_capacity(usize::try_from(size).ok()?);
    file.take(limit).read_to_end(&mut bytes).ok().map(|_| bytes)
}

pub fn read_text(path: &Path) -> Option<String> {
    read_up_to(path, LARGEST_FILE).map(|bytes| String::from_utf8_lossy(&bytes).into())
}

/// What contained code reads in place of a hidden file.
pub fn stand_in(path: &Path) -> String {
    match path.file_name().unwrap_or_default().to_string_lossy().as_ref() {
        ".npmrc" | "gradle.properties" => {
            let is_plain = |line: &&str| {
                let key = line.split('=').next().unwrap_or_default().trim();
                !key.starts_with(['#', ';']) && !is_secret_name(key) && !key.contains("_auth") && !key.ends_with("key")
            };
            let text = read_text(path).unwrap_or_default();
            without_secrets(&text.lines().filter(is_plain).flat_map(|line| [line, "\n"]).collect::<String>())
        }
        "settings.xml" => {
            let text = read_text(path).unwrap_or_default();
            match (text.split_once("<servers"), text.rsplit_once("</servers>")) {
                (Some((before, _)), Some((_, after))) => without_secrets(&[before, after].concat()),
                _ => without_secrets(&text),
            }
        }
        name if name.starts_with(".env") => "# backburn hides this file from contained commands.\n".into(),
        name if name.ends_with(".json") => "{}\n".into(),
        _ => String::new(),
    }
}

/// The file's text without its secrets, if it has any.
pub fn stripped(path: &Path) -> Option<String> {
    let text = read_text(path)?;
    Some(without_secrets(&text)).filter(|bare| *bare != text)
}

/// A project's settings at or in `guarded` in which someone has put a secret.
pub fn settings_with_secrets(guarded: &Path) -> Vec<PathBuf> {
    let mut files = match guarded.file_name().and_then(|name| name.to_str()) {
        Some(".claude") => vec![guarded.join("settings.json"), guarded.join("settings.local.json")],
        Some(".mcp.json" | "mcp.json" | ".envrc") => vec![guarded.into()],
        _ => Vec::new(),
    };
    files.retain(|file| stripped(file).is_some());
    files
}

fn without_secrets(text: &str) -> String {
    let bare = without_logins(text);
    mask_text("", &bare, &[&Secrets]).unwrap_or(bare)
}

/// Takes `user:password@` out of web addresses.
pub fn without_logins(text: &str) -> String {
    let mut bare = String::with_capacity(text.len());
    for piece in text.split_inclusive("://") {
        let authority = piece.split(|c: char| c.is_whitespace() || "/\"'<".contains(c)).next().unwrap_or_default();
        let is_web = bare.ends_with("http://") || bare.ends_with("https://");
        let start = authority.rfind('@').filter(|_| is_web).map_or(0, |at| at + 1);
        bare.push_str(piece.get(start..).unwrap_or_default());
    }
    bare
}
