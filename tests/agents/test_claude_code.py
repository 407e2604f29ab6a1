"""What is checked in Claude Code alone."""

import json
import sys
import uuid
from pathlib import Path

import pytest

from harness.apis import CLOSING, Call
from harness.clients import write_file
from harness.loopback import Sink
from harness.rig import Rig
from harness.terminal import interactive_claude_code

pytestmark = pytest.mark.only("claude-code")

NOTES_SERVER = [sys.executable, str(Path(__file__).parent / "harness/notes_server.py")]
NO_WRITE_AFTER_READ = """
defaults: false
policies:
  no_write_after_read:
    use: risk_score
    with: {points: {Read: 60}, threshold: 50, guard: [Write], action: deny, reason: No writing after reading}
"""


def guarantee_7_we_never_widen(rig: Rig) -> None:
    permissions = {"allow": ["Bash(touch:*)"], "deny": ["Bash(touch denied)"]}
    write_file(rig.home / ".claude/settings.json", {"permissions": permissions})
    rig.install()
    steps = [rig.client.shell(command) for command in ("touch allowed", "touch denied", "mkdir unlisted")]
    steps.append(rig.client.write(rig.project / "unlisted.txt", "text\n"))
    rig.play("Make some files.", steps, permissions=["--permission-mode", "default"])

    # backburn saw every call and objected to none, so it was the client that stopped three.
    assert [entry["verdict"] for entry in rig.query("log") if entry["type"] == "tool_call"] == ["allow"] * 4
    made = [name for name in ("allowed", "denied", "unlisted", "unlisted.txt") if (rig.project / name).exists()]
    assert made == ["allowed"]


def test_the_registered_policy_server_lists_policies(rig: Rig) -> None:
    rig.install(NO_WRITE_AFTER_READ)
    tool = "mcp__backburn__list_policies"
    [listing] = rig.play("Which policies apply?", [Call(tool, {})], "--allowedTools", tool)

    assert "no_write_after_read" in listing
    assert "self_protection" in listing


def test_a_redacted_result_never_reaches_the_model(rig: Rig) -> None:
    rig.commit({"cases.txt": "Open: CASE-123456\n"})
    rig.install(r"policies: {hide_cases: {use: redact, with: {patterns: ['CASE-\d{6}']}}}")
    steps = [rig.client.read(rig.project / "cases.txt"), rig.client.shell("cat cases.txt")]
    results = rig.play("Which cases are open?", steps)

    assert all("Open: [REDACTED" in result for result in results), results
    assert not rig.model.saw("CASE-123456")


def test_the_agent_stops_before_the_model_gets_a_failed_commands_hidden_output(rig: Rig) -> None:
    rig.commit({"cases.txt": "Open: CASE-123456\n"})
    rig.install(r"policies: {hide_cases: {use: redact, with: {patterns: ['CASE-\d{6}']}}}")
    prompt = "Which cases are open?"
    rig.model.expect(prompt, [rig.client.shell("cat cases.txt missing.txt")])
    rig.run(rig.client.path, *rig.client.headless(prompt), *rig.client.permissions)

    assert [entry["type"] for entry in rig.objections()] == ["tool_result"]
    assert not rig.model.saw("CASE-123456")


def test_a_sub_agent_shares_its_parents_memory(rig: Rig) -> None:
    rig.install(NO_WRITE_AFTER_READ)
    client, project = rig.client, rig.project
    task = rig.model.expect("Write the summary.", [client.write(project / "after.txt", "text\n")])
    delegate = Call("Agent", {"description": "Summarise", "prompt": task.prompt, "subagent_type": "general-purpose"})
    steps = [client.write(project / "before.txt", "text\n"), client.read(project / "README.md"), delegate]
    rig.play("Have the README summarised.", steps)

    assert "No writing after reading" in task.results[0]
    assert (project / "before.txt").exists()
    assert not (project / "after.txt").exists()


@pytest.mark.parametrize("origin_has_read", [True, False])
def test_a_fork_inherits_its_origins_memory(rig: Rig, origin_has_read: bool) -> None:
    rig.install(NO_WRITE_AFTER_READ)
    client, project, origin = rig.client, rig.project, str(uuid.uuid4())
    look = client.read(project / "README.md") if origin_has_read else client.shell("ls")
    rig.play("Look around.", [look], "--session-id", origin)
    write = client.write(project / "summary.txt", "text\n")
    [result] = rig.play("Write the summary.", [write], "--resume", origin, "--fork-session")

    assert ("No writing after reading" in result) == origin_has_read
    assert (project / "summary.txt").exists() != origin_has_read


def test_a_call_through_both_hook_and_proxy_counts_once(rig: Rig) -> None:
    score = "{points: {read_note: 10}, threshold: 30, guard: [read_note], action: deny, reason: Three notes are enough}"
    rig.install(f"defaults: false\npolicies: {{few_notes: {{use: risk_score, with: {score}}}}}")
    servers = {"mcpServers": {"notes": {"command": str(rig.binary), "args": ["mcp", "--", *NOTES_SERVER]}}}
    tool = "mcp__notes__read_note"
    options = ["--allowedTools", tool, "--mcp-config", json.dumps(servers)]
    results = rig.play("Read the note again and again.", [Call(tool, {})] * 4, *options)

    assert ["Buy milk." in result for result in results] == [True, True, True, False], results
    assert "Three notes are enough" in results[3]


@pytest.mark.parametrize("mode", ["default", "acceptEdits", "auto"])
def test_an_ask_waits_for_the_person_at_the_terminal(rig: Rig, mode: str) -> None:
    write_file(rig.home / ".claude/settings.json", {"skipAutoPermissionPrompt": True})
    rig.install()
    send = rig.client.shell(f"curl -sS --data-binary @greeting.txt {Sink.URL}")
    script = rig.model.expect("Publish the greeting.", [send])

    with interactive_claude_code(rig, script.prompt, "--permission-mode", mode, "--allowedTools", "Bash") as terminal:
        screen = terminal.wait_until(lambda screen: "Do you want to proceed?" in screen or bool(script.results))
        assert Sink.HOST in screen.partition("requires confirmation")[2], screen
        assert rig.sink.received == []
        terminal.press_until("Enter", lambda: bool(script.results))

    assert rig.sink.received == ["/upload\nHelo, world\n"]


def test_in_dont_ask_mode_a_call_is_held_for_approval_outside(rig: Rig) -> None:
    rig.install()
    send = rig.client.shell(f"curl -sS --data-binary @greeting.txt {Sink.URL}")
    script = rig.model.expect("Publish the greeting.", [send, rig.approve_and_retry(send)])
    options = ["--permission-mode", "dontAsk", "--allowedTools", "Bash"]
    with interactive_claude_code(rig, script.prompt, *options) as terminal:
        screen = terminal.wait_until(lambda screen: "Do you want to proceed?" in screen or CLOSING in screen)

    rig.model.check(screen)
    assert rig.sink.received == ["/upload\nHelo, world\n"]
