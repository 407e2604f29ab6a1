"""One conversation: turns method calls into events, and decisions into values and exceptions."""

from __future__ import annotations

import contextlib
import logging
import os
import time
from collections.abc import AsyncIterator, Callable, Iterable, Iterator, Mapping
from contextvars import ContextVar
from functools import partial
from typing import TYPE_CHECKING, Any

from . import _native
from ._decision import Answer, ApprovalRequest, Approver, Decision, Origin, Trust
from ._errors import Denied, StoreError, ToolError
from ._steps import Steps, aperform, call_off_loop, perform
from ._streams import Stream, as_async
from ._tool import Tools
from ._values import restore

if TYPE_CHECKING:
    from ._guard import Guard, StrPath

log = logging.getLogger("backburn")
ENTERED: ContextVar[tuple[Session, ...]] = ContextVar("backburn sessions", default=())

# A wait for a server's approvers is cut into these, so that an interrupt, a cancellation or a fork gets its turn.
_POLL_SECONDS = 1.0

Event = dict[str, Any]
Arguments = Mapping[str, Any]


class Session(Tools):
    """Made by `Guard.session`. Each method may wait for the store, and has an async twin that starts with `a`."""

    def __init__(
        self,
        guard: Guard,
        id: str,
        actor: str | None,
        parent: str | None,
        cwd: StrPath | None,
        approver: Approver | None,
    ) -> None:
        self.guard, self.id, self.approver = guard, id, approver
        context = {"session": id, "actor": actor, "parent": parent, "cwd": cwd}
        self._context = {name: value for name, value in context.items() if value is not None}

    def __repr__(self) -> str:
        return f"<backburn.Session {self.id!r}>"

    def __enter__(self) -> Session:
        ENTERED.set((*ENTERED.get(), self))
        return self

    def __exit__(self, *_: object) -> None:
        ENTERED.set(ENTERED.get()[:-1])

    def _session_for_tool(self) -> Session:
        return self

    def tools(self, definitions: Iterable[Arguments], server: str | None = None) -> Decision:
        """Describes tools as MCP lists them: `name`, `description` and `inputSchema`."""
        return perform(self._report({"type": "tools", "tools": list(definitions), "server": server}))

    async def atools(self, definitions: Iterable[Arguments], server: str | None = None) -> Decision:
        return await aperform(self._report({"type": "tools", "tools": list(definitions), "server": server}))

    def prompt(self, text: str, *, origin: Origin) -> str:
        """Returns the text to give the model. Only a "person", who is trusted, vouches for what it names."""
        return perform(self._prompt(text, origin))

    async def aprompt(self, text: str, *, origin: Origin) -> str:
        return await aperform(self._prompt(text, origin))

    def vouch(self, *values: str) -> None:
        """Names targets that the host knows to be right."""
        perform(self._report({"type": "vouch", "values": values}))

    async def avouch(self, *values: str) -> None:
        await aperform(self._report({"type": "vouch", "values": values}))

    def usage(
        self, *, model: str | None = None, cost_usd: float | None = None, tokens: Mapping[str, int] | None = None
    ) -> None:
        """Adds to what was spent. `tokens` has `input`, `output`, `cache_read` and `cache_write`."""
        perform(self._report({"type": "usage", "model": model, "cost_usd": cost_usd, "tokens": tokens}))

    async def ausage(
        self, *, model: str | None = None, cost_usd: float | None = None, tokens: Mapping[str, int] | None = None
    ) -> None:
        await aperform(self._report({"type": "usage", "model": model, "cost_usd": cost_usd, "tokens": tokens}))

    def response(self, text: str) -> str:
        """Returns the text to show the person."""
        return perform(self._text({"type": "response", "text": text}))

    async def aresponse(self, text: str) -> str:
        return await aperform(self._text({"type": "response", "text": text}))

    def call(self, tool: str, arguments: Arguments, *, id: str | None = None, server: str | None = None) -> Decision:
        """Only judges a call. An ask is the caller's to put to a person, and to `answer`."""
        return perform(self._decide(_call(tool, arguments, id, server)))

    async def acall(
        self, tool: str, arguments: Arguments, *, id: str | None = None, server: str | None = None
    ) -> Decision:
        return await aperform(self._decide(_call(tool, arguments, id, server)))

    def answer(self, asked: Decision | str, granted: bool, *, trust: Trust | None = None) -> Decision:
        """Passes on a person's answer to an ask, or to the call with this id. The call is judged again."""
        return perform(self._answer(asked, Answer(granted, trust)))

    async def aanswer(self, asked: Decision | str, granted: bool, *, trust: Trust | None = None) -> Decision:
        return await aperform(self._answer(asked, Answer(granted, trust)))

    def authorize(
        self, tool: str, arguments: Arguments, *, id: str | None = None, server: str | None = None
    ) -> Decision:
        """Judges a call and settles any ask. Returns an allow, or raises `Denied`."""
        return perform(self._settle(_call(tool, arguments, id, server)))

    async def aauthorize(
        self, tool: str, arguments: Arguments, *, id: str | None = None, server: str | None = None
    ) -> Decision:
        return await aperform(self._settle(_call(tool, arguments, id, server)))

    def result(self, call_id: str | None, result: Any, *, is_error: bool = False) -> Any:
        """Returns the result to show the model: the same object, or plain data if a policy changed it.

        With no `call_id`, it is text that no call asked for.
        """
        return perform(self._result(call_id, result, is_error))

    async def aresult(self, call_id: str | None, result: Any, *, is_error: bool = False) -> Any:
        return await aperform(self._result(call_id, result, is_error))

    def run(
        self,
        tool: str,
        arguments: Arguments,
        function: Callable[..., Any],
        *,
        id: str | None = None,
        server: str | None = None,
    ) -> Any:
        """Authorizes the call, runs `function(**arguments)` as the policies left them, and judges what it gives."""
        decision = self.authorize(tool, arguments, id=id, server=server)
        if decision.result is not None:
            return decision.result
        try:
            result = _prepared(function, arguments, decision)()
            stream = Stream.drain(result) if isinstance(result, Iterator) else None
        except Exception as error:
            failure = error
        else:
            return perform(self._output(decision.call_id, result, stream))
        # Outside the handler, so that a withheld message is not the context of what is raised.
        raise perform(self._failure(decision.call_id, failure))

    async def arun(
        self,
        tool: str,
        arguments: Arguments,
        function: Callable[..., Any],
        *,
        id: str | None = None,
        server: str | None = None,
    ) -> Any:
        """Like `run`. A function that is not async runs in a thread."""
        decision = await self.aauthorize(tool, arguments, id=id, server=server)
        if decision.result is not None:
            return decision.result
        try:
            result, stream = await call_off_loop(_prepared(function, arguments, decision)), None
            if isinstance(result, AsyncIterator):
                stream = await Stream.adrain(result)
            elif isinstance(result, Iterator):
                stream = await call_off_loop(partial(Stream.drain, result))
        except Exception as error:
            failure = error
        else:
            shown = await aperform(self._output(decision.call_id, result, stream))
            return as_async(shown) if isinstance(result, AsyncIterator) else shown
        raise await aperform(self._failure(decision.call_id, failure))

    def _decide(self, event: Event) -> Steps[Decision]:
        raw = yield partial(self.guard.decide, self._context | event)
        for notice in raw.get("notices", ()):
            log.warning("%s", notice)
        return Decision.from_dict(raw, event.get("id"))

    def _report(self, event: Event) -> Steps[Decision]:
        return _allowed((yield from self._decide(event)))

    def _answer(self, asked: Decision | str, answer: Answer) -> Steps[Decision]:
        id = asked if isinstance(asked, str) else asked.call_id or (asked.approval and asked.approval.id)
        return self._decide({"type": "approval", "id": id, "granted": answer.granted, "trust": answer.trust})

    def _settle(self, event: Event) -> Steps[Decision]:
        """Judges an event that a person may be asked about, until it is allowed or denied."""
        if self.guard.takes_answers and self.approver is None:
            event = event | {"can": {"ask": False}}
        decision = yield from self._decide(event)
        while decision.verdict == "ask" and (approval := decision.approval):
            try:
                if not self.guard.takes_answers:
                    decision = yield from self._await_approvers(event, decision, approval.id)
                elif self.approver and not approval.dismissed:
                    answer = _as_answer((yield partial(self.approver, self._request(event, decision))))
                    asked = decision.call_id if event["type"] == "tool_call" else None
                    decision = yield from self._answer(asked or approval.id, answer)
                else:
                    break
            except GeneratorExit:
                raise
            except BaseException:
                with contextlib.suppress(StoreError):
                    yield partial(self.guard._decider.withdraw, approval.id)
                raise
        return _allowed(decision)

    def _await_approvers(self, event: Event, ask: Decision, approval: str) -> Steps[Decision]:
        decider, status = self.guard._decider, "pending"
        try:
            deadline = time.monotonic() + (yield decider.approval_wait)
            while status == "pending" and (left := deadline - time.monotonic()) > 0:
                status = yield partial(decider.await_answer, approval, min(left, _POLL_SECONDS))
        except StoreError as error:
            return Decision.from_dict(_native.failure(str(error)), ask.call_id)
        if status in ("granted", "refused"):
            return (yield from self._decide(event))
        return Decision.from_dict(_native.refusal(ask.raw), ask.call_id)

    def _request(self, event: Event, ask: Decision) -> ApprovalRequest:
        if event["type"] != "tool_call":
            return ApprovalRequest(self.id, event["type"], ask, content=event.get("text", event.get("result")))
        changed = ask.approval.arguments if ask.approval else None
        arguments = _native.plain(event["arguments"], False) if changed is None else changed
        return ApprovalRequest(self.id, "tool_call", ask, event["tool"], event["server"], arguments)

    def _text(self, event: Event) -> Steps[str]:
        text: str = (yield from self._settle(event)).raw.get("text", event["text"])
        return text

    def _prompt(self, text: str, origin: Origin) -> Steps[str]:
        if origin not in ("person", "stranger"):
            raise ValueError(f'`origin` must be "person" or "stranger", not {origin!r}')
        return self._text({"type": "prompt", "origin": origin, "text": text})

    def _result(self, call_id: str | None, result: Any, is_error: bool) -> Steps[Any]:
        event = {"type": "tool_result", "id": _id(call_id), "result": result, "is_error": is_error}
        return (yield from self._settle(event)).raw.get("result", result)

    def _output(self, call_id: str | None, result: Any, stream: Stream | None) -> Steps[Any]:
        whole = stream.whole() if stream else result
        shown = yield from self._result(call_id, whole, False)
        return stream.replay(whole, shown) if stream else shown

    def _failure(self, call_id: str | None, error: Exception) -> Steps[Exception]:
        message = f"{type(error).__name__}: {error}"
        shown = yield from self._result(call_id, message, True)
        return error if shown == message else ToolError(shown)


def _id(given: str | None) -> str:
    return os.urandom(12).hex() if given is None else given


def _call(tool: str, arguments: Arguments, id: str | None, server: str | None) -> Event:
    return {"type": "tool_call", "id": _id(id), "tool": tool, "arguments": arguments, "server": server}


def _allowed(decision: Decision) -> Decision:
    if not decision.allowed:
        raise Denied(decision)
    return decision


def _as_answer(answer: object) -> Answer:
    """Nothing is taken for its truth, or the typed word "no" would approve."""
    if isinstance(answer, bool):
        return Answer(answer)
    if isinstance(answer, Answer):
        return answer
    raise TypeError(f"an approver returns a bool or an Answer, not {type(answer).__qualname__}")


def _prepared(function: Callable[..., Any], arguments: Arguments, decision: Decision) -> Callable[[], Any]:
    return partial(function, **(arguments if decision.arguments is None else restore(arguments, decision.arguments)))
