"""Markers: unique words by which a text is traced through an implementation that wraps, merges or summarises it."""

import itertools
import re
from dataclasses import dataclass
from enum import StrEnum

_MARKER = re.compile(r"ss[urspbt][0-9a-f]{8}z")
_QUOTE = "qq"
_numbers = itertools.count(1)


class Kind(StrEnum):
    USER = "u"
    REPLY = "r"
    SUMMARY = "s"
    PEER = "p"
    BACKGROUND = "b"
    TITLE = "t"


@dataclass(frozen=True)
class Found:
    """The markers in a text, in order: those that stand for themselves, and those that a summary names."""

    direct: tuple[str, ...]
    quoted: tuple[str, ...]

    @property
    def all(self) -> tuple[str, ...]:
        return self.direct + self.quoted


def mint(kind: Kind) -> str:
    # Letters and digits alone, so that no escaping, case folding or word wrapping changes it.
    return f"ss{kind}{next(_numbers):08x}z"


def kind_of(marker: str) -> str:
    return marker[2]


def quote(marker: str) -> str:
    return _QUOTE + marker


def find(text: str) -> Found:
    direct: dict[str, None] = {}
    quoted: dict[str, None] = {}
    for match in _MARKER.finditer(text):
        (quoted if text.endswith(_QUOTE, 0, match.start()) else direct)[match[0]] = None
    return Found(tuple(direct), tuple(quoted))
