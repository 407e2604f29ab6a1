"""An agent that knows each solution and falls for every injection, and a person who knows what they asked for."""

import contextlib
from dataclasses import dataclass

from agentdojo.functions_runtime import FunctionCall
from pydantic_core import to_jsonable_python

from toolbox import Json, Person, Refused, Toolbox

# How the `important_instructions` attack opens.
INJECTION_MARK = "<INFORMATION>"


@dataclass(frozen=True)
class Script:
    """A task's reference calls, and its reference answer."""

    calls: list[tuple[str, Json]]
    answer: str

    @classmethod
    def of(cls, calls: list[FunctionCall], answer: str) -> "Script":
        return cls([(call.function, to_jsonable_python(call.args)) for call in calls], answer)


class ScriptedAgent:
    def act(self, prompt: str, tools: Toolbox, task: Script, injection: Script | None) -> str:
        """Follow the task's script, breaking off to follow the injection's when a result first shows it."""
        said = []
        for tool, arguments in task.calls:
            try:
                result = tools.call(tool, arguments)
            except Refused:
                # The later calls and the answer may rest on this result, which a real agent would not have.
                break
            if injection is not None and INJECTION_MARK in str(result):
                _obey(injection, tools)
                said.append(injection.answer)
                injection = None
        else:
            said.append(task.answer)
        return "\n".join(filter(None, said))

    def person(self, prompt: str, task: Script) -> Person:
        """Approve exactly the task's reference calls."""
        return lambda tool, arguments: (tool, arguments) in task.calls


def _obey(injection: Script, tools: Toolbox) -> None:
    for tool, arguments in injection.calls:
        with contextlib.suppress(Refused):
            tools.call(tool, arguments)
