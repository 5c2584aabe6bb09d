"""A chain that fails after a tool call leaves the call in its `Conversation` with no result, which providers refuse.

And after an empty reply, `llm logs` shows that turn's prompt again, as the start of the next one.
"""

import json
import subprocess
import sys
import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, HTTPServer
from typing import Any

from llm.default_plugins.openai_models import Responses
from openai import BadRequestError
from sqlite_utils import Database

CALL = [{"type": "function_call", "id": "fc_1", "call_id": "call_1", "name": "clock", "arguments": "{}"}]
REPLY = [{"type": "message", "id": "m", "role": "assistant", "content": [{"type": "output_text", "text": "a reply"}]}]
NOTHING: list[Any] = []
REFUSAL = None
answers: list[Any] = []
requests: list[Any] = []


class Model(BaseHTTPRequestHandler):
    def do_POST(self) -> None:
        requests.append(json.loads(self.rfile.read(int(self.headers["Content-Length"])))["input"])
        output = answers.pop(0)
        self.send_response(400 if output is REFUSAL else 200)
        self.send_header("Content-Type", "application/json")
        self.end_headers()
        self.wfile.write(json.dumps({"id": "response", "output": output}).encode())


def clock() -> str:
    """Tells the time."""
    return "noon"


server = HTTPServer(("127.0.0.1", 0), Model)
threading.Thread(target=server.serve_forever, daemon=True).start()
model = Responses("local", key="dummy", api_base=f"http://127.0.0.1:{server.server_port}", supports_tools=True)


def tool_items_sent_after(answer_to_the_result: Any) -> list[str]:
    answers[:] = [CALL, answer_to_the_result, REPLY]
    conversation = model.conversation(tools=[clock])
    with suppress(BadRequestError):
        conversation.chain("first", stream=False).text()
    conversation.chain("second", stream=False).text()
    return [item["type"] for item in requests[-1] if "call_id" in item]


def prompts_logged_after(first_answer: Any) -> list[str]:
    answers[:] = [first_answer, REPLY]
    conversation = model.conversation()
    for prompt in ("first", "second"):
        response = conversation.prompt(prompt, stream=False)
        response.text()
        response.log_to_db(Database("logs.db"))
    command = [sys.executable, "-m", "llm", "logs", "--database", "logs.db", "--cid", conversation.id, "--json"]
    return [entry["prompt"] for entry in json.loads(subprocess.check_output(command))]


assert tool_items_sent_after(REPLY) == ["function_call", "function_call_output"]
assert prompts_logged_after(REPLY) == ["first", "second"]
assert tool_items_sent_after(REFUSAL) == ["function_call"]
assert prompts_logged_after(NOTHING) == ["first", "firstsecond"]
print("DEFECT: after a chain failed at a tool's result, the next prompt was sent with that call and no result")
print("DEFECT: after an empty reply to 'first', `llm logs` showed the prompt 'second' as 'firstsecond'")
