"""A message with a lone surrogate is stored although its turn fails, and every later turn of the session fails too.

The OpenAI client cannot encode it. `json.loads` gives such a string for text that was cut in the middle of an emoji.
"""

import asyncio
import json
import sys
from http.server import BaseHTTPRequestHandler, HTTPServer
from threading import Thread

from agents import (
    Agent,
    OpenAIResponsesModel,
    Runner,
    SQLiteSession,
)
from agents.testing import assistant_message
from openai import AsyncOpenAI


class Model(BaseHTTPRequestHandler):
    def do_POST(self) -> None:
        self.rfile.read(int(self.headers["Content-Length"]))
        self.send_response(200)
        self.send_header("Content-Type", "application/json")
        self.end_headers()
        self.wfile.write(json.dumps({"id": "response", "output": [assistant_message("ok").model_dump()]}).encode())


server = HTTPServer(("127.0.0.1", 0), Model)
Thread(target=server.serve_forever, daemon=True).start()
client = AsyncOpenAI(base_url=f"http://127.0.0.1:{server.server_port}", api_key="dummy")
agent = Agent("agent", model=OpenAIResponsesModel("fake", client))


async def turn(text: str) -> str:
    try:
        return str((await Runner.run(agent, text, session=SQLiteSession("chat", "sessions.db"))).final_output)
    except Exception as error:
        return f"{type(error).__name__}: {error}"


async def main() -> None:
    outcomes = [await turn(text) for text in ("hello", json.loads(r'"cut \ud83d"'), "hello again")]
    if outcomes[0] != "ok" or "surrogates not allowed" not in outcomes[2]:
        sys.exit(f"the turns gave {outcomes}")
    print(f"DEFECT: after one message with a lone surrogate, a plain turn fails with {outcomes[2]}")


asyncio.run(main())
