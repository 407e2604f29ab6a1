//! Finds the registries that the user has configured.

use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::time::{Duration, UNIX_EPOCH};
use std::{env, fs};

use backburn_core::containment::{Containment, Grant};
use backburn_core::text;
use base64::prelude::{BASE64_STANDARD, Engine};
use url::Url;

use super::registries::Registries;

const LONGEST_FILE: u64 = 64 * 1024;
const INDEX_VARIABLES: [&str; 10] = [
    "NPM_CONFIG_REGISTRY",
    "YARN_REGISTRY",
    "YARN_NPM_REGISTRY_SERVER",
    "COREPACK_NPM_REGISTRY",
    "PIP_INDEX_URL",
    "PIP_EXTRA_INDEX_URL",
    "UV_INDEX",
    "UV_INDEX_URL",
    "UV_DEFAULT_INDEX",
    "UV_EXTRA_INDEX_URL",
];
/// The sandbox takes away settings that contained code creates. A younger file may be one that it has yet to find.
const SETTLED_AFTER: Duration = Duration::from_secs(5);

pub fn registries(terms: &Containment) -> Registries {
    let mut found = Registries::public();
    let home = env::home_dir().unwrap_or_default();
    let path_in = |name: &str| env::var_os(name).filter(|path| !path.is_empty()).map(PathBuf::from);
    let config = path_in("XDG_CONFIG_HOME").unwrap_or_else(|| home.join(".config"));
    let cargo = path_in("CARGO_HOME").unwrap_or_else(|| home.join(".cargo"));
    let of_user = |path: PathBuf| read_users(&path, terms);
    let of_workspace = |name: &'static str| terms.workspace.iter().filter_map(move |root| read_guarded(root, name));

    let npmrc = path_in("npm_config_userconfig").or_else(|| path_in("NPM_CONFIG_USERCONFIG"));
    if let Some(text) = of_user(npmrc.unwrap_or_else(|| home.join(".npmrc"))) {
        found.read_npmrc(&text, |_| true);
    }
    // Or a project could have any secret of the environment sent to its own server, as a login.
    for text in of_workspace(".npmrc") {
        found.read_npmrc(&text, |name| terms.grants.contains(&Grant::Variable(name.into())));
    }
    let pip = ["/etc/pip.conf".into(), home.join(".pip/pip.conf"), config.join("pip/pip.conf")];
    for text in pip.into_iter().chain(path_in("PIP_CONFIG_FILE")).filter_map(of_user) {
        found.read_pip(&text);
    }
    let toml = [cargo.join("config.toml"), cargo.join("config"), "/etc/uv/uv.toml".into(), config.join("uv/uv.toml")];
    for text in toml.into_iter().filter_map(of_user).chain(of_workspace(".cargo/config.toml")) {
        found.read_toml(&text);
    }
    for (name, value) in env::vars_os() {
        found.read_variable(&name.to_string_lossy(), &value.to_string_lossy());
    }
    // Last, so that a server which also holds other packages is not narrowed to Go's.
    let saved = || pairs(&of_user(config.join("go/env"))?).into_iter().find(|(key, _)| key == "GOPROXY");
    for url in urls(&env::var("GOPROXY").ok().or_else(|| Some(saved()?.1)).unwrap_or_default()) {
        found.add_go(&url);
    }
    found
}

impl Registries {
    fn add_all(&mut self, list: &str) {
        urls(list).for_each(|url| self.add(&url));
    }

    fn read_variable(&mut self, name: &str, value: &str) {
        let name = name.to_ascii_uppercase();
        if INDEX_VARIABLES.contains(&name.as_str())
            || (name.starts_with("CARGO_REGISTRIES_") && name.ends_with("_INDEX") && value.starts_with("sparse+"))
            || (name.starts_with("NPM_CONFIG_@") && name.ends_with(":REGISTRY"))
        {
            self.add_all(value);
        }
    }

    fn read_npmrc(&mut self, text: &str, may_expand: impl Fn(&str) -> bool) {
        let pairs: Vec<_> = pairs(text).into_iter().map(|(key, value)| (key, expand(&value, &may_expand))).collect();
        for (key, value) in &pairs {
            if key == "registry" || key.ends_with(":registry") {
                self.add_all(value);
            } else if let Some((place, kind)) =
                key.rsplit_once(':').filter(|_| key.starts_with("//") && !value.is_empty())
            {
                let password = || {
                    let (_, password) = pairs.iter().find(|(key, _)| *key == format!("{place}:_password"))?;
                    BASE64_STANDARD.decode(password).ok()
                };
                let header = match kind {
                    "_authToken" => format!("Bearer {value}"),
                    "_auth" => format!("Basic {value}"),
                    "username" => {
                        let pair = [value.as_bytes(), &password().unwrap_or_default()].join(&b':');
                        format!("Basic {}", BASE64_STANDARD.encode(pair))
                    }
                    _ => continue,
                };
                // As in npm, a login holds for either scheme.
                for url in ["https", "http"].iter().filter_map(|scheme| Url::parse(&format!("{scheme}:{place}")).ok()) {
                    self.add_login(&url, header.clone());
                }
            }
        }
    }

