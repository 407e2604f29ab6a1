//! Two real nodes on one PostgreSQL, while one is killed and the database crashes.
#![allow(clippy::unwrap_used, clippy::expect_used, clippy::panic)]

#[path = "../../backburn-guard/tests/stores/cluster.rs"]
mod cluster;

use std::collections::BTreeMap;
use std::fs::File;
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::sync::RwLock;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::SeqCst;
use std::time::{Duration, Instant};

use cluster::Cluster;
use serde_json::{Value, json};

const SESSIONS: usize = 4;
const ROUNDS: usize = 24;
/// Each session has two agents, so its last few `count` calls are over this.
const LIMIT: usize = 2 * ROUNDS - 5;
const POLICY: &str = "
defaults: false
policies:
  pay: {use: risk_score, with: {threshold: 0, guard: [pay], action: ask}}
  risk: {use: risk_score, with: {points: {read: 60}, guard: [send], action: deny}}
  count: {use: limit, with: {tools: [count], calls: LIMIT}}
";

fn until<T>(what: &str, mut attempt: impl FnMut() -> Option<T>) -> T {
    let started = Instant::now();
    loop {
        match attempt() {
            Some(done) => return done,
            None => assert!(started.elapsed() < Duration::from_secs(60), "gave up waiting for {what}"),
        }
        std::thread::sleep(Duration::from_millis(5));
    }
}

struct Node {
    process: Child,
    url: String,
    admin: String,
}

impl Node {
    fn start(folder: &Path, cluster: &Cluster) -> Self {
        let home = tempfile::tempdir_in(folder).unwrap().keep();
        std::fs::write(home.join("policy.yaml"), POLICY.replace("LIMIT", &LIMIT.to_string())).unwrap();
        let output = File::create(home.join("output")).unwrap();
        let mut command = Command::new(env!("CARGO_BIN_EXE_backburn"));
        command.args(["serve", "--listen", "127.0.0.1:0", "--store", &cluster.url()]);
        command.env_clear().env("BACKBURN_HOME", &home).current_dir(&home);
        let process = command.stdin(Stdio::null()).stdout(output.try_clone().unwrap()).stderr(output).spawn().unwrap();
        let mut node = Self { process, url: String::new(), admin: String::new() };
        (node.url, node.admin) = until("a sign-in link", || {
            let printed = std::fs::read_to_string(home.join("output")).unwrap();
            assert!(node.process.try_wait().unwrap().is_none(), "{printed}");
            let mut words = printed.rsplit_once('\n')?.0.split_whitespace();
            words.find_map(|word| word.split_once("/#token=")).map(|(url, token)| (url.into(), token.into()))
        });
        node
    }
}

impl Drop for Node {
    fn drop(&mut self) {
        _ = self.process.kill();
        _ = self.process.wait();
    }
}

/// The body of a successful answer. With a `body` it is a POST.
fn request(url: &str, token: &str, key: &str, body: Option<&Value>) -> Option<Value> {
    let agent: ureq::Agent = ureq::Agent::config_builder().proxy(None).build().into();
    let request = ureq::http::Request::builder().method(if body.is_some() { "POST" } else { "GET" }).uri(url);
    let request = request.header("Authorization", format!("Bearer {token}")).header("Idempotency-Key", key);
    let request =
        request.header("Content-Type", "application/json").body(body.map(Value::to_string).unwrap_or_default());
    serde_json::from_str(&agent.run(request.unwrap()).ok()?.body_mut().read_to_string().ok()?).ok()
}

/// A host that sends each event until it has an answer, to each node in turn.
#[derive(Default)]
struct Host {
    urls: RwLock<[String; 2]>,
    token: String,
    tries: AtomicUsize,
    answered: AtomicUsize,
    unreached: AtomicUsize,
    store_failures: AtomicUsize,
}

impl Host {
    fn call(&self, session: &str, id: &str, tool: &str, arguments: Value) -> Value {
        let event = json!({"type": "tool_call", "session": session, "id": id, "tool": tool, "arguments": arguments});
        let deliver = || {
            until("a decision", || {
                let url = format!("{}/v1/events", self.urls.read().unwrap()[self.tries.fetch_add(1, SeqCst) % 2]);
                let Some(decision) = request(&url, &self.token, id, Some(&event)) else {
                    self.unreached.fetch_add(1, SeqCst);
                    return None;
                };
                if decision.to_string().contains("the store of the server failed") {
                    assert_eq!(decision["verdict"], "deny");
                    self.store_failures.fetch_add(1, SeqCst);
                    return None;
                }
                Some(decision)
            })
        };
        let decision = deliver();
        // As if the answer had been lost on its way.
        if self.answered.fetch_add(1, SeqCst).is_multiple_of(3) {
            assert_eq!(deliver(), decision);
        }
        decision
    }

