"""A thread's `values` are "the current state of the thread", but a copy has none until its first run."""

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
copy = f"/threads/{call(f'{thread}/copy', {})['thread_id']}"
shown, state = call(copy).get("values"), call(f"{copy}/state")["values"]
server.kill()
if state["messages"] and not shown:
    print(f"DEFECT: the copy's state has {len(state['messages'])} messages, and the copy's `values` are {shown}")