    fn read_pip(&mut self, text: &str) {
        let mut joined = String::new();
        for line in text.lines().filter(|line| !line.trim_start().starts_with(['#', ';'])) {
            // An indented URL goes on with the value above it.
            let goes_on = line.starts_with([' ', '\t']) && line.trim_start().starts_with("http");
            joined.extend([if goes_on { "" } else { "\n" }, line]);
        }
        for (key, value) in joined.lines().filter_map(|line| line.split_once(['=', ':'])) {
            self.read_variable(&format!("PIP_{}", key.trim().replace('-', "_")), value);
        }
    }

    /// Cargo's and uv's files, whose keys don't overlap.
    fn read_toml(&mut self, text: &str) {
        const PLACES: [&[&str]; 7] = [
            &["registries", "*", "index"],
            &["source", "*", "registry"],
            &["index", "*", "url"],
            &["index-url"],
            &["extra-index-url", "*"],
            &["pip", "index-url"],
            &["pip", "extra-index-url", "*"],
        ];
        let Ok(table) = text.parse().map(toml::Value::Table) else { return };
        for place in PLACES {
            let values = place
                .iter()
                .fold(vec![&table], |values, key| values.into_iter().flat_map(|value| children(value, key)).collect());
            // A Cargo index without `sparse+` is a git repository, whose host is no registry.
            let is_cargo = matches!(place, ["registries" | "source", ..]);
            for url in values.into_iter().filter_map(toml::Value::as_str) {
                if !is_cargo || url.starts_with("sparse+") {
                    self.add_all(url);
                }
            }
        }
    }
}

fn children<'a>(value: &'a toml::Value, key: &str) -> Vec<&'a toml::Value> {
    match (value, key) {
        (toml::Value::Table(table), "*") => table.values().collect(),
        (toml::Value::Array(array), "*") => array.iter().collect(),
        _ => value.get(key).into_iter().collect(),
    }
}

fn read(path: &Path) -> Option<String> {
    fs::metadata(path).ok().filter(|file| file.is_file() && file.len() <= LONGEST_FILE)?;
    Some(text::without_bom(&String::from_utf8_lossy(&fs::read(path).ok()?)).to_owned())
}

/// Reads one of the workspace's files that the agent may not change unasked.
fn read_guarded(root: &Path, name: &str) -> Option<String> {
    let is_settled = |part: &Path| {
        let file = fs::symlink_metadata(root.join(part)).ok().filter(|file| !file.is_symlink())?;
        let changed = UNIX_EPOCH + Duration::from_secs(file.ctime().try_into().ok()?);
        Some(changed.elapsed().ok()? > SETTLED_AFTER)
    };
    // Read first, so that a file which is swapped meanwhile shows as new.
    let text = read(&root.join(name))?;
    let mut parts = Path::new(name).ancestors().filter(|part| !part.as_os_str().is_empty());
    parts.all(|part| is_settled(part) == Some(true)).then_some(text)
}

/// Reads a file unless contained code could have written it, and so have chosen where it may connect.
fn read_users(path: &Path, terms: &Containment) -> Option<String> {
    let text = read(path)?;
    let granted = terms.grants.iter().filter_map(|grant| match grant {
        Grant::Write(path) => Some(path),
        _ => None,
    });
    let writable: Vec<_> = terms.workspace.iter().chain(granted).collect();
    let is_open = |path: &Path| {
        writable.iter().any(|folder| path.starts_with(folder))
            && !terms.read_only.iter().chain(&terms.hidden).any(|closed| path.starts_with(closed))
    };
    (!is_open(path) && !is_open(&path.canonicalize().ok()?)).then_some(text)
}

/// The `key=value` lines of a file.
fn pairs(text: &str) -> Vec<(String, String)> {
    let lines = text.lines().map(str::trim).filter(|line| !line.starts_with(['#', ';']));
    let plain = |text: &str| text.trim().trim_matches(['"', '\'']).to_owned();
    lines.filter_map(|line| line.split_once('=')).map(|(key, value)| (plain(key), plain(value))).collect()
}

/// Fills in npm's `${NAME}`.
fn expand(mut value: &str, may_expand: impl Fn(&str) -> bool) -> String {
    let mut expanded = String::new();
    while let Some((before, rest)) = value.split_once("${")
        && let Some((name, after)) = rest.split_once('}')
    {
        let name = Some(name.trim_end_matches('?')).filter(|name| may_expand(name));
        expanded.extend([before, &name.and_then(|name| env::var(name).ok()).unwrap_or_default()]);
        value = after;
    }
    expanded + value
}

/// The URLs in a list. One may follow `name=` or `sparse+`.
fn urls(list: &str) -> impl Iterator<Item = Url> {
    list.split([' ', '\t', '\n', ',', '|']).filter_map(|word| {
        let start = ["http://", "https://"].into_iter().filter_map(|scheme| word.find(scheme)).min()?;
        Url::parse(word.get(start..)?).ok()
    })
}
