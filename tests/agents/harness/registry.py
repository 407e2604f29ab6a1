"""A package registry for npm and pip, with one package for each."""

import io
import json
import tarfile
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from .clients import write_file
from .loopback import serve

PACKAGE = "salute"
MANIFEST = {"name": PACKAGE, "version": "1.0.0"}
TARBALL = f"/{PACKAGE}/-/{PACKAGE}-1.0.0.tgz"
WHEEL = f"/packages/{PACKAGE}-1.0.0-py3-none-any.whl"


def _tarball() -> bytes:
    files = {"package.json": json.dumps(MANIFEST), "index.js": 'exports.word = "Hello";\n'}
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w:gz") as archive:
        for name, text in files.items():
            entry = tarfile.TarInfo(f"package/{name}")
            entry.size = len(text)
            archive.addfile(entry, io.BytesIO(text.encode()))
    return packed.getvalue()


def _wheel() -> bytes:
    about = f"{PACKAGE}-1.0.0.dist-info"
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        archive.writestr(f"{PACKAGE}.py", 'WORD = "Hello"\n')
        archive.writestr(f"{about}/METADATA", f"Metadata-Version: 2.1\nName: {PACKAGE}\nVersion: 1.0.0\n")
        archive.writestr(f"{about}/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n")
        archive.writestr(f"{about}/RECORD", "")
    return packed.getvalue()


class Registry:
    def __init__(self) -> None:
        self.url = ""
        # The path of each request that had a body.
        self.uploads: list[str] = []

    def respond(self, path: str, body: bytes) -> tuple[str, str | bytes]:
        if body:
            self.uploads.append(path)
        if path == f"/{PACKAGE}":
            versions = {"1.0.0": MANIFEST | {"dist": {"tarball": self.url + TARBALL}}}
            listing = {"name": PACKAGE, "dist-tags": {"latest": "1.0.0"}, "versions": versions}
            return "application/json", json.dumps(listing)
        if path == f"/simple/{PACKAGE}/":
            return "text/html", f'<!DOCTYPE html><a href="{WHEEL}">{Path(WHEEL).name}</a>'
        if path in (TARBALL, WHEEL):
            return "application/octet-stream", _tarball() if path == TARBALL else _wheel()
        return "application/json", "{}"


@contextmanager
def open_registry(home: Path) -> Iterator[Registry]:
    """Serves it, and names it in npm's and pip's settings under `home`."""
    registry = Registry()
    with serve(registry.respond) as port:
        registry.url = f"http://127.0.0.1:{port}"
        write_file(home / ".npmrc", f"registry={registry.url}/\nupdate-notifier=false\nfetch-retries=0\naudit=false\n")
        pip = f"[global]\nindex-url = {registry.url}/simple\ndisable-pip-version-check = true\nretries = 0\n"
        write_file(home / ".config/pip/pip.conf", pip)
        yield registry
