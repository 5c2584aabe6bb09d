"""OpenAI's Chat Completions. It takes no reasoning back."""

from collections.abc import Sequence

from sessionspec_reference.dialects.common import Dialect, Said, data_url, grouped
from sessionspec_reference.records import Json, Message


class Chat(Dialect):
    def request(self, model: str, context: Sequence[Message], tools: Sequence[str]) -> tuple[str, Json]:
        body = {"model": model, "messages": [spelt for group in grouped(context) for spelt in self.spell(group)]}
        offered = [{"type": "function", "function": {"name": name, "parameters": {"type": "object"}}} for name in tools]
        return "/chat/completions", {**body, "tools": offered} if offered else body

    def spell(self, group: list[Message]) -> list[Json]:
        first = group[0]
        if first.call and first.role == "tool":
            return [{"role": "tool", "content": it.text, "tool_call_id": it.call["id"]} for it in group if it.call]
        if first.call:
            return [{"role": "assistant", "content": first.text, "tool_calls": [each.call for each in group]}]
        images = [{"type": "image_url", "image_url": {"url": data_url(image)}} for image in first.images or ()]
        return [
            {"role": first.role, "content": [{"type": "text", "text": first.text}, *images] if images else first.text}
        ]

    def read(self, response: Json) -> Said:
        (choice,) = response["choices"]
        message, cut_short = choice["message"], choice["finish_reason"] == "length"
        return Said(
            message["content"] or "", message.get("tool_calls", []), None, response["usage"]["total_tokens"], cut_short
        )
