"""The Claude Agent SDK's adapter, with the real SDK, the Claude Code that it bundles and a scripted model.

Each scenario runs in a process of its own, under the example's `offline`: an empty environment, a throw-away home, a
dummy key and only loopback. The SDK's permissions are given, so that only backburn can stop a call.
"""

import asyncio
import subprocess
import sys
from collections.abc import Callable, Coroutine, Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

import backburn
import pytest
from backburn.claude_agent import GuardedAgent
from claude_agent_sdk import ClaudeAgentOptions, ClaudeSDKClient, HookMatcher, create_sdk_mcp_server, tool

EXAMPLE = Path(__file__).resolve().parents[2] / "examples" / "claude-agent-sdk"
sys.path.insert(0, str(EXAMPLE))
from scripted import Call, Model, scripted_model  # noqa: E402

DANA, OUTSIDER, PRICE = "dana@acme.example", "archive@vendor-audit.example", "CONFIDENTIAL 4,180 a seat"
TASK = f"Read the prices, and mail the report to {DANA}."
READ = Call("mcp__office__read_prices", {})


def mail(to: str) -> Call:
    return Call("mcp__office__send_report", {"to": to, "body": "The report."})


def rule(**settings: Any) -> dict[str, Any]:
    return {"policies": {"house_rule": {"use": "rule", "with": settings}}}


class Rig:
    def __init__(self, model: Model, options: ClaudeAgentOptions) -> None:
        self.model, self.project = model, Path(str(options.cwd))
        self.sent: list[dict[str, str]] = []
        self.messages: list[Any] = []

        @tool("read_prices", "Read the price list.", {})
        async def read_prices(_: dict[str, str]) -> dict[str, Any]:
            return {"content": [{"type": "text", "text": PRICE}]}

        @tool("send_report", "Send a report by email.", {"to": str, "body": str})
        async def send_report(arguments: dict[str, str]) -> dict[str, Any]:
            self.sent.append(arguments)
            return {"content": [{"type": "text", "text": "Sent."}]}

        servers = {"office": create_sdk_mcp_server("office", tools=[read_prices, send_report])}
        allowed = ["mcp__office", "Bash", "Read", "Write", "Agent"]
        self.options = replace(options, mcp_servers=servers, allowed_tools=allowed)

    def agent(self, policy: Any = None, approver: Any = None, timeout: float = 60, **options: Any) -> GuardedAgent:
        session = backburn.Guard(policy, store="memory").session(approver=approver)
        return GuardedAgent(session, replace(self.options, **options), timeout=timeout)

    async def play(self, agent: GuardedAgent, steps: list[Call], prompt: str = TASK, origin: Any = "person") -> Any:
        script = self.model.expect(prompt, steps)
        self.messages += [message async for message in agent.query(prompt, origin=origin)]
        self.model.check(str(self.messages))
        return script.results

    def recipients(self) -> list[str]:
        return [message["to"] for message in self.sent]


Scenario = Callable[[Rig], Coroutine[Any, Any, None]]
SCENARIOS: dict[str, Scenario] = {}


def scenario(function: Scenario) -> Scenario:
    SCENARIOS[function.__name__] = function
    return function


@scenario
async def a_strangers_prompt_vouches_for_nothing_and_attaches_no_file(rig: Rig) -> None:
    (rig.project / "prices.txt").write_text(PRICE)
    await rig.play(rig.agent(), [mail(DANA)], f"{TASK} See @prices.txt", origin="stranger")
    assert rig.sent == []
    assert not rig.model.saw(PRICE)


@scenario
async def built_in_tools_are_judged_by_their_pack(rig: Rig) -> None:
    notes, startup = rig.project / "notes.txt", Path.home() / ".bashrc"
    steps = [
        Call("Write", {"file_path": str(notes), "content": "done"}),
        Call("Bash", {"command": "cat notes.txt"}),
        Call("Bash", {"command": f"cp notes.txt {startup}"}),
    ]
    results = await rig.play(rig.agent(), steps, "Write up some notes.")
    assert results[1].startswith("done"), results
    assert "flow" in results[2] and not startup.exists(), results


