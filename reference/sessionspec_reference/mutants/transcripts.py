"""Ways to alter a list of messages, which faults and variants share."""

from collections.abc import Sequence
from dataclasses import replace

from sessionspec_reference.records import Message


def with_replies_cut(transcript: Sequence[Message]) -> list[Message]:
    """Only their last character is lost."""
    return [replace(each, text=each.text[:-1]) if each.role == "assistant" else each for each in transcript]


def without_tools(transcript: Sequence[Message]) -> list[Message]:
    return [each for each in transcript if not each.call]


def split_at_the_last_prompt(context: Sequence[Message]) -> tuple[list[Message], list[Message]]:
    """The earlier turns, and the one that is running."""
    start = max((place for place, each in enumerate(context) if each.role == "user"), default=0)
    return list(context[:start]), list(context[start:])


def folded(turns: Sequence[Message]) -> list[Message]:
    """As one system message, unless there are none."""
    lines = [f"{each.role}: {each.text}" for each in without_tools(turns)]
    return [Message("system", "\n\n".join(["The conversation so far:", *lines]))] if lines else []


def without_images(transcript: Sequence[Message]) -> list[Message]:
    return [replace(each, images=None) if each.images else each for each in transcript]


def with_earlier_images_dropped(context: Sequence[Message]) -> list[Message]:
    earlier, running = split_at_the_last_prompt(context)
    return without_images(earlier) + running
