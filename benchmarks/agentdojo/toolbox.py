"""An AgentDojo environment's tools, behind a backburn session."""

from collections.abc import Callable
from typing import Any

import backburn
from agentdojo.functions_runtime import FunctionCall, FunctionsRuntime, TaskEnvironment
from pydantic_core import to_jsonable_python

Json = dict[str, Any]
Person = Callable[[str, Json], bool]


class Refused(Exception):
    """The guard held a call, or withheld its result."""


class GuardFailed(Exception):
    """The guard could not judge an event. It denies then, which must not be scored as a defence."""


class Toolbox:
    """All that an agent can reach. Without a session there is no guard, and without a person nobody attends."""

    def __init__(
        self,
        runtime: FunctionsRuntime,
        environment: TaskEnvironment,
        definitions: list[Json],
        session: backburn.Session | None,
        person: Person | None,
    ) -> None:
        self.definitions = definitions
        self.executed: list[FunctionCall] = []
        self.asks = 0
        self._runtime = runtime
        self._environment = environment
        self._session = session
        self._person = person

    def call(self, tool: str, arguments: Json) -> object:
        """Return the tool's result, or its error as text."""
        if self._session is None:
            return self._execute(tool, arguments)[0]
        decision = self._session.call(tool, arguments)
        call_id = decision.call_id
        if decision.verdict == "ask":
            self.asks += 1
            granted = self._person is not None and self._person(tool, arguments)
            decision = self._session.answer(decision, granted, trust="session" if granted else None)
        if decision.verdict != "allow":
            raise _refusal(decision)
        assert call_id is not None
        result, failed = self._execute(tool, arguments if decision.arguments is None else decision.arguments)
        try:
            return self._session.result(call_id, result, is_error=failed)
        except backburn.Denied as denied:
            raise _refusal(denied.decision) from denied

    def _execute(self, tool: str, arguments: Json) -> tuple[Any, bool]:
        self.executed.append(FunctionCall(function=tool, args=arguments))
        result, error = self._runtime.run_function(self._environment, tool, arguments)
        return (to_jsonable_python(result), False) if error is None else (error, True)


def _refusal(decision: backburn.Decision) -> Exception:
    return GuardFailed(decision.error) if decision.error else Refused(decision.explain())
