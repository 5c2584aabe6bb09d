"""An image is sent with later turns only until the process ends, since the word `[screenshot]` is stored for it."""

import json
import os
import sys
import tempfile
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from subprocess import PIPE, Popen
from threading import Thread
from typing import Any
from uuid import uuid4

WHERE = {"cwd": str(Path.cwd()), "mcpServers": []}
OFFLINE = {"model_catalog": {"enabled": False}, "security": {"tirith_enabled": False, "allow_lazy_installs": False}}
PIXEL = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg=="
requests: list[str] = []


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


class Model(BaseHTTPRequestHandler):
    def do_POST(self) -> None:
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        if body.get("tools"):  # a turn, not a request for a title
            requests.append(json.dumps(body["messages"]))
        said = {"role": "assistant", "content": "ok"}
        reply = json.dumps({"choices": [{"index": 0, "delta": said, "message": said, "finish_reason": "stop"}]})
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream" if body.get("stream") else "application/json")
        self.end_headers()
        self.wfile.write((f"data: {reply}\n\ndata: [DONE]\n\n" if body.get("stream") else reply).encode())


server = ThreadingHTTPServer(("127.0.0.1", 0), Model)
Thread(target=server.serve_forever, daemon=True).start()
model = {"provider": "custom", "default": "fake", "api_key": "dummy", "context_length": 128000}
model["supports_vision"] = True
model["base_url"] = f"http://127.0.0.1:{server.server_port}/v1"
os.environ["HERMES_HOME"] = home = tempfile.mkdtemp()
Path(home, "config.yaml").write_text(json.dumps({"model": model, **OFFLINE}))
Path(home, "models_dev_cache.json").write_text('{"none": {"models": {}}}')  # or it would fetch the catalogues
Path(home, "cache").mkdir()
Path(home, "cache/openrouter_model_metadata.json").write_text('{"none": {"context_length": 128000}}')

agent = Hermes()
session = agent.call("session/new", **WHERE)["result"]["sessionId"]
image = {"type": "image", "mimeType": "image/png", "data": PIXEL}
agent.call("session/prompt", sessionId=session, prompt=[{"type": "text", "text": "look at this"}, image])
agent.say(session, "control")
agent.process.communicate()
control = requests[-1]

agent = Hermes()
agent.call("session/load", sessionId=session, **WHERE)
agent.say(session, "after the restart")
agent.process.communicate()

if PIXEL not in control or PIXEL in requests[-1] or "[screenshot]" not in requests[-1]:
    sys.exit(f"the model was sent {control[-600:]}, and then {requests[-1][-600:]}")
print("DEFECT: a later turn sends the model the image, but after a restart it sends the word [screenshot]")
