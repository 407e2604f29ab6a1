"""A server on the official Python SDK, with the tools, prompts and resources that the conformance suite calls by name.

It listens on a free port of the loopback address, and prints its URL.
"""

import base64
import socket
import warnings
from typing import Annotated, Any, Literal

import anyio
import uvicorn
from mcp import types
from mcp.server.mcpserver import Audio, Context, Image, MCPServer, UserMessage
from mcp.shared.exceptions import MCPError
from pydantic import BaseModel, Field

# No scenario decodes these.
PICTURE = b"\x89PNG\r\n\x1a\n"
SOUND = b"RIFF\x04\x00\x00\x00WAVE"

server = MCPServer("suite", version="1", log_level="CRITICAL")


def fixed(name: str, *content: object) -> None:
    server.add_tool(lambda: list(content), name=name, description="Gives fixed content", structured_output=False)


def embedded(uri: str) -> types.EmbeddedResource:
    return types.EmbeddedResource(resource=types.TextResourceContents(uri=uri, mime_type="text/plain", text="Inside"))


fixed("test_simple_text", "Some text")
fixed("test_logging_tool", "Nothing was logged")
fixed("test_image_content", Image(data=PICTURE, format="png"))
fixed("test_audio_content", Audio(data=SOUND, format="wav"))
fixed("test_embedded_resource", embedded("test://embedded-resource"))
fixed("test_multiple_content_types", "Three kinds", Image(data=PICTURE, format="png"), embedded("test://mixed"))


@server.tool(description="Always fails")
def test_error_handling() -> str:
    raise ValueError("as promised")


@server.tool(description="Logs three lines")
async def test_tool_with_logging(ctx: Context) -> str:
    for line in ("one", "two", "three"):
        await ctx.info(line)
        await anyio.sleep(0.05)
    return "Logged"


@server.tool(description="Reports three steps")
async def test_tool_with_progress(ctx: Context) -> str:
    for done in (0, 50, 100):
        await ctx.report_progress(done, 100)
        await anyio.sleep(0.05)
    return "Finished"


def said(text: str) -> list[types.SamplingMessage]:
    return [types.SamplingMessage(role="user", content=types.TextContent(text=text))]


@server.tool(description="Asks the client's model")
async def test_sampling(prompt: str, ctx: Context) -> str:
    return str(await ctx.session.create_message(said(prompt), max_tokens=100, related_request_id=ctx.request_id))


class Account(BaseModel):
    username: str
    email: str


class Prefilled(BaseModel):
    name: str = "John Doe"
    age: int = 30
    score: float = 95.5
    status: Literal["active", "inactive", "pending"] = "active"
    verified: bool = True


async def show_form(ctx: Context, message: str, schema: dict[str, Any]) -> str:
    return str(await ctx.session.elicit_form(message, schema, related_request_id=ctx.request_id))


@server.tool(description="Shows a form")
async def test_elicitation(message: str, ctx: Context) -> str:
    return await show_form(ctx, message, Account.model_json_schema())


@server.tool(description="Shows a form with defaults")
async def test_elicitation_sep1034_defaults(ctx: Context) -> str:
    return await show_form(ctx, "Check these", Prefilled.model_json_schema())


@server.tool(description="Shows a form with every kind of choice")
async def test_elicitation_sep1330_enums(ctx: Context) -> str:
    plain = {"type": "string", "enum": ["option1", "option2", "option3"]}
    titled = [{"const": f"value{number}", "title": f"Value {number}"} for number in (1, 2, 3)]
    fields = {
        "untitledSingle": plain,
        "titledSingle": {"type": "string", "oneOf": titled},
        "legacyEnum": {"type": "string", "enum": ["opt1", "opt2"], "enumNames": ["First", "Second"]},
        "untitledMulti": {"type": "array", "items": plain},
        "titledMulti": {"type": "array", "items": {"anyOf": titled}},
    }
    return await show_form(ctx, "Choose", {"type": "object", "properties": fields})


@server.tool(description="Has an argument that is repeated in a header")
def locate(region: Annotated[str, Field(json_schema_extra={"x-mcp-header": "Region"})]) -> str:
    return f"In {region}"


@server.tool(description="Needs a client that can sample")
def test_missing_capability(ctx: Context) -> str:
    if not (ctx.client_capabilities and ctx.client_capabilities.sampling):
        needed = {"requiredCapabilities": {"sampling": {}}}
        raise MCPError(types.MISSING_REQUIRED_CLIENT_CAPABILITY, "No sampling", needed)
    return "It can"


