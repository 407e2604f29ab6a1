"""Guards a LangChain agent, or a LangGraph graph of your own."""

import asyncio
from collections.abc import Awaitable, Callable, Collection, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from langchain.agents.middleware import AgentMiddleware, ModelRequest, ModelResponse
from langchain_core.messages import (
    AIMessage,
    BaseMessage,
    HumanMessage,
    RemoveMessage,
    ToolCall,
    ToolMessage,
    convert_to_messages,
)
from langchain_core.runnables import RunnableConfig, RunnableLambda
from langchain_core.tools import BaseTool
from langchain_core.utils.function_calling import convert_to_openai_function
from langgraph.config import get_config
from langgraph.errors import GraphBubbleUp
from langgraph.graph import END, START, StateGraph
from langgraph.prebuilt import ToolNode
from langgraph.prebuilt.tool_node import ToolCallRequest
from langgraph.types import Command, Send, interrupt
from pydantic.alias_generators import to_camel

from . import BackburnError, Decision, Denied, Origin, Session, ToolError
from ._frameworks import Definition, announce, refuse_unguarded, rewrite_text
from ._langchain_attempt import Attempt, Ruling, arun, inside_tool, run

__all__ = ["GuardMiddleware", "route_calls"]

Output = ToolMessage | Command[Any]

_REPORTED = "backburn_reported"
_HINTS = ("readOnlyHint", "destructiveHint", "idempotentHint", "openWorldHint")
_SPENT = "This call has already been run. Make a new call to run it again."


