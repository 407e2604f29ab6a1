"""Decisions and approvals as typed values."""

from __future__ import annotations

from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, Literal

from . import _native

Verdict = Literal["allow", "ask", "deny"]
Trust = Literal["session", "always"]
Origin = Literal["person", "stranger"]


@dataclass(frozen=True, slots=True)
class Reason:
    """Why one policy objected or changed something. `steps` are the earlier calls that led to it."""

    policy: str
    verdict: Verdict
    message: str
    remedy: str
    steps: tuple[int, ...] = ()
    target: str | None = None


@dataclass(frozen=True, slots=True)
class Approval:
    """What an ask waits for. `expires` is RFC 3339, and `arguments` is set where policies would change them."""

    id: str
    expires: str
    dismissed: bool = False
    arguments: dict[str, Any] | None = None


def _reasons(reasons: list[dict[str, Any]]) -> tuple[Reason, ...]:
    return tuple(Reason(**{**reason, "steps": tuple(reason.get("steps", ()))}) for reason in reasons)


@dataclass(frozen=True, slots=True)
class Decision:
    """The answer to one event. `arguments`, `result` and `text` are set only where they replace the original."""

    verdict: Verdict
    reasons: tuple[Reason, ...]
    arguments: dict[str, Any] | None
    result: Any
    text: str | None
    approval: Approval | None
    observed: tuple[Reason, ...]
    error: str | None
    call_id: str | None
    raw: Mapping[str, Any] = field(repr=False)

    @classmethod
    def from_dict(cls, raw: Mapping[str, Any], call_id: str | None = None) -> Decision:
        """Reads what `Guard.decide` returns."""
        return cls(
            verdict=raw["verdict"],
            reasons=_reasons(raw["reasons"]),
            arguments=raw.get("arguments"),
            result=raw.get("result"),
            text=raw.get("text"),
            approval=Approval(**raw["approval"]) if "approval" in raw else None,
            observed=_reasons(raw.get("observed", [])),
            error=raw.get("error"),
            call_id=call_id,
            raw=raw,
        )

    @property
    def allowed(self) -> bool:
        return self.verdict == "allow"

    def __bool__(self) -> bool:
        """Only an allow is true, so that `if session.call(...)` means what it says."""
        return self.allowed

    def explain(self) -> str:
        """The reasons behind the verdict and their remedies, as text for an agent or a person."""
        return _native.explain({"verdict": self.verdict, "reasons": self.raw["reasons"]})


@dataclass(frozen=True, slots=True)
class ApprovalRequest:
    """A question for a person. A call has `tool` and `arguments`; a held prompt, result or response has `content`."""

    session: str
    kind: Literal["tool_call", "tool_result", "prompt", "response"]
    decision: Decision
    tool: str | None = None
    server: str | None = None
    arguments: dict[str, Any] | None = None
    content: Any = None

    @property
    def reasons(self) -> tuple[Reason, ...]:
        return self.decision.reasons

    def explain(self) -> str:
        return self.decision.explain()


@dataclass(frozen=True, slots=True)
class Answer:
    """A person's answer. With `trust`, the target is not asked about again in this session, or ever."""

    granted: bool
    trust: Trust | None = None


Approver = Callable[[ApprovalRequest], bool | Answer | Awaitable[bool | Answer]]
