//! The names that an entry lists for one kind of target, and whether a target is among them.

use std::path::{Component, Path, PathBuf};

use super::entry::List;
use super::touch::{Kind, Touch, record_id};
use crate::problem::Problem;
use crate::rules::Case;
use crate::{glob, targets, text};

/// Ordered by how much of a target the names take in.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Fit {
    Outside,
    Unknown,
    Inside,
}

pub struct Patterns {
    pub kind: Kind,
    list: List,
    names: Vec<String>,
}

fn has_wildcard(name: &str) -> bool {
    name.contains(['*', '?'])
}

/// A variable or a `{a,b}` list, which would be compared as it stands and match nothing.
fn needs_shell(path: &str) -> bool {
    let braced = path.split('{').skip(1).filter_map(|rest| rest.split_once('}'));
    path.starts_with('$') || path.contains("${") || braced.into_iter().any(|(inside, _)| inside.contains(','))
}

fn canonical(kind: Kind, written: &str) -> Option<String> {
    let written = written.trim();
    // A stand-in lets a pattern through the same reading as the names that it has to match.
    let through =
        |read: fn(&str) -> Option<String>| Some(read(&written.replace('*', "0star0"))?.replace("0star0", "*"));
    match kind {
        _ if written.is_empty() => None,
        _ if written == "*" => Some(written.into()),
        Kind::Repository => through(targets::repository),
        // Only sites are compared, so a link to one page would stand for all the others.
        Kind::Host if written.contains('/') || !written.is_ascii() => through(|link| {
            targets::link(link.trim_end_matches("/0star0")).filter(|link| link.is_bare).map(|link| link.site)
        }),
        Kind::Host => Some(written.to_ascii_lowercase().trim_start_matches("www.").trim_end_matches('.').into()),
        Kind::Branch => Some(written.trim_start_matches("refs/heads/").into()),
        Kind::Id => Some(record_id(written).into()),
        Kind::Name => Some(targets::name(written)),
        Kind::Skill => Some(written.trim_start_matches('/').into()),
        Kind::Address => written.contains('@').then(|| written.into()),
        Kind::Path | Kind::Directory if needs_shell(written) => None,
        Kind::Path | Kind::Directory | Kind::Command => Some(written.into()),
    }
}

impl Patterns {
    pub fn read(kind: Kind, written: &[String], list: List) -> Result<Self, Problem> {
        let read = |name: &String| {
            canonical(kind, name).ok_or_else(|| {
                let help = match kind {
                    Kind::Repository => "write `owner/name`, `owner/*` or a URL",
                    Kind::Address => "write `name@example.com` or `*@example.com`",
                    Kind::Host => "write a whole site, such as `example.com` or `*.example.com`",
                    Kind::Path | Kind::Directory => "write each path out: only `~`, `*` and `?` are expanded",
                    _ => "write a name, or a pattern with `*`",
                };
                Problem::new(format!("{} is no {}", text::quote(name), kind.name())).help(help).under(&[kind.name()])
            })
        };
        Ok(Self { kind, list, names: written.iter().map(read).collect::<Result<_, _>>()? })
    }

    pub fn shown(&self) -> impl Iterator<Item = &str> {
        self.names.iter().map(String::as_str)
    }

    pub fn fit(&self, touch: &Touch, case: &Case) -> Fit {
        if self.names.iter().any(|name| name == "*") {
            return Fit::Inside;
        }
        if self.names.is_empty() {
            return Fit::Outside;
        }
        if !touch.is_known {
            return Fit::Unknown;
        }
        if !matches!(self.kind, Kind::Path | Kind::Directory) {
            return if self.names.iter().any(|name| self.names_value(name, &touch.value)) {
                Fit::Inside
            } else {
                Fit::Outside
            };
        }
        let Some(target) = touch.target else { return Fit::Unknown };
        let is_tree = target.is_recursive && target.is_folder;
        let fit = |place: &PathBuf| self.names.iter().map(|name| self.fit_place(name, place, is_tree, case)).max();
        // A path may lead to several places: each must be allowed, and none refused.
        let fits = target.resolved.iter().filter_map(fit);
        if self.list == List::Only { fits.min() } else { fits.max() }.unwrap_or(Fit::Unknown)
    }

