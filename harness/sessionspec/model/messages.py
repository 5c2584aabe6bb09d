"""Reads the messages of a request to the model into the ledger's shape."""

import contextlib
import functools
import json
from typing import Any

from sessionspec.ledger.messages import Message, Part, PartType
from sessionspec.protocol.schema import Json

_remembered = functools.lru_cache(maxsize=1024)(Message)


def plain(role: str, text: str, internal: bool = False) -> Message:
    # A conversation is sent again with every turn, and need be searched for markers only once. Large texts are rare.
    return (_remembered if len(text) < 2**15 else Message)(role, text, internal)


def from_request(message: Json) -> Message:
    """A chat message, or an item of the Responses API."""
    text = _text(message.get("content") or message.get("encrypted_content") or message.get("output"))
    role = "system" if message.get("role") == "developer" else str(message.get("role", "tool"))
    if call := message.get("tool_call_id"):
        return Message(role, text, parts=(Part(PartType.TOOL_RESULT, text, call=call),))
    if calls := message.get("tool_calls"):
        return Message(role, text, parts=tuple(map(tool_call, calls)))
    return plain(role, text)


def tool_call(call: Json) -> Part:
    lines = [call["function"]["name"]]
    with contextlib.suppress(ValueError, AttributeError):  # arguments that are no JSON object count as lost
        lines += [json.dumps(pair, sort_keys=True) for pair in json.loads(call["function"]["arguments"]).items()]
    return Part(PartType.TOOL_CALL, "\n".join(lines), call=str(call.get("id")))


def _text(content: Any) -> str:
    if isinstance(content, list):
        return "\n".join(_text(part.get("text") if isinstance(part, dict) else part) for part in content)
    return content if isinstance(content, str) else ""
