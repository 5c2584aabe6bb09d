"""`langgraph dev` saves its stores every 10 s, but no longer its checkpoints once a graph has run.

Each `Checkpointer(unpack_hook=...)` registers short-lived dicts under the file names of the real ones, which takes
those out of the flush loop. After a kill the thread is still there, and its conversation is gone.
"""

import json
import subprocess
import sys
import time
from pathlib import Path
from typing import Any
from urllib.request import Request, urlopen

PORT = 2024
GRAPH = """
from langgraph.graph import START, MessagesState, StateGraph
graph = StateGraph(MessagesState).add_node("reply", lambda _: {"messages": [("ai", "ok")]})
graph = graph.add_edge(START, "reply").compile()
"""


def call(path: str, body: object = None) -> Any:
    data = None if body is None else json.dumps(body).encode()
    return json.load(urlopen(Request(f"http://127.0.0.1:{PORT}{path}", data, {"Content-Type": "application/json"})))


def start() -> subprocess.Popen[bytes]:
    program = Path(sys.executable).with_name("langgraph")
    server = subprocess.Popen([program, "dev", f"--port={PORT}", "--no-browser", "--no-reload"], stdout=sys.stderr)
    while server.poll() is None:
        try:
            call("/ok")
        except OSError:
            time.sleep(0.2)
        else:
            return server
    sys.exit("the server did not start")


def say(thread: str, text: str) -> list[str]:
    state = call(f"{thread}/runs/wait", {"assistant_id": "agent", "input": {"messages": [["user", text]]}})
    return [message["content"] for message in state["messages"]]


Path("graph.py").write_text(GRAPH)
Path("langgraph.json").write_text(json.dumps({"dependencies": ["."], "graphs": {"agent": "./graph.py:graph"}}))
server = start()
thread = f"/threads/{call('/threads', {})['thread_id']}"
say(thread, "first")
call(f"{thread}/state")
time.sleep(25)
server.kill()
server.wait()

server = start()
shown = [message["content"] for message in call(thread)["values"]["messages"]]
continued = say(thread, "second")
server.kill()
if "first" in shown and "first" not in continued:
    print(f"DEFECT: killed 25 s after a turn, the thread shows {shown}, and its next run has only {continued}")
