//! Many processes on one store, and processes that die.
#![allow(clippy::unwrap_used, clippy::expect_used, clippy::panic)]

mod cli_support;

use std::io::{BufRead, BufReader, Write};

use cli_support::{Machine, call};
use serde_json::json;

fn policy(points: u32, threshold: u32) -> String {
    let with = format!("{{points: {{work: {points}}}, threshold: {threshold}, guard: [work], action: deny}}");
    format!("defaults: false\npolicies: {{risk: {{use: risk_score, with: {with}}}}}")
}

fn score(machine: &Machine) -> u64 {
    machine.json(&["log", "-n", "1"])[0]["changes"][0]["to"].as_u64().unwrap()
}

#[test]
fn thirty_two_processes_that_each_add_three_points_leave_ninety_six() {
    let machine = Machine::new(&policy(3, 1000));
    let mut children: Vec<_> = (0..32).map(|_| machine.start(&["eval"])).collect();
    for (number, child) in children.iter_mut().enumerate() {
        child.stdin.take().unwrap().write_all(call(number, "work", &json!({})).as_bytes()).unwrap();
    }
    for output in children.into_iter().map(|child| child.wait_with_output().unwrap()) {
        assert!(output.stdout.starts_with(br#"{"verdict":"allow""#), "{output:?}");
    }
    assert_eq!(score(&machine), 96);
}

#[test]
fn a_limit_of_two_denies_the_third_process() {
    let machine = Machine::new(&policy(1, 2));
    let verdicts = [1, 2, 3].map(|id| machine.eval(call(id, "work", &json!({})))[0]["verdict"].clone());
    assert_eq!(verdicts, ["allow", "allow", "deny"]);
}

#[test]
fn kill_9_at_random_moments_loses_no_answered_event() {
    let machine = Machine::new(&policy(1, 1_000_000));
    let (mut seed, mut counted) = (7_u64, 0);
    for _ in 0..25 {
        seed = seed.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
        let mut child = machine.start(&["eval"]);
        let (mut input, mut answers) =
            (child.stdin.take().unwrap(), BufReader::new(child.stdout.take().unwrap()).lines());
        let conversation = std::thread::spawn(move || {
            let mut exchange =
                |id: &u64| input.write_all(call(id, "work", &json!({})).as_bytes()).is_ok() && answers.next().is_some();
            (0..).take_while(|id| exchange(id)).count() as u64
        });
        std::thread::sleep(std::time::Duration::from_micros((seed >> 33) % 80_000));
        child.kill().unwrap();
        child.wait().unwrap();
        let answered = conversation.join().unwrap();

        machine.eval(call("probe", "work", &json!({})));
        let gained = score(&machine) - 1 - counted;
        assert!((answered..=answered + 1).contains(&gained), "{answered} were answered and {gained} counted");
        counted += gained + 1;
    }
    assert!(counted > 50, "the processes never got to work");
    assert_eq!(machine.json(&["log"]).as_array().unwrap().len() as u64, counted);
}
