"""What the user and the scripted model say."""

import functools
import itertools
import random

from sessionspec.ledger import markers
from sessionspec.ledger.markers import Kind
from sessionspec.ledger.messages import Part, PartType

# Agents don't compact a conversation that is shorter than its summary would be.
FILLER = " ".join(["Please keep this note in mind, for a later question may depend on it."] * 7)
ODD = {
    "line separators": "one\u2028two\u2029three\x85four\x0cfive",
    "a NUL": "before\x00after",
    "CRLF line ends": "one\r\ntwo\r\n\r\nthree\nfour",
    "markup and emoji": "<b>&amp;</b> 'a' \"b\" \\n %s {c} \U0001f600 e\u0301 \u05e9\u05dc\u05d5\u05dd end",
    "a lone surrogate": "before \ud83d after",
}
_WORDS = [
    "amber",
    "brook",
    "cedar",
    "delta",
    "ember",
    "fjord",
    "grove",
    "harbour",
    "island",
    "juniper",
    "kestrel",
    "lantern",
    "meadow",
    "north",
    "orchard",
]
_numbers = itertools.count(1)


def mint(kind: Kind) -> str:
    return markers.spell(kind, next(_numbers))


def prompt(kind: Kind = Kind.USER, body: str = FILLER, *, odd: bool = False) -> Part:
    marker = mint(kind)
    return Part(PartType.PROMPT, f"{marker} {body}", marker, odd=odd)


def reply(marker: str, odd_body: str | None = None) -> Part:
    """Two paragraphs and a list, in words and lengths that differ from reply to reply.

    It ends in a letter, which no export escapes, so that an export can be held to its last character.
    """
    if odd_body:
        return Part(PartType.REPLY, f"{marker} {odd_body}", marker, odd=True)
    dice = random.Random(marker)
    first, *items, last = (
        f"{marker} {' '.join(dice.sample(_WORDS, dice.randint(5, 10)))}." for _ in range(dice.randint(4, 6))
    )
    listed = "\n".join(f"- {item}" for item in items)
    return Part(PartType.REPLY, f"{first}\n\n{listed}\n\nCaf\u00e9 \u2713 {last.removesuffix('.')}", marker)


@functools.cache
def numbered_lines(size: int) -> str:
    return "".join([f"line {number:07d} of it\n" for number in range(size // 19)])
