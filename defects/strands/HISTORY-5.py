"""A message with a lone surrogate is kept although its turn fails, and every later turn of the agent fails too.

The OpenAI client cannot encode it. `json.loads` gives such a string for text that was cut in the middle of an emoji.
"""

import asyncio
import json
import sys
from http.server import BaseHTTPRequestHandler, HTTPServer
from threading import Thread

from strands import Agent
from strands.models.openai import OpenAIModel
from strands.session import SnapshotSessionManager
from strands.storage import LocalFileStorage


class Model(BaseHTTPRequestHandler):
    def do_POST(self) -> None:
        self.rfile.read(int(self.headers["Content-Length"]))
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream")
        self.end_headers()
        choice = {"index": 0, "delta": {"role": "assistant", "content": "ok"}, "finish_reason": "stop"}
        self.wfile.write(f"data: {json.dumps({'choices': [choice]})}\n\ndata: [DONE]\n\n".encode())


server = HTTPServer(("127.0.0.1", 0), Model)
Thread(target=server.serve_forever, daemon=True).start()
model = OpenAIModel(
    client_args={"base_url": f"http://127.0.0.1:{server.server_port}", "api_key": "dummy"}, model_id="fake"
)
manager = SnapshotSessionManager("chat", storage=LocalFileStorage("store"))
agent = Agent(model, session_manager=manager, callback_handler=None)


async def turn(text: str) -> str:
    try:
        return str(await agent.invoke_async(text)).strip()
    except Exception as error:
        return f"{type(error).__name__}: {error}"


async def main() -> None:
    outcomes = [await turn(text) for text in ("hello", json.loads(r'"cut \ud83d"'), "hello again")]
    if outcomes[0] != "ok" or "surrogates not allowed" not in outcomes[2]:
        sys.exit(f"the turns gave {outcomes}")
    print(f"DEFECT: after one message with a lone surrogate, a plain turn fails with {outcomes[2]}")


asyncio.run(main())
