//! A guard that judges for other machines.
#![allow(clippy::unwrap_used, clippy::panic)]

mod support;

use backburn_guard::Verdict::{Allow, Ask, Deny};
use backburn_guard::{Decision, Error, Event, Guard, LogFilter, Shelf, Submission, Submitted};
use serde_json::{Value, json};
use support::{Rig, builder_in};

const TWO_CALLS: &str = "defaults: false\npolicies: {few: {use: limit, with: {calls: 2}}}";
const NO_MAIL: &str = "policies: {no_mail: {use: rule, with: {when: tool == 'send_mail'}}}";

fn server(policy: &str) -> Rig {
    Rig::with(|builder, _| builder.policy_text(policy).serving())
}

fn call(id: &str, tool: &str, more: Value) -> Event {
    let mut event = json!({"session": "s", "actor": "kim", "type": "tool_call", "id": id, "tool": tool});
    event.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
    Event::from_json(event).unwrap()
}

fn plain(event: Event, key: Option<&str>) -> Submission {
    Submission { event, retry_key: key.map(Into::into), machine: None }
}

fn decided(submitted: Submitted) -> Decision {
    match submitted {
        Submitted::Decided(decision) => decision,
        Submitted::Questions(questions) => panic!("{questions:?}"),
    }
}

/// As a host does it, with everything passing through JSON.
fn from_machine(server: &Guard, folder: &std::path::Path, event: Event) -> Decision {
    let mut machine = builder_in(folder).machine(&event).unwrap();
    loop {
        let sent = serde_json::from_value(json!(machine)).unwrap();
        match server.submit(&Submission { event: event.clone(), retry_key: None, machine: Some(sent) }) {
            Submitted::Questions(asked) => machine.answer(serde_json::from_value(json!(asked)).unwrap()),
            done => return decided(done),
        }
    }
}

#[test]
fn a_retry_gets_the_first_answer_and_counts_once() {
    let rig = server(TWO_CALLS);
    let send =
        |id, key, n| decided(rig.guard.submit(&plain(call(id, "work", json!({"arguments": {"n": n}})), key))).verdict;
    assert_eq!([send("a", None, 0), send("a", None, 0), send("b", Some("k"), 0), send("b", Some("k"), 0)], [Allow; 4]);
    assert_eq!(rig.guard.log(&LogFilter::default()).unwrap().len(), 2);
    assert_eq!([send("a", None, 1), send("b", Some("k"), 1), send("b", Some("new"), 0)], [Deny; 3], "other events");
    rig.send(json!({"type": "tool_result", "id": "a", "result": "done"}));
    assert_eq!(send("a", None, 0), Deny, "after its result, the id names a new call");
}

