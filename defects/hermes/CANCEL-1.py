"""A turn that is cancelled at a summary ends in an internal error, and the session never runs a prompt again.

`prompt()` calls `startswith` on a `final_response` of None, and so never gets to clear `is_running`.
"""

import json
import os
import sys
import tempfile
import time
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

    def cancel(self, session: str) -> None:
        notice = {"jsonrpc": "2.0", "method": "session/cancel", "params": {"sessionId": session}}
        print(json.dumps(notice), file=self.process.stdin, flush=True)
        time.sleep(1)  # a notification gets no answer to wait for


class Model(BaseHTTPRequestHandler):
    def do_POST(self) -> None:
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        if body.get("tools"):  # a turn, not a request for a title or a summary
            requests.append(prompt := body["messages"][-1]["content"])
            if prompt == "cancel at the reply":
                agent.cancel(session)
            if prompt == "cancel at the summary":
                overflowed.set()
                self.send_response(400)
                self.end_headers()
                self.wfile.write(TOO_LONG)
                return
        elif overflowed.is_set():
            overflowed.clear()
            agent.cancel(session)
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
    json.dumps({"model": model, **OFFLINE, "compression": {"protect_first_n": 1, "protect_last_n": 2}})
)
Path(home, "models_dev_cache.json").write_text('{"none": {"models": {}}}')  # or it would fetch the catalogues
Path(home, "cache").mkdir()
Path(home, "cache/openrouter_model_metadata.json").write_text('{"none": {"context_length": 128000}}')

agent = Hermes()
session = agent.call("session/new", **WHERE)["result"]["sessionId"]
for number in range(5):
    agent.say(session, f"prompt-{number}")
control = agent.say(session, "cancel at the reply")
agent.say(session, "control")
cancelled = agent.say(session, "cancel at the summary")
later = [agent.say(session, "hello")["result"]["stopReason"] for _ in range(2)]
agent.process.communicate()

if control["result"]["stopReason"] != "cancelled" or not any("control" in each for each in requests):
    sys.exit(f"the control ended in {control}")
if "error" not in cancelled or "hello" in str(requests) or "(2 queued)" not in str(agent.updates):
    sys.exit(f"the turn ended in {cancelled}, and the model was asked {requests}")
print(f"DEFECT: the cancelled turn gives {cancelled['error']}, and later prompts {later} without reaching the model")