class GuardMiddleware(AgentMiddleware[Any, Any]):
    """Judges an agent's prompts, tool calls, results and responses. List it last, so that it sees calls as they run.

    `session` may be a function of the run's config. `origin` says who writes the agent's input. With `interrupt`, an
    ask pauses the graph; without, it goes to the session's approver. `servers` says which MCP server each tool is from.
    `unguarded` names the provider's own tools to let through unjudged; an agent with any other is refused.
    """

    def __init__(
        self,
        session: Session | Callable[[RunnableConfig], Session],
        *,
        origin: Origin,
        interrupt: bool = False,
        servers: Mapping[str, Sequence[BaseTool]] | None = None,
        unguarded: Collection[str] = (),
    ) -> None:
        if origin not in ("person", "stranger"):
            raise ValueError(f'origin must be "person" or "stranger", not {origin!r}')
        self._sessions = session
        self._origin = origin
        self._interrupt = interrupt
        self._servers = {tool.name: server for server, tools in (servers or {}).items() for tool in tools}
        self._unguarded = frozenset(unguarded)
        # A paused node runs again from its start, but a subgraph's finished steps don't. So a call is judged once, and
        # its verdict is good for one run, also when the graph retries or goes back in time.
        court: Any = StateGraph(Ruling)
        court.add_node("judge", RunnableLambda(self._judge, self._ajudge))
        court.add_node("ask", self._ask).add_node("run", RunnableLambda(run, arun)).add_edge(START, "judge")
        court.add_conditional_edges("judge", _next_step).add_conditional_edges("ask", _next_step)
        self._court = court.compile(name="backburn")

    def prompt_node(self) -> Callable[..., dict[str, Any]]:
        """The first node of a graph of your own, which reports the prompt."""
        return lambda state: self.before_agent(state, None)

    def tool_node(self, tools: Sequence[BaseTool | Callable[..., Any]], **options: Any) -> ToolNode:
        """A guarded `ToolNode` for a graph of your own. Reach it through `route_calls`."""
        return _OneCallNode(tools, wrap_tool_call=self.wrap_tool_call, awrap_tool_call=self.awrap_tool_call, **options)

    def before_agent(self, state: Any, runtime: object) -> dict[str, Any]:
        # In a tool or a subgraph, another model may have written the "human" message.
        is_nested = inside_tool.get() or "|" in get_config()["configurable"].get("checkpoint_ns", "")
        origin: Origin = "stranger" if is_nested else self._origin
        reported: list[BaseMessage] = []
        for message in reversed(state["messages"]):
            if not isinstance(message, HumanMessage) or message.response_metadata.get(_REPORTED):
                break
            try:
                content = rewrite_text(message.content, partial(self._session().prompt, origin=origin))
            except Denied:
                if not reported or message.id is None:
                    raise
                # A denied prompt stays in the checkpoint, where the model would see it on the next turn.
                reported.append(RemoveMessage(message.id))
                continue
            metadata = {**message.response_metadata, _REPORTED: True}
            reported.append(message.model_copy(update={"content": content, "response_metadata": metadata}))
            origin = "stranger"  # Only the last message is known to be the prompt.
        return {"messages": reported}

    async def abefore_agent(self, state: Any, runtime: object) -> dict[str, Any]:
        return await asyncio.to_thread(self.before_agent, state, runtime)

    def wrap_model_call(
        self, request: ModelRequest[Any], handler: Callable[[ModelRequest[Any]], ModelResponse[Any]]
    ) -> ModelResponse[Any]:
        self._announce(request.tools)
        return self._respond(handler(request))

    async def awrap_model_call(
        self, request: ModelRequest[Any], handler: Callable[[ModelRequest[Any]], Awaitable[ModelResponse[Any]]]
    ) -> ModelResponse[Any]:
        await asyncio.to_thread(self._announce, request.tools)
        return await asyncio.to_thread(self._respond, await handler(request))

    def wrap_tool_call(self, request: ToolCallRequest, handler: Callable[[ToolCallRequest], Output]) -> Output:
        self._announce(request.runtime.tools)
        with Attempt(request, handler) as attempt:
            ruling = self._court.invoke({"tool": request.tool_call["name"], "arguments": request.tool_call["args"]})
        return self._conclude(attempt, ruling)

    async def awrap_tool_call(
        self, request: ToolCallRequest, handler: Callable[[ToolCallRequest], Awaitable[Output]]
    ) -> Output:
        await asyncio.to_thread(self._announce, request.runtime.tools)
        with Attempt(request, handler) as attempt:
            call = request.tool_call
            ruling = await self._court.ainvoke({"tool": call["name"], "arguments": call["args"]})
        return await asyncio.to_thread(self._conclude, attempt, ruling)

    def _session(self) -> Session:
        return self._sessions if isinstance(self._sessions, Session) else self._sessions(get_config())

    def _announce(self, tools: Sequence[BaseTool | dict[str, Any]]) -> None:
        definitions = []
        for tool in tools:
            if isinstance(tool, dict):
                refuse_unguarded(str(tool.get("name") or tool.get("type") or next(iter(tool), "")), self._unguarded)
                continue
            metadata = tool.metadata or {}
            given = metadata.get("mcp", {}).get("tool", {}).get("annotations", metadata)
            hints = {hint: value for key, value in given.items() if (hint := to_camel(key)) in _HINTS}
            schema = convert_to_openai_function(tool).get("parameters", {})
            definitions.append(Definition(tool.name, tool.description, schema, self._servers.get(tool.name), hints))
        announce(self._session(), definitions)

    def _pauses(self, session: Session) -> bool:
        return self._interrupt and session.guard.takes_answers

    def _judge(self, ruling: Ruling) -> Ruling:
        session = self._session()
        judge = session.call if self._pauses(session) else session.authorize
        try:
            decision = judge(ruling["tool"], ruling["arguments"], server=self._servers.get(ruling["tool"]))
        except Denied as denied:
            decision = denied.decision
        return self._rule(ruling, decision)

    async def _ajudge(self, ruling: Ruling) -> Ruling:
        session = self._session()
        judge = session.acall if self._pauses(session) else session.aauthorize
        try:
            decision = await judge(ruling["tool"], ruling["arguments"], server=self._servers.get(ruling["tool"]))
        except Denied as denied:
            decision = denied.decision
        return self._rule(ruling, decision)

    def _ask(self, ruling: Ruling) -> Ruling:
        answer = interrupt(ruling["ask"])
        if not _is_answer(answer):
            return {}  # The ask stands, and is put again.
        decision = self._session().answer(ruling["call_id"], answer["granted"], trust=answer.get("trust"))
        return self._rule(ruling, decision)

    def _rule(self, ruling: Ruling, decision: Decision) -> Ruling:
        ruled: Ruling = {"call_id": decision.call_id or ruling["call_id"], "ask": None, "refusal": None}
        approval = decision.approval
        if decision.allowed:
            ruled["arguments"] = ruling["arguments"] if decision.arguments is None else decision.arguments
        elif decision.verdict == "ask" and approval and self._pauses(self._session()):
            ruled["ask"] = {
                "type": "backburn_approval",
                "tool": ruling["tool"],
                "server": self._servers.get(ruling["tool"]),
                "arguments": ruling["arguments"] if approval.arguments is None else approval.arguments,
                "reasons": decision.raw["reasons"],
                "expires": approval.expires,
            }
        else:
            ruled["refusal"] = decision.explain()
        return ruled

    def _conclude(self, attempt: Attempt, ruling: Ruling) -> Output:
        call, outcome = attempt.request.tool_call, attempt.outcome
        if outcome is None:
            return _error(call, ruling["refusal"] or _SPENT)
        if isinstance(outcome, GraphBubbleUp):
            raise outcome
        if isinstance(outcome, Exception):
            # An error handler may show the model the message, so it is judged as a result.
            message = f"{type(outcome).__name__}: {outcome}"
            shown = self._session().result(ruling["call_id"], message, is_error=True)
            raise outcome if shown == message else ToolError(shown)
        output: Output = self._report(call, ruling["call_id"], outcome)
        return output

    def _report(self, call: ToolCall, call_id: str, output: Any) -> Any:
        """Judge the tool's message, wherever in its output that is."""
        if isinstance(output, list):
            return [self._report(call, call_id, part) for part in output]
        if isinstance(output, Command) and isinstance(output.update, dict) and "messages" in output.update:
            given = output.update["messages"]
            messages = convert_to_messages(given if isinstance(given, list) else [given])
            return replace(output, update={**output.update, "messages": self._report(call, call_id, messages)})
        if isinstance(output, Command) and output.update is not None and not isinstance(output.update, dict):
            raise BackburnError(f"the Command that {call['name']!r} returned must have a dict as its update")
        if not isinstance(output, ToolMessage) or output.tool_call_id != call["id"]:
            return output
        try:
            shown = self._session().result(call_id, output.content, is_error=output.status == "error")
        except Denied as denied:
            return _error(call, str(denied))
        # An artifact often repeats the content, unmasked.
        return output if shown == output.content else output.model_copy(update={"content": shown, "artifact": None})

    def _respond(self, response: ModelResponse[Any]) -> ModelResponse[Any]:
        messages = [
            message.model_copy(update={"content": rewrite_text(message.content, self._session().response)})
            if isinstance(message, AIMessage) and message.text
            else message
            for message in response.result
        ]
        return replace(response, result=messages)


