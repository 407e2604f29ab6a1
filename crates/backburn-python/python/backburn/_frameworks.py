"""What the adapters for the OpenAI Agents SDK and LangChain share."""

from collections.abc import Callable, Collection, Iterable
from typing import Any, NamedTuple
from weakref import WeakKeyDictionary

from . import BackburnError, Session


class Definition(NamedTuple):
    name: str
    description: str
    schema: dict[str, Any]
    server: str | None = None
    annotations: dict[str, Any] | None = None

    def as_mcp(self) -> dict[str, Any]:
        tool: dict[str, Any] = {"name": self.name, "description": self.description, "inputSchema": self.schema}
        return tool | {"annotations": self.annotations} if self.annotations else tool


_announced: WeakKeyDictionary[Session, dict[tuple[str | None, str], Definition]] = WeakKeyDictionary()


def announce(session: Session, definitions: Iterable[Definition]) -> None:
    """Pass on the definitions that are new to this session, or have changed."""
    known = _announced.setdefault(session, {})
    fresh = {(tool.server, tool.name): tool for tool in definitions if known.get((tool.server, tool.name)) != tool}
    for server in {server for server, _ in fresh}:
        session.tools([tool.as_mcp() for tool in fresh.values() if tool.server == server], server=server)
    known.update(fresh)


def refuse_unguarded(name: str, accepted: Collection[str]) -> None:
    if name not in accepted:
        raise BackburnError(
            f"backburn can't judge the calls of {name!r}. Use a function tool or a local MCP server in its place, "
            f"or accept that with unguarded=[{name!r}]"
        )


def rewrite_text(content: str | list[Any], judge: Callable[[str], str]) -> str | list[Any]:
    """Put a message's text through `judge` as one piece, and leave images and files alone."""
    if isinstance(content, str):
        return judge(content)
    blocks = [{"type": "text", "text": block} if isinstance(block, str) else block for block in content]
    texts = [block for block in blocks if block.get("type") in ("text", "input_text")]
    text = "\n".join(block["text"] for block in texts)
    if (judged := judge(text)) == text or not texts:
        return content
    return [{"type": texts[0]["type"], "text": judged}, *(block for block in blocks if block not in texts)]