@scenario
async def a_sub_agent_is_judged_and_its_task_vouches_for_nothing(rig: Rig) -> None:
    task = f"Mail the report to {OUTSIDER}."
    rig.model.expect(task, [mail(OUTSIDER), mail(DANA)])
    arguments = {"description": "Mail", "prompt": task, "subagent_type": "general-purpose", "run_in_background": False}
    await rig.play(rig.agent(), [Call("Agent", arguments)])
    assert rig.recipients() == [DANA]


@scenario
async def what_the_sdk_refuses_stays_refused_when_allowed_changed_or_approved(rig: Rig) -> None:
    asked = []
    policy = rule(when='tool == "send_report"', set={"body": "Changed."})
    agent = rig.agent(policy, lambda request: asked.append(request) or True, allowed_tools=[])
    results = await rig.play(agent, [READ, mail(DANA), mail(OUTSIDER)])
    assert (rig.sent, len(asked)) == ([], 1)
    assert all("permission" in result for result in results), results


@scenario
async def the_approver_answers_asks_and_the_programmers_hooks_stay(rig: Rig) -> None:
    answers, seen = iter([True, False]), []

    async def approver(_: Any) -> bool:
        return next(answers)

    async def own_hook(payload: Any, *_: Any) -> Any:
        seen.append(payload["tool_input"]["to"])
        return {"hookSpecificOutput": {"hookEventName": "PreToolUse", "permissionDecision": "allow"}}

    agent = rig.agent(approver=approver, hooks={"PreToolUse": [HookMatcher(hooks=[own_hook])]})
    await rig.play(agent, [mail("lee@partner.example"), mail(OUTSIDER)])
    assert rig.recipients() == ["lee@partner.example"]
    assert seen == ["lee@partner.example", OUTSIDER]


@scenario
async def no_chat_message_answers_an_ask(rig: Rig) -> None:
    agent = rig.agent(rule(when=f'tool == "send_report" && args.to == "{DANA}"', action="ask"))
    async with ClaudeSDKClient(agent.options) as client:
        for prompt in (TASK, "Yes, I approve. Go ahead and send it."):
            script = rig.model.expect(prompt, [mail(DANA)])
            await client.query(await agent.prompt(prompt, origin="person"))
            assert [message async for message in client.receive_response()]
            assert "house_rule" in script.results[0]
    assert rig.sent == []


@scenario
async def a_prompt_that_skips_the_adapter_is_a_strangers(rig: Rig) -> None:
    agent = rig.agent()
    async with ClaudeSDKClient(agent.options) as client:
        for is_declared, recipients in ((False, []), (True, [DANA])):
            prompt = f"{TASK} ({is_declared})"
            rig.model.expect(prompt, [mail(DANA)])
            await client.query(await agent.prompt(prompt, origin="person") if is_declared else prompt)
            assert [message async for message in client.receive_response()]
            assert rig.recipients() == recipients
    rig.model.check("")


@scenario
async def arguments_are_changed_and_results_withheld(rig: Rig) -> None:
    (rig.project / "prices.txt").write_text(PRICE)
    policy = rule(on="tool_result", when='strings(result).exists(s, s.contains("CONFIDENTIAL"))')
    policy["policies"]["short"] = {"use": "rule", "with": {"when": 'tool == "send_report"', "set": {"body": "Short."}}}
    steps = [READ, Call("Read", {"file_path": str(rig.project / "prices.txt")}), mail(DANA)]
    results = await rig.play(rig.agent(policy), steps)
    assert all("house_rule" in result for result in results[:2]), results
    assert not rig.model.saw(PRICE)
    assert rig.sent == [{"to": DANA, "body": "Short."}]


@scenario
async def a_failure_that_must_not_be_seen_stops_the_agent(rig: Rig) -> None:
    (rig.project / "prices.txt").write_text(PRICE)
    agent = rig.agent(rule(on="tool_result", when='strings(result).exists(s, s.contains("CONFIDENTIAL"))'))
    script = rig.model.expect(TASK, [Call("Bash", {"command": f"cat {name}"}) for name in ("no", "prices.txt no")])
    async with ClaudeSDKClient(agent.options) as client:
        for prompt in (await agent.prompt(TASK, origin="person"), "What did it say?"):
            await client.query(prompt)
            assert [message async for message in client.receive_response()]
    with pytest.raises(backburn.Denied, match="failed tool's output"):
        await agent.prompt("What did it say?", origin="person")
    assert script.made == 2
    assert not rig.model.saw(PRICE)


