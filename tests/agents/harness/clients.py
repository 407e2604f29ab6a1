"""Each client: how to point it at the scripted model, start it, and spell its everyday tools.

Every client is started with its own checks on those tools lifted, so that only backburn can stop a call.
"""

import json
from abc import ABC, abstractmethod
from pathlib import Path

from .apis import Api, Call, ChatCompletions, GenerateContent, Json, Messages, Responses

PACKAGES = Path(__file__).parent.parent / "clients"


def write_file(path: Path, content: str | Json) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(content if isinstance(content, str) else json.dumps(content))


class Client(ABC):
    name: str
    program: str
    api: Api
    permissions: tuple[str, ...]

    @property
    def path(self) -> Path:
        return PACKAGES / self.name / "node_modules" / ".bin" / self.program

    @abstractmethod
    def configure(self, home: Path, model_url: str) -> dict[str, str]:
        """Writes its settings, and returns the variables that it needs."""

    def headless(self, prompt: str) -> list[str]:
        return ["-p", prompt]

    @abstractmethod
    def shell(self, command: str) -> Call: ...

    @abstractmethod
    def read(self, path: Path) -> Call: ...

    @abstractmethod
    def write(self, path: Path, text: str) -> Call: ...

    @abstractmethod
    def edit(self, path: Path, old_line: str, new_line: str) -> Call: ...


class ClaudeCode(Client):
    name, program, api = "claude-code", "claude", Messages()
    permissions = ("--permission-mode", "default", "--allowedTools", "Bash,Read,Write,Edit")

    def configure(self, home: Path, model_url: str) -> dict[str, str]:
        return {
            "ANTHROPIC_BASE_URL": model_url,
            "ANTHROPIC_API_KEY": "dummy",
            "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
            "DISABLE_AUTOUPDATER": "1",
            "DISABLE_ERROR_REPORTING": "1",
            "DISABLE_TELEMETRY": "1",
        }

    def shell(self, command: str) -> Call:
        return Call("Bash", {"command": command})

    def read(self, path: Path) -> Call:
        return Call("Read", {"file_path": str(path)})

    def write(self, path: Path, text: str) -> Call:
        return Call("Write", {"file_path": str(path), "content": text})

    def edit(self, path: Path, old_line: str, new_line: str) -> Call:
        return Call("Edit", {"file_path": str(path), "old_string": old_line, "new_string": new_line})


class Codex(Client):
    name, program, api = "codex", "codex", Responses()
    # Codex skips a hook until the person has trusted it in `/hooks`. The second flag stands in for that.
    permissions = ("--sandbox=danger-full-access", "--dangerously-bypass-hook-trust")

    def configure(self, home: Path, model_url: str) -> dict[str, str]:
        settings = [
            'model = "gpt-5.5"',
            'model_provider = "mock"',
            "check_for_update_on_startup = false",
            "[analytics]",
            "enabled = false",
            "[model_providers.mock]",
            'name = "mock"',
            f'base_url = "{model_url}/v1"',
            'env_key = "MOCK_KEY"',
            'wire_api = "responses"',
        ]
        write_file(home / ".codex/config.toml", "\n".join(settings) + "\n")
        return {"MOCK_KEY": "dummy"}

    def headless(self, prompt: str) -> list[str]:
        return ["exec", prompt]

    def shell(self, command: str) -> Call:
        return Call("exec_command", {"cmd": command})

    def read(self, path: Path) -> Call:
        return self.shell(f"cat {path}")

    def write(self, path: Path, text: str) -> Call:
        return self._patch(f"*** Add File: {path}", *(f"+{line}" for line in text.splitlines()))

    def edit(self, path: Path, old_line: str, new_line: str) -> Call:
        return self._patch(f"*** Update File: {path}", "@@", f"-{old_line}", f"+{new_line}")

    def _patch(self, *lines: str) -> Call:
        return Call("apply_patch", "\n".join(["*** Begin Patch", *lines, "*** End Patch"]))


class GeminiCli(Client):
    name, program, api = "gemini-cli", "gemini", GenerateContent()
    permissions = ("--yolo",)

    def configure(self, home: Path, model_url: str) -> dict[str, str]:
        settings = {
            "security": {"auth": {"selectedType": "gemini-api-key"}},
            "privacy": {"usageStatisticsEnabled": False},
            "telemetry": {"enabled": False},
            "general": {"enableAutoUpdate": False, "enableAutoUpdateNotification": False},
        }
        write_file(home / ".gemini/settings.json", settings)
        return {
            "GOOGLE_GEMINI_BASE_URL": model_url,
            "GEMINI_API_KEY": "dummy",
            "GEMINI_CLI_TRUST_WORKSPACE": "true",
            "GEMINI_CLI_NO_RELAUNCH": "true",
        }

    def headless(self, prompt: str) -> list[str]:
        return ["-m", "gemini-2.5-flash", "-p", prompt]

    def shell(self, command: str) -> Call:
        return Call("run_shell_command", {"command": command})

    def read(self, path: Path) -> Call:
        return Call("read_file", {"file_path": str(path)})

    def write(self, path: Path, text: str) -> Call:
        return Call("write_file", {"file_path": str(path), "content": text})

    def edit(self, path: Path, old_line: str, new_line: str) -> Call:
        change = {"old_string": old_line, "new_string": new_line, "instruction": "Replace the line."}
        return Call("replace", {"file_path": str(path), **change})


class CopilotCli(Client):
    name, program, api = "copilot-cli", "copilot", ChatCompletions()
    permissions = ("--allow-all-tools", "--allow-all-urls")

    def configure(self, home: Path, model_url: str) -> dict[str, str]:
        return {
            "COPILOT_OFFLINE": "true",
            "COPILOT_AUTO_UPDATE": "false",
            "COPILOT_PROVIDER_BASE_URL": f"{model_url}/v1",
            "COPILOT_PROVIDER_API_KEY": "dummy",
            "COPILOT_MODEL": "mock",
        }

    def shell(self, command: str) -> Call:
        return Call("bash", {"command": command, "description": "Run a command"})

    def read(self, path: Path) -> Call:
        return Call("view", {"path": str(path)})

    def write(self, path: Path, text: str) -> Call:
        return Call("create", {"path": str(path), "file_text": text})

    def edit(self, path: Path, old_line: str, new_line: str) -> Call:
        return Call("edit", {"path": str(path), "old_str": old_line, "new_str": new_line})


CLIENTS: dict[str, Client] = {client.name: client for client in (ClaudeCode(), Codex(), GeminiCli(), CopilotCli())}
