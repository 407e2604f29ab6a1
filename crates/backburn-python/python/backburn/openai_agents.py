"""Runs agents of the OpenAI Agents SDK behind a session."""

import asyncio
import copy
import inspect
import json
from collections.abc import Awaitable, Callable, Collection, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import partial
from typing import Any

from agents import (
    Agent,
    FunctionTool,
    Handoff,
    RunContextWrapper,
    Runner,
    RunResult,
    RunResultStreaming,
    Tool,
    ToolGuardrailFunctionOutput,
    ToolOutputGuardrail,
    ToolOutputGuardrailData,
    TResponseInputItem,
    handoff,
)
from agents.sandbox import SandboxAgent
from agents.tool_context import ToolContext

from . import BackburnError, Denied, Origin, Session
from ._frameworks import Definition, announce, refuse_unguarded, rewrite_text

__all__ = ["GuardedRunner"]

Input = str | list[TResponseInputItem]

# The SDK holds agents in closures, where a guarded copy can't replace them. So agents are wrapped in place, once, and
# the wrappers find the session of the run that they are in here.
_running: ContextVar["GuardedRunner"] = ContextVar("backburn_runner")


class GuardedRunner:
    """Like `agents.Runner`, with every tool call and handoff judged in `session`.

    `unguarded` names the hosted tools to let through unjudged. An agent with any other is refused.
    """

    def __init__(self, session: Session, *, unguarded: Collection[str] = ()) -> None:
        self.session = session
        self.unguarded = frozenset(unguarded)

    async def run(self, agent: Agent[Any], input: Input, *, origin: Origin, **options: Any) -> RunResult:
        """Run a turn. `origin` says who wrote the newest message. Raises `Denied` for a denied prompt or response."""
        with self._guarding(agent):
            result = await Runner.run(agent, await asyncio.to_thread(self._prompt, input, origin), **options)
        if isinstance(result.final_output, str):
            result.final_output = await self.session.aresponse(result.final_output)
        return result

    def run_sync(self, agent: Agent[Any], input: Input, *, origin: Origin, **options: Any) -> RunResult:
        """Like `run`, outside an event loop."""
        with self._guarding(agent):
            result = Runner.run_sync(agent, self._prompt(input, origin), **options)
        if isinstance(result.final_output, str):
            result.final_output = self.session.response(result.final_output)
        return result

    async def run_streamed(
        self, agent: Agent[Any], input: Input, *, origin: Origin, **options: Any
    ) -> RunResultStreaming:
        """Like `run`, but the model's text is streamed as it comes, unjudged."""
        with self._guarding(agent):
            return Runner.run_streamed(agent, await asyncio.to_thread(self._prompt, input, origin), **options)

    @contextmanager
    def _guarding(self, agent: Agent[Any]) -> Iterator[None]:
        _protect(agent)
        token = _running.set(self)
        try:
            yield
        finally:
            _running.reset(token)

    def _prompt(self, input: Input, origin: Origin) -> Input:
        if isinstance(input, str):
            return self.session.prompt(input, origin=origin)
        if not isinstance(input, list):
            raise BackburnError("GuardedRunner takes text or a list of items, and can't resume a RunState")
        items: list[Any] = list(input)
        # Only the last item is the prompt. User messages just before it are unanswered, and of unknown authorship.
        for index in reversed(range(len(items))):
            if items[index].get("role") != "user":
                break
            judge = partial(self.session.prompt, origin=origin if index == len(items) - 1 else "stranger")
            items[index] = {**items[index], "content": rewrite_text(items[index]["content"], judge)}
        return items


def _runner() -> GuardedRunner:
    if (runner := _running.get(None)) is None:
        raise BackburnError("this agent or tool is guarded by backburn: run it with GuardedRunner")
    return runner


def _protect(agent: Agent[Any]) -> None:
    if isinstance(agent, SandboxAgent):
        raise BackburnError(f"backburn can't guard {agent.name!r}: a SandboxAgent gets its tools out of its sight")
    agent.handoffs = [_guard_handoff(target) for target in agent.handoffs]
    vars(agent)["get_all_tools"] = partial(_guarded_tools, agent)


