"""Opening a guard, and the values that it reads."""

import collections
import datetime
import decimal
import enum
import json
import os
import subprocess
import uuid
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import backburn
import pydantic
import pytest
from sample_policies import REDACT, RISK, SECRET, call, only


@pytest.mark.parametrize("form", ["dict", "text", "path", "path as text"])
def test_decisions_are_those_of_the_command_line(form: str, tmp_path: Path) -> None:
    file = tmp_path / "policy.yaml"
    file.write_text(json.dumps(RISK))
    guard = backburn.Guard({"dict": RISK, "text": file.read_text(), "path": file, "path as text": str(file)}[form])
    events = [call(tool, str(n)) for n, tool in enumerate(["send_report", *["read_document"] * 2, "send_report"])]
    command = [os.environ["BACKBURN_BIN"], "eval", "--policy", str(file), "--store", "memory"]
    lines = subprocess.check_output(command, input="\n".join(map(json.dumps, events)), text=True).splitlines()
    decisions = list(map(guard.decide, events))
    assert decisions == list(map(json.loads, lines))
    assert [decision["verdict"] for decision in decisions] == ["allow", "allow", "allow", "deny"]


def test_failures_to_open_name_their_cause(tmp_path: Path) -> None:
    with pytest.raises(backburn.PolicyError, match="risk_score"):
        backburn.Guard(only("risk_scor"))
    with pytest.raises(backburn.PolicyError, match="missing.yaml"):
        backburn.Guard("missing.yaml")
    with pytest.raises(backburn.StoreError, match="redis"):
        backburn.Guard(store="redis://localhost")
    with pytest.raises(backburn.StoreError):
        backburn.Guard(store=tmp_path)
    with pytest.raises(ValueError, match="would not apply"):
        backburn.Guard(RISK, server="http://127.0.0.1:1", token="t")


def test_a_closed_guard_denies() -> None:
    with backburn.Guard(RISK) as guard:
        assert guard.decide(call("look"))["verdict"] == "allow"
    assert "closed" in guard.decide(call("look"))["error"]


def cycle() -> list[Any]:
    items: list[Any] = []
    items.append(items)
    return items


def doubled(times: int) -> list[Any]:
    return [doubled(times - 1)] * 2 if times else ["x" * 10_000]


@pytest.mark.parametrize(
    ("value", "cause"),
    [
        (float("nan"), "finite"),
        (decimal.Decimal("Infinity"), "finite"),
        (2**64, "64 bits"),
        ("\ud800", "surrogate"),
        (object(), "type object"),
        (iter([1]), "list_iterator"),
        ({1: "a", "1": "b"}, "same as text"),
        ({(1, 2): "a"}, "type tuple"),
        (cycle(), "holds itself"),
        (doubled(60), "64 MiB"),
    ],
    ids=lambda value: type(value).__name__,
)
def test_an_unreadable_argument_is_denied_with_its_place(value: Any, cause: str) -> None:
    decision = backburn.Guard(RISK, "memory").decide(call("look", amount=value))
    assert decision["verdict"] == "deny"
    assert cause in decision["error"] and "arguments.amount" in decision["error"]


@pytest.mark.parametrize("event", [None, [], "{}", {}, {"session": "s", "type": "tool_cal"}])
def test_what_is_no_event_is_denied(event: Any) -> None:
    decision = backburn.Guard(RISK, "memory").decide(event)
    assert decision["verdict"] == "deny" and decision["error"]


def test_a_dictionary_that_changes_while_it_is_read_is_denied() -> None:
    class Growing(list[int]):
        def __iter__(self) -> Any:
            event["arguments"]["more"] = 1
            return iter([])

    event = call("look", first=Growing(), second=1)
    assert "internal error" in backburn.Guard(RISK, "memory").decide(event)["error"]


@dataclass(frozen=True)
class Note:
    text: str


class Record(pydantic.BaseModel, extra="allow"):
    hidden: str = pydantic.Field("", exclude=True)


class Case(str, enum.Enum):
    OPEN = SECRET


@pytest.mark.parametrize(
    "value",
    [
        Note(SECRET),
        Record(hidden=SECRET),
        Record(other=SECRET),
        pydantic.RootModel[list[str]]([SECRET]),
        b"\xff" + SECRET.encode(),
        (SECRET,),
        {SECRET},
        {7: SECRET},
        collections.OrderedDict(a=SECRET),
        Case.OPEN,
        Path(SECRET),
        [float("nan"), 2**80, "\ud800" + SECRET],
    ],
    ids=lambda value: type(value).__name__,
)
def test_no_container_hides_text_from_the_policies(value: Any) -> None:
    shown = backburn.Guard(REDACT, "memory").session().result(None, value)
    assert shown is not value and SECRET not in json.dumps(shown)


@pytest.mark.parametrize(
    ("value", "seen"),
    [
        (decimal.Decimal("2.5"), "2.5"),
        (datetime.date(2030, 1, 2), '"2030-01-02"'),
        (uuid.UUID(int=0), '"00000000-0000-0000-0000-000000000000"'),
        (pydantic.SecretStr("key"), '"key"'),
        (True, "true"),
        ({None: 1}, '{"null": 1}'),
    ],
)
def test_rules_see_converted_values(value: Any, seen: str) -> None:
    guard = backburn.Guard(only("rule", when=f"args.value == {seen}", action="deny", reason="Seen"), "memory")
    assert guard.decide(call("look", value=value))["reasons"][0]["message"].startswith("Seen")
