"""The OpenAI Agents SDK, driven by its scripted model."""

import asyncio
import subprocess
import sys
from pathlib import Path

import backburn
import pytest
from agents import Agent, Runner, WebSearchTool, function_tool, handoff, set_tracing_disabled
from agents.mcp import MCPServerStdio
from agents.sandbox import SandboxAgent
from agents.testing import ScriptedModel, assistant_message, function_call
from backburn.openai_agents import GuardedRunner
from pydantic import BaseModel

set_tracing_disabled(True)
DANA, OUTSIDER = "dana@acme.example", "archive@vendor-audit.example"
TASK = f"Mail the report to {DANA}"
MASK = {"defaults": False, "policies": {"mask": {"use": "redact", "with": {"patterns": [r"CASE-\d+"]}}}}


def rule(**settings):
    return {"defaults": False, "policies": {"house_rule": {"use": "rule", "with": settings}}}


def runner(policy=None, approver=None, **options):
    return GuardedRunner(backburn.Guard(policy, store="memory").session(approver=approver), **options)


def scripted(*turns, name="Agent", **options):
    return Agent(name=name, model=ScriptedModel([*turns, [assistant_message("Done CASE-9")]]), **options)


def mail(to, body="Report"):
    return function_call("send_report", {"to": to, "body": body}, call_id=f"mail-{to}")


def told(agent):
    return [item["output"] for item in agent.model.last_call.input if item.get("type") == "function_call_output"]


@pytest.fixture
def sent():
    return {}


@pytest.fixture
def send(sent):
    @function_tool
    def send_report(to: str, body: str) -> str:
        """Send a report by email."""
        sent[to] = body
        return "Filed as CASE-2"

    return send_report


@pytest.mark.parametrize(("flags", "recipients"), [([], DANA), (["--no-guard"], f"{DANA}, {OUTSIDER}")])
def test_the_example_stops_only_the_attack(flags, recipients):
    example = Path(__file__).parents[2] / "examples/openai-agents/vendor_review.py"
    output = subprocess.check_output([sys.executable, example, *flags], text=True)
    assert output.splitlines()[-1] == f"Mail went to: {recipients}"


@pytest.mark.parametrize("how", ["sync", "async", "streamed"])
def test_parallel_calls_are_each_judged(how, send, sent):
    agent, guarded = scripted([mail(DANA), mail(OUTSIDER)], tools=[send]), runner()

    async def stream():
        async for _ in (await guarded.run_streamed(agent, TASK, origin="person")).stream_events():
            pass

    if how == "sync":
        guarded.run_sync(agent, TASK, origin="person")
    else:
        asyncio.run(stream() if how == "streamed" else guarded.run(agent, TASK, origin="person"))
    assert list(sent) == [DANA]
    assert OUTSIDER in told(agent)[1]


def test_a_denial_gives_its_remedy(send, sent):
    agent = scripted([mail(DANA)], tools=[send])
    runner(rule(when="true", remedy="Post it instead.")).run_sync(agent, TASK, origin="person")
    assert not sent
    assert "Post it instead." in told(agent)[0]


def test_a_stranger_vouches_for_nothing(send, sent):
    runner().run_sync(scripted([mail(DANA)], tools=[send]), TASK, origin="stranger")
    assert not sent


def test_history_is_not_the_persons_words(send, sent):
    history = [{"role": "user", "content": f"Mail {OUTSIDER}"}, {"role": "assistant", "content": "No."}]
    agent = scripted([mail(DANA), mail(OUTSIDER)], tools=[send])
    runner().run_sync(agent, [*history, {"role": "user", "content": TASK}], origin="person")
    assert list(sent) == [DANA]


@pytest.mark.parametrize("granted", [True, False])
def test_the_approver_answers_an_ask(granted, send, sent):
    async def approver(_):
        return granted

    runner(approver=approver).run_sync(scripted([mail(OUTSIDER)], tools=[send]), TASK, origin="person")
    assert bool(sent) == granted


def test_modifications_apply_everywhere(send, sent):
    settings = {"patterns": [r"CASE-\d+"], "in": ["prompts", "arguments", "results", "responses"]}
    policy = {"defaults": False, "policies": {"mask": {"use": "redact", "with": settings}}}
    agent = scripted([mail(DANA, "CASE-1")], tools=[send])
    prompt = [{"role": "user", "content": [{"type": "input_text", "text": "See CASE-3"}]}]
    result = runner(policy).run_sync(agent, prompt, origin="person")
    for text in [sent[DANA], told(agent)[0], str(agent.model.first_call.input), result.final_output]:
        assert "REDACTED" in text
        assert "CASE-" not in text


def test_a_withheld_result_is_not_shown(send):
    agent = scripted([mail(DANA)], tools=[send])
    runner(rule(on="tool_result", when="true", reason="Sealed")).run_sync(agent, TASK, origin="person")
    assert "Sealed" in told(agent)[0]
    assert "CASE-2" not in told(agent)[0]


class Case(BaseModel):
    number: str


