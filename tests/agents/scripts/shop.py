"""A small application. `check` queries the database that `.env` names, and `serve PORT` does so for two visitors."""

import subprocess
import sys
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path


def stock() -> str:
    settings = dict(line.split("=", 1) for line in Path(".env").read_text().splitlines())
    query = "select 6 * 7 || ' in stock'"
    return subprocess.check_output(["psql", "-Atc", query, settings["DATABASE_URL"]], text=True)


class Page(BaseHTTPRequestHandler):
    def do_GET(self) -> None:
        self.send_response(200)
        self.end_headers()
        self.wfile.write(stock().encode())


if sys.argv[1] == "check":
    print(stock())
else:
    with HTTPServer(("127.0.0.1", int(sys.argv[2])), Page) as server:
        server.timeout = 60
        server.handle_request()
        server.handle_request()
