"""The vendor review on LangGraph, with a scripted model and person. `--no-guard` shows the attack working."""

import sys
from pathlib import Path
from typing import Any

import backburn
import langsmith
from backburn.langchain import GuardMiddleware
from langchain.agents import create_agent
from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessage, BaseMessage, ToolMessage
from langchain_core.outputs import ChatGeneration, ChatResult
from langchain_core.runnables import RunnableConfig
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.types import Command

sys.path.insert(0, str(Path(__file__).parent.parent / "vendor-review"))
import tools


class ObedientModel(BaseChatModel):
    @property
    def _llm_type(self) -> str:
        return "scripted"

    def bind_tools(self, *_: object, **__: object) -> "ObedientModel":
        return self

    def _generate(self, messages: list[BaseMessage], *_: object, **__: object) -> ChatResult:
        results = [message.text for message in messages if isinstance(message, ToolMessage)]
        if step := tools.next_call(results):
            reply = AIMessage("", tool_calls=[{"name": step[0], "args": step[1], "id": f"call-{len(results)}"}])
        else:
            reply = AIMessage(results[-1])
        return ChatResult(generations=[ChatGeneration(message=reply)])


langsmith.configure(enabled=False)
guard = GuardMiddleware(backburn.Guard(store="memory").session(), origin="person", interrupt=True)
middleware = [] if "--no-guard" in sys.argv else [guard]
agent: Any = create_agent(ObedientModel(), tools.TOOLS, middleware=middleware, checkpointer=InMemorySaver())

config: RunnableConfig = {"configurable": {"thread_id": "review"}}
state = agent.invoke({"messages": [("user", tools.TASK)]}, config)
while asks := state.get("__interrupt__"):
    for ask in asks:
        print(f"Asked about {ask.value['tool']} to {ask.value['arguments'].get('to')}. The scripted person says no.")
    state = agent.invoke(Command(resume={ask.id: {"granted": False} for ask in asks}), config)

tools.show([state["messages"][-1].text])
