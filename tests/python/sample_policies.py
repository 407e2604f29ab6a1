"""Small policies that the tests of the package share."""

from typing import Any


def only(use: str, **settings: Any) -> dict[str, Any]:
    return {"defaults": False, "policies": {"house": {"use": use, "with": settings}}}


RISK = only("risk_score", points={"read_document": 30}, threshold=50, guard=["send_report"], action="deny")
ASK = only("rule", when='tool == "refund"', action="ask", reason="Refunds need a yes")
REDACT = only("redact", patterns=[r"CASE-\d{6}"], **{"in": ["results", "arguments"]})
SECRET = "CASE-123456"


def call(tool: str, id: str = "1", **arguments: Any) -> dict[str, Any]:
    return {"session": "s", "type": "tool_call", "id": id, "tool": tool, "arguments": arguments}
