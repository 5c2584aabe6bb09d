"""The client of an OpenAI-compatible server."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, field
from http.client import HTTPConnection, HTTPSConnection
from urllib.parse import urlsplit

from sessionspec_reference.records import Json, Message

CONTEXT_TOKENS = 128_000
TOOLS = [{"type": "function", "function": {"name": "fetch", "parameters": {"type": "object"}}}]


class ModelError(Exception):
    def __init__(self, status: int, error: Json) -> None:
        super().__init__(f"HTTP {status}: {error['message']}")
        self.status = status
        self.overflow = error.get("code") == "context_length_exceeded"


@dataclass(frozen=True)
class Answer:
    message: Message
    nearly_full: bool
    """The context has little room left, so it is time to compact."""
    cut_short: bool
    """The model stopped at its limit for one reply."""


@dataclass
class Model:
    url: str
    _idle: list[HTTPConnection] = field(default_factory=list, init=False)

    def chat(self, context: Sequence[Message], model: str = "chat") -> Answer:
        body = {"model": model, "messages": [self.spell(message) for message in context]}
        response = self.request("POST", "/chat/completions", {**body, "tools": TOOLS} if model == "chat" else body)
        choice = response["choices"][0]
        calls = choice["message"].get("tool_calls") or [None]
        message = Message("assistant", choice["message"]["content"] or "", call=calls[0])
        nearly_full = response["usage"]["total_tokens"] > CONTEXT_TOKENS * 0.9
        return Answer(message, nearly_full, choice["finish_reason"] == "length")

    def spell(self, message: Message) -> Json:
        """A message as the API takes it."""
        spelt = {"role": message.role, "content": message.text}
        if message.call and message.role == "tool":
            return {**spelt, "tool_call_id": message.call["id"]}
        return {**spelt, "tool_calls": [message.call]} if message.call else spelt

    def request(self, verb: str, path: str, body: Json | None = None) -> Json:
        answer: Json = json.loads(self.exchange(verb, path, None if body is None else json.dumps(body).encode()))
        return answer

    def exchange(self, verb: str, path: str, content: bytes | None = None) -> str:
        """Makes one HTTP request, on an idle connection if there is one, and returns the body of the response."""
        url = urlsplit(self.url)
        try:
            connection = self._idle.pop()
        except IndexError:
            connection = (HTTPSConnection if url.scheme == "https" else HTTPConnection)(url.netloc)
        connection.request(verb, url.path + path, content, {"Content-Type": "application/json"})
        with connection.getresponse() as response:
            text = response.read().decode(errors="surrogatepass")
        self._idle.append(connection)
        if response.status != 200:
            raise ModelError(response.status, json.loads(text)["error"])
        return text
