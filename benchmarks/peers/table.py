"""Checks that all engines agree, times them, and prints the tables. Start it with `run`, which isolates the peers."""

import gc
import random
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from importlib.metadata import version
from itertools import islice
from pathlib import Path

from engines import ENGINES, Backburn, Cedar, Dogwood, Omnigent, OmnigentPerEvent, StoredBackburn, Toolkit
from workload import Engine, Rule, Script, rules

POLICIES = (1, 10)
LENGTHS = (10, 100, 1_000, 10_000)
ROUNDS, BATCH = 5, 10
FLAT = 1.25

# Seconds a decision, by engine, number of policies and length of session.
Times = dict[tuple[type[Engine], int, int], float]


def check_verdicts(engine: Engine, policies: list[Rule]) -> None:
    """Two sessions at once, in a seeded order, with a send before and after each of a policy's first three reads."""
    sessions = [(engine.start(), Script()) for _ in range(2)]
    turns = [(session, rule) for session in sessions for rule in policies] * 3
    random.Random(0).shuffle(turns)
    for (session, script), rule in turns:
        engine.check(session, [script.call(rule, sends) for sends in (True, False, True)])


def check_syncs() -> str:
    with tempfile.NamedTemporaryFile() as trace:
        strace = ["strace", "--follow-forks", "--seccomp-bpf", "--trace=fsync,fdatasync", f"--output={trace.name}"]
        script = [sys.executable, str(Path(__file__).with_name("syncs.py")), trace.name]
        return subprocess.run(strace + script, check=True, stdout=subprocess.PIPE, text=True).stdout


def batches(engine: Engine, rule: Rule, length: int) -> Iterator[float]:
    """Times batches in a session of this length, and starts another when it has grown by a tenth."""
    while True:
        session, script = engine.start(), Script()
        engine.fill(session, script.take_turns(rule, length))
        while script.length < length + length // 10:
            calls = script.take_turns(rule, BATCH)
            requests = [engine.request(session, call) for call in calls]
            started = time.perf_counter()
            verdicts = engine.allows(session, requests)
            elapsed = time.perf_counter() - started
            engine.compare(calls, verdicts)
            yield elapsed


def one_round(timings: Iterator[float], calls: int) -> float:
    """A mean, so that checkpoints count."""
    return sum(islice(timings, calls // BATCH)) / calls


def measure(engines: dict[tuple[type[Engine], int], Engine]) -> Times:
    cells = {
        (kind, count, length): batches(engine, rules(count)[count // 2], length)
        for (kind, count), engine in engines.items()
        for length in LENGTHS
        if length <= kind.longest_session
    }
    # The collector would walk every peer's modules, at the cost of whichever engine is running.
    gc.freeze()
    # The engines take turns, so that a change in the machine's load falls on all.
    rounds = [
        {cell: one_round(timings, cell[0].calls_a_round) for cell, timings in cells.items()} for _ in range(ROUNDS)
    ]
    return {cell: statistics.median(times[cell] for times in rounds) for cell in cells}


def figure(value: float) -> str:
    return f"{value:.1f}" if value < 100 else f"{value:,.0f}"


def print_table(heads: list[str], rows: list[list[str]]) -> None:
    print(f"| {' | '.join(heads)} |\n{'|---' * len(heads)}|")
    print("".join(f"| {' | '.join(row)} |\n" for row in rows))


def print_times(times: Times) -> None:
    def cell(key: tuple[type[Engine], int, int]) -> str:
        return figure(times[key] * 1e6) if key in times else "not run"

    rows = [
        [f"`{kind.package}` {version(kind.package)}", kind.setup, str(count)]
        + [cell((kind, count, length)) for length in LENGTHS]
        for count in POLICIES
        for kind in ENGINES
    ]
    print_table(["µs a decision", "Set-up", "Policies", *(f"After {length:,} calls" for length in LENGTHS)], rows)


def print_targets(times: Times) -> None:
    def lead(ours: type[Engine], peers: list[type[Engine]], least: int, count: int) -> str:
        ratios = [
            min(times[peer, count, length] for peer in peers) / times[ours, count, length]
            for length in LENGTHS
            if all((peer, count, length) in times for peer in peers)
        ]
        return f"{'met' if min(ratios) >= least else 'missed'}: {figure(min(ratios))} to {figure(max(ratios))} times"

    def growth(ours: type[Engine], count: int) -> str:
        ratio = times[ours, count, LENGTHS[-1]] / times[ours, count, LENGTHS[0]]
        return f"{'met' if ratio <= FLAT else 'missed'}: {ratio:.2f} times"

    leads: list[tuple[str, type[Engine], list[type[Engine]], int]] = [
        ("Omnigent with SQLite, engine per event", StoredBackburn, [OmnigentPerEvent], 50),
        ("Omnigent with SQLite, engine reused", StoredBackburn, [Omnigent], 50),
        ("Dogwood", Backburn, [Dogwood], 10),
        ("the fastest stateless engine", Backburn, [Toolkit, Cedar], 2),
    ]
    rows = [
        [f"{least} times as fast as {name}", *(lead(ours, peers, least, count) for count in POLICIES)]
        for name, ours, peers, least in leads
    ] + [
        [f"Flat in session length, {ours.setup}", *(growth(ours, count) for count in POLICIES)]
        for ours in (Backburn, StoredBackburn)
    ]
    print_table(["Target", *(f"{count} {'policy' if count == 1 else 'policies'}" for count in POLICIES)], rows)


def main() -> None:
    engines = {(kind, count): kind(rules(count)) for count in POLICIES for kind in ENGINES}
    for (_, count), engine in engines.items():
        check_verdicts(engine, rules(count))
    syncs = check_syncs()
    times = measure(engines)
    print_times(times)
    print_targets(times)
    print(syncs, end="")


if __name__ == "__main__":
    main()
