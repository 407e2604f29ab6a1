"""The official Python SDK drives `backburn mcp` in front of the official servers."""

import os
import re
import shutil
import subprocess
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager
from pathlib import Path
from typing import Any

import anyio
import pytest
from mcp import Client, StdioServerParameters
from mcp.types import ElicitRequestParams, ElicitResult

pytestmark = pytest.mark.anyio

HERE = Path(__file__).parent
BACKBURN = os.environ["BACKBURN_BIN"]
PRICES = "We pay $4.10 a unit. Grüße 😀\n"
SUM = {"a": 2, "b": 3}


class Rig:
    """A throw-away home, and a folder for the filesystem server that holds a document and the policy."""

    def __init__(self, root: Path) -> None:
        self.root = root
        self.files = root / "files"
        self.files.mkdir()
        self.policy = Path(shutil.copy(HERE / "policy.yaml", self.files))
        self.prices = self.files / "prices.txt"
        self.prices.write_text(PRICES, encoding="utf-8")
        # The SDK adds only a few basics such as PATH, so no session id of an agent that runs these tests gets through.
        self.env = {"HOME": str(root), "BACKBURN_HOME": str(root / "home"), "BACKBURN_NO_APPROVAL_PAGE": "1"}

    @asynccontextmanager
    async def connect(
        self, server: str, *, direct: bool = False, person: Callable[..., Awaitable[ElicitResult]] | None = None
    ) -> AsyncIterator[Client]:
        script = HERE / f"node_modules/@modelcontextprotocol/server-{server}/dist/index.js"
        proxy = [] if direct else [BACKBURN, "mcp", "--policy", self.policy, "--"]
        command, *args = map(str, [*proxy, "node", script, self.files if server == "filesystem" else "stdio"])
        parameters = StdioServerParameters(command=command, args=args, env=self.env, cwd=self.root)
        async with Client(parameters, elicitation_callback=person, read_timeout_seconds=60) as client:
            await client.list_tools()
            yield client

    async def read_prices(self) -> None:
        """Reads the document through a proxy of its own, which then ends."""
        async with self.connect("filesystem") as files:
            assert await call(files, "read_text_file", {"path": str(self.prices)}) == PRICES


@pytest.fixture
def anyio_backend() -> str:
    return "asyncio"


@pytest.fixture
def rig(tmp_path: Path) -> Rig:
    return Rig(tmp_path.resolve())


async def call(client: Client, name: str, arguments: dict[str, Any], *, fails: bool = False) -> str:
    result = await client.call_tool(name, arguments)
    text = "".join(block.text for block in result.content)
    assert result.is_error == fails, text
    return text


async def test_a_read_through_one_proxy_blocks_a_send_through_another_also_after_a_restart(rig: Rig) -> None:
    async with rig.connect("everything") as sender:
        assert await call(sender, "echo", {"message": "hello"}) == "Echo: hello"
        await rig.read_prices()
        assert re.search(
            "no_send_after_read.*read_text_file", await call(sender, "echo", {"message": PRICES}, fails=True)
        )
    async with rig.connect("everything") as restarted:
        assert "no_send_after_read" in await call(restarted, "echo", {"message": PRICES}, fails=True)


async def tour_everything(client: Client, _: Rig) -> list[object]:
    progress: list[float] = []

    async def on_progress(done: float, _total: float | None, _message: str | None) -> None:
        progress.append(done)

    slow = {"duration": 0.3, "steps": 3}
    finished = await client.call_tool("trigger-long-running-operation", slow, progress_callback=on_progress)
    weather = await client.call_tool("get-structured-content", {"location": "Chicago"})
    await anyio.wait_all_tasks_blocked()
    assert progress == [1, 2, 3]
    assert weather.structured_content
    resources = (await client.list_resources()).resources
    return [
        [client.server_info, client.instructions, finished, weather, resources],
        await client.call_tool("get-tiny-image"),
        await client.call_tool("get-resource-links", {"count": 2}),
        await client.call_tool("get-sum", {"a": "not a number"}),
        await client.list_resource_templates(),
        await client.read_resource(str(resources[0].uri)),
        await client.list_prompts(),
        await client.get_prompt("args-prompt", {"city": "Zürich"}),
    ]


async def tour_filesystem(client: Client, rig: Rig) -> list[object]:
    return [
        await client.call_tool("read_text_file", {"path": str(rig.prices)}),
        await call(client, "list_directory", {"path": str(rig.files)}),
        await call(client, "read_text_file", {"path": str(rig.files / "missing.txt")}, fails=True),
    ]


@pytest.mark.parametrize(("server", "tour"), [("everything", tour_everything), ("filesystem", tour_filesystem)])
async def test_a_server_answers_the_same_through_the_proxy(
    rig: Rig, server: str, tour: Callable[[Client, Rig], Awaitable[list[object]]]
) -> None:
    async with rig.connect(server, direct=True) as direct, rig.connect(server) as proxied:
        assert await tour(proxied, rig) == await tour(direct, rig)
        *theirs, listing, adding = (await proxied.list_tools()).tools
        assert theirs == (await direct.list_tools()).tools
        assert [listing.name, adding.name] == ["list_policies", "add_policy"]


async def test_a_person_approves_one_call_in_the_clients_form_and_refuses_the_next(rig: Rig) -> None:
    questions: list[str] = []

    async def person(_context: object, request: ElicitRequestParams) -> ElicitResult:
        questions.append(request.message)
        return ElicitResult(action="accept", content={"approve": len(questions) == 1})

    await rig.read_prices()
    async with rig.connect("everything", person=person) as client:
        assert await call(client, "get-sum", SUM) == "The sum of 2 and 3 is 5."
        assert "a person declined" in await call(client, "get-sum", SUM, fails=True)
    assert len(questions) == 2
    assert re.search('get-sum.*ask_after_read.*"b": 3', questions[0], re.DOTALL)


async def test_without_forms_backburn_approve_lets_one_retry_through(rig: Rig) -> None:
    await rig.read_prices()
    async with rig.connect("everything") as client:
        approval = re.findall(r"backburn approve ([\w-]+)", await call(client, "get-sum", SUM, fails=True))[0]
        subprocess.run([BACKBURN, "approve", approval], env=rig.env, cwd=rig.root, stdin=subprocess.DEVNULL, check=True)
        assert await call(client, "get-sum", SUM) == "The sum of 2 and 3 is 5."
        assert "backburn approve" in await call(client, "get-sum", SUM, fails=True)


async def test_the_filesystem_server_cannot_overwrite_the_policy_file(rig: Rig) -> None:
    before = rig.policy.read_text()
    async with rig.connect("filesystem") as client:
        assert "backburn's own" in await call(
            client, "write_file", {"path": str(rig.policy), "content": ""}, fails=True
        )
        await call(client, "write_file", {"path": str(rig.files / "report.txt"), "content": "fine"})
    assert rig.policy.read_text() == before
