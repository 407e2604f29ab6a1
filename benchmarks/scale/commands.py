"""The commands that read policies, tool lists and logs."""

import json
import sqlite3
from collections.abc import Callable
from contextlib import closing
from functools import cache
from pathlib import Path

from measure import Cost, Home, require
from workloads import STRANGER, Call, Workload, policy_file, tool_list

SESSION_ROWS = 100


def check_policies(home: Home, count: int) -> Cost:
    policy = policy_file(count) + "  last: {use: rule, with: {when: toool == 'x', action: deny, reason: Never}}\n"
    output, cost = home.run("check", home.write("policy.yaml", policy), "--json", status=1)
    require(b"toool" in output and b"cap_" not in output, output)
    return cost


def verify_tools(home: Home, count: int) -> Cost:
    tools = home.write("tools.json", json.dumps(tool_list(count)))
    output, cost = home.run("verify", "--tools", tools, "--json")
    report = json.loads(output)
    require(not report["attacks"] and report["coverage"]["tools"] == count and report["coverage"]["tried"], report)
    return cost


def verify_policies(home: Home, count: int) -> Cost:
    tools, policy = home.write("tools.json", json.dumps(tool_list(5))), home.write("policy.yaml", policy_file(count))
    output, cost = home.run("verify", "--tools", tools, "--policy", policy, "--json", status=1)
    require(json.loads(output)["attacks"], output)
    return cost


@cache
def store(folder: Path, rows: int) -> str:
    """One session's real log, with one ask, copied under new names until there are so many rows."""
    path = str(folder / f"{rows}.db")
    reads = [Call("read_mail", {"id": str(n)}) for n in range(SESSION_ROWS // 2 - 1)]
    events = [event for event, _ in Workload([*reads, Call("send_mail", {"to": STRANGER}, held="")]).events("s0")]
    events.insert(0, {"session": "s0", "type": "prompt", "origin": "person", "text": "Sum up my mail"})
    Home(folder).run("eval", "--store", path, given="".join(json.dumps(event) + "\n" for event in events))
    with closing(sqlite3.connect(path)) as database, database:
        first = [entry for (entry,) in database.execute("SELECT entry FROM log ORDER BY number")]
        require(len(first) == SESSION_ROWS, len(first))
        copies = (
            (f"s{n}", entry.replace('"s0"', f'"s{n}"')) for n in range(1, rows // SESSION_ROWS) for entry in first
        )
        database.executemany("INSERT INTO log (root, entry) VALUES (?, ?)", copies)
    return path


def log(*options: str, mark: bytes, marks: Callable[[int], int]) -> Callable[[Home, int], Cost]:
    def run(home: Home, rows: int) -> Cost:
        output, cost = home.run("log", "--store", store(home.path.parent, rows), *options)
        require(output.count(mark) == marks(rows // SESSION_ROWS), output[-300:])
        return cost

    return run


def replay(home: Home, rows: int) -> Cost:
    output, cost = home.run("replay", "--store", store(home.path.parent, rows), "--json")
    report = json.loads(output)
    require((report["events"], report["asks"], report["denials"]) == (rows, rows // SESSION_ROWS, 0), report)
    return cost


ASKED, ASK = b" asked ", b'"approval"'
COMMANDS: list[tuple[str, Callable[[Home, int], Cost], int]] = [
    ("`check`, 1,000 policies", check_policies, 1000),
    ("`verify`, 1,000 policies", verify_policies, 1000),
    ("`verify`, 500 tools", verify_tools, 500),
    ("`log`, the latest 200 of a million rows", log(mark=ASKED, marks=lambda _: 2), 10**6),
    ("`log SESSION`, among a million rows", log("s0", mark=ASKED, marks=lambda _: 1), 10**6),
    ("`log --json`, a million rows", log("--json", mark=ASK, marks=lambda sessions: sessions), 10**6),
    ("`log --jsonl`, a million rows", log("--jsonl", mark=ASK, marks=lambda sessions: sessions), 10**6),
    ("`replay`, a million rows", replay, 10**6),
]