    fn names_value(&self, name: &str, value: &str) -> bool {
        match self.kind {
            Kind::Id | Kind::Branch if !has_wildcard(name) => name == value,
            Kind::Host => {
                let host = value.split('/').next().unwrap_or(value);
                // A refused host is refused on every port. A site's name has lost its `www.`, which `*.` would match.
                let is_refused = || {
                    let bare = host.rsplit_once(':').filter(|(_, port)| port.parse::<u16>().is_ok());
                    let bare = bare.map_or(host, |(bare, _)| bare);
                    glob::matches(name, bare) || glob::matches(name, &format!("www.{bare}"))
                };
                glob::matches(name, host)
                    || name.contains('/') && glob::matches(name, value)
                    || self.list == List::Never && is_refused()
            }
            // One more argument must not get a refused command through.
            Kind::Command if self.list == List::Never && !name.ends_with('*') => {
                glob::matches(name, value) || glob::matches(&format!("{name} *"), value)
            }
            Kind::Skill if self.list == List::Never => match (name.rsplit_once(':'), value.rsplit_once(':')) {
                (Some((_, bare)), None) if !has_wildcard(bare) => glob::matches(bare, value),
                (None, Some((_, bare))) => glob::matches(name, bare) || glob::matches(name, value),
                _ => glob::matches(name, value),
            },
            // A search of all that an owner has takes in each refused repository of theirs.
            Kind::Repository if self.list == List::Never && value.ends_with("/*") => {
                let owners = name.rsplit_once('/').zip(value.strip_suffix("/*"));
                glob::matches(name, value) || owners.is_some_and(|((refused, _), owner)| glob::matches(refused, owner))
            }
            // Without this, `acme*` would take in any host that starts so.
            Kind::Repository
                if self.list == List::Only && !name.split('/').next().is_some_and(|first| first.contains('.')) =>
            {
                value.matches('/').count() == 1 && glob::matches(name, value)
            }
            _ => glob::matches(name, value),
        }
    }

    fn fit_place(&self, name: &str, place: &Path, is_tree: bool, case: &Case) -> Fit {
        let (bases, rest): (Vec<&Path>, _) = match name.strip_prefix('~') {
            Some(rest) if rest.is_empty() || rest.starts_with('/') => {
                (case.answers.home.as_deref().into_iter().collect(), rest.trim_start_matches('/'))
            }
            _ if name.starts_with('/') => (vec![Path::new("/")], name),
            _ if case.answers.workspace.is_empty() => {
                (case.answers.directory.iter().map(PathBuf::as_path).collect(), name)
            }
            _ => (case.answers.workspace.iter().map(PathBuf::as_path).collect(), name),
        };
        // `*` crosses folders already, and `**/` may stand for none. To allow, it must end where a folder does.
        let forms: &[&str] = if self.list == List::Only && rest.contains("**/") { &["", "*/"] } else { &["*"] };
        let patterns = bases.iter().flat_map(|base| forms.iter().map(|form| joined(base, &rest.replace("**/", form))));
        let fits = patterns.map(|pattern| self.fit_beneath(&pattern, place, is_tree));
        fits.max().unwrap_or(Fit::Unknown)
    }

    fn fit_beneath(&self, pattern: &Path, place: &Path, is_tree: bool) -> Fit {
        let written = pattern.to_string_lossy();
        let is_wild = has_wildcard(&written);
        if self.list == List::Only && !is_wild {
            return if place.starts_with(pattern) { Fit::Inside } else { Fit::Outside };
        }
        if place.ancestors().any(|folder| glob::matches(&written, &folder.to_string_lossy())) {
            return Fit::Inside;
        }
        if self.list == List::Only || !is_tree {
            return Fit::Outside;
        }
        let fixed = pattern.ancestors().find(|folder| !has_wildcard(&folder.to_string_lossy())).unwrap_or(pattern);
        let holds_fixed = fixed.ancestors().any(|folder| folder.as_os_str().eq_ignore_ascii_case(place));
        match is_wild {
            false if holds_fixed => Fit::Inside,
            true if holds_fixed || place.starts_with(fixed) => Fit::Unknown,
            _ => Fit::Outside,
        }
    }
}

fn joined(base: &Path, rest: &str) -> PathBuf {
    let mut path = base.to_path_buf();
    for component in Path::new(rest).components() {
        match component {
            Component::ParentDir => _ = path.pop(),
            Component::Normal(name) => path.push(name),
            _ => {}
        }
    }
    path
}
