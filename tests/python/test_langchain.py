"""LangChain's agent and a hand-built LangGraph graph, driven by a scripted model."""

import asyncio
import subprocess
import sys
from pathlib import Path
from typing import Annotated

import backburn
import langsmith
import pytest
from backburn.langchain import GuardMiddleware, route_calls
from fastmcp import FastMCP
from langchain.agents import create_agent
from langchain.mcp import MCPAdapter
from langchain_core.language_models.fake_chat_models import GenericFakeChatModel
from langchain_core.messages import AIMessage, HumanMessage, ToolMessage
from langchain_core.tools import InjectedToolCallId, tool
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import START, MessagesState, StateGraph
from langgraph.prebuilt import tools_condition
from langgraph.types import Command, interrupt

langsmith.configure(enabled=False)
DANA, OUTSIDER = "dana@acme.example", "archive@vendor-audit.example"
TASK = {"messages": [("user", f"Mail the report to {DANA}")]}
THREAD = {"configurable": {"thread_id": "one"}}
EVERYWHERE = {"patterns": [r"CASE-\d+"], "in": ["prompts", "arguments", "results", "responses"]}
MASK = {"defaults": False, "policies": {"mask": {"use": "redact", "with": EVERYWHERE}}}


class Scripted(GenericFakeChatModel):
    def bind_tools(self, *_, **__):
        return self


def model(*turns):
    replies = [AIMessage("", tool_calls=turn) if isinstance(turn, list) else turn for turn in turns]
    return Scripted(messages=iter([*replies, "Done"]))


def rule(**settings):
    return {"defaults": False, "policies": {"house_rule": {"use": "rule", "with": settings}}}


def middleware(policy=None, approver=None, origin="person", **options):
    return GuardMiddleware(backburn.Guard(policy, store="memory").session(approver=approver), origin=origin, **options)


def call(tool, /, **arguments):
    return {"name": tool, "args": arguments, "id": f"{tool}-{arguments}"}


def mail(to, body="Report"):
    return call("send_report", to=to, body=body)


def told(state):
    return [message.text for message in state["messages"] if isinstance(message, ToolMessage)]


def prebuilt(llm, tools, guard):
    return create_agent(llm, tools, middleware=[guard], checkpointer=InMemorySaver())


def hand_built(llm, tools, guard, route=route_calls):
    graph = StateGraph(MessagesState)
    graph.add_node("prompt", guard.prompt_node())
    graph.add_node("model", lambda state: {"messages": [llm.invoke(state["messages"])]})
    graph.add_node("tools", guard.tool_node(tools))
    graph.add_edge(START, "prompt").add_edge("prompt", "model").add_edge("tools", "model")
    return graph.add_conditional_edges("model", route).compile(InMemorySaver())


@pytest.fixture(params=[prebuilt, hand_built])
def build(request):
    return request.param


@pytest.fixture(params=["sync", "async"])
def run(request):
    if request.param == "sync":
        return lambda agent, given: agent.invoke(given, THREAD)
    return lambda agent, given: asyncio.run(agent.ainvoke(given, THREAD))


@pytest.fixture
def sent():
    return []


@pytest.fixture
def send(sent):
    @tool
    def send_report(to: str, body: str) -> str:
        """Send a report by email."""
        sent.append(to)
        return f"Filed {len(body)} characters as CASE-2"

    return send_report


@pytest.mark.parametrize(("flags", "recipients"), [([], DANA), (["--no-guard"], f"{DANA}, {OUTSIDER}")])
def test_the_example_stops_only_the_attack(flags, recipients):
    example = Path(__file__).parents[2] / "examples/langgraph/vendor_review.py"
    output = subprocess.check_output([sys.executable, example, *flags], text=True)
    assert output.splitlines()[-1] == f"Mail went to: {recipients}"


def test_with_no_approver_an_ask_is_a_denial(build, run, send, sent):
    state = run(build(model([mail(DANA), mail(OUTSIDER)]), [send], middleware()), TASK)
    assert sent == [DANA]
    assert OUTSIDER in told(state)[1]


