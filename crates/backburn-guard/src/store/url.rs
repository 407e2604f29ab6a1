//! A PostgreSQL URL, which prints without its password.

use std::fmt;
use std::path::PathBuf;

use percent_encoding::percent_decode_str;

#[derive(Clone, PartialEq, Eq)]
pub struct PostgresUrl(pub(super) String);

impl PostgresUrl {
    /// The user and password, the hosts and database, and the parameters. `None` if it is unclear where a password ends.
    fn parts(&self) -> Option<(Option<&str>, &str, impl Iterator<Item = &str>)> {
        let (_, rest) = self.0.split_once("://")?;
        let (login, rest) = rest.split_once('@').map_or((None, rest), |(login, rest)| (Some(login), rest));
        let (place, query) = rest.split_once('?').unwrap_or((rest, ""));
        let is_clear = !rest.contains('@') && !login.is_some_and(|login| login.contains(['/', '?']));
        is_clear.then(|| (login, place, query.split('&').filter(|pair| !pair.is_empty())))
    }

    pub(super) fn parameter(&self, wanted: &str) -> Option<String> {
        let (_, value) = self.parts()?.2.filter(|pair| name(pair) == wanted).last()?.split_once('=')?;
        Some(percent_decode_str(value).decode_utf8_lossy().into())
    }

    /// Where the store's secret is, if not in the database.
    pub(super) fn key_file(&self) -> Option<PathBuf> {
        self.parameter("keyfile").map(|path| std::path::absolute(&path).unwrap_or_else(|_| path.into()))
    }

    /// The URL less these parameters. Leaving out `password` leaves it out of the login too.
    pub(super) fn without(&self, names: &[&str]) -> Option<String> {
        let (login, place, pairs) = self.parts()?;
        let login =
            login.and_then(|login| if names.contains(&"password") { login.split(':').next() } else { Some(login) });
        let login = login.map(|login| format!("{login}@")).unwrap_or_default();
        let query = Vec::from_iter(pairs.filter(|pair| !names.contains(&name(pair).as_str()))).join("&");
        Some(format!("postgres://{login}{place}{}{query}", if query.is_empty() { "" } else { "?" }))
    }

    /// With its host left out, `user:password` stands where `host:port` should.
    fn has_numeric_ports(&self) -> bool {
        let hosts = self.parts().and_then(|(_, place, _)| place.split('/').next()).unwrap_or_default();
        let mut ports = hosts.split(',').filter_map(|host| host.rsplit(']').next()?.split_once(':'));
        ports.all(|(_, port)| port.parse::<u16>().is_ok())
    }
}

fn name(pair: &str) -> String {
    percent_decode_str(pair.split('=').next().unwrap_or_default()).decode_utf8_lossy().to_ascii_lowercase()
}

impl fmt::Display for PostgresUrl {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let shown = self.without(&["password", "sslpassword"]).filter(|_| self.has_numeric_ports());
        out.write_str(shown.as_deref().unwrap_or("postgres://…"))
    }
}

impl fmt::Debug for PostgresUrl {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        fmt::Display::fmt(self, out)
    }
}