@server.tool(description="Announces a change of tools")
async def test_trigger_tool_change(ctx: Context) -> str:
    await ctx.notify_tools_changed()
    return "Announced"


@server.tool(description="Announces a change of prompts")
async def test_trigger_prompt_change(ctx: Context) -> str:
    await ctx.notify_prompts_changed()
    return "Announced"


def form(field: str, kind: str = "string") -> types.ElicitRequest:
    schema = {"type": "object", "properties": {field: {"type": kind}}, "required": [field]}
    return types.ElicitRequest(params=types.ElicitRequestFormParams(message=f"Give {field}", requested_schema=schema))


SAMPLE = types.CreateMessageRequest(params=types.CreateMessageRequestParams(messages=said("Hello"), max_tokens=50))
ROOTS = types.ListRootsRequest()


def next_round(ctx: Context, *rounds: dict[str, types.InputRequest]) -> types.InputRequiredResult | None:
    number = int(ctx.request_state or 0)
    number += rounds[number].keys() <= (ctx.input_responses or {}).keys()
    if number == len(rounds):
        return None
    return types.InputRequiredResult(input_requests=rounds[number], request_state=str(number))


def inquiring(name: str, *rounds: dict[str, types.InputRequest]) -> None:
    @server.tool(name, description="Asks for input before it answers")
    def _(ctx: Context) -> str | types.InputRequiredResult:
        return next_round(ctx, *rounds) or "Thank you: state-ok"


inquiring("test_streaming_elicitation", {"user_name": form("name")})
inquiring("test_input_required_result_elicitation", {"user_name": form("name")})
inquiring("test_input_required_result_sampling", {"capital_question": SAMPLE})
inquiring("test_input_required_result_list_roots", {"client_roots": ROOTS})
inquiring("test_input_required_result_request_state", {"confirm": form("ok", "boolean")})
inquiring("test_input_required_result_tampered_state", {"confirm": form("ok", "boolean")})
inquiring("test_input_required_result_multi_round", {"step1": form("name")}, {"step2": form("color")})
inquiring("test_input_required_result_capabilities", {"greeting": SAMPLE})
inquiring(
    "test_input_required_result_multiple_inputs",
    {"user_name": form("name"), "greeting": SAMPLE, "client_roots": ROOTS},
)


@server.resource("test://static-text", description="Text")
@server.resource("test://watched-resource", name="watched", description="Text to subscribe to")
def text() -> str:
    return "Some text"


@server.resource("test://static-binary", description="Bytes", mime_type="image/png")
def binary() -> bytes:
    return PICTURE


@server.resource("test://template/{id}/data", description="One record")
def record(id: str) -> str:
    return f"Record {id}"


@server.prompt(description="Has no arguments")
def test_simple_prompt() -> str:
    return "Say something"


@server.prompt(description="Has two arguments")
def test_prompt_with_arguments(arg1: str, arg2: str) -> str:
    return f"Compare {arg1} with {arg2}"


@server.prompt(description="Holds a resource")
def test_prompt_with_embedded_resource(resourceUri: str) -> list[UserMessage]:  # noqa: N803
    return [UserMessage(embedded(resourceUri))]


@server.prompt(description="Holds a picture")
def test_prompt_with_image() -> list[UserMessage]:
    return [UserMessage(types.ImageContent(data=base64.b64encode(PICTURE).decode(), mime_type="image/png"))]


@server.prompt(description="Asks for input first")
def test_input_required_result_prompt(ctx: Context) -> str | types.InputRequiredResult:
    return next_round(ctx, {"user_context": form("context")}) or "Go on"


@server.completion()
async def complete(*_: object) -> types.Completion:
    return types.Completion(values=["one"])


async def acknowledge(*_: object) -> types.EmptyResult:
    return types.EmptyResult()


for method, parameters in [
    ("logging/setLevel", types.SetLevelRequestParams),
    ("resources/subscribe", types.SubscribeRequestParams),
    ("resources/unsubscribe", types.UnsubscribeRequestParams),
]:
    # The SDK has no public way to answer these.
    server._lowlevel_server.add_request_handler(method, parameters, acknowledge)

if __name__ == "__main__":
    # Logging and sampling are deprecated, and the suite tests both.
    warnings.simplefilter("ignore")
    listener = socket.create_server(("127.0.0.1", 0))
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    print(f"http://127.0.0.1:{listener.getsockname()[1]}/mcp", flush=True)
    uvicorn.Server(uvicorn.Config(server.streamable_http_app(), log_level="critical")).run([listener])
