"""OpenAI's Responses, with the context that the provider keeps and compacts."""

import itertools
import json
import time
from collections.abc import Iterator

from sessionspec.ledger.messages import Message
from sessionspec.model import answers, messages, strictness
from sessionspec.model.answers import Answer, ToolCall
from sessionspec.model.dialects import chat, conversations, items
from sessionspec.model.dialects.wire import Response, argument_chunks, chunks, has_hung_up, typed
from sessionspec.model.script import Request, Script
from sessionspec.model.strictness import Cause, Refusal
from sessionspec.protocol.schema import Json

WORDING = {
    **chat.WORDING,
    Cause.UNANSWERED_CALL: "No tool output found for function call {id}.",
    Cause.UNCALLED_RESULT: "No tool call found for function call output with call_id {id}.",
    Cause.REPEATED_ID: "Duplicate item found with id {id}. Remove duplicate items from your input and try again.",
    Cause.CHANGED_SIGNATURE: "The encrypted content for item {id} could not be verified.",
    Cause.MISSING_SIGNATURE: "Item with id '{id}' not found. Items are not persisted when `store` is set to false.",
    Cause.LONE_REASONING: "Item '{id}' of type 'reasoning' was provided without its required following item.",
    Cause.UNKNOWN_ID: "Previous response with id '{id}' not found.",
    Cause.OVERFLOW: "Your input exceeds the context window of this model. Please adjust your input and try again.",
}


def error(refusal: Refusal) -> Response:
    response = chat.error(refusal, WORDING)
    return Response(response.body, 404) if refusal.cause is Cause.MISSING_SIGNATURE else response


async def create(script: Script, path: str, body: Json) -> Response:
    earlier, given = _context(script, body)
    context, output = _since_compaction(earlier + given, body), []
    if strictness.tokens(_read(body, context)) >= (_threshold(body) or float("inf")) and len(context) > 2:
        output = [(await _summarise(script, path, body, context))[1]]
        context = [*output, *context[-1:]] if context[-1].get("role") == "user" else output
    added = [item for item in context if item.get("type") in ("additional_tools", "tool_search_output")]
    request = script.request(path, body.get("model"), _read(body, context), _tools([body, *added]))
    answer = await answers.answer(script, request, _flaws(body, context, request.messages))
    output += _output(answer)

    id, is_whole, conversation = f"resp_{answer.number}", not answer.breaks, _conversation(body)
    if is_whole and conversation and not _is_cancelled(script, conversation, earlier):
        conversations.add(script, conversation, given + output)
    if is_whole and body.get("store") is not False:
        script.kept |= {id: earlier + given + output} | {item["id"]: [item] for item in output}
    response = {
        **{"id": id, "object": "response", "created_at": int(time.time()), "model": body.get("model")},
        **{"parallel_tool_calls": True, "tool_choice": "auto", "tools": [], "error": None},
        "conversation": {"id": conversation} if conversation else None,
        "previous_response_id": body.get("previous_response_id"),
        "status": "incomplete" if answer.cut_short else "completed",
        "incomplete_details": {"reason": "max_output_tokens"} if answer.cut_short else None,
        "output": output,
        "usage": _usage(answer),
    }
    if not body.get("stream"):
        return Response(response, answer=answer)
    numbered = ({**each, "sequence_number": number} for number, each in enumerate(_events(response, answer)))
    return Response(typed(numbered), answer=answer)


async def compact(script: Script, path: str, body: Json) -> Response:
    """It answers with the user's messages, then one item that stands for everything."""
    context = list(itertools.chain(*_context(script, body)))
    answer, summary = await _summarise(script, path, body, context)
    prompts = [item for item in context if item.get("role") == "user"]
    kept = [items.stored(item, f"msg_{answer.number}_{place}") for place, item in enumerate(prompts)]
    head = {"id": f"resp_{answer.number}", "object": "response.compaction", "created_at": int(time.time())}
    return Response({**head, "output": [*kept, summary], "usage": _usage(answer)})


async def count_tokens(script: Script, path: str, body: Json) -> Response:
    request = Request(path, _read(body, list(itertools.chain(*_context(script, body)))))
    return Response({"object": "response.input_tokens", "input_tokens": answers.tokens_read(script, request)})


def _is_cancelled(script: Script, conversation: str, earlier: list[Json]) -> bool:
    """Hanging up cancels a response. It may have been finished just before, but not after a later one."""
    return has_hung_up.get()() and script.conversations.get(conversation) != earlier


def _conversation(body: Json) -> str | None:
    given = body.get("conversation")
    return str(given["id"]) if isinstance(given, dict) else given


def _context(script: Script, body: Json) -> tuple[list[Json], list[Json]]:
    """The items that the provider has kept for this request, and those that it brings."""
    given, previous, conversation = body.get("input") or [], body.get("previous_response_id"), _conversation(body)
    if previous and conversation:
        raise Refusal(Cause.MALFORMED, problem="'previous_response_id' and 'conversation' exclude each other")
    if previous and previous not in script.kept:
        raise Refusal(Cause.UNKNOWN_ID, id=previous)
    earlier = conversations.find(script, conversation) if conversation else script.kept.get(previous or "", [])
    given = [{"role": "user", "content": given}] if isinstance(given, str) else given
    return list(earlier), [_resolved(script, item) for item in given]


