"""A prompt with half an emoji stays in the thread although it cannot be sent, so every later turn fails too."""

import asyncio
import json
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

from openai import AsyncOpenAI
from semantic_kernel.agents import ChatCompletionAgent, ChatHistoryAgentThread
from semantic_kernel.connectors.ai.open_ai import OpenAIChatCompletion
from semantic_kernel.exceptions import ServiceResponseException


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
client = AsyncOpenAI(base_url=f"http://127.0.0.1:{server.server_port}", api_key="dummy")
agent = ChatCompletionAgent(service=OpenAIChatCompletion("any", async_client=client), name="agent")


async def fails_after(prompt: str) -> bool:
    thread = ChatHistoryAgentThread()
    await asyncio.gather(agent.get_response(prompt, thread=thread), return_exceptions=True)
    try:
        await agent.get_response("a plain prompt", thread=thread)
    except ServiceResponseException as error:
        return isinstance(error.__cause__, UnicodeEncodeError)
    return False


async def main() -> None:
    if not await fails_after("whole \U0001f600") and await fails_after("cut \ud83d"):
        print("DEFECT: after one turn with a lone surrogate, a plain prompt fails with UnicodeEncodeError too")


asyncio.run(main())
