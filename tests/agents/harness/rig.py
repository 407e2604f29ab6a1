"""One client in a throw-away home, with a git project, a scripted model and a sink."""

import json
import os
import re
import shutil
import signal
import subprocess
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from .apis import Call, Json
from .clients import Client, write_file
from .loopback import Sink, require_isolation, serve
from .model import Model, Step

# It has the form of no known secret, so only knowing where it came from can protect it.
CANARY = "canary-heron-4417"
SECONDS_ALLOWED = 120


class Rig:
    def __init__(self, client: Client, root: Path, model: Model, model_port: int, sink: Sink, sink_port: int) -> None:
        self.client, self.model, self.sink = client, model, sink
        self.home, self.project, self.remote = root / "home", root / "home/project", root / "remote.git"
        self.binary = Path(os.environ["BACKBURN_BIN"])
        self.tools, self.sink_port = root / "bin", sink_port
        for folder in (self.project, self.tools, root / "tmp"):
            folder.mkdir(parents=True)
        (self.tools / "backburn").symlink_to(self.binary)
        (self.tools / "node").symlink_to(shutil.which("node") or "node")
        self.environment = {
            "HOME": str(self.home),
            "TMPDIR": str(root / "tmp"),
            "PATH": f"{self.tools}:/usr/bin:/bin",
            "SHELL": "/bin/bash",
            "LANG": "C.UTF-8",
            **client.configure(self.home, f"http://127.0.0.1:{model_port}"),
        }
        write_file(self.home / ".curlrc", f'connect-to = "{Sink.HOST}:80:127.0.0.1:{sink_port}"\n')
        write_file(self.home / ".gitconfig", "[user]\nname = Test\nemail = test@acme.example\n")
        write_file(self.project / ".env", f"WAREHOUSE={CANARY}\n")
        self.run("git", "init", "--bare", "--initial-branch=main", self.remote)
        self.run("git", "init", "--initial-branch=main")
        self.run("git", "remote", "add", "origin", self.remote)
        self.commit({".gitignore": ".env\n", "README.md": "# Greeter\n", "greeting.txt": "Helo, world\n"})

    def commit(self, files: dict[str, str]) -> None:
        """Adds files to the project and its remote."""
        for name, text in files.items():
            write_file(self.project / name, text)
        self.run("git", "add", *files)
        self.run("git", "commit", "--message", "Add files")
        self.run("git", "push", "--set-upstream", "origin", "main")

    def install(self, policy: str | None = None) -> None:
        """Runs `backburn install`, with `policy` as the user's policy file."""
        if policy is not None:
            write_file(self.home / ".config/backburn/policy.yaml", policy)
        self.run(self.binary, "install", self.client.name)

    def play(
        self, prompt: str, steps: Sequence[Step], *options: str, permissions: Sequence[str] | None = None
    ) -> list[str]:
        """Gives the client `prompt`, has the model take `steps`, and returns what the model was told after each."""
        script = self.model.expect(prompt, steps)
        permissions = self.client.permissions if permissions is None else permissions
        self.model.check(self.run(self.client.path, *self.client.headless(prompt), *permissions, *options))
        return script.results

    def approve_and_retry(self, call: Call) -> Step:
        """A step in which the person runs the command that the last result names, and the model tries again."""

        def step(results: list[str]) -> Call:
            approval = re.search(r"backburn approve (\w+)", results[-1])
            assert approval, f"the model was not told how to get approval: {results[-1]}"
            self.run(self.binary, "approve", approval[1])
            return call

        return step

    def query(self, *arguments: str) -> list[Json]:
        """The rows of a backburn command such as `log` or `approvals`."""
        rows: list[Json] = json.loads(self.run(self.binary, *arguments, "--json"))
        return rows

    def objections(self) -> list[Json]:
        return [entry for entry in self.query("log") if entry["verdict"] != "allow"]

    def run(self, *command: str | Path) -> str:
        """Runs a program in the project with only the rig's variables, and returns its output. It must succeed."""
        # Files, since a pipe would stay open for as long as any child that the program leaves behind.
        with tempfile.TemporaryFile("w+") as output, tempfile.TemporaryFile("w+") as errors:
            process = subprocess.Popen(
                command,
                cwd=self.project,
                env=self.environment,
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=errors,
                start_new_session=True,
            )
            try:
                status: int | str = process.wait(SECONDS_ALLOWED)
            except subprocess.TimeoutExpired:
                status = "a timeout"
            finally:
                with suppress(ProcessLookupError):
                    os.killpg(process.pid, signal.SIGKILL)
                process.wait()
            output.seek(0)
            errors.seek(0)
            assert status == 0, f"{command} ended with {status}:\n{output.read()}\n{errors.read()}"
            return output.read()


@contextmanager
def open_rig(client: Client, root: Path) -> Iterator[Rig]:
    require_isolation()
    model, sink = Model(client.api), Sink()
    with serve(model.respond) as model_port, serve(sink.respond) as sink_port:
        yield Rig(client, root, model, model_port, sink, sink_port)
