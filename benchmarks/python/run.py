"""Times one decision from Python: backburn, which remembers the session, against two stateless policy engines.

The rule: deny `send_report` once `read_document` has been called twice. The other engines are handed the count, and
their policies are parsed beforehand. Exits 1 if the verdicts differ, or backburn is not twice as fast as both.
"""

import os
import statistics
import sys
import tempfile
import time
from collections.abc import Callable
from importlib.metadata import version
from typing import Any, NamedTuple

import backburn
import cedarpy
from agent_os.policies import PolicyDocument, PolicyEvaluator

ROUNDS, SESSIONS, CALLS = 41, 10, 100
LEAST_RATIO = 2


class Call(NamedTuple):
    session: str
    number: int
    tool: str
    earlier_reads: int


class Engine(NamedTuple):
    package: str
    request: Callable[[Call], Any]
    allows: Callable[[Any], bool]


def calls(batch: int) -> list[Call]:
    """New sessions, in which sends and reads take turns."""
    tools = ("send_report", "read_document")
    return [Call(f"{batch}-{s}", n, tools[n % 2], n // 2) for s in range(SESSIONS) for n in range(CALLS)]


def ours() -> Engine:
    score = {"points": {"read_document": 30}, "threshold": 50, "guard": ["send_report"], "action": "deny"}
    guard = backburn.Guard({"defaults": False, "policies": {"risk": {"use": "risk_score", "with": score}}}, "memory")
    return Engine(
        "backburn",
        lambda call: {"session": call.session, "type": "tool_call", "id": str(call.number), "tool": call.tool},
        lambda event: guard.decide(event)["verdict"] == "allow",
    )


def cedar() -> Engine:
    policies = cedarpy.PolicySet.from_str(
        "permit(principal, action, resource);"
        'forbid(principal, action == Action::"send_report", resource) when { context.reads >= 2 };'
    )
    entities = cedarpy.Entities.from_json_str("[]")
    return Engine(
        "cedarpy",
        lambda call: {
            "principal": {"type": "Agent", "id": call.session},
            "action": {"type": "Action", "id": call.tool},
            "resource": {"type": "Tool", "id": call.tool},
            "context": {"reads": call.earlier_reads},
        },
        lambda request: cedarpy.is_authorized(request, policies, entities).allowed,
    )


def toolkit() -> Engine:
    other_tool = {"field": "tool_name", "operator": "ne", "value": "send_report"}
    two_reads = {"field": "reads", "operator": "gte", "value": 2}
    rules = [
        {"name": "other_tool", "condition": other_tool, "action": "allow", "priority": 1},
        {"name": "two_reads", "condition": two_reads, "action": "deny"},
    ]
    evaluator = PolicyEvaluator([PolicyDocument.model_validate({"rules": rules, "defaults": {"action": "allow"}})])
    return Engine(
        "agent-governance-toolkit-core",
        lambda call: {"tool_name": call.tool, "reads": call.earlier_reads},
        lambda context: evaluator.evaluate(context).allowed,
    )


def measure(engine: Engine, batch: list[Call]) -> float:
    """Microseconds a decision, if each was right."""
    requests = list(map(engine.request, batch))
    started = time.perf_counter()
    verdicts = list(map(engine.allows, requests))
    elapsed = time.perf_counter() - started
    if verdicts != [call.tool != "send_report" or call.earlier_reads < 2 for call in batch]:
        sys.exit(f"{engine.package} gave a wrong verdict")
    return elapsed / len(batch) * 1e6


def main() -> int:
    engines = [ours(), cedar(), toolkit()]
    for engine in engines:
        measure(engine, calls(0))
    # The engines take turns, so that a change in the machine's load falls on all.
    rounds = [[measure(engine, calls(batch)) for engine in engines] for batch in range(1, ROUNDS + 1)]
    medians = [statistics.median(times) for times in zip(*rounds, strict=True)]
    print("| Package | A decision | Ratio |\n|---|---|---|")
    for engine, median in zip(engines, medians, strict=True):
        print(f"| `{engine.package}` {version(engine.package)} | {median:.1f} µs | {median / medians[0]:.1f} |")
    return int(min(medians[1:]) < LEAST_RATIO * medians[0])


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as home:
        os.environ["BACKBURN_HOME"] = home
        sys.exit(main())
