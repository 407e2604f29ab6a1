//! Hosts on which anyone can get an account, so that the host alone does not say who receives a request.

use std::ops::Range;

pub(super) struct SharedHost {
    /// May hold one `*`.
    host: &'static str,
    /// Paths that name an account or document, where `*` is one segment. The first that fits counts.
    /// With none that fits, the whole path and query name the receiver.
    accounts: &'static [&'static str],
    ignores_case: bool,
    /// The host whose accounts these are.
    pub home: Option<&'static str>,
}

const fn exact(host: &'static str, accounts: &'static [&'static str]) -> SharedHost {
    SharedHost { host, accounts, ignores_case: false, home: None }
}

const fn caseless(host: &'static str, accounts: &'static [&'static str]) -> SharedHost {
    SharedHost { host, accounts, ignores_case: true, home: None }
}

const fn github(host: &'static str, accounts: &'static [&'static str]) -> SharedHost {
    SharedHost { host, accounts, ignores_case: true, home: Some("github.com") }
}

const fn whole(host: &'static str) -> SharedHost {
    exact(host, &[])
}

#[rustfmt::skip]
const HOSTS: &[SharedHost] = &[
    caseless("github.com", &["orgs/*", "users/*", "sponsors/*", "apps/*", "marketplace/*/*", "user-attachments/*/*", "login/*/*", "*"]),
    github("api.github.com", &["repos/*", "users/*", "orgs/*"]), github("uploads.github.com", &["repos/*"]),
    github("raw.githubusercontent.com", &["*"]), github("codeload.github.com", &["*"]),
    caseless("gist.github.com", &["*/*"]), whole("*.githubusercontent.com"),
    caseless("gitlab.com", &["api/v4/*/*", "-/*/*", "groups/*", "users/*", "projects/*", "*"]),
    caseless("bitbucket.org", &["snippets/*", "api/*/*/*", "*"]), caseless("api.bitbucket.org", &["2.0/repositories/*"]),
    caseless("codeberg.org", &["api/v1/*/*", "*"]), caseless("git.sr.ht", &["*"]), caseless("dev.azure.com", &["*"]),
    caseless("huggingface.co", &["api/*/*", "datasets/*", "spaces/*", "collections/*", "blog/*", "*"]), whole("hf.co"),
    exact("docs.google.com", &["*/d/e/*", "*/d/*", "*/u/*/d/e/*", "*/u/*/d/*"]),
    exact("drive.google.com", &["file/d/*", "drive/folders/*"]), exact("script.google.com", &["macros/s/*"]),
    exact("sites.google.com", &["view/*", "site/*"]), exact("groups.google.com", &["g/*"]),
    whole("colab.research.google.com"), whole("translate.google.com"), whole("*.googleusercontent.com"), whole("forms.gle"),
    exact("storage.googleapis.com", &["storage/v1/b/*", "*/storage/v1/b/*", "*"]), whole("*.googleapis.com"), whole("googleapis.com"),
    exact("s3.amazonaws.com", &["*"]), exact("s3.*.amazonaws.com", &["*"]), exact("s3-*.amazonaws.com", &["*"]),
    whole("forms.office.com"), whole("forms.microsoft.com"), whole("onedrive.live.com"), whole("1drv.ms"),
    whole("dropbox.com"), whole("*.dropboxusercontent.com"), whole("app.box.com"), whole("wetransfer.com"), whole("mega.nz"),
    whole("notion.so"), whole("notion.com"), whole("airtable.com"), whole("trello.com"), whole("hackmd.io"), whole("telegra.ph"),
    caseless("medium.com", &["p/*", "m/*", "*"]), caseless("dev.to", &["*"]), whole("x.com"), whole("twitter.com"), whole("t.me"),
    exact("hooks.slack.com", &["*/*/*"]), exact("api.telegram.org", &["file/*", "*"]), whole("hooks.zapier.com"),
    whole("discord.com"), whole("*.discord.com"), whole("discordapp.com"), whole("*.discordapp.com"), whole("discord.gg"),
    whole("hook.*.make.com"), whole("maker.ifttt.com"), whole("webhook.site"), whole("ntfy.sh"), whole("smee.io"), whole("postb.in"),
    whole("formspree.io"), whole("form.typeform.com"), whole("form.jotform.com"), whole("tally.so"), whole("surveymonkey.com"),
    whole("pastebin.com"), whole("paste.ee"), whole("paste.rs"), whole("dpaste.com"), whole("dpaste.org"), whole("hastebin.com"),
    whole("rentry.co"), whole("0x0.st"), whole("transfer.sh"), whole("file.io"), whole("imgur.com"), whole("i.imgur.com"),
    whole("bit.ly"), whole("t.co"), whole("tinyurl.com"), whole("goo.gl"), whole("is.gd"), whole("web.archive.org"), whole("r.jina.ai"),
    whole("unpkg.com"), whole("cdn.jsdelivr.net"), whole("codepen.io"), whole("replit.com"),
];

/// Domains under which anyone can get a sub-domain.
const OPEN_DOMAINS: &str = "github.io gitlab.io vercel.app netlify.app pages.dev workers.dev r2.dev herokuapp.com web.app \
    firebaseapp.com appspot.com run.app cloudfunctions.net amazonaws.com s3.amazonaws.com cloudfront.net on.aws windows.net \
    blob.core.windows.net azurewebsites.net ngrok.io ngrok.app ngrok-free.app trycloudflare.com fly.dev onrender.com \
    hf.space notion.site blogspot.com wordpress.com substack.com medium.com readthedocs.io sharepoint.com atlassian.net \
    slack.com pipedream.net m.pipedream.net webhook.site githubusercontent.com googleusercontent.com";

pub(super) fn lookup(host: &str) -> Option<&'static SharedHost> {
    HOSTS.iter().find(|shared| {
        // Comparing the last letters first rules out nearly every entry at once.
        shared.host.as_bytes().last_chunk::<4>() == host.as_bytes().last_chunk::<4>()
            && (shared.host == host || (shared.host.len() > 12 && fits(shared.host, host)))
    })
}

fn fits(pattern: &str, host: &str) -> bool {
    pattern.as_bytes().last_chunk::<8>() == host.as_bytes().last_chunk::<8>()
        && pattern.split_once('*').is_some_and(|(start, end)| host.starts_with(start) && host.ends_with(end))
}

/// Whether strangers can get a sub-domain of `domain`.
pub(super) fn is_open(domain: &str) -> bool {
    let is_registry = |(first, country): (&str, &str)| {
        country.len() == 2 && matches!(first, "co" | "com" | "org" | "net" | "ac" | "or" | "ne")
    };
    domain.split_once('.').is_some_and(is_registry) || OPEN_DOMAINS.split(' ').any(|open| open == domain)
}

impl SharedHost {
    /// The start of `path` that names the account, which is put in lower case if the host ignores case.
    pub fn account(&self, path: &mut str) -> Option<Range<usize>> {
        let end = self.accounts.iter().find_map(|pattern| {
            let mut segments = path.split('/').skip(1);
            pattern.split('/').try_fold(0, |end, wanted| {
                let segment = segments.next().filter(|segment| !segment.is_empty())?;
                (wanted == "*" || wanted.eq_ignore_ascii_case(segment)).then_some(end + 1 + segment.len())
            })
        })?;
        if self.ignores_case {
            path.get_mut(..end)?.make_ascii_lowercase();
        }
        Some(0..end)
    }
}
