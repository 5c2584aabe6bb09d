"""Deleting a rotated session removes only its last part, and its predecessor takes its place in the list."""

import json
import os
import sys
import tempfile
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from subprocess import PIPE, Popen, run
from threading import Event, Thread
from typing import Any
from uuid import uuid4

WHERE = {"cwd": str(Path.cwd()), "mcpServers": []}
OFFLINE = {"model_catalog": {"enabled": False}, "security": {"tirith_enabled": False, "allow_lazy_installs": False}}
TOO_LONG = b'{"error": {"code": "context_length_exceeded", "message": "Your input exceeds the context window."}}'
overflowed = Event()


class Hermes:
    def __init__(self) -> None:
        self.process = Popen([Path(sys.executable).with_name("hermes-acp")], stdin=PIPE, stdout=PIPE, text=True)
        self.updates: list[Any] = []
        self.call("initialize", protocolVersion=1)

    def call(self, method: str, **params: Any) -> Any:
        request = {"jsonrpc": "2.0", "id": (id := uuid4().hex), "method": method, "params": params}
        print(json.dumps(request), file=self.process.stdin, flush=True)
        while (message := json.loads(self.process.stdout.readline())).get("id") != id:
            self.updates.append(message.get("params", {}).get("update", {}))
        return message

    def say(self, session: str, text: str) -> Any:
        return self.call("session/prompt", sessionId=session, prompt=[{"type": "text", "text": text}])

    def listed(self) -> list[str]:
        return [each["sessionId"] for each in self.call("session/list")["result"]["sessions"]]

    def history(self, session: str) -> str:
        self.updates.clear()
        self.call("session/load", sessionId=session, **WHERE)
        return str(self.updates)


class Model(BaseHTTPRequestHandler):
    def do_POST(self) -> None:
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        if body.get("tools") and body["messages"][-1]["content"] == "overflow" and not overflowed.is_set():
            overflowed.set()
            self.send_response(400)
            self.end_headers()
            self.wfile.write(TOO_LONG)
            return
        said = {"role": "assistant", "content": "ok " * 2000 if body.get("tools") else "THE-GIST"}
        reply = json.dumps({"choices": [{"index": 0, "delta": said, "message": said, "finish_reason": "stop"}]})
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream" if body.get("stream") else "application/json")
        self.end_headers()
        self.wfile.write((f"data: {reply}\n\ndata: [DONE]\n\n" if body.get("stream") else reply).encode())


server = ThreadingHTTPServer(("127.0.0.1", 0), Model)
Thread(target=server.serve_forever, daemon=True).start()
model = {"provider": "custom", "default": "fake", "api_key": "dummy", "context_length": 128000}
model["base_url"] = f"http://127.0.0.1:{server.server_port}/v1"
os.environ["HERMES_HOME"] = home = tempfile.mkdtemp()
Path(home, "config.yaml").write_text(
    json.dumps(
        {"model": model, **OFFLINE, "compression": {"in_place": False, "protect_first_n": 0, "protect_last_n": 3}}
    )
)
Path(home, "models_dev_cache.json").write_text('{"none": {"models": {}}}')  # or it would fetch the catalogues
Path(home, "cache").mkdir()
Path(home, "cache/openrouter_model_metadata.json").write_text('{"none": {"context_length": 128000}}')

agent = Hermes()
session = agent.call("session/new", **WHERE)["result"]["sessionId"]
for number in range(5):
    agent.say(session, f"prompt-{number}")
agent.say(session, "overflow")
control = agent.call("session/new", **WHERE)["result"]["sessionId"]
agent.say(control, "never rotated")
agent.process.communicate()

agent = Hermes()
before = agent.listed()
for each in before:
    run([Path(sys.executable).with_name("hermes"), "sessions", "delete", "--yes", each], check=True)
after, history = agent.listed(), agent.history(session)
agent.process.communicate()

if len(before) != 2 or control not in before or session in before or after != [session] or "prompt-2" not in history:
    sys.exit(f"the list was {before}, and then {after}")
print(f"DEFECT: after every listed session is deleted, the list has {after}, with the turns from before the rotation")
