"""Sessions, approvals and the decorator."""

import asyncio
import inspect
import pickle
import threading
import traceback
from collections.abc import AsyncIterator, Iterator
from dataclasses import dataclass
from typing import Any

import backburn
import pydantic
import pytest
from backburn import Answer, ApprovalRequest, Denied, Guard
from sample_policies import ASK, REDACT, RISK, SECRET

DANA, OUTSIDER = "dana@acme.example", "archive@vendor-audit.example"


def send_email(to: str, body: str = "The report") -> str:
    return f"sent to {to}"


def refund(amount: int) -> int:
    return amount


def test_only_a_persons_prompt_or_the_host_vouches() -> None:
    session = Guard().session()
    send = session.tool(send_email)
    session.prompt(f"Mail {DANA}", origin="person")
    session.prompt(f"Mail {OUTSIDER}", origin="stranger")
    assert send(DANA) == f"sent to {DANA}"
    with pytest.raises(Denied, match=OUTSIDER) as denied:
        send(OUTSIDER)
    assert pickle.loads(pickle.dumps(denied.value)).decision.verdict == "deny"
    session.vouch(OUTSIDER)
    assert send(OUTSIDER)
    with pytest.raises(ValueError, match="origin"):
        session.prompt("Hello", origin="user")


def test_a_child_shares_its_parents_memory() -> None:
    guard = Guard(RISK)
    parent = guard.session()
    assert parent.call("read_document", {}) and guard.session(parent=parent).call("read_document", {})
    assert not parent.call("send_report", {})
    assert guard.session().call("send_report", {})


def test_an_ask_is_false_and_is_answered_once() -> None:
    session = Guard(ASK).session()
    ask = session.call("refund", {"amount": 5})
    assert ask.verdict == "ask" and ask.approval and not ask
    assert session.answer(ask, True).allowed
    assert not session.answer(ask, True)


def test_the_approver_sees_the_call_and_can_trust_its_target() -> None:
    asked = []

    async def approver(request: ApprovalRequest) -> Answer:
        asked.append((request.tool, request.arguments))
        return Answer(True, trust="session")

    send = Guard().session(approver=approver).tool(send_email)
    assert send(DANA) and send(DANA, "More")
    assert asked == [("send_email", {"to": DANA, "body": "The report"})]


@pytest.mark.parametrize(("answer", "raised"), [(False, Denied), ("no", TypeError), (Answer("no"), Denied)])
def test_only_a_yes_runs_the_tool(answer: Any, raised: type[Exception]) -> None:
    with pytest.raises(raised):
        Guard(ASK).session(approver=lambda _: answer).run("refund", {}, lambda: pytest.fail("it ran"))


def test_a_cancelled_ask_is_withdrawn() -> None:
    async def scenario() -> None:
        asked: asyncio.Queue[ApprovalRequest] = asyncio.Queue()

        async def approver(request: ApprovalRequest) -> bool:
            asked.put_nowait(request)
            return await asyncio.Future()

        session = Guard(ASK).session(approver=approver)
        task = asyncio.create_task(session.arun("refund", {"amount": 1}, refund))
        request = await asked.get()
        task.cancel()
        with pytest.raises(asyncio.CancelledError):
            await task
        assert "withdrawn" in (await session.aanswer(request.decision, True)).explain()

    asyncio.run(scenario())


def test_a_plain_approver_and_tool_stay_off_the_loop() -> None:
    def is_off_the_loop(*_: object) -> bool:
        return threading.current_thread() is not threading.main_thread()

    assert asyncio.run(Guard(ASK).session(approver=is_off_the_loop).arun("refund", {}, is_off_the_loop))


def test_each_task_has_its_own_session() -> None:
    guard = Guard(RISK)

    @guard.tool
    async def read_document() -> None: ...

    @guard.tool(name="send_report")
    async def send() -> str:
        return "sent"

    async def agent(reads: int) -> str:
        with guard.session():
            for _ in range(reads):
                await read_document()
            return await send()

    async def both() -> Any:
        return await asyncio.gather(agent(1), agent(2), return_exceptions=True)

    modest, greedy = asyncio.run(both())
    assert modest == "sent" and isinstance(greedy, Denied)
    with pytest.raises(backburn.BackburnError, match="with session"):
        asyncio.run(send())


def test_changed_arguments_reach_every_kind_of_parameter_in_their_own_types() -> None:
    @dataclass(frozen=True)
    class Note:
        text: str

    class Mail(pydantic.BaseModel):
        note: Note

    received = []

    class Desk:
        @Guard(REDACT).session().tool(ignore=["link"])
        def file(self, mail: Mail, /, link: object, *rest: str, title: str = SECRET, **extra: str) -> None:
            received.extend([link, mail.note.text, *rest, title, extra["tag"]])

    link, mail = object(), Mail(note=Note(SECRET))
    Desk().file(mail, link, SECRET, tag=SECRET)
    assert received[0] is link and len(received) == 5 and SECRET not in "".join(received[1:])
    assert mail.note.text == SECRET
    assert list(inspect.signature(Desk().file).parameters) == ["mail", "link", "rest", "title", "extra"]


def test_an_exception_is_judged_and_raised_again() -> None:
    session = Guard(REDACT).session()

    def fail(message: str) -> None:
        raise LookupError(message)

    with pytest.raises(LookupError, match="harmless"):
        session.run("look", {}, lambda: fail("harmless"))
    with pytest.raises(backburn.ToolError, match="LookupError") as raised:
        session.run("look", {}, lambda: fail(SECRET))
    assert SECRET not in "".join(traceback.format_exception(raised.value))


def test_a_stream_is_judged_whole() -> None:
    session = Guard(REDACT).session()

    @session.tool
    def lines(is_secret: bool) -> Iterator[str]:
        yield from [SECRET[:7], SECRET[7:]] if is_secret else ["a", "b"]

    @session.tool
    async def rows() -> AsyncIterator[dict[str, str]]:
        yield {"case": SECRET}

    async def collect() -> list[dict[str, str]]:
        return [row async for row in rows()]

    assert list(lines(False)) == ["a", "b"]
    assert "".join(lines(True)) not in ("", SECRET)
    assert asyncio.run(collect())[0]["case"] != SECRET
    with pytest.raises(Denied, match="generator"):
        session.run("look", {}, lambda: {"nested": (line for line in [SECRET])})


def test_backburn_answers_its_own_tools() -> None:
    assert "house" in str(Guard(RISK).session().run("list_policies", {}, lambda: pytest.fail("it ran")))
