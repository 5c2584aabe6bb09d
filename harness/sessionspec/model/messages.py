"""One shape for a message, whether it comes from a history or from a request to the model."""

import functools
from dataclasses import dataclass
from typing import Any

from sessionspec.model import markers
from sessionspec.protocol.schema import Json


@dataclass(frozen=True, slots=True)
class Message:
    role: str
    text: str
    found: markers.Found
    internal: bool = False
    tool_calls: tuple[str, ...] = ()
    answers_call: str | None = None

    @classmethod
    def from_history(cls, message: Json) -> "Message":
        return _plain(message["role"], message["text"], bool(message.get("internal")))

    @classmethod
    def from_request(cls, message: Json) -> "Message":
        """A chat message, or an item of the Responses API."""
        text = _text(message.get("content") or message.get("encrypted_content") or message.get("output"))
        role = "system" if message.get("role") == "developer" else str(message.get("role", "tool"))
        if not (message.get("tool_calls") or message.get("tool_call_id")):
            return _plain(role, text, False)
        calls = tuple(str(call.get("id")) for call in message.get("tool_calls") or ())
        return cls(role, text, markers.find(text), tool_calls=calls, answers_call=message.get("tool_call_id"))

    def holds(self, kind: markers.Kind) -> bool:
        return any(markers.kind_of(marker) == kind for marker in self.found.direct)


def _plain(role: str, text: str, internal: bool) -> Message:
    # A conversation is sent again with every turn. Large texts are rare, and not worth keeping.
    return (_parse_again if len(text) < 2**15 else _parse)(role, text, internal)


def _parse(role: str, text: str, internal: bool) -> Message:
    return Message(role, text, markers.find(text), internal)


_parse_again = functools.lru_cache(maxsize=1024)(_parse)


def _text(content: Any) -> str:
    if isinstance(content, list):
        return "\n".join(_text(part.get("text") if isinstance(part, dict) else part) for part in content)
    return content if isinstance(content, str) else ""
