"""Other ways to compact."""

from collections.abc import Sequence
from dataclasses import replace

from sessionspec_reference.compaction import Compactor
from sessionspec_reference.model import Answer
from sessionspec_reference.mutants.registry import variant
from sessionspec_reference.records import Live, Message, Record, Refused
from sessionspec_reference.sessions import Sessions
from sessionspec_reference.transfer import Transfer
from sessionspec_reference.turns import Turns


def _since_the_summary(transcript: list[Message]) -> list[Message]:
    """The latest summary and all that it does not cover, in a form that can begin another transcript."""
    for summary in reversed(transcript):
        if summary.covers is not None:
            rest = (each for each in transcript if each.covers is None and each.seq > summary.covers)
            return [replace(summary, covers=0), *rest]
    return transcript


class _SendsFromTheSummaryOn(Sessions):
    def context(self, live: Live) -> list[Message]:
        return _since_the_summary(super().context(live))


class _ImportsFromTheSummaryOn(Transfer):
    def parse(self, data: str, scope: str) -> tuple[Record, list[Message]]:
        record, transcript = super().parse(data, scope)
        return record, _since_the_summary(transcript)


class _NotesWhatItCovers(Compactor):
    def summarise(self, live: Live, old: Sequence[Message]) -> Message:
        return replace(super().summarise(live, old), covers=old[-1].seq)


IN_PLACE = (_SendsFromTheSummaryOn, _ImportsFromTheSummaryOn)


@variant(also=IN_PLACE, compaction="in_place", history="full")
class compacts_in_place(_NotesWhatItCovers):
    """Its history is longer than the model's context."""

    def apply(self, live: Live, summary: Message, rest: Sequence[Message]) -> None:
        self.store.append(live.id, [summary])


@variant()
class numbers_the_title_of_a_successor(Compactor):
    def successor(self, record: Record) -> Record:
        return replace(super().successor(record), title=record.title and f"{record.title} #2")


class _RetriesWithoutTheKeptReply(Turns):
    asked: set[str] = set()

    def context(self, live: Live) -> list[Message]:
        context = super().context(live)
        is_first = live.id not in self.asked and [each.role for each in context[:2]] == ["user", "assistant"]
        is_first = is_first and context[0].covers is not None and context[1].text[:12] in context[0].text
        self.asked.add(live.id)
        return [context[0], *context[2:]] if is_first else context


@variant(also=(_RetriesWithoutTheKeptReply,))
class keeps_the_last_summarised_reply(_NotesWhatItCovers):
    def apply(self, live: Live, summary: Message, rest: Sequence[Message]) -> None:
        last = [each for each in live.messages if each.seq == summary.covers and each.role == "assistant"]
        super().apply(live, replace(summary, covers=0), [*last, *rest])


@variant(also=(_RetriesWithoutTheKeptReply,))
class cuts_between_a_prompt_and_its_reply(Compactor):
    """The last reply that the summary covers is kept too, so it is of the turn before the one that is cut."""

    def summarise(self, live: Live, old: Sequence[Message]) -> Message:
        covered = old[:-1] if [each.role for each in old[-3:]] == ["assistant", "user", "assistant"] else old
        return replace(super().summarise(live, covered), covers=covered[-1].seq)

    def apply(self, live: Live, summary: Message, rest: Sequence[Message]) -> None:
        last = next(place for place, each in enumerate(live.messages) if each.seq == summary.covers)
        kept = [live.messages[last - 1], live.messages[last + 1]] if live.messages[last].role == "user" else []
        super().apply(live, replace(summary, covers=0), [*kept, *rest])


@variant()
class refuses_the_old_id(Sessions):
    def open(self, id: str | None = None, key: str | None = None) -> Live:
        if id and self.find(id).id != id:
            raise Refused(f"session {id!r} has ended")
        return super().open(id, key)


@variant(triggers=["overflow", "usage", "messages"], threshold=36)
class compacts_by_a_count(Turns):
    def finish(self, live: Live, answer: Answer) -> None:
        super().finish(live, replace(answer, nearly_full=answer.nearly_full or len(live.messages) >= 36))
