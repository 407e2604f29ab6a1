"""Runs backburn in a throw-away home, and takes its CPU time and peak memory."""

import ctypes
import os
import re
import resource
import subprocess
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

BACKBURN = str(Path(os.environ.get("BACKBURN_BIN", Path(__file__).parents[2] / "target/release/backburn")).resolve())


class WrongAnswer(Exception):
    pass


def require(is_right: object, answer: object) -> None:
    if not is_right:
        raise WrongAnswer(str(answer)[:600])


@dataclass
class Cost:
    seconds: float = 0
    peak_bytes: int = 0

    def __add__(self, other: "Cost") -> "Cost":
        return Cost(self.seconds + other.seconds, max(self.peak_bytes, other.peak_bytes))


def cost_so_far(pid: int) -> Cost:
    """Of a running process, without its children."""
    clock = ctypes.c_int()
    if error := ctypes.CDLL(None).clock_getcpuclockid(pid, ctypes.byref(clock)):
        raise OSError(error, os.strerror(error))
    (peak,) = re.findall(r"VmHWM:\s*(\d+)", Path(f"/proc/{pid}/status").read_text())
    return Cost(time.clock_gettime(clock.value), int(peak) * 1024)


@dataclass
class Home:
    path: Path

    def write(self, name: str, text: str) -> str:
        (self.path / name).write_text(text)
        return str(self.path / name)

    def environment(self) -> dict[str, str]:
        (self.path / "work").mkdir(exist_ok=True)
        kept = {name: os.environ[name] for name in ("PATH", "PYTHONPATH") if name in os.environ}
        return {**kept, "HOME": str(self.path), "BACKBURN_HOME": str(self.path / "backburn")}

    def run(self, *arguments: str, given: str = "", status: int = 0) -> tuple[bytes, Cost]:
        # The kernel counts a parent's memory in its child's peak, so a small parent stands between.
        peak = self.path / "peak"
        command = ["time", "--quiet", "--format=%M", f"--output={peak}", BACKBURN, *arguments]
        before = resource.getrusage(resource.RUSAGE_CHILDREN)
        done = subprocess.run(
            command, input=given.encode(), capture_output=True, env=self.environment(), cwd=self.path / "work"
        )
        after = resource.getrusage(resource.RUSAGE_CHILDREN)
        require(done.returncode == status, (arguments[0], done.returncode, done.stderr, done.stdout[:400]))
        seconds = after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime
        return done.stdout, Cost(seconds, int(peak.read_text()) * 1024)

    @contextmanager
    def start(self, *command: str) -> Iterator["subprocess.Popen[bytes]"]:
        pipe, errors = subprocess.PIPE, self.path / "errors"
        with (
            errors.open("wb") as log,
            subprocess.Popen(
                command, stdin=pipe, stdout=pipe, stderr=log, env=self.environment(), cwd=self.path / "work"
            ) as process,
        ):
            try:
                yield process
            except (OSError, ValueError, IndexError) as error:
                raise WrongAnswer(f"{error}: {errors.read_text()}") from error
            finally:
                process.terminate()
