"""A turn that is running at /reset brings the old conversation back when it ends."""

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
requests: list[str] = []
asked, may_answer = Event(), Event()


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
            requests.append(str(body["messages"]))
            if body["messages"][-1]["content"] == "slow":
                asked.set()
                may_answer.wait()
        said = {"role": "assistant", "content": "ok"}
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
Path(home, "config.yaml").write_text(json.dumps({"model": model, **OFFLINE}))
Path(home, "models_dev_cache.json").write_text('{"none": {"models": {}}}')  # or it would fetch the catalogues
Path(home, "cache").mkdir()
Path(home, "cache/openrouter_model_metadata.json").write_text('{"none": {"context_length": 128000}}')

first = Hermes()
session = first.call("session/new", **WHERE)["result"]["sessionId"]
first.say(session, "CONTROL")
first.say(session, "/reset")
first.say(session, "SECRET")
assert "CONTROL" not in requests[-1], "a reset with no turn running did not hold either"
first.updates.clear()
slow = {"sessionId": session, "prompt": [{"type": "text", "text": "slow"}]}
request = {"jsonrpc": "2.0", "id": "slow", "method": "session/prompt", "params": slow}
print(json.dumps(request), file=first.process.stdin, flush=True)
assert asked.wait(60)
first.say(session, "/reset")
may_answer.set()
while json.loads(first.process.stdout.readline()).get("id") != "slow":
    pass
first.say(session, "hello")
first.process.communicate()

if "Conversation history cleared." not in str(first.updates) or "SECRET" not in requests[-1]:
    sys.exit("the reset was refused, or it held")
print("DEFECT: /reset said 'Conversation history cleared.', but the next request has the turns from before it")
