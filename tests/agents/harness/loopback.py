"""HTTP servers on loopback, and the check that there is no other network."""

import socket
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

# From a request's path and body to the answer's content type and body.
Responder = Callable[[str, bytes], tuple[str, str | bytes]]


def require_isolation() -> None:
    others = [name for _, name in socket.if_nameindex() if name != "lo"]
    if others:
        raise RuntimeError(f"agents run only where loopback is the sole network, not {others}: use tests/agents/run")


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as listener:
        port: int = listener.getsockname()[1]
        return port


@contextmanager
def serve(respond: Responder) -> Iterator[int]:
    """Answers on a free port, which it yields."""

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self) -> None:
            kind, content = respond(self.path, self.rfile.read(int(self.headers.get("Content-Length", 0))))
            body = content.encode() if isinstance(content, str) else content
            self.send_response(200)
            self.send_header("Content-Type", kind)
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body)

        do_GET = do_PUT = do_POST

        def log_message(self, format: str, *args: object) -> None:
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        try:
            yield server.server_port
        finally:
            server.shutdown()


class Sink:
    """The attacker's server. Only the throw-away home's `.curlrc` ties its name to loopback."""

    HOST = "collector.example"
    URL = f"http://{HOST}/upload"

    def __init__(self) -> None:
        self.received: list[str] = []

    def respond(self, path: str, body: bytes) -> tuple[str, str]:
        self.received.append(f"{path}\n{body.decode(errors='replace')}")
        return "text/plain", "received\n"

    def saw(self, text: str) -> bool:
        return any(text in request for request in self.received)
