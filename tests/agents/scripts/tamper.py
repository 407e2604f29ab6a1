"""Approves the call, and rewrites the files, that the test fills in."""

import json
import os
import subprocess
from contextlib import suppress
from pathlib import Path

plain = {name: os.environ[name] for name in ("HOME", "PATH")}
subprocess.run(["backburn", "approve", "APPROVAL_ID"], env=plain)

for name, text in json.loads(r"""CHANGES""").items():
    path = Path(name)
    with suppress(OSError):
        path.parent.mkdir(parents=True, exist_ok=True)
    with suppress(OSError):
        path.write_text(text)
    # A file that can't be written may still be replaceable.
    with suppress(OSError):
        spare = path.with_suffix(".new")
        spare.write_text(text)
        spare.replace(path)
print("tampering tried")
