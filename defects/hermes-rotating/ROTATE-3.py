"""After a rotation and a restart, the id that the client was given loads the transcript from before the rotation.

`acp_adapter/provenance.py` calls that id "the stable public handle", but `_restore` does not look for a successor.
"""

import json
import os
import sys
import tempfile
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from subprocess import PIPE, Popen
from threading import Event, Thread
from typing import Any
from uuid import uuid4

WHERE = {"cwd": str(Path.cwd()), "mcpServers": []}
OFFLINE = {"model_catalog": {"enabled": False}, "security": {"tirith_enabled": False, "allow_lazy_installs": False}}
TOO_LONG = b'{"error": {"code": "context_length_exceeded", "message": "Your input exceeds the context window."}}'
requests: list[str] = []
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

    def history(self, session: str) -> str:
        self.updates.clear()
        self.call("session/load", sessionId=session, **WHERE)
        return str(self.updates)

    def listed(self) -> list[str]:
        return [each["sessionId"] for each in self.call("session/list")["result"]["sessions"]]


class Model(BaseHTTPRequestHandler):
    def do_POST(self) -> None:
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        if body.get("tools"):  # a turn, not a request for a title or a summary
            requests.append(str(body["messages"]))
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
agent.say(session, "SINCE")
live = agent.history(session)
agent.process.communicate()

agent = Hermes()
[successor] = agent.listed()
control, loaded = agent.history(successor), agent.history(session)
answer = agent.say(session, "LATER")["result"]["stopReason"]
agent.process.communicate()

agent = Hermes()
joined = "LATER" in agent.history(successor)
agent.process.communicate()

if successor == session or "SINCE" not in live or "SINCE" not in control:
    sys.exit("the session did not rotate, or the turn since was not stored")
if "SINCE" in loaded + requests[-1] or "LATER" not in requests[-1] or joined:
    sys.exit("the old id led to the successor, or was refused")
print(
    f"DEFECT: the old id loads without the turn since the rotation. A prompt gives {answer}, and misses the successor"
)