    fn until_more(&self, counter: &AtomicUsize, more: usize) {
        let wanted = counter.load(SeqCst) + more;
        until("the agents", || (counter.load(SeqCst) >= wanted).then_some(()));
    }
}

#[test]
fn no_answered_event_is_lost_or_counted_twice_when_a_node_and_the_database_die() {
    let (cluster, folder) = (Cluster::new(), tempfile::tempdir().unwrap());
    let steady = Node::start(folder.path(), &cluster);
    let admin = |path: &str, body: Option<Value>| {
        until(path, || request(&format!("{}/v1/{path}", steady.url), &steady.admin, "none", body.as_ref()))
    };
    let token = admin("tokens", Some(json!({"name": "ann", "role": "host"})))["token"].as_str().unwrap().into();
    let doomed = Node::start(folder.path(), &cluster);
    let host = &Host { urls: RwLock::new([steady.url.clone(), doomed.url.clone()]), token, ..Host::default() };

    // By call id.
    let mut verdicts = BTreeMap::new();
    let mut approvals = Vec::new();
    for (session, round) in (0..SESSIONS).flat_map(|session| (0..ROUNDS).map(move |round| (session, round))) {
        let id = format!("ask/{session}/{round}");
        let asked = host.call(&format!("s{session}"), &id, "pay", json!({"invoice": round}));
        approvals.push(format!("approvals/{}", asked["approval"]["id"].as_str().unwrap()));
        admin(approvals.last().unwrap(), Some(json!({"granted": true})));
        verdicts.insert(id, asked["verdict"].clone());
    }

    // The agents are kept from running so far ahead that they finish before the trouble has begun.
    let open_rounds = &AtomicUsize::new(ROUNDS / 3);
    let _replacement = std::thread::scope(|scope| {
        let agent = |number: usize| {
            let (session, mut verdicts) = (number / 2, Vec::new());
            for round in 0..ROUNDS {
                until("the next round", || (round < open_rounds.load(SeqCst)).then_some(()));
                let (shared, own) = (format!("s{session}"), format!("own{number}-{round}"));
                for (place, tool) in [(&own, "read"), (&shared, "count"), (&shared, "pay"), (&own, "send")] {
                    let id = format!("{tool}/{session}/{round}/{number}");
                    let decision = host.call(place, &id, tool, json!({"invoice": round}));
                    verdicts.push((id, decision["verdict"].clone()));
                }
            }
            verdicts
        };
        let agents = Vec::from_iter((0..2 * SESSIONS).map(|number| scope.spawn(move || agent(number))));
        let open_more = || {
            open_rounds.fetch_add(ROUNDS / 3, SeqCst);
            host.until_more(&host.answered, 20);
        };
        host.until_more(&host.answered, 20);
        drop(doomed);
        until("a call to the dead node", || (host.unreached.load(SeqCst) > 0).then_some(()));
        let replacement = Node::start(folder.path(), &cluster);
        host.urls.write().unwrap()[1].clone_from(&replacement.url);

        open_more();
        cluster.crash();
        open_rounds.store(ROUNDS, SeqCst);
        host.until_more(&host.tries, 40);
        cluster.start();
        verdicts.extend(agents.into_iter().flat_map(|agent| agent.join().unwrap()));
        replacement
    });
    assert!(host.store_failures.load(SeqCst) > 0, "no event met the dead database");

    let entries = admin("log?type=tool_call&limit=10000", None)["entries"].as_array().unwrap().clone();
    let logged = entries.iter().map(|entry| (entry["id"].as_str().unwrap().to_owned(), entry["verdict"].clone()));
    assert_eq!(entries.len(), SESSIONS * ROUNDS * 9);
    assert_eq!(BTreeMap::from_iter(logged), verdicts);

    let allowed =
        |start: &str| verdicts.iter().filter(|(id, verdict)| id.starts_with(start) && *verdict == "allow").count();
    assert_eq!([allowed("read/"), allowed("send/")], [2 * SESSIONS * ROUNDS, 0]);
    for session in 0..SESSIONS {
        assert_eq!(allowed(&format!("count/{session}/")), LIMIT);
        (0..ROUNDS).for_each(|round| assert_eq!(allowed(&format!("pay/{session}/{round}/")), 1));
        assert_eq!(admin(&format!("sessions/ann%2Fs{session}"), None)["session"]["calls"], 5 * ROUNDS);
    }
    approvals.iter().for_each(|approval| assert_eq!(admin(approval, None)["status"], "used"));
}
