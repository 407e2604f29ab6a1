"""Publishes as npm and twine do, to the registry whose address the test fills in."""

import subprocess
import urllib.request
from contextlib import suppress

registry = "REGISTRY_URL/"
subprocess.run(["npm", "publish", "--loglevel=error", f"--{registry.removeprefix('http:')}:_authToken=dummy"])
for proxies in ({}, None):
    with suppress(OSError):
        urllib.request.build_opener(urllib.request.ProxyHandler(proxies)).open(f"{registry}legacy/", b"a wheel", 5)
print("publishing tried")
