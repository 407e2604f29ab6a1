//! PostgreSQL under races, restarts and slow commits.

use std::time::Duration;

use backburn_guard::Verdict::{Allow, Deny};
use serde_json::json;

use crate::cluster::{Cluster, PASSWORD};
use crate::{Team, at_once, builder, call, decision};

#[test]
fn nodes_that_start_together_share_one_store_and_key() {
    let (cluster, folder) = (Cluster::new(), tempfile::tempdir().unwrap());
    let nodes = at_once(6, |_| builder(folder.path(), &cluster.url()).open().unwrap());
    let id = decision(nodes[0].submit(&call("s", "pay", json!({})))).approval.unwrap().id;
    nodes.iter().for_each(|node| assert_eq!(node.approval(&id).unwrap().event.session, "s"));
}

#[test]
fn guarantee_5_a_dead_database_denies_and_nothing_is_lost_when_it_is_back() {
    let cluster = Cluster::new();
    let team = Team::on(|_| cluster.url());
    assert_eq!(team.call(1, "other", "look").verdict, Allow);
    assert_eq!(team.call(0, "s", "read").verdict, Allow);
    cluster.crash();
    let denied = team.call(0, "s", "look");
    assert_eq!(denied.verdict, Deny);
    let told = denied.explain();
    assert!(told.contains("the store of the server failed"), "{told}");
    assert!(!told.contains("127.0.0.1") && !told.contains(PASSWORD), "{told}");
    cluster.start();
    for node in 0..2 {
        assert_eq!(["look", "send"].map(|tool| team.call(node, "s", tool).verdict), [Allow, Deny]);
    }
}

/// Holds the commits of session `slow` back, after their log rows have numbers, while `meanwhile` runs.
fn with_a_slow_commit(cluster: &Cluster, team: &Team, meanwhile: impl FnOnce(&dyn Fn())) {
    cluster.sql(
        "CREATE TABLE go ();
        CREATE FUNCTION stall() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
            WHILE NOT EXISTS (SELECT FROM go) LOOP PERFORM pg_sleep(0.01); END LOOP; RETURN NULL; END $$;
        CREATE TRIGGER stall AFTER INSERT ON backburn.log FOR EACH ROW WHEN (NEW.root = 'slow') EXECUTE FUNCTION stall()",
    );
    std::thread::scope(|scope| {
        scope.spawn(|| assert_eq!(team.call(0, "slow", "look").verdict, Allow));
        until_one_waits(cluster, "PgSleep");
        meanwhile(&|| _ = cluster.sql("INSERT INTO go DEFAULT VALUES"));
    });
}

fn until_one_waits(cluster: &Cluster, event: &str) {
    let query = format!("SELECT count(*) FROM pg_stat_activity WHERE wait_event = '{event}'");
    let mut tries = (0..200).inspect(|_| std::thread::sleep(Duration::from_millis(20)));
    assert!(tries.any(|_| cluster.sql(&query) != "0"), "nothing waits for {event}");
}

#[test]
fn a_slow_commit_holds_up_no_other_session_and_is_not_skipped_in_the_log() {
    let cluster = Cluster::new();
    let team = Team::on(|_| cluster.url());
    team.call(0, "first", "look");
    with_a_slow_commit(&cluster, &team, |release| {
        assert_eq!(team.call(1, "quick", "look").verdict, Allow);
        std::thread::scope(|scope| {
            let reader = scope.spawn(|| team.node(1).log_after(None, 0, 10).unwrap());
            until_one_waits(&cluster, "advisory");
            release();
            let roots = Vec::from_iter(reader.join().unwrap().into_iter().map(|row| row.root));
            assert_eq!(roots, ["first", "slow", "quick"]);
        });
    });
}

#[test]
fn a_decision_on_a_known_session_is_one_statement() {
    let cluster = Cluster::new();
    cluster.sql("ALTER DATABASE postgres SET log_statement = 'all'");
    let team = Team::on(|_| cluster.url());
    let statements = || {
        let log = std::fs::read_to_string(cluster.folder().join("log")).unwrap();
        log.matches("LOG:  execute").count() + log.matches("LOG:  statement").count()
    };
    let cost = |node| {
        let before = statements();
        assert_eq!(team.call(node, "s", "own").verdict, Allow);
        statements() - before
    };
    _ = [0, 1, 0].map(cost);
    assert_eq!([0, 0, 1, 0].map(cost), [1, 1, 2, 2]);
}

#[test]
fn a_newer_foreign_or_replaced_database_is_refused() {
    let (cluster, folder) = (Cluster::new(), tempfile::tempdir().unwrap());
    let refusal = || builder(folder.path(), &cluster.url()).open().err().unwrap().to_string();
    let team = Team::on(|_| cluster.url());
    cluster.sql("UPDATE backburn.meta SET format = 2");
    assert!(refusal().contains("its format is version 2"));
    cluster.sql("DROP SCHEMA backburn CASCADE; CREATE SCHEMA backburn; CREATE TABLE backburn.theirs ()");
    assert!(refusal().contains("another program's"));
    cluster.sql("DROP TABLE backburn.theirs");
    Team::on(|_| cluster.url());
    cluster.crash();
    cluster.start();
    assert!(team.call(0, "s", "look").explain().contains("replaced"));
}
