"""Points the SDK's own copy of Claude Code at a scripted model on loopback."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import claude_agent_sdk
from claude_agent_sdk import ClaudeAgentOptions

sys.path.insert(0, str(Path(__file__).resolve().parents[2] / "tests" / "agents"))
from harness.apis import Call
from harness.clients import ClaudeCode
from harness.loopback import require_isolation, serve
from harness.model import Model

__all__ = ["Call", "Model", "scripted_model"]


@contextmanager
def scripted_model() -> Iterator[tuple[Model, ClaudeAgentOptions]]:
    """Yield the model, and options that use it. Refuses to start anywhere but under `offline`."""
    require_isolation()
    client = ClaudeCode()
    model = Model(client.api)
    with serve(model.respond) as port:
        options = ClaudeAgentOptions(
            # Named, so that the SDK can't fall back on a Claude Code that is installed here.
            cli_path=Path(claude_agent_sdk.__file__).parent / "_bundled" / "claude",
            cwd=Path.home() / "project",
            env=client.configure(Path.home(), f"http://127.0.0.1:{port}"),
            permission_mode="default",
            setting_sources=[],
        )
        yield model, options
