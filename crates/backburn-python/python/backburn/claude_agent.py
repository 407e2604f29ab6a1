"""Guards an agent built on the Claude Agent SDK, through its hooks."""

from __future__ import annotations

import json
import os
import shutil
import tempfile
import weakref
from collections.abc import AsyncGenerator
from contextlib import aclosing
from dataclasses import replace
from typing import Any, cast

import anyio
from claude_agent_sdk import (
    AssistantMessage,
    ClaudeAgentOptions,
    HookContext,
    HookInput,
    HookJSONOutput,
    HookMatcher,
    Message,
    ResultMessage,
    TextBlock,
    query,
)
from claude_agent_sdk.types import HookEvent

from ._decision import Decision, Origin
from ._errors import Denied
from ._native import claude_hook, failure
from ._session import Session, log
from ._steps import aperform

__all__ = ["GuardedAgent"]

# The SDK's types lack the last of these, but it passes any name on.
_EVENTS = cast(
    list[HookEvent], ["UserPromptSubmit", "PreToolUse", "PostToolUse", "PostToolUseFailure", "PostToolBatch"]
)
# Claude Code shows a result whose hook it gave up on, so its deadline must come after ours.
_GRACE_SECONDS = 30
_ALLOW = {"verdict": "allow", "reasons": []}


class GuardedAgent:
    """One conversation. Use `query`, or give `options` to a `ClaudeSDKClient` and use `prompt` and `screen`.

    A call or result that is not settled in `timeout` seconds, the approver's time included, is denied.
    """

    def __init__(self, session: Session, options: ClaudeAgentOptions | None = None, *, timeout: float = 600) -> None:
        options = options or ClaudeAgentOptions()
        ours = HookMatcher(hooks=[self._hook], timeout=timeout + _GRACE_SECONDS, on_failure="block")
        theirs = options.hooks or {}
        hooks = theirs | {event: [*theirs.get(event, []), ours] for event in _EVENTS}
        self.session = session
        # An `@path` in a prompt would have Claude Code read the file with no call to judge.
        self.options = replace(options, hooks=hooks, verbatim_prompts=True)
        self._timeout = timeout
        self._resumes = bool(options.resume or options.continue_conversation)
        self._has_started = False
        self._has_old_usage = self._resumes
        self._stop_reason: str | None = None
        self._judged_prompts: list[str] = []
        self._last_response = ("", "")
        self._notes = tempfile.mkdtemp(prefix="backburn-")
        weakref.finalize(self, _remove_notes, self._notes, os.getpid())

    async def query(self, prompt: str, *, origin: Origin) -> AsyncGenerator[Message, None]:
        """The SDK's `query`, with the prompt and the answers judged. Raises `Denied` if one of them is refused."""
        messages = query(prompt=await self.prompt(prompt, origin=origin), options=self.options)
        async with aclosing(cast(AsyncGenerator[Message, None], messages)) as closing:
            async for message in closing:
                yield await self.screen(message)

    async def prompt(self, text: str, *, origin: Origin) -> str:
        """Returns the text to send. Any prompt that did not come through here counts as a stranger's."""
        if self._stop_reason:
            raise Denied(Decision.from_dict(failure(self._stop_reason)))
        await self._start()
        text = await self.session.aprompt(text, origin=origin)
        self._judged_prompts.append(text)
        return text

    async def screen(self, message: Message) -> Message:
        """Returns the message with its text as the person may see it, or raises `Denied`."""
        if isinstance(message, AssistantMessage):
            blocks = [
                replace(block, text=await self._response(block.text)) if isinstance(block, TextBlock) else block
                for block in message.content
            ]
            return replace(message, content=blocks)
        if isinstance(message, ResultMessage) and message.result:
            return replace(message, result=await self._response(message.result))
        return message

    async def _response(self, text: str) -> str:
        # The closing message repeats the last answer, which should not be counted or asked about twice.
        if text != self._last_response[0]:
            self._last_response = text, await self.session.aresponse(text)
        return self._last_response[1]

    async def _start(self) -> None:
        if not self._has_started:
            cwd = os.path.abspath(self.options.cwd or os.curdir)
            await aperform(self.session._report({"type": "start", "continues": self._resumes, "cwd": cwd}))
            self._has_started = True

    async def _hook(self, payload: HookInput, _call_id: str | None, _context: HookContext) -> HookJSONOutput:
        event: str = payload["hook_event_name"]
        if self._stop_reason and event in ("UserPromptSubmit", "PostToolBatch"):
            return {"continue_": False, "stopReason": f"backburn stopped the agent: {self._stop_reason}."}
        if event == "PostToolBatch":
            return {}
        deadline = anyio.current_time() + self._timeout
        try:
            await self._start()
            if self._has_old_usage:
                # The Python SDK has no start hook, which is where a resumed transcript's usage is skipped.
                await self._reply({**payload, "hook_event_name": "SessionStart", "source": "resume"}, deadline)
                self._has_old_usage = False
            reply = await self._reply(dict(payload), deadline)
        except Exception:
            if event in ("UserPromptSubmit", "PreToolUse"):
                raise  # `on_failure` blocks these two.
            log.exception("a tool's output could not be judged")
            return self._stop("a tool's output could not be judged")
        if reply and event == "PostToolUseFailure":
            return self._stop("a policy objects to a failed tool's output, which Claude Code can't change or withhold")
        return cast(HookJSONOutput, reply)

    def _stop(self, why: str) -> HookJSONOutput:
        """Ends the conversation for good. `PostToolBatch` obeys it, before the model is sent the results."""
        self._stop_reason = why
        return {}

    async def _reply(self, payload: dict[str, Any], deadline: float) -> Any:
        def judge(event: str) -> str:
            return anyio.from_thread.run(self._judge, deadline, event)

        # With a limiter of its own, a hook that waits for a person holds up no other.
        limiter = anyio.CapacityLimiter(1)
        reply = await anyio.to_thread.run_sync(claude_hook, json.dumps(payload), self._notes, judge, limiter=limiter)
        return json.loads(reply)

    async def _judge(self, deadline: float, event_json: str) -> str:
        """Settles one of the hook's events as this session's, with this session's approver."""
        event = {key: value for key, value in json.loads(event_json).items() if key not in ("session", "parent", "can")}
        if event["type"] == "prompt" and event["text"] in self._judged_prompts:
            self._judged_prompts.remove(event["text"])
            return json.dumps(_ALLOW)
        with anyio.CancelScope(deadline=deadline):
            try:
                decision = await aperform(self.session._settle(event))
            except Denied as denied:
                decision = denied.decision
            except Exception:
                log.exception("the approver failed")
                return json.dumps(failure("the approver failed"))
            if event["type"] == "prompt" and decision.text is not None:
                return json.dumps(failure("a policy changes this prompt, so it must go through `GuardedAgent.prompt`"))
            return json.dumps(decision.raw)
        return json.dumps(failure(f"there was no decision within {self._timeout:g} seconds"))


def _remove_notes(folder: str, owner: int) -> None:
    if os.getpid() == owner:
        shutil.rmtree(folder, ignore_errors=True)
