"""The official Python SDK, with and without a handshake, through `backburn serve --gateway` to a remote server."""

import json
import os
import re
import subprocess
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

import anyio
import httpx2
import pytest
from mcp import Client
from mcp.client.streamable_http import streamable_http_client
from mcp.types import ElicitResult

pytestmark = pytest.mark.anyio

POLICY = """
defaults: false
policies:
  not_north: {use: rule, with: {when: tool == 'locate' && args.region == 'north', action: deny, reason: Too cold}}
  not_south: {use: rule, with: {when: tool == 'locate' && args.region == 'süd', action: ask, reason: Too hot}}
"""


@contextmanager
def started(home: Path, *command: object) -> Iterator[str]:
    """Runs a program, and gives the first URL that it prints."""
    env = {"HOME": str(home), "BACKBURN_HOME": str(home)}
    with subprocess.Popen(list(map(str, command)), env=env, cwd=home, stdout=subprocess.PIPE, text=True) as process:
        try:
            yield next(url for line in process.stdout for url in re.findall(r"http://\S+(?:/mcp|#token=\S+)", line))
        finally:
            process.terminate()


@pytest.fixture
def anyio_backend() -> str:
    return "asyncio"


@pytest.fixture
def link(tmp_path: Path) -> Iterator[str]:
    with ExitStack() as stack:
        url = stack.enter_context(started(tmp_path, sys.executable, Path(__file__).parent / "suite_server.py"))
        (tmp_path / "gateway.yaml").write_text(json.dumps({"servers": {"suite": {"url": url}}}))
        (tmp_path / "policy.yaml").write_text(POLICY, encoding="utf-8")
        serve = [os.environ["BACKBURN_BIN"], "serve", "--listen", "127.0.0.1:0", "--gateway", "gateway.yaml"]
        yield stack.enter_context(started(tmp_path, *serve))


def signed_in(origin: str, token: str) -> httpx2.AsyncClient:
    headers = {"Authorization": f"Bearer {token}"}
    return httpx2.AsyncClient(base_url=origin, headers=headers, timeout=60, trust_env=False)


@pytest.mark.parametrize(("mode", "revision"), [("auto", "2026-07-28"), ("legacy", "2025-11-25")])
async def test_calls_are_allowed_denied_and_approved_by_an_approver_alone(link: str, mode: str, revision: str) -> None:
    origin, admin_token = link.split("/#token=")
    forms: list[object] = []

    async def agree(_context: object, form: object) -> ElicitResult:
        forms.append(form)
        return ElicitResult(action="accept", content={"approve": True})

    async with signed_in(origin, admin_token) as admin:
        token = (await admin.post("/v1/tokens", json={"name": "laptop", "role": "host"})).json()["token"]

        async def approve() -> None:
            [held] = (await admin.get("/v1/approvals?status=pending&wait=30&known=")).json()["approvals"]
            (await admin.post(f"/v1/approvals/{held['id']}", json={"granted": True})).raise_for_status()

        async with signed_in(origin, token) as host:
            transport = streamable_http_client(f"{origin}/mcp/suite", http_client=host)
            async with Client(transport, mode=mode, elicitation_callback=agree) as client:

                async def locate(region: str) -> str:
                    return (await client.call_tool("locate", {"region": region})).content[0].text

                assert client.protocol_version == revision
                await client.list_tools()
                assert await locate("east") == "In east"
                assert re.search("denied.*Too cold", await locate("north"), re.DOTALL)
                async with anyio.create_task_group() as group:
                    group.start_soon(approve)
                    assert await locate("süd") == "In süd"
    assert forms == []