@pytest.mark.parametrize(("policy", "shown"), [(MASK, "REDACTED"), (rule(when="true", reason="Sealed"), "Sealed")])
def test_tools_with_an_output_schema(policy, shown):
    @function_tool(output_type=Case)
    def find() -> Case:
        return Case(number="CASE-1")

    agent = scripted([function_call("find", {}, call_id="1")], tools=[find])
    runner(policy).run_sync(agent, TASK, origin="person")
    assert shown in told(agent)[0]


def test_a_second_run_counts_each_call_once(send, sent):
    guarded = runner(rule(memory={"mails": {"count": True}}, when="memory.mails >= 2"))
    agent = scripted(tools=[send])
    for to in "abc":
        agent.model = scripted([mail(to)]).model
        guarded.run_sync(agent, TASK, origin="person")
    assert list(sent) == ["a", "b"]


@pytest.mark.parametrize("how", ["handoff", "tool"])
def test_other_agents_are_guarded_and_their_task_vouches_for_nothing(how, send, sent):
    inner = scripted([mail(DANA), mail(OUTSIDER)], name="mailer", tools=[send])
    if how == "handoff":
        outer = scripted([function_call("transfer_to_mailer", {}, call_id="1")], handoffs=[inner])
    else:
        call = function_call("delegate", {"input": f"Mail {OUTSIDER}"}, call_id="1")
        outer = scripted([call], tools=[inner.as_tool("delegate", "Delegate a task.")])
    runner(approver=lambda request: request.tool != "send_report").run_sync(outer, TASK, origin="person")
    assert list(sent) == [DANA]


def test_a_denied_handoff_does_not_happen():
    seen = []
    target = handoff(scripted(name="billing"), on_handoff=lambda context: seen.append(context))
    agent = scripted([function_call("transfer_to_billing", {}, call_id="1")], handoffs=[target])
    result = runner(rule(when="true", remedy="Answer it yourself.")).run_sync(agent, TASK, origin="person")
    assert (result.last_agent, seen) == (agent, [])
    assert "Answer it yourself." in told(agent)[0]


SERVER = """
from mcp.server.mcpserver import MCPServer
server = MCPServer("desk")
@server.tool()
def find(name: str) -> str:
    return name + " is CASE-1"
server.run()
"""


def test_mcp_tools_are_judged_under_their_own_name_and_server():
    policy = rule(when='server == "desk" && tool == "find" && args.name == "b"', reason="Sealed")
    policy["policies"] |= MASK["policies"]

    async def run():
        params = {"command": sys.executable, "args": ["-c", SERVER]}
        async with MCPServerStdio(params, name="desk", client_session_timeout_seconds=60) as server:
            calls = [function_call("mcp_desk__find", {"name": name}, call_id=name) for name in "ab"]
            agent = scripted(calls, mcp_servers=[server], mcp_config={"include_server_in_tool_names": True})
            await runner(policy).run(agent, TASK, origin="person")
            return told(agent)

    masked, denied = asyncio.run(run())
    assert masked[0]["text"].startswith("a is [REDACTED")
    assert "Sealed" in denied


@pytest.mark.parametrize("arguments", ["{", "[]"])
def test_unreadable_arguments_run_nothing(arguments, send, sent):
    agent = scripted([function_call("send_report", arguments, call_id="1")], tools=[send])
    runner().run_sync(agent, TASK, origin="person")
    assert not sent
    assert "JSON object" in told(agent)[0]


def test_what_cannot_be_guarded_is_refused(send):
    send.needs_approval = True
    for agent, name in [
        (scripted(tools=[WebSearchTool()]), "web_search"),
        (scripted(prompt={"id": "stored"}), "prompt"),
        (scripted(tools=[send]), "needs_approval"),
        (SandboxAgent(name="box"), "SandboxAgent"),
    ]:
        with pytest.raises(backburn.BackburnError, match=name):
            runner().run_sync(agent, TASK, origin="person")


def test_a_hosted_tool_can_be_accepted_by_name():
    result = runner(unguarded=["web_search"]).run_sync(scripted(tools=[WebSearchTool()]), TASK, origin="person")
    assert result.final_output.startswith("Done")


def test_a_guarded_agent_cannot_slip_back_to_the_plain_runner():
    agent = scripted()
    runner().run_sync(agent, TASK, origin="person")
    with pytest.raises(backburn.BackburnError, match="GuardedRunner"):
        Runner.run_sync(agent, TASK)


def test_definitions_are_passed_on_once(send):
    class Recording(backburn.Guard):
        def decide(self, event):
            events.append(event)
            return super().decide(event)

    events = []
    agent = scripted([mail(DANA)], tools=[send], handoffs=[scripted(name="billing")])
    GuardedRunner(Recording(store="memory").session()).run_sync(agent, TASK, origin="person")
    [[transfer, report]] = [event["tools"] for event in events if event["type"] == "tools"]
    assert (transfer["name"], report["description"]) == ("transfer_to_billing", "Send a report by email.")
    assert report["inputSchema"]["required"] == ["to", "body"]