def route_calls(state: Mapping[str, Any], *, node: str = "tools") -> list[Send] | str:
    """Like `tools_condition`, but each call is its own task, so that resuming one doesn't run the others again."""
    return [Send(node, [call]) for call in getattr(state["messages"][-1], "tool_calls", [])] or END


class _OneCallNode(ToolNode):
    def invoke(self, input: Any, config: RunnableConfig | None = None, **options: Any) -> Any:
        return super().invoke(_one_call(input), config, **options)

    async def ainvoke(self, input: Any, config: RunnableConfig | None = None, **options: Any) -> Any:
        return await super().ainvoke(_one_call(input), config, **options)


def _one_call(input: Any) -> Any:
    if not (isinstance(input, list) and len(input) == 1 and isinstance(input[0], dict)):
        raise BackburnError("a guarded tool node takes one call at a time: reach it through route_calls")
    return input


def _next_step(ruling: Ruling) -> str:
    return "ask" if ruling["ask"] else "run" if ruling["refusal"] is None else END


def _is_answer(value: object) -> bool:
    return (
        isinstance(value, dict)
        and isinstance(value.get("granted"), bool)
        and value.get("trust") in (None, "session", "always")
    )


def _error(call: ToolCall, text: str) -> ToolMessage:
    return ToolMessage(text, tool_call_id=call["id"], name=call["name"], status="error")
