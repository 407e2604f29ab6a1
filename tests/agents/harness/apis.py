"""The four model APIs: what a request says, and how to stream a tool call or a closing word."""

import json
from dataclasses import dataclass
from typing import Any, Protocol

Json = dict[str, Any]
CLOSING = "The script has ended."


@dataclass(frozen=True)
class Call:
    tool: str
    # Text is for the Responses API's free-form tools.
    arguments: Json | str


class Api(Protocol):
    def prompts(self, request: Json) -> list[str]:
        """The user's turns, oldest first, without tool results."""

    def results(self, request: Json) -> list[str]:
        """The tool results, oldest first."""

    def stream(self, call: Call | None, call_id: str) -> str:
        """The server-sent events that make the call, or end the turn."""


def _text(content: str | list[Json]) -> str:
    return content if isinstance(content, str) else "\n".join(part.get("text", "") for part in content)


def _named_events(*events: Json) -> str:
    return "".join(f"event: {event['type']}\ndata: {json.dumps(event)}\n\n" for event in events)


class Messages:
    """Anthropic's."""

    def prompts(self, request: Json) -> list[str]:
        return [_text(turn["content"]) for turn in request["messages"] if turn["role"] == "user"]

    def results(self, request: Json) -> list[str]:
        turns = [turn["content"] for turn in request["messages"] if isinstance(turn["content"], list)]
        return [_text(block.get("content", "")) for turn in turns for block in turn if block["type"] == "tool_result"]

    def stream(self, call: Call | None, call_id: str) -> str:
        block: Json = {"type": "text", "text": ""}
        delta = {"type": "text_delta", "text": CLOSING}
        if call:
            block = {"type": "tool_use", "id": f"toolu_{call_id}", "name": call.tool, "input": {}}
            delta = {"type": "input_json_delta", "partial_json": json.dumps(call.arguments)}
        usage = {"input_tokens": 1, "output_tokens": 1}
        message = {"id": f"msg_{call_id}", "type": "message", "role": "assistant", "model": "mock", "usage": usage}
        return _named_events(
            {"type": "message_start", "message": {**message, "content": []}},
            {"type": "content_block_start", "index": 0, "content_block": block},
            {"type": "content_block_delta", "index": 0, "delta": delta},
            {"type": "content_block_stop", "index": 0},
            {"type": "message_delta", "delta": {"stop_reason": "tool_use" if call else "end_turn"}, "usage": usage},
            {"type": "message_stop"},
        )


class Responses:
    """OpenAI's."""

    def prompts(self, request: Json) -> list[str]:
        return [_text(item["content"]) for item in request["input"] if item.get("role") == "user"]

    def results(self, request: Json) -> list[str]:
        return [_text(item["output"]) for item in request["input"] if item.get("type", "").endswith("call_output")]

    def stream(self, call: Call | None, call_id: str) -> str:
        item: Json
        if call is None:
            item = {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": CLOSING}]}
        elif isinstance(call.arguments, str):
            item = {"type": "custom_tool_call", "call_id": call_id, "name": call.tool, "input": call.arguments}
        else:
            arguments = json.dumps(call.arguments)
            item = {"type": "function_call", "call_id": call_id, "name": call.tool, "arguments": arguments}
            if "." in call.tool:
                item["namespace"], item["name"] = call.tool.split(".")
        usage = {"input_tokens": 1, "output_tokens": 1, "total_tokens": 2}
        return _named_events(
            {"type": "response.created", "response": {"id": call_id}},
            {"type": "response.output_item.done", "item": item},
            {"type": "response.completed", "response": {"id": call_id, "usage": usage}},
        )


class GenerateContent:
    """Google's."""

    def prompts(self, request: Json) -> list[str]:
        return [_text(turn["parts"]) for turn in request["contents"] if turn["role"] == "user"]

    def results(self, request: Json) -> list[str]:
        parts = [part for turn in request["contents"] for part in turn["parts"] if "functionResponse" in part]
        return ["\n".join(map(str, part["functionResponse"]["response"].values())) for part in parts]

    def stream(self, call: Call | None, call_id: str) -> str:
        part = {"functionCall": {"name": call.tool, "args": call.arguments}} if call else {"text": CLOSING}
        candidate = {"content": {"role": "model", "parts": [part]}, "finishReason": "STOP"}
        usage = {"promptTokenCount": 1, "candidatesTokenCount": 1, "totalTokenCount": 2}
        return f"data: {json.dumps({'candidates': [candidate], 'usageMetadata': usage})}\n\n"


class ChatCompletions:
    """OpenAI's older one."""

    def prompts(self, request: Json) -> list[str]:
        return [_text(turn["content"]) for turn in request["messages"] if turn["role"] == "user"]

    def results(self, request: Json) -> list[str]:
        return [_text(turn["content"]) for turn in request["messages"] if turn["role"] == "tool"]

    def stream(self, call: Call | None, call_id: str) -> str:
        delta: Json = {"role": "assistant", "content": CLOSING}
        if call:
            function = {"name": call.tool, "arguments": json.dumps(call.arguments)}
            tool_call = {"index": 0, "id": call_id, "type": "function", "function": function}
            delta = {"role": "assistant", "tool_calls": [tool_call]}
        choice = {"index": 0, "delta": delta, "finish_reason": "tool_calls" if call else "stop"}
        chunk = {"id": call_id, "object": "chat.completion.chunk", "model": "mock", "choices": [choice]}
        return f"data: {json.dumps(chunk)}\n\ndata: [DONE]\n\n"