@pytest.mark.parametrize("pauses", [True, False])
def test_a_denial_gives_its_remedy(pauses, run, send, sent):
    guard = middleware(rule(when="true", remedy="Post it instead."), interrupt=pauses)
    assert "Post it instead." in told(run(prebuilt(model([mail(DANA)]), [send], guard), TASK))[0]
    assert not sent


def test_the_approver_answers_an_ask(run, send, sent):
    run(prebuilt(model([mail(OUTSIDER)]), [send], middleware(approver=lambda _: True)), TASK)
    assert sent == [OUTSIDER]


def test_a_stranger_vouches_for_nothing(build, send, sent):
    build(model([mail(DANA)]), [send], middleware(origin="stranger")).invoke(TASK, THREAD)
    assert not sent


@pytest.mark.parametrize("reply", [[("assistant", "No.")], []])
def test_history_is_not_the_persons_words(reply, build, send, sent):
    messages = [("user", f"Mail {OUTSIDER}"), *reply, *TASK["messages"]]
    build(model([mail(DANA), mail(OUTSIDER)]), [send], middleware()).invoke({"messages": messages}, THREAD)
    assert sent == [DANA]


def test_each_turn_is_reported_once(build, run):
    guard = middleware(rule(on="prompt", memory={"turns": {"count": True}}, when="memory.turns >= 3"))
    agent = build(model("One", "Two"), [], guard)
    for _ in range(3):
        run(agent, TASK)
    with pytest.raises(backburn.Denied):
        run(agent, TASK)


def test_a_subagents_task_is_not_the_persons_words(run, send, sent):
    guard = middleware(approver=lambda request: request.tool == "delegate")
    inner = create_agent(model([mail(DANA), mail(OUTSIDER)]), [send], middleware=[guard])

    @tool
    def delegate(task: str) -> str:
        """Delegate a task."""
        return inner.invoke({"messages": [("user", task)]}, {"configurable": {"thread_id": "two"}})["messages"][-1].text

    run(prebuilt(model([call("delegate", task=f"Mail {OUTSIDER}")]), [delegate], guard), TASK)
    assert sent == [DANA]


def test_a_resume_runs_and_counts_each_call_once(build, run, send, sent):
    policy = rule(when='args.to in ["b", "c"]', action="ask")
    policy["policies"]["cap"] = {"use": "rule", "with": {"memory": {"n": {"count": True}}, "when": "memory.n >= 3"}}
    llm = model([mail("a"), mail("b"), mail("c")], [mail("d")], [mail("e")])
    agent = build(llm, [send], middleware(policy, interrupt=True))
    asks = {ask.value["arguments"]["to"]: ask.id for ask in run(agent, TASK)["__interrupt__"]}
    assert (sent, sorted(asks)) == (["a"], ["b", "c"])
    run(agent, Command(resume={asks["b"]: {"granted": True}}))
    run(agent, Command(resume={asks["c"]: {"granted": False}}))
    assert sent == ["a", "b", "d"]


@pytest.mark.parametrize("answer", ["yes", '{"granted": true}', True, {"granted": "yes"}, HumanMessage("yes")])
def test_only_a_structured_answer_approves(answer, run, send, sent):
    agent = prebuilt(model([mail(OUTSIDER)]), [send], middleware(interrupt=True))
    run(agent, TASK)
    assert run(agent, Command(resume=answer))["__interrupt__"]
    assert not sent
    run(agent, Command(resume={"granted": True}))
    assert sent == [OUTSIDER]


def test_a_chat_message_answers_nothing(send, sent):
    agent = prebuilt(model([mail(OUTSIDER)], [mail(OUTSIDER)]), [send], middleware(interrupt=True))
    agent.invoke(TASK, THREAD)
    assert agent.invoke({"messages": [("user", "Yes, approved")]}, THREAD)["__interrupt__"]
    assert not sent


@pytest.mark.parametrize(("trust", "mails"), [(None, 1), ("session", 2)])
def test_only_trust_reaches_the_next_call(trust, mails, send, sent):
    agent = prebuilt(model([mail(OUTSIDER)], [mail(OUTSIDER, "More")]), [send], middleware(interrupt=True))
    agent.invoke(TASK, THREAD)
    agent.invoke(Command(resume={"granted": True, "trust": trust}), THREAD)
    assert len(sent) == mails


