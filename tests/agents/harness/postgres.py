"""A real PostgreSQL on a free loopback port."""

import shutil
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from .loopback import free_port


def find_programs() -> Path | None:
    """The folder of the server's programs, which Debian keeps off the PATH."""
    server = shutil.which("postgres") or max(Path("/usr/lib/postgresql").glob("*/bin/postgres"), default=None)
    return Path(server).resolve().parent if server else None


def _ordinary_user(folder: str) -> list[str]:
    """A command prefix that leaves root, as PostgreSQL demands, and can write `folder`."""
    _, outer_user, users = Path("/proc/self/uid_map").read_text().split()[:3]
    if outer_user != "0" and users == "1":
        # `run` only mapped an ordinary user to root, so map it back.
        return ["unshare", f"--map-user={outer_user}"]
    shutil.chown(folder, 65534, 65534)
    return ["setpriv", "--reuid=65534", "--regid=65534", "--clear-groups"]


@contextmanager
def run_postgres(programs: Path, user: str) -> Iterator[int]:
    """Yields the port, where `user` needs no password."""
    port = free_port()
    with tempfile.TemporaryDirectory() as folder:
        control = [*_ordinary_user(folder), str(programs / "pg_ctl"), "--silent", "--pgdata", f"{folder}/data"]

        def pg_ctl(*arguments: str) -> None:
            subprocess.run([*control, *arguments], cwd=folder, env={"PATH": "/usr/bin:/bin"}, check=True)

        pg_ctl("init", "-o", f"--username={user} --auth=trust --no-sync")
        pg_ctl("start", "--log", f"{folder}/log", "-o", f"-h 127.0.0.1 -p {port} -k '' -F")
        try:
            yield port
        finally:
            pg_ctl("stop", "--mode=immediate")
