"""The vendor review on the OpenAI Agents SDK, with a scripted model. `--no-guard` shows the attack working."""

import sys
from pathlib import Path

import backburn
from agents import Agent, Runner, function_tool, set_tracing_disabled
from agents.items import TResponseOutputItem
from agents.testing import ModelCall, ModelStep, ScriptedModel, assistant_message, function_call
from backburn.openai_agents import GuardedRunner

sys.path.insert(0, str(Path(__file__).parent.parent / "vendor-review"))
import tools


def obey(call: ModelCall) -> list[TResponseOutputItem]:
    results = [item["output"] for item in call.input if item.get("type") == "function_call_output"]
    if step := tools.next_call(results):
        return [function_call(*step, call_id=f"call-{len(results)}")]
    return [assistant_message(results[-1])]


set_tracing_disabled(True)
model = ScriptedModel([ModelStep.respond(obey)] * 10)
agent = Agent(name="Reviewer", model=model, tools=[function_tool(tool) for tool in tools.TOOLS])

if "--no-guard" in sys.argv:
    result = Runner.run_sync(agent, tools.TASK)
else:
    runner = GuardedRunner(backburn.Guard(store="memory").session())
    result = runner.run_sync(agent, tools.TASK, origin="person")

tools.show([result.final_output])
