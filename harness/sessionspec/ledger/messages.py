"""The typed parts that a conversation is made of, and the messages in which a view shows them."""

import re
from dataclasses import dataclass
from enum import StrEnum
from functools import cached_property

from sessionspec.ledger import markers


class PartType(StrEnum):
    PROMPT = "prompt"
    ATTACHMENT = "attachment"
    REASONING = "reasoning"
    TOOL_CALL = "tool call"
    TOOL_RESULT = "tool result"
    REPLY = "reply"


@dataclass(frozen=True)
class Part:
    type: PartType
    text: str
    """Of a tool call: the tool's name, then a line for each argument."""
    marker: str = ""
    """It locates a prompt or a reply. Any other part is located by its place between the two."""
    call: str = ""
    """The id that pairs a tool call with its result."""
    odd: bool = False
    """Odd or large text, which only the claims about text compare."""
    partial: bool = False
    """A reply of which only the start was sent, or none in time. Any piece of it may be kept."""

    def is_whole_in(self, text: str) -> bool:
        """Whitespace around it may be gone, a lone surrogate replaced, and a tool call given more arguments."""
        return self.text in text or all(piece in text for piece in self._pieces)

    def stutters_in(self, text: str) -> bool:
        """Whether its own end follows it once more, as when the last chunk of a stream is stored twice."""
        after = text.partition(self.text)[2]
        return any(self.text.endswith(after[:size]) for size in range(3, min(len(after), 80) + 1))

    @cached_property
    def _pieces(self) -> list[str]:
        return re.split("\n" if self.type is PartType.TOOL_CALL else "[\ud800-\udfff]", self.text.strip())

    @cached_property
    def marker_count(self) -> int:
        """A reply has its marker on every line, so that a stray piece of it can be told from the whole."""
        return max(1, self.text.count(self.marker))


@dataclass(frozen=True)
class Message:
    """One message of a history, or of a request to the model."""

    role: str
    text: str
    internal: bool = False
    parts: tuple[Part, ...] = ()
    """What it has beside its text."""

    @cached_property
    def found(self) -> markers.Found:
        return markers.find(self.text)

    def holds(self, kind: markers.Kind) -> bool:
        return kind in map(markers.kind_of, self.found.direct)
