"""A message with a lone surrogate is stored although its turn fails, and every later turn of the session fails too.

The OpenAI client cannot encode it. `json.loads` gives such a string for text that was cut in the middle of an emoji.
"""

import asyncio
import json
import os
import sys
from http.server import BaseHTTPRequestHandler, HTTPServer
from threading import Thread

from google.adk import Agent, Runner
from google.adk.labs.openai import OpenAILlm
from google.adk.sessions import DatabaseSessionService
from google.genai.types import Content, Part


class Model(BaseHTTPRequestHandler):
    def do_POST(self) -> None:
        self.rfile.read(int(self.headers["Content-Length"]))
        self.send_response(200)
        self.send_header("Content-Type", "application/json")
        self.end_headers()
        choice = {"index": 0, "message": {"role": "assistant", "content": "ok"}, "finish_reason": "stop"}
        self.wfile.write(json.dumps({"id": "reply", "model": "fake", "choices": [choice]}).encode())


server = HTTPServer(("127.0.0.1", 0), Model)
Thread(target=server.serve_forever, daemon=True).start()
os.environ.update(OPENAI_BASE_URL=f"http://127.0.0.1:{server.server_port}", OPENAI_API_KEY="dummy")


async def turn(text: str) -> str:
    service = DatabaseSessionService("sqlite+aiosqlite:///sessions.db")
    agent = Agent(name="agent", model=OpenAILlm(model="fake"))
    runner = Runner(app_name="app", agent=agent, session_service=service, auto_create_session=True)
    said = Content(role="user", parts=[Part(text=text)])
    try:
        events = [event async for event in runner.run_async(user_id="user", session_id="chat", new_message=said)]
        return str(events[-1].error_message or events[-1].content.parts[0].text)
    except Exception as error:
        return f"{type(error).__name__}: {error}"
    finally:
        await service.close()


async def main() -> None:
    outcomes = [await turn(text) for text in ("hello", json.loads(r'"cut \ud83d"'), "hello again")]
    if outcomes[0] != "ok" or "surrogates not allowed" not in outcomes[2]:
        sys.exit(f"the turns gave {outcomes}")
    print(f"DEFECT: after one message with a lone surrogate, a plain turn fails with {outcomes[2]}")


asyncio.run(main())
