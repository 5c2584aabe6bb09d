"""A prompt with half an emoji is stored although it cannot be sent, so every later run fails too."""

import asyncio
import json
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

from llama_index.core.agent.workflow import FunctionAgent
from llama_index.core.memory import Memory
from llama_index.llms.openai import OpenAI


class Model(BaseHTTPRequestHandler):
    def do_POST(self) -> None:
        self.rfile.read(int(self.headers["Content-Length"]))
        choice = {"index": 0, "message": {"role": "assistant", "content": "the reply"}, "finish_reason": "stop"}
        self.send_response(200)
        self.send_header("Content-Type", "application/json")
        self.end_headers()
        self.wfile.write(json.dumps({"id": "reply", "choices": [choice]}).encode())


server = HTTPServer(("127.0.0.1", 0), Model)
threading.Thread(target=server.serve_forever, daemon=True).start()
llm = OpenAI(model="gpt-4.1", api_base=f"http://127.0.0.1:{server.server_port}", api_key="dummy")
agent = FunctionAgent(llm=llm, streaming=False)
memory = Memory.from_defaults(session_id="s", async_database_uri="sqlite+aiosqlite:///memory.db")


async def fails(prompt: str) -> bool:
    try:
        await agent.run(user_msg=prompt, memory=memory)
    except UnicodeEncodeError:
        return True
    return False


async def main() -> None:
    if not await fails("first") and await fails("cut \ud83d") and await fails("a plain prompt"):
        print("DEFECT: after one failed run with a lone surrogate, a plain prompt fails with UnicodeEncodeError too")


asyncio.run(main())
