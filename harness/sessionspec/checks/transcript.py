"""Compares a list of messages, from a history or from a request to the model, with a session's ledger."""

import math
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import cached_property

from sessionspec.driver.ledger import Entry, Fate, Session
from sessionspec.driver.world import World
from sessionspec.errors import Violation
from sessionspec.model.markers import Kind, kind_of
from sessionspec.model.messages import Message
from sessionspec.text import printable

SHOWN = 40


@dataclass(frozen=True)
class Transcript:
    world: World
    session: Session
    view: str
    messages: Sequence[Message]
    excused: Collection[str] = ()
    """The markers that this view may leave out altogether."""
    summaries_count: bool = True
    """Whether a summary that names a marker may stand for it."""

    @cached_property
    def owners(self) -> dict[str, Entry]:
        return {marker: entry for entry in self.session.entries for marker in entry.markers}

    def compare(self) -> None:
        self.require_nothing_foreign()
        self.require_everything()
        self.require_once_and_in_order()

    def require_nothing_foreign(self) -> None:
        session, world = self.session, self.world
        forgotten = {marker for entry in session.forgotten for marker in entry.markers}
        others = [other for other in world.sessions.values() if other is not session and not session.has_peers]
        theirs = {marker for other in others for entry in other.entries + other.forgotten for marker in entry.markers}
        if any(not session.forgotten_summaries.isdisjoint(message.found.direct) for message in self.messages):
            raise self.violation("still holds a summary of the conversation that was ended")
        # A system prompt may recall other sessions by design.
        for marker in (marker for message in self.messages if message.role != "system" for marker in message.found.all):
            if entry := self.owners.get(marker):
                if entry.fate is Fate.REFUSED:
                    raise self.violation(f"holds {entry.label}, which was refused")
            elif marker in forgotten:
                ended = "delete" if session.deleted else "reset"
                raise self.violation(f"still holds {world.label(marker)}, from before the {ended}")
            elif marker in theirs or kind_of(marker) == Kind.USER:
                raise self.violation(f"holds {world.label(marker)}, which belongs to another session")

    def require_everything(self) -> None:
        present = {marker for message in self.messages for marker in message.found.direct}.union(self.excused)
        if self.summaries_count:
            present.update(marker for message in self.messages for marker in message.found.quoted)
        said = {marker for message in self.messages if message.role != "tool" for marker in message.found.all}
        for entry in self.session.acknowledged:
            if entry.marker not in present:
                raise self.violation(f"lacks {entry.label}, which was acknowledged")
            if kind_of(entry.marker) == Kind.USER and entry.marker not in said and entry.marker not in self.excused:
                raise self.violation(f"gives {entry.label} the role 'tool'")
            if entry.reply_due and present.isdisjoint(entry.replies):
                raise self.violation(f"lacks the reply to {entry.label}")

    def require_once_and_in_order(self) -> None:
        seen: set[str] = set()
        newest: dict[str | None, Entry] = {}
        for message in self.messages:
            # A summary may repeat recent turns, and a full history may show them on both sides of it.
            if message.holds(Kind.SUMMARY):
                seen, newest = set(), {}
                continue
            for marker in message.found.direct if message.role in ("user", "assistant") else ():
                entry = self.owners.get(marker)
                if entry is None or not self._is_the_message_itself(message, entry, marker):
                    continue
                if marker in seen:
                    raise self.violation(f"holds {self.world.label(marker)} twice")
                if marker == entry.marker and entry.reply_due and seen.issuperset(entry.replies):
                    raise self.violation(f"has {entry.label} after its reply")
                for later in newest.values():
                    if entry.ended < later.started and len({entry.writer, later.writer} - {None}) < 2:
                        raise self.violation(f"has {self.world.label(marker)} after {later.label}")
                seen.add(marker)
                if entry.started > getattr(newest.get(entry.writer), "started", -math.inf):
                    newest[entry.writer] = entry

    def _is_the_message_itself(self, message: Message, entry: Entry, marker: str) -> bool:
        """False for a mere mention, such as a reply that is passed to another session and back."""
        if kind_of(marker) == Kind.PEER:
            return True
        role = "user" if marker == entry.marker else "assistant"
        if message.internal or (message.role != role and self.session.has_peers):
            return False
        # An agent may fold the turns so far into one message.
        if message.role != role and not (message.holds(Kind.USER) and message.holds(Kind.REPLY)):
            raise self.violation(f"gives {self.world.label(marker)} the role '{message.role}'")
        copies = message.text.count(entry.text) if marker == entry.marker and entry.plain else 1
        if copies == 0:
            raise Violation(f"{self.view} has changed the text of {entry.label}", [entry.text], [message.text])
        if copies > 1:  # neighbours with one role are often merged
            raise self.violation(f"holds {entry.label} twice")
        return True

    def violation(self, complaint: str) -> Violation:
        shown = {marker for message in self.messages for marker in message.found.direct}
        spared = {marker for message in self.messages for marker in message.found.quoted if self.summaries_count}
        spared.update(self.excused)
        expected = []
        for entry in self.session.entries:
            lines = [(f"user: {entry.label}", [entry.marker])] if entry.fate is not Fate.REFUSED else []
            lines += [(f"assistant: the reply to {entry.label}", entry.replies)] if entry.reply_due else []
            for line, markers in lines:
                # What this view may leave out, and does, is no part of the difference.
                optional = entry.fate is Fate.UNSURE or not spared.isdisjoint(markers)
                expected += [] if optional and shown.isdisjoint(markers) else [line]
        return Violation(f"{self.view} {complaint}", _abridged(expected), describe(self.world, self.messages))


def describe(world: World, messages: Sequence[Message]) -> list[str]:
    """A line for each message, with what its markers stand for in place of its text."""
    lines = []
    for message in messages:
        said = " + ".join(world.label(marker) for marker in message.found.direct[:4])
        said = said or ("(a tool call)" if message.tool_calls else repr(printable(message.text, 80)))
        lines.append(f"{message.role}{' (internal)' if message.internal else ''}: {said}")
    return _abridged(lines)


def _abridged(lines: list[str]) -> list[str]:
    if len(lines) <= SHOWN:
        return lines
    return [*lines[: SHOWN // 2], f"... {len(lines) - SHOWN} more", *lines[-SHOWN // 2 :]]