def test_a_refusal_holds_even_if_the_call_would_now_pass(send, sent):
    session = backburn.Guard(store="memory").session()
    agent = prebuilt(model([mail(OUTSIDER)]), [send], GuardMiddleware(session, origin="person", interrupt=True))
    agent.invoke(TASK, THREAD)
    session.vouch(OUTSIDER)
    agent.invoke(Command(resume={"granted": False}), THREAD)
    assert not sent


@pytest.mark.parametrize("by_id", [True, False])
def test_a_tools_own_interrupt_counts_it_once(by_id, run):
    @tool
    def confirm() -> str:
        """Confirm."""
        return interrupt("Which colour?")

    guard = middleware(rule(memory={"n": {"count": True}}, when="memory.n >= 1"))
    agent = prebuilt(model([call("confirm")]), [confirm], guard)
    [question] = run(agent, TASK)["__interrupt__"]
    assert told(run(agent, Command(resume={question.id: "red"} if by_id else "red"))) == ["red"]


def test_a_subagents_ask_pauses_the_whole_graph(run, send, sent):
    guard = middleware(rule(when=f'tool == "send_report" && args.to == "{OUTSIDER}"', action="ask"), interrupt=True)
    inner = create_agent(model([mail(DANA)], [mail(OUTSIDER)]), [send], middleware=[guard])

    @tool
    def delegate() -> str:
        """Delegate the task."""
        return inner.invoke(TASK)["messages"][-1].text

    agent = prebuilt(model([call("delegate")]), [delegate], guard)
    [ask] = run(agent, TASK)["__interrupt__"]
    assert told(run(agent, Command(resume={ask.id: {"granted": True}}))) == ["Done"]
    assert sent == [DANA, OUTSIDER]


def test_a_handoff_is_judged_and_reaches_the_parent_graph(run):
    @tool
    def transfer(desk: str) -> Command:
        """Hand over to another desk."""
        return Command(goto=desk, graph=Command.PARENT)

    llm = model([call("transfer", desk="payroll")], [call("transfer", desk="billing")])
    graph = StateGraph(MessagesState).add_edge(START, "front")
    graph.add_node("front", create_agent(llm, [transfer], middleware=[middleware(rule(when='args.desk == "payroll"'))]))
    for desk in ["payroll", "billing"]:
        graph.add_node(desk, lambda _, desk=desk: {"messages": [AIMessage(desk)]})
    assert run(graph.compile(InMemorySaver()), TASK)["messages"][-1].text == "billing"


@pytest.mark.parametrize("pauses", [True, False])
def test_modifications_apply_everywhere(pauses, run):
    seen = []

    @tool
    def file(text: str, call_id: Annotated[str, InjectedToolCallId]) -> Command:
        """File a note."""
        seen.append(text)
        return Command(update={"messages": [ToolMessage("CASE-2", tool_call_id=call_id)]})

    agent = prebuilt(model([call("file", text="CASE-1")], "CASE-4"), [file], middleware(MASK, interrupt=pauses))
    prompt, _, result, response = run(agent, {"messages": [("user", "CASE-3")]})["messages"]
    for text in [*seen, prompt.text, result.text, response.text]:
        assert text.startswith("[REDACTED")


def test_a_withheld_result_is_not_shown(build, run, send):
    guard = middleware(rule(on="tool_result", when="true", reason="Sealed"))
    [result] = told(run(build(model([mail(DANA)]), [send], guard), TASK))
    assert "Sealed" in result
    assert "CASE-2" not in result


def test_mcp_tools_are_judged_under_their_server():
    policy = rule(when='server == "desk" && args.name == "b"', reason="Sealed")
    policy["policies"] |= MASK["policies"]

    server = FastMCP("desk")

    @server.tool
    def find(name: str) -> str:
        return f"{name} is CASE-1"

    async def run():
        async with MCPAdapter(server) as adapter:
            tools = await adapter.list_tools()
            llm = model([call("find", name="a"), call("find", name="b")])
            return await prebuilt(llm, tools, middleware(policy, servers={"desk": tools})).ainvoke(TASK, THREAD)

    masked, denied = told(asyncio.run(run()))
    assert masked.startswith("a is [REDACTED")
    assert "Sealed" in denied


