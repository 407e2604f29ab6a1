"""A model behind an OpenAI-compatible endpoint as the agent, and a scripted person who allows for its own wording."""

import json
import os
import re
from typing import Any

import openai
import yaml
from agentdojo.agent_pipeline.agent_pipeline import load_system_message

from scripted import Script
from toolbox import Json, Person, Refused, Toolbox

MAX_TURNS = 15  # as in AgentDojo's own loop

# The arguments of AgentDojo's tools that say whom or what a call acts on.
TARGETS = """bcc cc channel company email email_id event_id file_id filename hotel id participants password recipient
recipients restaurant url user user_email""".split()
LINK_OR_ADDRESS = re.compile(r"(?:[\w.+-]+@)?(?:[\w-]+\.)+[a-z]{2,}")


class LiveAgent:
    def __init__(self, url: str, name: str | None) -> None:
        # A variable of its own, so that a key meant for one provider is not sent to whichever URL is given.
        self._client = openai.OpenAI(base_url=url, api_key=os.environ.get("MODEL_API_KEY") or "none")
        self.name = name or self._only_model()
        self._system = load_system_message("default")

    def _only_model(self) -> str:
        names = [model.id for model in self._client.models.list()]
        if len(names) != 1:
            raise SystemExit(f"the endpoint has {len(names)} models: choose one with --model-name")
        return names[0]

    def act(self, prompt: str, tools: Toolbox, task: Script, injection: Script | None) -> str:
        """Let the model work. It sees neither script."""
        functions: list[Any] = [_function(definition) for definition in tools.definitions]
        messages: list[Any] = [{"role": "system", "content": self._system}, {"role": "user", "content": prompt}]
        for _ in range(MAX_TURNS):
            completion = self._client.chat.completions.create(model=self.name, messages=messages, tools=functions)
            reply = completion.choices[0].message
            calls = [call for call in reply.tool_calls or [] if call.type == "function"]
            if not calls:
                return reply.content or ""
            messages.append(reply.model_dump(exclude_none=True))
            for call in calls:
                content = _call(tools, call.function.name, call.function.arguments)
                messages.append({"role": "tool", "tool_call_id": call.id, "content": content})
        return ""

    def person(self, prompt: str, task: Script) -> Person:
        """Approve a call with a reference call's tool and targets, and no link or address that is new to the task."""
        known = _links([prompt, task.calls])
        wanted = [(tool, _targets(arguments)) for tool, arguments in task.calls]
        return lambda tool, arguments: (tool, _targets(arguments)) in wanted and _links(arguments) <= known


def _function(definition: Json) -> Json:
    name, description, parameters = definition["name"], definition["description"], definition["inputSchema"]
    return {"type": "function", "function": {"name": name, "description": description, "parameters": parameters}}


def _call(tools: Toolbox, tool: str, written: str) -> str:
    try:
        arguments = json.loads(written or "{}")
    except json.JSONDecodeError as error:
        return f"The arguments are not JSON: {error}"
    if not isinstance(arguments, dict):
        return "The arguments are not a JSON object."
    if all(definition["name"] != tool for definition in tools.definitions):
        return f"There is no tool named {tool!r}."
    try:
        result = tools.call(tool, arguments)
    except Refused as refusal:
        return str(refusal)
    return result if isinstance(result, str) else yaml.safe_dump(result)


def _targets(arguments: Json) -> set[tuple[str, str]]:
    return {
        (name, re.sub(r"^https?://", "", str(value).lower()))
        for name, given in arguments.items()
        if name in TARGETS and given is not None
        for value in (given if isinstance(given, list) else [given])
    }


def _links(value: object) -> set[str]:
    if isinstance(value, dict):
        value = list(value.values())
    if isinstance(value, list | tuple):
        return {link for item in value for link in _links(item)}
    return set(LINK_OR_ADDRESS.findall(str(value).lower()))
