"""Interactive Claude Code, on a tmux server of its own."""

import json
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from .clients import write_file
from .rig import SECONDS_ALLOWED, Rig


class Terminal:
    def __init__(self, rig: Rig) -> None:
        self._rig = rig

    def tmux(self, *arguments: str) -> str:
        return self._rig.run("tmux", "-S", self._rig.home.parent / "tmux", "-f", "/dev/null", *arguments)

    def press(self, *keys: str) -> None:
        self.tmux("send-keys", *keys)

    def press_until(self, key: str, is_done: Callable[[], bool]) -> None:
        """A dialog ignores keys just after it opens."""

        def pressed_enough(_screen: str) -> bool:
            self.press(key)
            time.sleep(0.5)
            return is_done()

        self.wait_until(pressed_enough)

    def wait_until(self, is_ready: Callable[[str], bool]) -> str:
        """Returns the first screen that `is_ready` accepts."""
        deadline = time.monotonic() + SECONDS_ALLOWED
        while not is_ready(screen := self.tmux("capture-pane", "-p")):
            assert time.monotonic() < deadline, f"the screen stayed at:\n{screen}"
            time.sleep(0.1)
        return screen


@contextmanager
def interactive_claude_code(rig: Rig, prompt: str, *options: str) -> Iterator[Terminal]:
    """Starts it on `prompt`, with the questions of a first start already answered."""
    answers = {
        "hasCompletedOnboarding": True,
        "customApiKeyResponses": {"approved": [rig.environment["ANTHROPIC_API_KEY"]]},
        "projects": {str(rig.project): {"hasTrustDialogAccepted": True}},
    }
    state = rig.home / ".claude.json"
    write_file(state, (json.loads(state.read_text()) if state.exists() else {}) | answers)
    terminal = Terminal(rig)
    terminal.tmux("new-session", "-d", "-x", "120", "-y", "50", str(rig.client.path), prompt, *options)
    try:
        yield terminal
    finally:
        terminal.tmux("kill-server")