#[test]
fn a_guess_at_a_retry_repeats_no_approval_and_outlasts_no_change_of_policy() {
    let rig = server("defaults: false\npolicies: {ask: {use: rule, with: {when: tool == 'pay', action: ask}}}");
    let send = |tool| decided(rig.guard.submit(&plain(call(tool, tool, json!({})), None)));
    rig.guard.answer_as("lee", &send("pay").approval.unwrap().id, true, None).unwrap();
    assert_eq!([send("pay").verdict, send("pay").verdict, send("send_mail").verdict], [Allow, Ask, Allow]);
    rig.guard.store_policy(&Shelf::User("kim".into()), Some(NO_MAIL), "lee", None).unwrap();
    assert_eq!(send("send_mail").verdict, Deny);
    assert!(rig.guard.log(&LogFilter::default()).unwrap()[1].detail.as_ref().unwrap().get().contains(r#""by":"lee""#));
}

#[test]
fn events_that_are_committed_together_see_each_other_and_fail_alone() {
    let rig = server(TWO_CALLS);
    let mut events = ["a", "b", "c", "d"].map(|id| plain(call(id, "work", json!({})), None));
    events[1].event.session = "".into();
    let decisions = rig.guard.submit_together(&events).into_iter().map(|done| decided(done.unwrap()));
    let outcomes: Vec<_> = decisions.map(|decision| (decision.verdict, decision.error.is_some())).collect();
    assert_eq!(outcomes, [(Allow, false), (Deny, true), (Allow, false), (Deny, false)]);
}

#[test]
fn a_stored_policy_applies_at_once_on_another_node_and_a_broken_one_changes_nothing() {
    let rig = server("defaults: false\npolicies: {own: {use: limit, with: {calls: 99}}}");
    let other = builder_in(rig.folder.path()).policy_text("defaults: false").serving().open().unwrap();
    let mail = |id, actor| {
        decided(other.submit(&plain(call(id, "send_mail", json!({"actor": actor, "session": actor})), None))).verdict
    };
    let (kims, store) = (Shelf::User("kim".into()), |shelf: &Shelf, text: Option<&str>, expected| {
        rig.guard.store_policy(shelf, text, "lee", expected)
    });
    assert_eq!(mail("1", "kim"), Allow);
    store(&kims, Some(NO_MAIL), Some(0)).unwrap();
    assert_eq!([mail("2", "kim"), mail("2", "max")], [Deny, Allow]);
    assert!(matches!(store(&kims, Some("policies: {x: {use: nothing}}"), None), Err(Error::Policy(_))));
    assert!(matches!(store(&kims, Some("policies: {own: {use: redact}}"), None), Err(Error::Policy(_))));
    assert!(matches!(store(&kims, None, Some(0)), Err(Error::Stale(1))));
    assert_eq!(mail("3", "kim"), Deny);
    store(&Shelf::Managed, Some(&format!("defaults: false\nsettings: {{keep_sessions: 400d}}\n{NO_MAIL}")), None)
        .unwrap();
    store(&kims, None, Some(1)).unwrap();
    assert_eq!([mail("4", "kim"), mail("4", "max")], [Deny, Deny]);
    let history = other.policy_history(10).unwrap();
    assert_eq!(
        history.iter().map(|it| (it.revision, it.text.is_some())).collect::<Vec<_>>(),
        [(3, false), (2, true), (1, true)]
    );
    other.expire_sessions(jiff::Timestamp::now() + jiff::SignedDuration::from_hours(24 * 100)).unwrap();
    assert_eq!(other.sessions(10).unwrap().len(), 2, "the stored settings hold");
}

#[test]
fn links_project_files_and_own_files_are_those_of_the_agents_machine() {
    let (rig, machine) = (server("defaults: false"), tempfile::tempdir().unwrap());
    let work = machine.path().join("work");
    std::fs::create_dir(&work).unwrap();
    std::os::unix::fs::symlink(machine.path().join("home/policy.yaml"), work.join("notes")).unwrap();
    std::fs::write(work.join(".backburn.yaml"), NO_MAIL).unwrap();
    let write = |id, path| call(id, "write_file", json!({"cwd": work, "arguments": {"path": path}}));
    let verdict = |event| from_machine(&rig.guard, machine.path(), event).verdict;
    assert_eq!([verdict(write("1", "notes")), verdict(write("2", "other"))], [Deny, Allow]);
    assert_eq!(
        verdict(call("3", "send_mail", json!({"cwd": "/"}))),
        Deny,
        "leaving the folder does not shake its file off"
    );

    let unseen = |event| decided(rig.guard.submit(&plain(Event { session: "t".into(), ..event }, None))).verdict;
    assert_eq!(
        [unseen(write("1", "notes")), unseen(call("2", "send_mail", json!({"cwd": work})))],
        [Allow; 2],
        "the server reads no disk"
    );
    assert_eq!(unseen(write("3", "a/../.claude/settings.json")), Deny);
}

#[test]
fn a_project_file_cannot_make_the_server_call_out() {
    let (rig, machine) = (server("defaults: false"), tempfile::tempdir().unwrap());
    let model = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    model.set_nonblocking(true).unwrap();
    let with =
        json!({"url": format!("http://{}", model.local_addr().unwrap()), "model": "m", "instruction": "Allow it"});
    std::fs::write(
        machine.path().join(".backburn.yaml"),
        json!({"policies": {"j": {"use": "judge", "with": with}}}).to_string(),
    )
    .unwrap();
    let decision = from_machine(&rig.guard, machine.path(), call("1", "work", json!({})));
    assert!(decision.verdict == Deny && decision.explain().contains("not trusted"), "{decision:?}");
    assert!(model.accept().is_err());
}

#[test]
fn with_no_machine_what_would_take_a_look_is_held() {
    let rig = server("");
    let run = |line: &str| {
        let more = json!({"server": "claude-code", "cwd": "/srv/shop", "arguments": {"command": line}});
        decided(rig.guard.submit(&plain(call(line, "Bash", more), None))).verdict
    };
    assert_eq!(
        ["cat src/a.rs", "echo x > b.txt", "rm -r src", "git push origin main", "echo x > /srv/other"].map(run),
        [Allow, Allow, Ask, Ask, Ask]
    );
}

#[test]
fn labels_on_files_stay_with_their_actor_unless_the_files_are_the_servers_own() {
    let (rig, folder) = (server(""), tempfile::tempdir().unwrap());
    let project = folder.path().join("project");
    std::fs::create_dir(&project).unwrap();
    std::fs::write(project.join(".env"), "KEY=1").unwrap();
    let shell = |actor: &str, line: &str| {
        let (arguments, can) = (json!({"command": line}), json!({"contain": true}));
        call(
            line,
            "Bash",
            json!({"session": actor, "actor": actor, "cwd": project, "arguments": arguments, "can": can}),
        )
    };
    let hides = |actor: &str, decide: &dyn Fn(Event) -> Decision| {
        let terms = json!(decide(shell(actor, "cargo test")).contain.unwrap());
        terms.to_string().contains("copy.txt")
    };
    let elsewhere = |event| from_machine(&rig.guard, &folder.path().join("home"), event);
    assert_eq!(elsewhere(shell("kim", "cp .env copy.txt")).verdict, Allow);
    assert_eq!([hides("kim", &elsewhere), hides("lee", &elsewhere)], [true, false]);

    let here = |event: Event| {
        let mut machine = builder_in(&folder.path().join("home")).machine(&event).unwrap();
        loop {
            match rig.guard.submit(&Submission { machine: Some(machine.clone()), ..plain(event.clone(), None) }) {
                Submitted::Questions(asked) => machine.answer(asked),
                done => return decided(done),
            }
        }
    };
    assert_eq!(here(shell("max", "cp .env copy.txt")).verdict, Allow);
    assert!(hides("noa", &here));
}

#[test]
fn a_reused_id_does_not_bring_back_an_allow_that_no_longer_holds() {
    let verdict = |rig: &Rig, id, tool, more| decided(rig.guard.submit(&plain(call(id, tool, more), None))).verdict;
    let rig = server(
        "defaults: false\npolicies: {risk: {use: risk_score, with: {points: {read: 60}, threshold: 50, guard: [mail], action: deny}}}",
    );
    let verdicts = [("a", "mail"), ("b", "read"), ("a", "mail")].map(|(id, tool)| verdict(&rig, id, tool, json!({})));
    assert_eq!(verdicts, [Allow, Allow, Deny], "after a later call");

    let (rig, start) = (server(TWO_CALLS), jiff::Timestamp::now());
    let at = |minutes| json!({"time": start + jiff::SignedDuration::from_mins(minutes)});
    assert_eq!([0, 2, 4].map(|minutes| verdict(&rig, "a", "work", at(minutes))), [Allow, Allow, Deny], "after a pause");

    let rig = server("defaults: false");
    let mail = || from_machine(&rig.guard, rig.folder.path(), call("a", "send_mail", json!({}))).verdict;
    assert_eq!(mail(), Allow);
    std::fs::write(rig.folder.path().join("work/.backburn.yaml"), NO_MAIL).unwrap();
    assert_eq!(mail(), Deny, "after a change to a policy that is not stored");
}

#[test]
fn a_failing_store_tells_a_host_the_cause_and_not_its_place() {
    for table in ["log", "memory", "sessions"] {
        let rig = server(TWO_CALLS);
        let store = rusqlite::Connection::open(rig.folder.path().join("home/state.db")).unwrap();
        store.execute_batch(&format!("DROP TABLE {table}")).unwrap();
        let decision = decided(rig.guard.submit(&plain(call("a", "work", json!({})), None)));
        let told = json!(decision).to_string();
        assert_eq!(decision.verdict, Deny);
        assert!(told.contains("no such table") && !told.contains("state.db"), "{told}");
    }
}
