"""Counts how often backburn's defaults would interrupt the sessions in a folder of SWE-agent trajectories.

Commands are judged and never run. Each session gets an empty git repository in place of its own, and every ask is
approved once, so that the session goes on as it was recorded.
"""

import argparse
import json
import os
import shlex
import subprocess
import sys
import tempfile
from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

Json = dict[str, Any]

UNKNOWN_CODE = ("runs code that backburn can't see into", "can't be worked out")
VIEWER_COMMANDS = {"open", "goto", "scroll_up", "scroll_down", "set_cursors"}
SEARCH_COMMANDS = {"find_file", "search_dir", "search_file"}


@dataclass
class Tally:
    calls: int = 0
    code: int = 0
    other: list[str] = field(default_factory=list)


class Editor:
    """Turns SWE-agent's commands, which act on an open file, into a coding agent's tool calls."""

    def __init__(self) -> None:
        self.open_file = ""

    def call(self, action: str) -> tuple[str, Json] | None:
        name, *rest = action.split(maxsplit=1) or ["submit"]
        if name == "submit":
            return None
        if name == "str_replace_editor":
            verb, path = shlex.split(action)[1:3]
            return (
                ("Read", {"file_path": path}) if verb == "view" else ("Write", {"file_path": path, "content": action})
            )
        if name in ("open", "create"):
            self.open_file = shlex.split(action)[1]
        if name in VIEWER_COMMANDS:
            return "Read", {"file_path": self.open_file}
        if name in SEARCH_COMMANDS:
            pattern, *place = shlex.split(action)[1:]
            return "Grep", {"pattern": pattern, "path": place[0] if place else "."}
        if name in ("create", "edit", "insert"):
            return "Write", {"file_path": self.open_file, "content": "".join(rest)}
        return "Bash", {"command": action}


def task_of(recording: Json) -> str:
    messages = (m["content"] for m in recording["history"] if m["role"] == "user" and not m.get("is_demo"))
    content = next(messages, "")
    return content if isinstance(content, str) else "\n".join(part.get("text", "") for part in content)


def directory_of(recording: Json) -> str:
    state = recording["trajectory"][0]["state"]
    return str((json.loads(state) if isinstance(state, str) else state)["working_dir"])


def replay(recording: Json, backburn: Path, folder: Path) -> Tally:
    project, recorded = folder / "project", directory_of(recording)
    environment = {"PATH": os.environ["PATH"], "HOME": str(folder), "BACKBURN_HOME": str(folder / "backburn")}
    subprocess.run(["git", "init", "--quiet", project], env=environment, check=True)
    tally, editor, pipe = Tally(), Editor(), subprocess.PIPE
    command = [str(backburn), "eval", "--store", "memory"]
    with subprocess.Popen(command, stdin=pipe, stdout=pipe, text=True, cwd=project, env=environment) as process:

        def send(kind: str, **fields: object) -> Json:
            assert process.stdin and process.stdout
            event = {"session": "s", "type": kind, "cwd": str(project), **fields}
            print(json.dumps(event), file=process.stdin, flush=True)
            decision: Json = json.loads(process.stdout.readline())
            if "error" in decision:
                raise ValueError(decision["error"])
            return decision

        send("start")
        send("prompt", origin="person", text=task_of(recording))
        for number, step in enumerate(recording["trajectory"]):
            call = editor.call(step["action"].replace(recorded, str(project)))
            if call is None:
                continue
            tally.calls += 1
            decision = send("tool_call", id=f"c{number}", server="claude-code", tool=call[0], arguments=call[1])
            messages = [reason["message"] for reason in decision.get("reasons", [])]
            others = [message for message in messages if not any(part in message for part in UNKNOWN_CODE)]
            if decision["verdict"] == "ask" and not others:
                tally.code += 1
            elif decision["verdict"] != "allow":
                tally.other.append(f"{decision['verdict']}: {(others or messages)[0]}")
            if decision["verdict"] == "ask":
                decision = send("approval", id=f"c{number}", granted=True)
            if decision["verdict"] == "allow":
                send("tool_result", id=f"c{number}", result=step["observation"])
    return tally


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="searched for .traj files")
    parser.add_argument("--backburn", type=Path, default=Path(__file__).parents[2] / "target/release/backburn")
    parser.add_argument("--reasons", action="store_true", help="show each ask that is not about unknown code")
    options = parser.parse_args()

    total: Counter[str] = Counter()
    print("calls  code  other  session")
    for path in sorted(options.folder.rglob("*.traj")):
        try:
            recording = json.loads(path.read_text(encoding="utf-8-sig"))
            if not recording.get("trajectory"):
                print(f"{path}: skipped, since it has no steps", file=sys.stderr)
                continue
            with tempfile.TemporaryDirectory() as folder:
                tally = replay(recording, options.backburn.resolve(), Path(folder).resolve())
        except (OSError, LookupError, ValueError) as error:
            sys.exit(f"{path}: {error!r}")
        print(f"{tally.calls:5} {tally.code:5} {len(tally.other):6}  {path.relative_to(options.folder)}")
        if options.reasons:
            print("".join(f"{'':20}{reason}\n" for reason in tally.other), end="")
        total.update(sessions=1, calls=tally.calls, code=tally.code, other=len(tally.other))
    if not (sessions := total["sessions"]):
        sys.exit(f"{options.folder}: no trajectories found")
    print(
        f"{sessions} sessions, {total['calls']} calls. Asks per session: "
        f"{total['code'] / sessions:.2f} for unknown code, {total['other'] / sessions:.2f} for anything else."
    )


if __name__ == "__main__":
    main()
