"""The HTTP server. Each store has a base URL of its own, so a late request never reaches another store's script."""

import contextlib
import itertools
import json
import socket
import socketserver
import threading
import time
from urllib.parse import parse_qsl, urlsplit

from sessionspec.model import completions, conversations
from sessionspec.model.completions import Response, error
from sessionspec.model.script import Request, Script

TOOL_PATH = "/tool"


class ModelServer(socketserver.ThreadingTCPServer):
    daemon_threads = True
    request_queue_size = 128

    def __init__(self) -> None:
        super().__init__(("127.0.0.1", 0), _Handler)
        self._scripts: dict[str, Script] = {}
        self._numbers = itertools.count(1)
        threading.Thread(target=self.serve_forever, kwargs={"poll_interval": 3600}, daemon=True).start()

    def mount(self, script: Script) -> str:
        """The base URL at which `script` answers from now on."""
        name = str(next(self._numbers))
        self._scripts[name] = script
        return f"http://127.0.0.1:{self.server_address[1]}/{name}/v1"

    def unmount(self, script: Script) -> None:
        script.withdraw()
        self._scripts = {name: other for name, other in self._scripts.items() if other is not script}

    def respond(self, verb: str, url: str, content: bytes) -> Response:
        parts = urlsplit(url)
        name, _, rest = parts.path.lstrip("/").partition("/v1")
        script, path = self._scripts.get(name), rest.rstrip("/")
        if script is None:
            return error(404, "Not found.")
        try:
            body = json.loads(content or b"{}")
            if (verb, path) == ("POST", "/chat/completions"):
                return completions.complete(script, path, body)
            if (verb, path) == ("POST", "/responses/compact"):
                return completions.compact(script, path, body)
            if path.startswith("/conversations"):
                return conversations.serve(script, verb, path, dict(parse_qsl(parts.query)), body)
            if path == TOOL_PATH:
                script.receive(Request(path))
                return Response({"result": f"Page {len(script.requests)}\nhas two lines."})
        except (ValueError, KeyError, TypeError, AttributeError) as problem:
            return error(400, f"Malformed request: {problem!r}")
        finally:
            script.last_activity = time.monotonic()
        return error(404, "Not found.")


class _Handler(socketserver.StreamRequestHandler):
    """HTTP/1.1 with keep-alive. `http.server` spends more on parsing headers than a fast target does on a turn."""

    server: ModelServer
    connection: socket.socket
    disable_nagle_algorithm = True

    def handle(self) -> None:
        # A target that is killed in mid-request just hangs up.
        with contextlib.suppress(OSError, ValueError):
            while line := self.rfile.readline():
                verb, url, _ = line.decode("latin-1").split()
                fields = (field.decode("latin-1").lower().partition(":") for field in iter(self._line, b""))
                headers = {name: value.strip() for name, _, value in fields}
                if headers.get("expect") == "100-continue":
                    self.wfile.write(b"HTTP/1.1 100 Continue\r\n\r\n")
                self._send(self.server.respond(verb, url, self._content(headers)))
                if headers.get("connection") == "close":
                    return

    def _line(self) -> bytes:
        return self.rfile.readline().strip()

    def _content(self, headers: dict[str, str]) -> bytes:
        if headers.get("transfer-encoding") != "chunked":
            return self.rfile.read(int(headers.get("content-length", 0)))
        chunks = []
        while size := int(self._line().partition(b";")[0], 16):
            chunks.append(self.rfile.read(size))
            self._line()
        self._line()
        return b"".join(chunks)

    def _send(self, response: Response) -> None:
        if isinstance(response.body, list):
            events = [*map(json.dumps, response.body), "[DONE]"]
            kind, content = "text/event-stream", "".join(f"data: {event}\n\n" for event in events)
        else:
            kind, content = "application/json", json.dumps(response.body)
        status = f"{response.status} {'OK' if response.status == 200 else 'Error'}"
        head = f"HTTP/1.1 {status}\r\nContent-Type: {kind}\r\nContent-Length: {len(content)}\r\n\r\n"
        self.wfile.write((head + content).encode())
