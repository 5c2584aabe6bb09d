"""Makes the ledger's messages and parts out of what any dialect carries."""

import base64
import contextlib
import functools
import hashlib
import json
from typing import Any

from sessionspec.ledger.messages import Message, Part, PartType

NO_IMAGE = "no image"
_IMAGE_STARTS = (b"\x89PNG\r\n\x1a\n", b"\xff\xd8\xff", b"GIF8", b"RIFF")
_remembered = functools.lru_cache(maxsize=1024)(Message)


def plain(role: str, text: str, internal: bool = False) -> Message:
    # A conversation is sent again with every turn, and need be searched for markers only once. Large texts are rare.
    return (_remembered if len(text) < 2**15 else Message)(role, text, internal)


def message(role: str, text: str, parts: list[Part]) -> Message:
    role = {"developer": "system", "model": "assistant"}.get(role, role)
    return Message(role, text, parts=tuple(parts)) if parts else plain(role, text)


def joined(messages: list[Message], between: str = "\n") -> list[Message]:
    """For a provider that takes the model's messages in a row as one."""
    result: list[Message] = []
    for each in messages:
        if result and each.role == result[-1].role == "assistant":
            before = result.pop()
            each = message(
                each.role, between.join(filter(None, [before.text, each.text])), [*before.parts, *each.parts]
            )
        result.append(each)
    return result


def with_attachments_in_prompts(messages: list[Message]) -> list[Message]:
    """A client may send an attachment as a message of its own, before or after the prompt."""
    result: list[Message] = []
    for each in messages:
        if result and each.role == result[-1].role == "user" and any(map(_lacks_its_prompt, (result[-1], each))):
            before = result.pop()
            each = message("user", "\n".join(filter(None, [before.text, each.text])), [*before.parts, *each.parts])
        result.append(each)
    return result


def _lacks_its_prompt(message: Message) -> bool:
    return any(part.type is PartType.ATTACHMENT for part in message.parts) and not message.found.direct


def tool_call(id: str, name: str, arguments: Any) -> Part:
    """`arguments` is an object, or its JSON. Any others count as lost."""
    lines = [name]
    with contextlib.suppress(ValueError, AttributeError):
        given = json.loads(arguments) if isinstance(arguments, str) else arguments
        lines += [json.dumps(pair, sort_keys=True) for pair in given.items()]
    return Part(PartType.TOOL_CALL, "\n".join(lines), call=id)


def tool_result(id: str, text: str) -> Message:
    return Message("tool", text, parts=(Part(PartType.TOOL_RESULT, text, call=id),))


def attachment(data: str) -> Part:
    """Of base64, or of a data URL. Its text is a digest."""
    content = from_base64(data.rpartition(",")[2])
    digest = f"image {hashlib.sha256(content).hexdigest()[:16]}"
    return Part(PartType.ATTACHMENT, digest if content.startswith(_IMAGE_STARTS) else NO_IMAGE)


def from_base64(text: str) -> bytes:
    """In either alphabet, since Google's SDKs read one and write the other. Empty if it is none."""
    try:
        return base64.b64decode(text.replace("-", "+").replace("_", "/") + "==")
    except ValueError:
        return b""


def text_of(content: Any) -> str:
    """Of a string, or of a list of strings and of blocks that may have a `text`."""
    if isinstance(content, list):
        return "\n".join(
            filter(None, (text_of(each.get("text") if isinstance(each, dict) else each) for each in content))
        )
    return content if isinstance(content, str) else ""