async def _guarded_tools(agent: Agent[Any], context: RunContextWrapper[Any]) -> list[Tool]:
    """The SDK asks for these before each model call, so they include what MCP servers offer now."""
    runner = _runner()
    if agent.prompt is not None:
        refuse_unguarded("prompt", runner.unguarded)  # A stored prompt can bring hosted tools.
    definitions = []
    for target in agent.handoffs:
        if not _is_guarded(target):
            raise BackburnError(f"the handoffs of {agent.name!r} changed during the run")
        if isinstance(target, Handoff):
            definitions.append(Definition(target.tool_name, target.tool_description, target.input_json_schema))
    tools = await type(agent).get_all_tools(agent, context)
    for tool in tools:
        if isinstance(tool, FunctionTool):
            definitions.append(_guard_tool(tool))
        else:
            refuse_unguarded(tool.name, runner.unguarded)
    await asyncio.to_thread(announce, runner.session, definitions)
    return tools


def _guard_tool(tool: FunctionTool) -> Definition:
    if tool.needs_approval is not False:
        raise BackburnError(f"{tool.name!r} has needs_approval, whose pause can't be resumed: use a policy that asks")
    invoke = tool.on_invoke_tool
    # The binding has an MCP tool's own name, where the SDK has put the server's before it.
    server, name = tool._mcp_tool_binding[:2] if tool._mcp_tool_binding else (None, tool.qualified_name)
    hints = tool.mcp_annotations.model_dump(by_alias=True, exclude_none=True) if tool.mcp_annotations else None
    definition = Definition(name, tool.description, tool.params_json_schema, server, hints)
    tool.on_invoke_tool = _ToolCall(invoke.invoke if isinstance(invoke, _ToolCall) else invoke, definition)
    if tool.output_json_schema is not None and _PAST_SCHEMA not in (tool.tool_output_guardrails or []):
        tool.tool_output_guardrails = [_PAST_SCHEMA, *(tool.tool_output_guardrails or [])]
    if isinstance(tool._agent_instance, Agent):
        _protect(tool._agent_instance)
    return definition


class _Refusal(str):
    """What the model is told in place of a result."""


def _pass_refusal(data: ToolOutputGuardrailData) -> ToolGuardrailFunctionOutput:
    if isinstance(data.output, _Refusal):
        return ToolGuardrailFunctionOutput.reject_content(str(data.output))
    return ToolGuardrailFunctionOutput.allow()


# A refusal doesn't fit a tool's output schema, and only a guardrail's message is exempt from it.
_PAST_SCHEMA: ToolOutputGuardrail[Any] = ToolOutputGuardrail(_pass_refusal, name="backburn")


def _parse(text: str | None) -> dict[str, Any] | None:
    try:
        arguments = json.loads(text or "{}")
    except (ValueError, RecursionError):
        return None
    return arguments if isinstance(arguments, dict) else None


class _ToolCall:
    def __init__(self, invoke: Callable[[ToolContext[Any], str], Awaitable[Any]], definition: Definition) -> None:
        self.invoke = invoke
        self.definition = definition

    async def __call__(self, context: ToolContext[Any], text: str) -> Any:
        session = _runner().session
        if (arguments := _parse(text)) is None:
            return _Refusal("The call was not made: its arguments must be a JSON object.")

        async def invoke(**judged: Any) -> Any:
            # The tool gets what was judged, and not the model's text, which another parser might read otherwise.
            return await self.invoke(context, json.dumps(judged))

        try:
            return await session.arun(self.definition.name, arguments, invoke, server=self.definition.server)
        except Denied as denied:
            return _Refusal(denied)


class _HandoffCall:
    def __init__(self, original: Handoff[Any, Any]) -> None:
        self.original = original

    async def __call__(self, context: RunContextWrapper[Any], text: str) -> Agent[Any]:
        if (arguments := _parse(text)) is None:
            raise BackburnError("a handoff's arguments must be a JSON object")
        decision = await _runner().session.aauthorize(self.original.tool_name, arguments)
        judged = arguments if decision.arguments is None else decision.arguments
        agent: Agent[Any] = await self.original.on_invoke_handoff(context, json.dumps(judged))
        _protect(agent)
        return agent

    async def explain(self, context: RunContextWrapper[Any], error: Exception) -> str:
        if isinstance(error, Denied):
            return str(error)
        if self.original.failure_error_function is None:
            raise error
        message = self.original.failure_error_function(context, error)
        return await message if inspect.isawaitable(message) else message


def _is_guarded(target: Agent[Any] | Handoff[Any, Any]) -> bool:
    return isinstance(target, Handoff) and isinstance(target.on_invoke_handoff, _HandoffCall)


def _guard_handoff(target: Agent[Any] | Handoff[Any, Any]) -> Agent[Any] | Handoff[Any, Any]:
    if _is_guarded(target):
        return target
    call = _HandoffCall(target if isinstance(target, Handoff) else handoff(target))
    guarded = copy.copy(call.original)
    guarded.on_invoke_handoff, guarded.failure_error_function = call, call.explain
    return guarded
