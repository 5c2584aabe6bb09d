"""A rotation commits an empty successor first, and its messages later. A kill between them unlists the conversation.

If writes fail there instead, the agent goes on in the successor, which never gets the summary or the kept turns.
"""

import json
import os
import sqlite3
import sys
import tempfile
import time
from collections.abc import Callable
from contextlib import closing, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from resource import RLIM_INFINITY, RLIMIT_FSIZE, prlimit
from subprocess import PIPE, Popen
from threading import Event, Thread
from typing import Any
from uuid import uuid4

WHERE = {"cwd": str(Path.cwd()), "mcpServers": []}
OFFLINE = {"model_catalog": {"enabled": False}, "security": {"tirith_enabled": False, "allow_lazy_installs": False}}
TOO_LONG = b'{"error": {"code": "context_length_exceeded", "message": "Your input exceeds the context window."}}'
EMPTY_SUCCESSOR = "SELECT 1 FROM sessions WHERE parent_session_id = ? AND message_count = 0"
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


def limit_files(process: Popen[str], size: int = 0) -> None:
    prlimit(process.pid, RLIMIT_FSIZE, (size, RLIM_INFINITY))


def rotate(mishap: Callable[[Popen[str]], None]) -> tuple[list[str], str]:
    """What a rotation with this mishap adds to the list of the next process, and the history of that."""
    overflowed.clear()
    agent = Hermes()
    others, session = agent.listed(), agent.call("session/new", **WHERE)["result"]["sessionId"]
    for number in range(5):
        agent.say(session, f"prompt-{number}")

    def watch() -> None:
        with closing(sqlite3.connect(f"file:{home}/state.db?mode=ro", uri=True)) as store:
            while not store.execute(EMPTY_SUCCESSOR, [session]).fetchall():
                time.sleep(0.0002)
        mishap(agent.process)

    Thread(target=watch, daemon=True).start()
    with suppress(json.JSONDecodeError):  # it was killed
        agent.say(session, "overflow")
        limit_files(agent.process, RLIM_INFINITY)
        agent.say(session, "LATER")
    agent.process.communicate()

    agent = Hermes()
    added = [each for each in agent.listed() if each not in others]
    history = "".join(map(agent.history, added))
    assert "prompt-4" in agent.history(session), "the predecessor still has its turns"
    agent.process.communicate()
    return added, history


added, history = rotate(lambda process: None)
if len(added) != 1 or not all(text in history for text in ("THE-GIST", "prompt-4", "LATER")):
    sys.exit(f"with no mishap, {added} were listed, or a text was missing")
if all(rotate(Popen.kill)[0] for _ in range(3)):  # the watcher may come too late
    sys.exit("the conversation was listed after each kill")
histories = (rotate(limit_files)[1] for _ in range(3))
if not any("LATER" in each and "THE-GIST" not in each and "prompt-4" not in each for each in histories):
    sys.exit("the successor was whole after failed writes")
print("DEFECT: a kill in a rotation unlists the conversation, and after failed writes it holds only later turns")
