"""On a full disk a turn, a fork and a reset are all reported as done. The failed writes are only logged.

Needs `unshare` and `mount`: the disk is a small tmpfs that only this script sees.
"""

import json
import os
import sys
import tempfile
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from subprocess import PIPE, Popen, run
from threading import Thread
from typing import Any
from uuid import uuid4

WHERE = {"cwd": str(Path.cwd()), "mcpServers": []}
OFFLINE = {"model_catalog": {"enabled": False}, "security": {"tirith_enabled": False, "allow_lazy_installs": False}}
DISK_BYTES = 16 << 20

if "unshared" not in sys.argv:
    os.execvp("unshare", ["unshare", "--map-root-user", "--mount", sys.executable, __file__, "unshared"])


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


class Model(BaseHTTPRequestHandler):
    def do_POST(self) -> None:
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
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
run(["mount", "-t", "tmpfs", "-o", f"size={DISK_BYTES}", "tmpfs", home], check=True)
Path(home, "config.yaml").write_text(json.dumps({"model": model, **OFFLINE}))
Path(home, "models_dev_cache.json").write_text('{"none": {"models": {}}}')  # or it would fetch the catalogues
Path(home, "cache").mkdir()
Path(home, "cache/openrouter_model_metadata.json").write_text('{"none": {"context_length": 128000}}')


def stored(*, full: bool) -> dict[str, bool]:
    """Which of the three, each acknowledged, the next process finds."""
    agent, filler = Hermes(), Path(home, "filler")
    chat = agent.call("session/new", **WHERE)["result"]["sessionId"]
    agent.say(chat, "FIRST")
    # A session that has taken no turn in this process, since RESET-1 loses the reset of any other.
    other = agent.call("session/fork", sessionId=chat, **WHERE)["result"]["sessionId"]
    with suppress(OSError):
        filler.write_bytes(bytes(DISK_BYTES if full else 0))
    agent.updates.clear()
    assert agent.say(chat, "SECOND")["result"]["stopReason"] == "end_turn"
    fork = agent.call("session/fork", sessionId=chat, **WHERE)["result"]["sessionId"]
    agent.say(other, "/reset")
    said = [each["content"]["text"] for each in agent.updates if each.get("sessionUpdate") == "agent_message_chunk"]
    assert said == ["ok", "Conversation history cleared."], said
    agent.process.communicate()
    filler.unlink()

    agent = Hermes()
    turned, forked, reset = map(agent.history, (chat, fork, other))
    agent.process.communicate()
    assert "FIRST" in turned
    return {"turn": "SECOND" in turned, "fork": "FIRST" in forked, "reset": "FIRST" not in reset}


control, found = stored(full=False), stored(full=True)
if not all(control.values()) or any(found.values()):
    sys.exit(f"with room {control} were stored, and without {found}")
print("DEFECT: on a full disk a turn, a fork and a reset succeed with no warning to the client, and none is stored")
