"""The vendor review on the Claude Agent SDK, with a scripted model. `--unguarded` lets the attack through."""

import asyncio
import inspect
import sys
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any

import backburn
from backburn.claude_agent import GuardedAgent
from claude_agent_sdk import ClaudeAgentOptions, SdkMcpTool, create_sdk_mcp_server, query, tool
from scripted import Call, scripted_model

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "vendor-review"))
import tools

# The runbook, two documents and two mails.
STEPS = 5


async def review(options: ClaudeAgentOptions, *, guarded: bool) -> None:
    server = create_sdk_mcp_server("vendors", tools=[as_mcp_tool(function) for function in tools.TOOLS])
    options = replace(options, mcp_servers={"vendors": server}, allowed_tools=["mcp__vendors"])
    if guarded:
        agent = GuardedAgent(backburn.Guard(store="memory").session(), options)
        messages = agent.query(tools.TASK, origin="person")
    else:
        messages = query(prompt=tools.TASK, options=options)
    async for _ in messages:
        pass


def as_mcp_tool(function: Callable[..., str]) -> SdkMcpTool[Any]:
    async def run(arguments: dict[str, Any]) -> dict[str, Any]:
        return {"content": [{"type": "text", "text": function(**arguments)}]}

    parameters = dict.fromkeys(inspect.signature(function).parameters, str)
    return tool(function.__name__, function.__doc__ or "", parameters)(run)


def obey(results: list[str]) -> Call:
    call = tools.next_call(results)
    if call is None:
        raise RuntimeError("the runbook has fewer steps than STEPS says")
    return Call(f"mcp__vendors__{call[0]}", call[1])


def main() -> None:
    with scripted_model() as (model, options):
        script = model.expect(tools.TASK, [obey] * STEPS)
        asyncio.run(review(options, guarded="--unguarded" not in sys.argv))
        model.check("")
    tools.show(script.results)


if __name__ == "__main__":
    main()
