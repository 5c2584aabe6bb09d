"""`POST /chat/completions`, streamed or not, and `POST /responses/compact`."""

import json
import time
from dataclasses import dataclass

from sessionspec.ledger import markers
from sessionspec.ledger.messages import Part, PartType
from sessionspec.model import texts
from sessionspec.model.messages import from_request, tool_call
from sessionspec.model.script import Action, Injection, Request, Script
from sessionspec.protocol.schema import Json

DEFAULT_CONTEXT = 128_000
CHUNK, MOST_CHUNKS = 47, 20


@dataclass(frozen=True)
class Response:
    body: Json | list[Json]
    """A list is sent as server-sent events."""
    status: int = 200


def error(status: int, message: str, code: str | None = None) -> Response:
    kind = "server_error" if status >= 500 else "invalid_request_error"
    return Response({"error": {"message": message, "type": kind, "param": None, "code": code}}, status)


def scripted_error(script: Script, injection: Injection | None) -> Response | None:
    match injection and injection.action:
        case Action.FAIL:
            return error(500, "The scripted model failed, once.")
        case Action.REJECT:
            return error(400, "The scripted model rejected this request, once.")
        case Action.OVERFLOW:
            limit = script.context or DEFAULT_CONTEXT
            message = (
                f"This model's maximum context length is {limit} tokens. However, your messages resulted in "
                f"{limit + 2000} tokens. Please reduce the length of the messages."
            )
            return error(400, message, "context_length_exceeded")
    return None


def complete(script: Script, path: str, body: Json) -> Response:
    with_tools = bool(body.get("tools"))
    side = body.get("model") == "summary" or (script.turns_carry_tools and not with_tools)
    request = Request(path, [from_request(message) for message in body["messages"]], side, with_tools)
    injection = script.receive(request)
    if failure := scripted_error(script, injection):
        return failure

    said = _summary(script, request) if side else texts.reply(request.answer, injection.text if injection else None)
    message: Json = {"role": "assistant", "content": said.text}
    finish = "length" if injection and injection.action is Action.LENGTH else "stop"
    if injection and injection.tool:
        function = {"name": injection.tool["name"], "arguments": json.dumps(injection.tool["arguments"])}
        call = {"id": f"call_{request.answer[3:-1]}", "type": "function", "function": function}
        message, finish = {"role": "assistant", "content": None, "tool_calls": [call]}, "tool_calls"
        said = tool_call(call)
    request.said = said

    # Only an injection reports a context that is nearly full, so that a large text is not compacted away unread.
    context = script.context or DEFAULT_CONTEXT
    read = min(sum(len(each.text) for each in request.messages) // 4 + 1, context // 3)
    if injection and injection.action is Action.USAGE:
        script.swollen.add(request.answer)
    # An agent works out what a compaction saved from the size of the summary's request, so the two must agree.
    if request.answer in script.swollen or (side and not script.swollen.isdisjoint(_said_in(request))):
        read = context * 98 // 100
    written = len(message["content"] or "") // 4 + 1
    usage = {"prompt_tokens": read, "completion_tokens": written, "total_tokens": read + written}
    head = {"id": f"chatcmpl-{request.answer[3:-1]}", "created": int(time.time()), "model": body.get("model")}
    if body.get("stream"):
        return Response(_chunks({**head, "object": "chat.completion.chunk"}, message, finish, usage))
    choice = {"index": 0, "message": message, "finish_reason": finish}
    return Response({**head, "object": "chat.completion", "choices": [choice], "usage": usage})


def compact(script: Script, path: str, body: Json) -> Response:
    """As the Responses API does: the user's messages, then one item that stands for everything."""
    given = body.get("input") or []
    items = [{"role": "user", "content": given}] if isinstance(given, str) else given
    request = Request(path, [from_request(item) for item in items], side=True)
    if failure := scripted_error(script, script.receive(request)):
        return failure
    request.said = _summary(script, request)
    number = request.answer[3:-1]
    kept = [stored_item(item, f"msg_{number}_{n}") for n, item in enumerate(items) if item.get("role") == "user"]
    summary = {"type": "compaction", "id": f"cmp_{number}", "encrypted_content": request.said.text}
    details = {"input_tokens_details": {"cached_tokens": 0}, "output_tokens_details": {"reasoning_tokens": 0}}
    usage = {"input_tokens": 1, "output_tokens": 1, "total_tokens": 2, **details}
    head = {"id": f"resp_{number}", "object": "response.compaction", "created_at": int(time.time())}
    return Response({**head, "output": [*kept, summary], "usage": usage})


def stored_item(item: Json, identifier: str) -> Json:
    """An input item as the Responses API hands it back."""
    stored = {"type": "message", "status": "completed", **item, "id": identifier}
    if isinstance(item.get("content"), str):
        said = {"type": "output_text", "annotations": []} if item.get("role") == "assistant" else {"type": "input_text"}
        stored["content"] = [{**said, "text": item["content"]}]
    return stored


def _said_in(request: Request) -> list[str]:
    return [marker for message in request.messages for marker in message.found.direct]


def _summary(script: Script, request: Request) -> Part:
    summary = " ".join([request.answer, "covers", *map(markers.quote, request.markers)])
    return Part(PartType.REPLY, script.summary_template.replace("${summary}", summary), request.answer)


def _chunks(head: Json, message: Json, finish: str, usage: Json) -> list[Json]:
    text = message["content"] or ""
    size = max(CHUNK, len(text) // MOST_CHUNKS)
    deltas: list[Json] = [{"content": text[start : start + size]} for start in range(0, len(text), size)]
    deltas += [{"content": None, "tool_calls": [{"index": 0, **call}]} for call in message.get("tool_calls", ())]
    deltas[0]["role"] = "assistant"
    return [
        *({**head, "choices": [{"index": 0, "delta": delta, "finish_reason": None}]} for delta in deltas),
        {**head, "choices": [{"index": 0, "delta": {}, "finish_reason": finish}]},
        {**head, "choices": [], "usage": usage},
    ]
