"""Threads, forks, and a real server."""

import json
import multiprocessing
import os
import shutil
import socket
import sqlite3
import subprocess
import sys
import tempfile
import threading
import urllib.request
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import pytest
from backburn import Denied, Guard
from sample_policies import ASK, RISK, call, only

FORK = multiprocessing.get_context("fork")
HUNDRED = only("rule", memory={"calls": {"sum": "1"}}, when="memory.calls >= 100", action="deny", reason="Enough")


def allowed(guard: Guard, calls: int) -> int:
    session = guard.session("s")
    decisions = [session.call("look", {}) for _ in range(calls)]
    assert not any(decision.error for decision in decisions)
    return sum(map(bool, decisions))


def forked(work: Callable[[], Any]) -> Callable[[], Any]:
    """Starts the work in a child, and returns what waits for its result."""
    receiver, sender = FORK.Pipe(duplex=False)
    child = FORK.Process(target=lambda: sender.send(work()), daemon=True)
    child.start()
    sender.close()

    def result() -> Any:
        assert receiver.poll(60), "the child hangs"
        child.join()
        return receiver.recv()

    return result


@pytest.mark.parametrize("store", ["memory", None])
def test_threads_lose_no_count(store: str | None) -> None:
    guard = Guard(HUNDRED, store)
    with ThreadPoolExecutor(8) as pool:
        assert sum(pool.map(allowed, [guard] * 8, [25] * 8)) == 100


@pytest.fixture
def postgres() -> Iterator[str]:
    debian = os.pathsep.join(map(str, Path("/usr/lib/postgresql").glob("*/bin")))
    initdb = shutil.which("initdb", path=debian) or shutil.which("initdb")
    assert initdb, "this test needs PostgreSQL: install Debian's `postgresql`, or put `initdb` on PATH"
    user = "nobody" if os.getuid() == 0 else None
    with tempfile.TemporaryDirectory() as folder, socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
        probe.close()
        if user:
            shutil.chown(folder, user)
        run = partial(subprocess.run, cwd=folder, user=user, check=True, stdout=subprocess.DEVNULL)
        control = [Path(initdb).with_name("pg_ctl"), "-D", "data"]
        run([initdb, "-NU", "team", "-EUTF8", "--no-locale", "-Atrust", "data"])
        run([*control, "-o", f"-F -h 127.0.0.1 -p {port} -k {folder}", "-l", "log", "start"])
        try:
            yield f"postgres://team@127.0.0.1:{port}/postgres"
        finally:
            run([*control, "-m", "immediate", "stop"])


@pytest.mark.parametrize("store", ["sqlite", "postgres"])
def test_children_share_a_database_while_the_parents_threads_use_it(store: str, request: pytest.FixtureRequest) -> None:
    guard = Guard(HUNDRED, request.getfixturevalue(store) if store == "postgres" else None)
    with ThreadPoolExecutor(2) as pool:
        threads = [pool.submit(allowed, guard, 40).result for _ in range(2)]
        children = [forked(lambda: allowed(guard, 20)) for _ in range(4)]
        assert sum(result() for result in threads + children) == 100


def test_a_childs_writes_outlive_its_parents_connection() -> None:
    guard, opened, closed = Guard(HUNDRED), FORK.Event(), FORK.Event()
    assert allowed(guard, 10) == 10

    def child() -> int:
        before = allowed(guard, 10)
        opened.set()
        closed.wait()
        return before + allowed(guard, 10)

    result = forked(child)
    assert opened.wait(60)
    guard.close()
    closed.set()
    assert result() == 20
    assert allowed(Guard(HUNDRED), 100) == 70


def test_a_child_gets_a_copy_of_a_memory_store() -> None:
    guard = Guard(HUNDRED, "memory")
    assert allowed(guard, 90) == 90
    assert forked(lambda: allowed(guard, 20))() == 10
    assert allowed(guard, 20) == 10


def test_another_fork_hook_may_free_a_guard() -> None:
    script = """
import os
guards = []
os.register_at_fork(before=guards.pop, after_in_child=guards.pop)
import backburn
guards += [backburn.Guard(), backburn.Guard()]
os._exit(os.wait()[1] if os.fork() else len(guards))
"""
    subprocess.run([sys.executable, "-c", script], check=True, timeout=60)


def test_python_runs_while_a_decision_waits_for_the_store(tmp_path: Path) -> None:
    guard = Guard(RISK, tmp_path / "state.db")
    locked, may_unlock = FORK.Event(), FORK.Event()

    def hold_lock() -> None:
        with closing(sqlite3.connect(tmp_path / "state.db")) as other:
            other.execute("BEGIN IMMEDIATE")
            locked.set()
            may_unlock.wait()

    done = forked(hold_lock)
    assert locked.wait(60)
    # Only a Python thread can free the store, so a wait under the GIL would end in a denial.
    threading.Timer(0.2, may_unlock.set).start()
    assert guard.decide(call("look"))["verdict"] == "allow"
    assert may_unlock.is_set()
    done()


class Server(NamedTuple):
    url: str
    admin: str
    host: str

    def request(self, path: str, body: Any = None) -> Any:
        headers = {"Authorization": f"Bearer {self.admin}", "Content-Type": "application/json"}
        request = urllib.request.Request(f"{self.url}/v1/{path}", body and json.dumps(body).encode(), headers)
        with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request) as reply:
            return json.load(reply)


@pytest.fixture
def server(tmp_path: Path, request: pytest.FixtureRequest) -> Iterator[Server]:
    program, policy = os.environ["BACKBURN_BIN"], tmp_path / "server.yaml"
    policy.write_text(json.dumps({**ASK, "settings": {"approval_wait": getattr(request, "param", "30s")}}))
    created = subprocess.check_output([program, "token", "create", "dana", "--role", "host"], text=True)
    command = [program, "serve", "--listen", "127.0.0.1:0", "--policy", str(policy)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            link = next(line for line in process.stdout if "#token=" in line).split()[-1]
            yield Server(*link.split("/#token="), created.strip())
        finally:
            process.terminate()


@pytest.mark.parametrize("granted", [True, False])
def test_only_a_servers_approvers_answer(server: Server, granted: bool) -> None:
    session = Guard(server=server.url, token=server.host).session(approver=lambda _: pytest.fail("it was asked"))
    with ThreadPoolExecutor(1) as pool:
        running = pool.submit(session.run, "refund", {}, lambda: "paid")
        while not (held := server.request("approvals?wait=1")["approvals"]):
            assert not running.done()
        server.request(f"approvals/{held[0]['id']}", {"granted": granted})
        assert running.result() == "paid" if granted else isinstance(running.exception(), Denied)
    assert not session.answer(session.call("refund", {"amount": 2}), True)


@pytest.mark.parametrize("server", ["1s"], indirect=True)
def test_an_ask_that_no_approver_answers_is_denied(server: Server) -> None:
    with pytest.raises(Denied, match="An approver must answer"):
        Guard(server=server.url, token=server.host).session().authorize("refund", {})


def test_a_server_is_usable_after_a_fork_and_a_bad_token_denies(server: Server) -> None:
    guard = Guard(server=server.url, token=server.host)
    assert allowed(guard, 1) + forked(lambda: allowed(guard, 5))() + allowed(guard, 1) == 7
    assert Guard(server=server.url, token="wrong").decide(call("look"))["verdict"] == "deny"
