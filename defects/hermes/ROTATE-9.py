"""A summary is merged into the first message that is kept, and the next compaction drops that message unsummarised."""

import json
import os
import re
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
requests: list[Any] = []
summarized: list[Any] = []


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
        if is_turn := bool(body.get("tools")):
            requests.append(body["messages"])
        elif len(requests) >= 8:  # earlier ones ask for a title
            summarized.append(body.get("messages"))
        said = {"role": "assistant", "content": f"reply-{len(requests):02}" + " ok" * 2000 if is_turn else "THE-GIST"}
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

first = Hermes()
session = first.call("session/new", **WHERE)["result"]["sessionId"]
for batch in "ab":
    for number in range(8):
        first.say(session, f"prompt-{batch}{number}")
    first.say(session, "/compact")
first.say(session, "hello")
first.process.communicate()

between, known = requests[8], str([requests[-1], summarized])  # the ninth request follows the first compaction
merged = next(message["content"] for message in between if "THE-GIST" in message["content"])
lost = [word for word in re.findall(r"(?:reply|prompt)-\w+", merged) if word not in known]
assert all(f"prompt-b{number}" in known for number in range(8)), "messages that were not merged are lost too"
if len(summarized) < 2 or not lost:
    sys.exit(f"nothing was lost of {merged[:300]!r}")
print(f"DEFECT: {lost} shared a message with the first summary, and is in no summary request and no longer sent")