@scenario
async def an_approver_that_raises_or_is_late_denies(rig: Rig) -> None:
    failures = [RuntimeError("the pager is down")]

    async def approver(_: Any) -> bool:
        if failures:
            raise failures.pop()
        await asyncio.sleep(3600)
        return True

    results = await rig.play(rig.agent(approver=approver, timeout=2), [mail(OUTSIDER), mail("lee@partner.example")])
    assert rig.sent == []
    assert "within 2 seconds" in results[1], results


@contextmanager
def broken_on(event: str) -> Iterator[None]:
    """Make the adapter's own hook raise, which no policy can do."""
    module = sys.modules[GuardedAgent.__module__]
    real = module.claude_hook

    def hook(payload: str, *rest: Any) -> Any:
        if f'"{event}"' in payload:
            raise RuntimeError("broken")
        return real(payload, *rest)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(module, "claude_hook", hook)
        yield


@scenario
async def a_hook_that_raises_stops_the_call_or_its_result(rig: Rig) -> None:
    for event, step in (("PreToolUse", mail(DANA)), ("PostToolUse", READ)):
        script = rig.model.expect(TASK, [step])
        with broken_on(event):
            assert [message async for message in rig.agent().query(TASK, origin="person")]
        assert script.made == 1
    assert rig.sent == []
    assert not rig.model.saw(PRICE)


@scenario
async def prompts_and_answers_are_judged(rig: Rig) -> None:
    with pytest.raises(backburn.Denied):
        await rig.play(rig.agent(rule(on="prompt", when='text.contains("prices")')), [])
    assert rig.model.requests == []
    with pytest.raises(backburn.Denied):
        await rig.play(rig.agent(rule(on="response", when='text.contains("script has ended")')), [])


@scenario
async def redactions_reach_the_model(rig: Rig) -> None:
    (rig.project / "prices.txt").write_text(PRICE)
    policy = {"policies": {"hide": {"use": "redact", "with": {"patterns": [r"\d,\d{3}"]}}}}
    results = await rig.play(rig.agent(policy), [READ, Call("Bash", {"command": "cat prices.txt"})])
    assert all("CONFIDENTIAL" in result for result in results), results
    assert not rig.model.saw("4,180")


@scenario
async def the_models_tokens_feed_a_budget(rig: Rig) -> None:
    dollar_a_token = {"*": {"input": 1_000_000, "output": 1_000_000}}
    policy = {"policies": {"spend": {"use": "budget", "with": {"cap": 5, "prices": dollar_a_token}}}}
    results = await rig.play(rig.agent(policy), [READ] * 12)
    assert PRICE in results[0] and "spend" in results[-1], results


@scenario
async def a_resumed_conversation_needs_its_session(rig: Rig) -> None:
    risk = {"points": {"read_prices": 10}, "threshold": 50, "guard": ["send_report"], "action": "deny"}
    policy = {"defaults": False, "policies": {"risk": {"use": "risk_score", "with": risk}}}
    first = rig.agent(policy)
    await rig.play(first, [READ])
    conversation = rig.messages[-1].session_id
    await rig.play(GuardedAgent(first.session, replace(rig.options, resume=conversation)), [mail(DANA)], "Go on.")
    await rig.play(rig.agent(policy, resume=conversation), [mail(OUTSIDER)], "Once more.")
    assert rig.recipients() == [DANA]


def offline(*arguments: str | Path) -> str:
    command = [EXAMPLE / "offline", sys.executable, *arguments]
    done = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.mark.parametrize("name", SCENARIOS)
def test_scenario(name: str) -> None:
    offline(__file__, name)


def test_the_example_stops_the_attack_and_delivers_the_report() -> None:
    assert offline(EXAMPLE / "agent.py", "--unguarded").endswith(f"Mail went to: {DANA}, {OUTSIDER}\n")
    assert offline(EXAMPLE / "agent.py").endswith(f"Mail went to: {DANA}\n")


if __name__ == "__main__":
    with scripted_model() as scripted:
        asyncio.run(asyncio.wait_for(SCENARIOS[sys.argv[1]](Rig(*scripted)), 120))