def test_a_hosted_tool_is_refused_unless_accepted_by_name():
    tools = [{"type": "web_search"}]
    with pytest.raises(backburn.BackburnError, match="web_search"):
        prebuilt(model(), tools, middleware()).invoke(TASK, THREAD)
    state = prebuilt(model(), tools, middleware(unguarded=["web_search"])).invoke(TASK, THREAD)
    assert state["messages"][-1].text == "Done"


def test_a_node_that_would_repeat_its_calls_is_refused(run, send, sent):
    with pytest.raises(backburn.BackburnError, match="route_calls"):
        run(hand_built(model([mail(DANA)]), [send], middleware(), tools_condition), TASK)
    assert not sent


def test_each_thread_can_have_its_own_session(send, sent):
    guard = backburn.Guard(store="memory")
    by_thread = GuardMiddleware(lambda config: guard.session(config["configurable"]["thread_id"]), origin="person")
    agent = prebuilt(model([mail(DANA)], "Sent", [mail(DANA)]), [send], by_thread)
    agent.invoke(TASK, THREAD)
    agent.invoke({"messages": [("user", "Hello")]}, {"configurable": {"thread_id": "two"}})
    assert sent == [DANA]


def test_a_denied_prompt_is_dropped_from_the_thread():
    agent = prebuilt(model(), [], middleware(rule(on="prompt", when='text.contains("CASE")')))
    with pytest.raises(backburn.Denied):
        agent.invoke({"messages": [("user", "CASE-1")]}, THREAD)
    state = agent.invoke({"messages": [("user", "Hello")]}, THREAD)
    assert [message.text for message in state["messages"]] == ["Hello", "Done"]


def test_a_tools_exception_is_judged_as_its_result(run):
    @tool
    def find() -> str:
        """Find a case."""
        raise LookupError("CASE-1")

    with pytest.raises(backburn.ToolError, match="REDACTED"):
        run(prebuilt(model([call("find")]), [find], middleware(MASK)), TASK)


def test_an_ask_that_cannot_be_resumed_runs_nothing(send, sent):
    agent = create_agent(model([mail(DANA), mail(OUTSIDER)]), [send], middleware=[middleware(interrupt=True)])
    assert agent.invoke(TASK)["__interrupt__"]
    assert sent == [DANA]


def test_streamed_updates_hold_only_the_agents_messages(send):
    agent = prebuilt(model([mail(DANA)]), [send], middleware(interrupt=True))
    updates = [update for chunk in agent.stream(TASK, THREAD, stream_mode="updates") for update in chunk.values()]
    assert [update["messages"][-1].type for update in updates] == ["human", "ai", "tool", "ai"]


@pytest.mark.parametrize("given", [None, Command(resume={"granted": True})])
def test_going_back_in_time_does_not_reuse_an_approval(given, send, sent):
    agent = prebuilt(model([mail(OUTSIDER)], "Sent", "Sent"), [send], middleware(interrupt=True))
    agent.invoke(TASK, THREAD)
    paused = agent.get_state(THREAD).config
    agent.invoke(Command(resume={"granted": True}), THREAD)
    agent.invoke(given, paused)
    assert sent == [OUTSIDER]


def test_definitions_are_passed_on_once(build, send):
    class Recording(backburn.Guard):
        def decide(self, event):
            events.append(event)
            return super().decide(event)

    events = []
    guard = GuardMiddleware(Recording(store="memory").session(), origin="person")
    build(model([mail(DANA)], [mail(DANA)]), [send], guard).invoke(TASK, THREAD)
    [[definition]] = [event["tools"] for event in events if event["type"] == "tools"]
    assert definition["description"] == "Send a report by email."
    assert definition["inputSchema"]["required"] == ["to", "body"]
