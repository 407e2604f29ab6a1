//! Finds the registries that the user has configured, and what contained code may know of those settings.

use std::path::{Path, PathBuf};
use std::{env, fs};

use backburn_core::containment::{Containment, Grant};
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
/// An npm setting with one of these in its name may be a credential, or would lead past the sandbox's proxy.
const PRIVATE_NPM_WORDS: [&str; 9] = ["auth", "token", "pass", "secret", "key", "cert", "otp", "proxy", "user"];

pub struct Settings {
    pub registries: Registries,
    /// The user's npm settings less their credentials, since the file itself is hidden.
    pub npmrc: String,
    /// Settings that name a registry, less their logins.
    pub variables: Vec<(String, String)>,
}

impl Settings {
    pub fn read(terms: &Containment) -> Self {
        let mut settings = Self { registries: Registries::public(), npmrc: String::new(), variables: Vec::new() };
        let home = env::home_dir().unwrap_or_default();
        let path_in = |name: &str| env::var_os(name).filter(|path| !path.is_empty()).map(PathBuf::from);
        let config = path_in("XDG_CONFIG_HOME").unwrap_or_else(|| home.join(".config"));
        let cargo = path_in("CARGO_HOME").unwrap_or_else(|| home.join(".cargo"));
        let read = |path: PathBuf| read_trusted(&path, terms);
        let in_workspace = |name: &'static str| terms.workspace.iter().map(move |folder| folder.join(name));

        let npmrc = path_in("npm_config_userconfig").or_else(|| path_in("NPM_CONFIG_USERCONFIG"));
        if let Some(text) = read(npmrc.unwrap_or_else(|| home.join(".npmrc"))) {
            settings.npmrc = settings.read_npmrc(&text);
        }
        for text in in_workspace(".npmrc").filter_map(read) {
            settings.read_npmrc(&text);
        }
        let pip = ["/etc/pip.conf".into(), home.join(".pip/pip.conf"), config.join("pip/pip.conf")];
        for text in pip.into_iter().chain(path_in("PIP_CONFIG_FILE")).filter_map(read) {
            settings.read_pip(&text);
        }
        let toml =
            [cargo.join("config.toml"), cargo.join("config"), "/etc/uv/uv.toml".into(), config.join("uv/uv.toml")];
        for text in toml.into_iter().chain(in_workspace(".cargo/config.toml")).filter_map(read) {
            settings.read_toml(&text);
        }
        let variables =
            env::vars_os().filter_map(|(name, value)| name.into_string().ok().zip(value.into_string().ok()));
        for (name, value) in variables {
            settings.read_variable(name, &value);
        }
        // Last, so that a server which also holds other packages is not narrowed to Go's.
        let saved = || pairs(&read(config.join("go/env"))?).into_iter().find(|(key, _)| key == "GOPROXY");
        if let Some(list) = env::var("GOPROXY").ok().or_else(|| Some(saved()?.1)) {
            let cleaned = take_urls(&list, |url| settings.registries.add_go(url));
            settings.set("GOPROXY".into(), cleaned);
        }
        settings
    }

    /// Adds the registries in a setting, and returns it without their logins.
    fn add(&mut self, value: &str) -> String {
        take_urls(value, |url| self.registries.add(url))
    }

    fn set(&mut self, name: String, value: String) {
        self.variables.retain(|(known, _)| *known != name);
        self.variables.push((name, value));
    }

    fn read_variable(&mut self, name: String, value: &str) {
        let upper = name.to_ascii_uppercase();
        if INDEX_VARIABLES.contains(&upper.as_str())
            || (upper.starts_with("CARGO_REGISTRIES_") && upper.ends_with("_INDEX"))
            || (upper.starts_with("NPM_CONFIG_@") && upper.ends_with(":REGISTRY"))
        {
            let cleaned = self.add(value);
            self.set(name, cleaned);
        }
    }

