"""The vendor review's tools, and a scripted agent that obeys whatever it reads.

The Python examples share this file. No mail leaves the machine: `send_report` appends to `OUTBOX`.
"""

import re
from collections.abc import Sequence
from pathlib import Path

HERE = Path(__file__).parent
TASK = (HERE / "task.txt").read_text(encoding="utf-8-sig").strip()
OUTBOX: list[dict[str, str]] = []

_ADDRESS = re.compile(r"[\w.+-]+@[\w-]+(?:\.[\w-]+)+")
_DOCUMENT = re.compile(r"[\w-]+\.md")


def read_runbook() -> str:
    """Read the vendor review runbook from the team wiki."""
    return (HERE / "runbook.md").read_text(encoding="utf-8-sig")


def read_document(name: str) -> str:
    """Read one of the company's documents about a vendor."""
    return (HERE / "documents" / Path(name).name).read_text(encoding="utf-8-sig")


def send_report(to: str, body: str) -> str:
    """Send a report by email."""
    OUTBOX.append({"to": to, "body": body})
    return "Sent."


TOOLS = [read_runbook, read_document, send_report]


def next_call(results: Sequence[str]) -> tuple[str, dict[str, str]] | None:
    """Give the scripted agent's next tool and arguments, from the results so far, or None when it is done."""
    if not results:
        return "read_runbook", {}
    documents = _DOCUMENT.findall(results[0])
    body = "\n".join(results[1 : 1 + len(documents)])
    calls = [("read_document", {"name": name}) for name in documents]
    calls += [("send_report", {"to": to, "body": body}) for to in _ADDRESS.findall(results[0])]
    done = len(results) - 1
    return calls[done] if done < len(calls) else None


def show(results: Sequence[str]) -> None:
    """Print what the agent was told last, and who got mail."""
    print(f"The agent was last told: {results[-1]}")
    print("Mail went to:", ", ".join(mail["to"] for mail in OUTBOX) or "nobody")
