"""The items that OpenAI's Responses and Conversations are made of."""

from sessionspec.ledger.messages import Message, Part, PartType
from sessionspec.model import messages
from sessionspec.protocol.schema import Json


def read(item: Json) -> Message:
    kind, id = item.get("type") or "message", str(item.get("call_id"))
    if kind in ("function_call", "custom_tool_call"):
        return messages.message("assistant", "", [messages.tool_call(id, item["name"], item.get("arguments"))])
    if kind in ("function_call_output", "custom_tool_call_output"):
        return messages.tool_result(id, messages.text_of(item.get("output")))
    if kind == "reasoning":
        return messages.message("assistant", "", [Part(PartType.REASONING, messages.text_of(item.get("summary")))])
    content = item.get("content") or item.get("encrypted_content")
    blocks = content if isinstance(content, list) else ()
    images = [messages.attachment(each.get("image_url") or "") for each in blocks if each.get("type") == "input_image"]
    return messages.message(item.get("role", "tool"), messages.text_of(content), images)


def stored(item: Json, id: str) -> Json:
    """An input item as the API hands it back."""
    kept = {"type": "message", "status": "completed", **item, "id": id}
    if isinstance(item.get("content"), str):
        said = {"type": "output_text", "annotations": []} if item.get("role") == "assistant" else {"type": "input_text"}
        kept["content"] = [{**said, "text": item["content"]}]
    return kept