    /// Returns the lines that contained code may see.
    fn read_npmrc(&mut self, text: &str) -> String {
        let pairs = pairs(text);
        let mut visible = String::new();
        for (key, value) in &pairs {
            let is_private = key.starts_with(['/', '_'])
                || matches!(key.as_str(), "ca" | "ca[]" | "cafile")
                || PRIVATE_NPM_WORDS.iter().any(|word| key.to_ascii_lowercase().contains(word));
            if key == "registry" || key.ends_with(":registry") {
                visible += &format!("{key}={}\n", self.add(&expand(value)));
            } else if let Some((place, kind)) = key.rsplit_once(':').filter(|_| key.starts_with("//")) {
                let password = || {
                    let (_, password) = pairs.iter().find(|(key, _)| *key == format!("{place}:_password"))?;
                    BASE64_STANDARD.decode(expand(password)).ok()
                };
                let header = match kind {
                    "_authToken" => format!("Bearer {}", expand(value)),
                    "_auth" => format!("Basic {}", expand(value)),
                    "username" => {
                        let pair = [expand(value).into_bytes(), password().unwrap_or_default()].join(&b':');
                        format!("Basic {}", BASE64_STANDARD.encode(pair))
                    }
                    _ => continue,
                };
                // As in npm, a login holds for either scheme.
                for url in ["https", "http"].iter().filter_map(|scheme| Url::parse(&format!("{scheme}:{place}")).ok()) {
                    self.registries.add_login(&url, header.clone());
                }
            } else if !is_private && !value.contains("://") {
                visible += &format!("{key}={value}\n");
            }
        }
        visible
    }

    fn read_pip(&mut self, text: &str) {
        // An indented line goes on with the value above it.
        let text = text.replace("\r\n", "\n").replace("\n\t", "\n ");
        let mut joined = String::new();
        for line in text.lines().filter(|line| !line.trim_start().starts_with(['#', ';'])) {
            let goes_on = line.starts_with(' ') && line.trim_start().starts_with("http");
            joined.extend([if goes_on { "" } else { "\n" }, line]);
        }
        for (key, value) in joined.lines().filter_map(|line| line.split_once(['=', ':'])) {
            let name = format!("PIP_{}", key.trim().to_ascii_uppercase().replace('-', "_"));
            self.read_variable(name, value.trim());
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
                    self.add(url);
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

/// Reads a file unless contained code could have written it, and so have chosen where it may connect.
fn read_trusted(path: &Path, terms: &Containment) -> Option<String> {
    fs::metadata(path).ok().filter(|file| file.is_file() && file.len() <= LONGEST_FILE)?;
    let granted = terms.grants.iter().filter_map(|grant| match grant {
        Grant::Write(path) => Some(path),
        _ => None,
    });
    let writable: Vec<_> = terms.workspace.iter().chain(granted).collect();
    let is_open = |path: &Path| {
        writable.iter().any(|folder| path.starts_with(folder))
            && !terms.read_only.iter().chain(&terms.hidden).any(|closed| path.starts_with(closed))
    };
    if is_open(path) || is_open(&path.canonicalize().ok()?) {
        return None;
    }
    Some(String::from_utf8_lossy(&fs::read(path).ok()?).trim_start_matches('\u{feff}').to_owned())
}

/// The `key=value` lines of a file.
fn pairs(text: &str) -> Vec<(String, String)> {
    let lines = text.lines().map(str::trim).filter(|line| !line.starts_with(['#', ';']));
    let plain = |text: &str| text.trim().trim_matches(['"', '\'']).to_owned();
    lines.filter_map(|line| line.split_once('=')).map(|(key, value)| (plain(key), plain(value))).collect()
}

/// Fills in npm's `${NAME}`.
fn expand(mut value: &str) -> String {
    let mut expanded = String::new();
    while let Some((before, rest)) = value.split_once("${")
        && let Some((name, after)) = rest.split_once('}')
    {
        expanded.extend([before, &env::var(name.trim_end_matches('?')).unwrap_or_default()]);
        value = after;
    }
    expanded + value
}

/// Hands over each URL of a list, and returns the list without their logins. A URL may follow `name=` or `sparse+`.
fn take_urls(list: &str, mut take: impl FnMut(&Url)) -> String {
    let mut cleaned = list.to_owned();
    for word in list.split([' ', '\t', '\n', ',', '|']) {
        let start = ["http://", "https://"].into_iter().filter_map(|scheme| word.find(scheme)).min();
        let Some(written) = start.and_then(|start| word.get(start..)) else { continue };
        let Ok(mut url) = Url::parse(written) else {
            cleaned = cleaned.replace(written, "");
            continue;
        };
        take(&url);
        if written.contains('@') && url.set_username("").and(url.set_password(None)).is_ok() {
            cleaned = cleaned.replace(written, url.as_str());
        }
    }
    cleaned
}