def _resolved(script: Script, item: Json) -> Json:
    if item.get("type") != "item_reference":
        return item
    if item["id"] not in script.kept:
        raise Refusal(Cause.NO_ROUTE, what=f"Item with id '{item['id']}'")
    return script.kept[item["id"]][0]


def _threshold(body: Json) -> int | None:
    return next((each.get("compact_threshold") for each in body.get("context_management") or ()), None)


def _since_compaction(context: list[Json], body: Json) -> list[Json]:
    """Where the provider compacts by itself, the caller may go on sending what came before."""
    starts = [place for place, item in enumerate(context) if item.get("type") == "compaction"]
    return context[starts[-1] :] if starts and _threshold(body) else context


async def _summarise(script: Script, path: str, body: Json, context: list[Json]) -> tuple[Answer, Json]:
    request = Request(path, _read(body, context), asks_the_model=True, side=True)
    answer = await answers.answer(script, request, _flaws(body, context, request.messages))
    return answer, {"type": "compaction", "id": f"cmp_{answer.number}", "encrypted_content": answer.text}


def _tools(holders: list[Json]) -> Iterator[str]:
    """The names in the `tools` of each holder. A tool in a namespace goes by its own name."""
    for tool in (tool for holder in holders for tool in holder.get("tools") or ()):
        if tool.get("type") == "namespace":
            yield from _tools([tool])
        else:
            yield tool.get("name") or tool["type"]


def _read(body: Json, context: list[Json]) -> list[Message]:
    instructions = [messages.plain("system", body["instructions"])] if body.get("instructions") else []
    return [*instructions, *map(items.read, context)]


def _flaws(body: Json, context: list[Json], read: list[Message]) -> Iterator[Refusal]:
    yield from strictness.lone_surrogates(read)
    yield from strictness.repeated([item["id"] for item in context if item.get("id")])
    yield from strictness.unpaired(read, at_once=False)
    for item, following in zip(context, [*context[1:], {}], strict=False):
        if item.get("type") == "reasoning":
            id, signature, is_stored = item.get("id"), item.get("encrypted_content"), body.get("store") is not False
            if signature and not strictness.is_genuine(signature):
                yield Refusal(Cause.CHANGED_SIGNATURE, id=id)
            if id and not signature and not is_stored:
                yield Refusal(Cause.MISSING_SIGNATURE, id=id)
            if id and is_stored and (not following or following.get("role") == "user"):
                yield Refusal(Cause.LONE_REASONING, id=id)


def _usage(answer: Answer) -> Json:
    read, written = answer.tokens_read, answer.tokens_written
    return {
        **{"input_tokens": read, "input_tokens_details": {"cached_tokens": 0, "cache_write_tokens": 0}},
        **{"output_tokens": written, "output_tokens_details": {"reasoning_tokens": 0}, "total_tokens": read + written},
    }


def _output(answer: Answer) -> list[Json]:
    output: list[Json] = []
    if answer.reasoning:
        summary = [{"type": "summary_text", "text": answer.reasoning}]
        output.append(
            {
                "type": "reasoning",
                "id": f"rs_{answer.number}",
                "summary": summary,
                "encrypted_content": answer.signature,
            }
        )
    for call in answer.calls:
        named = {"call_id": call.id, "name": call.name, "arguments": json.dumps(call.arguments)}
        output.append({"type": "function_call", "id": f"fc_{call.id}", "status": "completed", **named})
    if not answer.calls:
        output.append(items.stored({"role": "assistant", "content": answer.text}, f"msg_{answer.number}"))
    return output


def _events(response: Json, answer: Answer) -> Iterator[Json]:
    begun: Json = {**response, "status": "in_progress", "incomplete_details": None, "output": [], "usage": None}
    yield {"type": "response.created", "response": begun}
    calls = {call.id: call for call in answer.calls}
    for index, item in enumerate(response["output"]):
        blank = {name: type(item[name])() for name in ("content", "summary", "arguments") if name in item}
        yield {"type": "response.output_item.added", "output_index": index, "item": {**item, **blank}}
        for kind, fields in _item_events(item, calls.get(item.get("call_id"))):
            yield {"type": f"response.{kind}", "item_id": item["id"], "output_index": index, **fields}
        yield {"type": "response.output_item.done", "output_index": index, "item": item}
    yield {"type": f"response.{response['status']}", "response": response}


def _item_events(item: Json, call: ToolCall | None) -> Iterator[tuple[str, Json]]:
    if call:
        yield from (("function_call_arguments.delta", {"delta": piece}) for piece in argument_chunks(call))
        yield "function_call_arguments.done", {"name": call.name, "arguments": item["arguments"]}
    for part in item.get("content") or item.get("summary") or ():
        holder, text, at = (
            ("content_part", "output_text", {"content_index": 0, "logprobs": []})
            if item["type"] == "message"
            else ("reasoning_summary_part", "reasoning_summary_text", {"summary_index": 0})
        )
        yield f"{holder}.added", {**at, "part": {**part, "text": ""}}
        yield from ((f"{text}.delta", {**at, "delta": piece}) for piece in chunks(part["text"]))
        yield f"{text}.done", {**at, "text": part["text"]}
        yield f"{holder}.done", {**at, "part": part}
