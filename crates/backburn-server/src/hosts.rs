//! Which hosts have reported, when, and with which version.

use std::collections::HashMap;
use std::time::Duration;

use axum::http::HeaderMap;
use backburn_core::text;
use backburn_guard::{Error, Guard};
use compact_str::CompactString;
use jiff::Timestamp;
use parking_lot::Mutex;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::access::Caller;
use crate::node::{Node, Shared};
use crate::route::Time;

const KIND: &str = "host";
const SAVE_EVERY: Duration = Duration::from_secs(5);
/// A host chooses its own name, so one token could otherwise fill the store with them.
const MAX_NAMES_A_TOKEN: usize = 1000;
const MAX_CHARS: usize = 128;

#[derive(Clone, Serialize, Deserialize, JsonSchema)]
pub(crate) struct Host {
    /// As the host gives it, or else its token's name.
    pub name: CompactString,
    pub actor: CompactString,
    /// The name of its token.
    pub token: CompactString,
    pub token_id: CompactString,
    pub version: Option<CompactString>,
    /// The front end of its latest event.
    pub via: Option<CompactString>,
    #[schemars(with = "Time")]
    pub last_seen: Timestamp,
}

/// Reports that are not yet in the store, by token and name.
#[derive(Default)]
pub(crate) struct Hosts(Mutex<HashMap<CompactString, HashMap<CompactString, Host>>>);

impl Host {
    fn key(&self) -> String {
        format!("{}/{}", self.token_id, self.name)
    }
}

impl Hosts {
    pub fn note(&self, caller: &Caller, headers: &HeaderMap, via: Option<&str>) {
        let short = |text: &str| CompactString::from(text::visible(&text::shorten(text, MAX_CHARS)));
        let header = |name| Some(short(&String::from_utf8_lossy(headers.get(name)?.as_bytes())));
        let host = Host {
            name: header("backburn-host").filter(|name| !name.is_empty()).unwrap_or_else(|| caller.name.clone()),
            actor: caller.own_actor().clone(),
            token: caller.name.clone(),
            token_id: caller.id.clone(),
            version: header("backburn-version"),
            via: via.map(short),
            last_seen: Timestamp::now(),
        };
        let mut unsaved = self.0.lock();
        let of_token = unsaved.entry(caller.id.clone()).or_default();
        if of_token.len() < MAX_NAMES_A_TOKEN {
            of_token.insert(host.name.clone(), host);
        }
    }

    pub async fn keep_saving(node: Shared) {
        loop {
            tokio::time::sleep(SAVE_EVERY).await;
            node.save_hosts().await;
        }
    }
}

/// Latest first.
pub(crate) fn stored(guard: &Guard) -> Result<Vec<Host>, Error> {
    let records = guard.records(KIND)?.into_iter();
    let mut hosts: Vec<Host> = records.filter_map(|(_, record)| serde_json::from_value(record).ok()).collect();
    hosts.sort_by_key(|host| std::cmp::Reverse(host.last_seen));
    Ok(hosts)
}

fn save(guard: &Guard, hosts: impl Iterator<Item = Host>) -> Result<(), Error> {
    let mut has_new_name = false;
    for host in hosts {
        has_new_name = has_new_name || guard.record(KIND, &host.key())?.is_none();
        guard.put_record(KIND, &host.key(), Some(serde_json::json!(host)), false)?;
    }
    let mut counts = HashMap::<_, usize>::new();
    for host in if has_new_name { stored(guard)? } else { Vec::new() } {
        let count = counts.entry(host.token_id.clone()).or_default();
        *count += 1;
        if *count > MAX_NAMES_A_TOKEN {
            guard.put_record(KIND, &host.key(), None, false)?;
        }
    }
    Ok(())
}

impl Node {
    /// If the store fails, the failure is logged and each host's next report makes up for it.
    pub async fn save_hosts(&self) {
        let unsaved = std::mem::take(&mut *self.hosts.0.lock());
        if !unsaved.is_empty() {
            _ = self.with_guard(|guard| save(guard, unsaved.into_values().flat_map(HashMap::into_values))).await;
        }
    }
}
