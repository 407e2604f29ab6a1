"""The rule that every engine enforces, and the calls that it is given.

Policy N denies `send_report_N` once `read_document_N` has been called twice in the session.
"""

import sys
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple
from uuid import uuid4

READS = 2


class Rule(NamedTuple):
    name: str
    read: str
    send: str


def rules(count: int) -> list[Rule]:
    return [Rule(f"policy_{n}", f"read_document_{n}", f"send_report_{n}") for n in range(count)]


class Call(NamedTuple):
    id: str
    tool: str
    earlier_reads: int
    allowed: bool


class Script:
    """Writes one session's calls, each with its right verdict."""

    def __init__(self) -> None:
        self.length = 0
        self.reads: Counter[Rule] = Counter()

    def call(self, rule: Rule, sends: bool) -> Call:
        reads = self.reads[rule]
        self.length += 1
        self.reads[rule] += not sends
        return Call(str(self.length), rule.send if sends else rule.read, reads, not sends or reads < READS)

    def take_turns(self, rule: Rule, count: int) -> list[Call]:
        return [self.call(rule, sends=self.length % 2 == 0) for _ in range(count)]


class Engine(ABC):
    """One peer's set-up, with its policies loaded. Only `allows` is timed."""

    package: str
    setup: str
    calls_a_round = 1_000
    longest_session = sys.maxsize

    @abstractmethod
    def __init__(self, rules: Sequence[Rule]) -> None: ...

    def start(self) -> Any:
        """A new session."""
        return uuid4().hex

    @abstractmethod
    def request(self, session: Any, call: Call) -> Any:
        """The call in the form that the engine takes."""

    @abstractmethod
    def allows(self, session: Any, requests: Iterable[Any]) -> list[bool]:
        """Decides on each request in turn."""

    def check(self, session: Any, calls: Sequence[Call]) -> None:
        self.compare(calls, self.allows(session, [self.request(session, call) for call in calls]))

    def fill(self, session: Any, calls: Sequence[Call]) -> None:
        """Gives a session its past."""
        self.check(session, calls)

    def compare(self, calls: Sequence[Call], verdicts: Sequence[bool]) -> None:
        for call, allowed in zip(calls, verdicts, strict=True):
            if allowed != call.allowed:
                sys.exit(f"{self.package}, {self.setup}: wrong verdict on {call}")
