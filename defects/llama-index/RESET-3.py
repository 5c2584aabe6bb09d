"""A run that is under way at `Memory.areset()` stores its reply afterwards, without the prompt."""

import asyncio
import json
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

from llama_index.core.agent.workflow import FunctionAgent
from llama_index.core.memory import Memory
from llama_index.llms.openai import OpenAI

asked, may_answer = threading.Event(), threading.Event()


class Model(BaseHTTPRequestHandler):
    def do_POST(self) -> None:
        self.rfile.read(int(self.headers["Content-Length"]))
        asked.set()
        may_answer.wait()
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


async def main() -> None:
    run = agent.run(user_msg="the prompt", memory=memory)
    await asyncio.to_thread(asked.wait)
    await memory.areset()
    may_answer.set()
    await run
    if left := [str(message) for message in await memory.aget_all()]:
        print(f"DEFECT: the session that was emptied holds {left}")


asyncio.run(main())
