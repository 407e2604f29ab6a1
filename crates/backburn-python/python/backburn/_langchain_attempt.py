"""Runs a LangChain tool as the last step of the subgraph that judged its call."""

import asyncio
from collections.abc import Callable
from contextvars import ContextVar, copy_context
from typing import Any, TypedDict

from langgraph.errors import GraphInterrupt
from langgraph.prebuilt.tool_node import ToolCallRequest

from . import BackburnError

inside_tool = ContextVar("backburn_inside_tool", default=False)
_current: ContextVar["Attempt"] = ContextVar("backburn_attempt")


class Ruling(TypedDict, total=False):
    """The subgraph's state. With neither `ask` nor `refusal`, the call may run with `arguments`."""

    tool: str
    arguments: dict[str, Any]
    call_id: str
    ask: dict[str, Any] | None
    refusal: str | None


class Attempt:
    """One pass through the tool node. `outcome`, the tool's output or exception, is kept out of the checkpoints."""

    def __init__(self, request: ToolCallRequest, handler: Callable[[ToolCallRequest], Any]) -> None:
        self.request, self.handler = request, handler
        self.outcome: Any = None
        # The tool runs in the node's context, so its streams and commands belong to the agent and not the subgraph.
        self.context = copy_context()
        self.context.run(inside_tool.set, True)

    def __enter__(self) -> "Attempt":
        self._token = _current.set(self)
        return self

    def __exit__(self, *_: object) -> None:
        _current.reset(self._token)

    def start(self, ruling: Ruling) -> Any:
        call = self.request.tool_call
        if ruling["tool"] != call["name"]:
            raise BackburnError("the tool call changed while the graph was paused")
        return self.context.run(self.handler, self.request.override(tool_call={**call, "args": ruling["arguments"]}))


def run(ruling: Ruling) -> Ruling:
    attempt = _current.get()
    try:
        attempt.outcome = attempt.start(ruling)
    except GraphInterrupt:
        raise
    except Exception as error:
        attempt.outcome = error
    return {}


async def arun(ruling: Ruling) -> Ruling:
    attempt = _current.get()
    try:
        attempt.outcome = await attempt.context.run(asyncio.ensure_future, attempt.start(ruling))
    except GraphInterrupt:
        raise
    except Exception as error:
        attempt.outcome = error
    return {}
