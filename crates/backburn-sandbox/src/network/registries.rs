//! The package registries that contained code may download from.

use percent_encoding::percent_decode_str;
use url::Url;

use super::origin::{Origin, is_local};
use super::upstream::basic_login;

const PUBLIC: [&str; 21] = [
    "registry.npmjs.org",
    "registry.npmjs.com",
    "registry.yarnpkg.com",
    "repo.yarnpkg.com",
    "pypi.org",
    "pypi.python.org",
    "files.pythonhosted.org",
    "crates.io",
    "index.crates.io",
    "static.crates.io",
    "repo.maven.apache.org",
    "repo1.maven.org",
    "plugins.gradle.org",
    "plugins-artifacts.gradle.org",
    "services.gradle.org",
    "rubygems.org",
    "index.rubygems.org",
    "api.nuget.org",
    "globalcdn.nuget.org",
    "repo.packagist.org",
    "packagist.org",
];
/// Hosts on which anyone can have a folder of their own, and perhaps read its logs.
const SHARED: [(&str, &str); 2] =
    [("conda.anaconda.org", "/conda-forge/"), ("storage.googleapis.com", "/proxy-golang-org-prod/")];
const GO: [&str; 2] = ["proxy.golang.org", "sum.golang.org"];
/// A Go proxy fetches a module from the host in its name, and so would carry a message to any host that is named.
const GO_SOURCES: [&str; 28] = [
    "bitbucket.org",
    "buf.build",
    "cel.dev",
    "cloud.google.com",
    "codeberg.org",
    "connectrpc.com",
    "dario.cat",
    "entgo.io",
    "filippo.io",
    "github.com",
    "gitlab.com",
    "go.etcd.io",
    "go.mongodb.org",
    "go.opencensus.io",
    "go.opentelemetry.io",
    "go.uber.org",
    "go.yaml.in",
    "golang.org",
    "gonum.org",
    "google.golang.org",
    "gopkg.in",
    "gorm.io",
    "gotest.tools",
    "honnef.co",
    "k8s.io",
    "modernc.org",
    "rsc.io",
    "sigs.k8s.io",
];

enum Paths {
    All,
    Under(&'static str),
    /// Well-known Go modules, under this path.
    Go(String),
}

pub struct Registry {
    pub origin: Origin,
    /// The user named it, and it is not one of the public ones.
    pub is_configured: bool,
    paths: Paths,
}

impl Registry {
    pub fn serves(&self, target: &str) -> bool {
        match &self.paths {
            Paths::All => true,
            Paths::Under(folder) => below(target, folder).is_some(),
            Paths::Go(folder) => below(target, folder).is_some_and(|path| {
                let path = path.strip_prefix("sumdb/sum.golang.org/").unwrap_or(&path);
                let first = path.strip_prefix("lookup/").unwrap_or(path).split(['/', '@']).next().unwrap_or_default();
                GO_SOURCES.contains(&first) || matches!(first, "tile" | "latest" | "supported")
            }),
        }
    }
}

/// The rest of a path that lies in the folder, however a server decodes it.
fn below(target: &str, folder: &str) -> Option<String> {
    let path = target.split('?').next()?.strip_prefix(folder)?;
    let path = percent_decode_str(path).decode_utf8().ok()?;
    let is_plain = !path.contains(['\\', '%', ';']) && path.split('/').all(|part| part != ".." && part != ".");
    is_plain.then(|| path.trim_start_matches('/').to_owned())
}

struct Login {
    origin: Origin,
    folder: String,
    header: String,
}

pub struct Registries {
    known: Vec<Registry>,
    logins: Vec<Login>,
}

impl Registries {
    pub fn public() -> Self {
        let hosts = PUBLIC.map(|host| (host, Paths::All)).into_iter();
        let hosts = hosts.chain(SHARED.map(|(host, folder)| (host, Paths::Under(folder))));
        let known = hosts.chain(GO.map(|host| (host, Paths::Go("/".into())))).map(|(host, paths)| Registry {
            origin: Origin { host: host.into(), port: 443, is_tls: true },
            is_configured: false,
            paths,
        });
        Self { known: known.collect(), logins: Vec::new() }
    }

    /// Files often lie beside an index rather than under it, so the whole server counts.
    pub fn add(&mut self, url: &Url) {
        self.insert(url, Paths::All);
    }

    pub fn add_go(&mut self, url: &Url) {
        self.insert(url, Paths::Go(folder_of(url)));
    }

    fn insert(&mut self, url: &Url, paths: Paths) {
        let is_on_link = |origin: &Origin| !origin.is_loopback() && origin.address().is_some_and(is_local);
        let Some(origin) = Origin::of(url).filter(|origin| !is_on_link(origin)) else { return };
        if let Some(header) = basic_login(url) {
            self.logins.push(Login { origin: origin.clone(), folder: "/".into(), header });
        }
        if self.find(&origin).is_none() {
            self.known.push(Registry { origin, is_configured: true, paths });
        }
    }

    /// A login for what lies under the URL. It makes no registry of it.
    pub fn add_login(&mut self, url: &Url, header: String) {
        if let Some(origin) = Origin::of(url).filter(|_| !header.contains(char::is_control)) {
            self.logins.push(Login { origin, folder: folder_of(url), header });
        }
    }

    pub fn find(&self, origin: &Origin) -> Option<&Registry> {
        self.known.iter().find(|registry| registry.origin.is(origin))
    }

    pub fn on_loopback(&self) -> impl Iterator<Item = &Origin> {
        self.known.iter().map(|registry| &registry.origin).filter(|origin| origin.is_loopback())
    }

    /// The user's login is for packages. npm keeps the account, with its tokens, under `-/`.
    pub fn login(&self, origin: &Origin, target: &str) -> Option<&str> {
        let covers = |login: &&Login| below(target, &login.folder).is_some_and(|path| !path.starts_with("-/"));
        let logins = self.logins.iter().filter(|login| login.origin.is(origin)).filter(covers);
        logins.max_by_key(|login| login.folder.len()).map(|login| login.header.as_str())
    }
}

fn folder_of(url: &Url) -> String {
    format!("{}/", url.path().trim_end_matches('/'))
}
