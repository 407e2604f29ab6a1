"""Plays a workload through each front end, on a new SQLite store, and checks every answer."""

import http.client
import json
import sys
from collections.abc import Callable
from pathlib import Path

from measure import BACKBURN, Cost, Home, cost_so_far, require
from workloads import Json, Workload

HERE = Path(__file__).resolve().parent


def check(decision: Json, held: str | None) -> None:
    require("error" not in decision and (decision["verdict"] == "allow") == (held is None), decision)
    require(held is None or held in json.dumps(decision["reasons"]), decision)


def through_eval(home: Home, work: Workload) -> Cost:
    events = list(work.events())
    lines = "".join(json.dumps(event) + "\n" for event, _ in events)
    output, cost = home.run("eval", "--policy", home.write("policy.yaml", work.policy), given=lines)
    for line, (_, held) in zip(output.splitlines(), events, strict=True):
        check(json.loads(line), held)
    return cost


def through_hook(home: Home, work: Workload) -> Cost | None:
    if work.tools:
        return None  # Clients show their hooks no list of tools.
    command, total = ["hook", "claude-code", "--policy", home.write("policy.yaml", work.policy)], Cost()
    for number, call in enumerate(work.calls):
        tool = call.tool if call.tool == "Bash" else f"mcp__office__{call.tool}"
        before = {"session_id": "s", "cwd": str(home.path / "work"), "hook_event_name": "PreToolUse"}
        payloads: list[Json] = [
            {**before, "tool_name": tool, "tool_use_id": f"c{number}", "tool_input": call.arguments}
        ]
        if call.held is None:
            payloads.append({**payloads[0], "hook_event_name": "PostToolUse", "tool_response": call.result})
        for payload in payloads:
            output, cost = home.run(*command, given=json.dumps(payload))
            total += cost
            answer = json.loads(output or "{}")
            if call.held is None:
                require(not answer, answer)
            else:
                require(answer.get("hookSpecificOutput", {}).get("permissionDecision") in ("ask", "deny"), answer)
                require(call.held in output.decode(), answer)
    return total


def through_proxy(home: Home, work: Workload) -> Cost:
    def content(result: object) -> Json:
        return {"content": [{"type": "text", "text": result if isinstance(result, str) else json.dumps(result)}]}

    names = sorted({call.tool for call in work.calls})
    tools = work.tools or [{"name": name, "inputSchema": {"type": "object"}} for name in names]
    about = {"protocolVersion": "2025-06-18", "capabilities": {"tools": {}}}
    results = {call.tool: content(call.result) for call in work.calls}
    greeting = {**about, "serverInfo": {"name": "office", "version": "1"}}
    answers = home.write(
        "answers.json", json.dumps({"initialize": greeting, "tools/list": {"tools": tools}, **results})
    )
    server = [sys.executable, str(HERE / "mcp_server.py"), answers]
    with home.start(
        BACKBURN, "mcp", "--unattended", "--policy", home.write("policy.yaml", work.policy), "--", *server
    ) as proxy:
        numbers = iter(range(sys.maxsize))

        def send(message: Json) -> None:
            assert proxy.stdin
            proxy.stdin.write(json.dumps({"jsonrpc": "2.0", **message}).encode() + b"\n")
            proxy.stdin.flush()

        def ask(method: str, params: Json) -> Json:
            assert proxy.stdout
            send({"id": next(numbers), "method": method, "params": params})
            answer = json.loads(proxy.stdout.readline())
            require("result" in answer, answer)
            return dict(answer["result"])

        ask("initialize", {**about, "capabilities": {}, "clientInfo": {"name": "scale", "version": "1"}})
        send({"method": "notifications/initialized"})
        listed = {tool["name"] for tool in ask("tools/list", {})["tools"]}
        require(listed >= {tool["name"] for tool in tools}, listed)
        for call in work.calls:
            result = ask("tools/call", {"name": call.tool, "arguments": call.arguments})
            is_held = result.get("isError") and call.held and call.held in json.dumps(result)
            require(result == results[call.tool] if call.held is None else is_held, result)
        return cost_so_far(proxy.pid)


def through_http(home: Home, work: Workload) -> Cost:
    store = ["--store", str(home.path / "server.db")]
    token = home.run("token", "create", "scale", "--role", "host", *store)[0].decode().strip()
    policy = ["--policy", home.write("policy.yaml", work.policy)]
    with home.start(BACKBURN, "serve", "--listen", "127.0.0.1:0", "--no-sign-in", *store, *policy) as server:
        assert server.stdout
        connection = http.client.HTTPConnection(server.stdout.readline().split()[-1].decode())
        for event, held in work.events():
            connection.request("POST", "/v1/events", json.dumps(event), {"Authorization": f"Bearer {token}"})
            check(json.load(connection.getresponse()), held)
        connection.close()
        return cost_so_far(server.pid)


def through_python(home: Home, work: Workload) -> Cost:
    events = list(work.events())
    given = home.write("events.json", json.dumps([event for event, _ in events]))
    with home.start(
        sys.executable, str(HERE / "python_host.py"), home.write("policy.yaml", work.policy), given
    ) as host:
        assert host.stdout
        seconds, decisions = json.loads(host.stdout.readline())
        for decision, (_, held) in zip(decisions, events, strict=True):
            check(decision, held)
        return Cost(seconds, cost_so_far(host.pid).peak_bytes)


FRONT_ENDS: dict[str, Callable[[Home, Workload], Cost | None]] = {
    "`eval`": through_eval,
    "Hook": through_hook,
    "Proxy": through_proxy,
    "HTTP": through_http,
    "Python": through_python,
}
