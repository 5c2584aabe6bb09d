"""The table of operations and their effects, and `apply`, which makes the next state of the ledger."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from enum import Flag, auto
from types import MappingProxyType
from typing import Any, Literal

from sessionspec.ledger.messages import Part
from sessionspec.ledger.records import Fate, Ledger, Record, Turn


class Ending(Flag):
    """The ways in which a call can end."""

    DONE = auto()
    REFUSED = auto()
    """The call was declined, or found no session, and must have changed nothing."""
    FAILED = auto()
    """The call broke. Only a step that provoked that may allow it, such as one that makes the model fail."""
    UNKNOWN = auto()
    """There is no answer: not yet, or because the process was killed."""


DONE, REFUSED, FAILED, UNKNOWN = Ending
ERROR = REFUSED | FAILED
"""For a step that gives bad input or stages a race, where an adapter may not know a refusal from a failure."""


@dataclass(frozen=True)
class Operation:
    """One operation on one session, with the values from which the ledger works out what should change."""

    name: str
    """A key of `OPERATIONS` or of `OBSERVATIONS`."""
    session: str
    draft: Record | None = None
    """For an operation that makes a session: what the new session is to hold."""
    turn: Turn | None = None
    """The turn that is sent, or for a rewind the first turn to remove."""
    title: str | None = None
    state: tuple[tuple[str, str], ...] = ()


@dataclass(frozen=True)
class Result:
    """How an operation ended, and what the harness saw of it."""

    ending: Ending = DONE
    at: float = 0.0
    id: str | None = None
    """The id that was reported: the session's own, or for `bind` and `descend` that of its backend or its parent."""
    answers: tuple[Part, ...] = ()
    reply_due: bool = False
    summary: str | None = None
    markers: frozenset[str] | None = None
    """The markers that were summarised. For `use summary`, the markers that the model was no longer sent."""


Effect = Callable[[Record, Operation, Result], Record]


@dataclass(frozen=True)
class Row:
    """How to make one kind of operation, and what it does to the session's record."""

    method: str
    """The protocol method, whose name is also the capability that the operation needs."""
    address: Literal["handle", "id or key", None]
    effects: Mapping[Ending, Effect]
    """The effect of each ending that the operation may have."""
    moves: bool = False
    """Whether the session's id may change."""
    writes: bool = True
    """Whether other handles on the session are out of date after it."""


def apply(ledger: Ledger, operation: Operation, outcome: Result) -> Ledger:
    effect = OBSERVATIONS.get(operation.name) or OPERATIONS[operation.name].effects[outcome.ending]
    record = effect(operation.draft or ledger[operation.session], operation, outcome)
    return MappingProxyType({**ledger, record.name: record})


def _sets(**fields: Any) -> Effect:
    return lambda record, operation, outcome: replace(record, **fields)


def _all(*effects: Effect) -> Effect:
    def each_in_turn(record: Record, operation: Operation, outcome: Result) -> Record:
        for effect in effects:
            record = effect(record, operation, outcome)
        return record

    return each_in_turn


def _move(record: Record, _: Operation, outcome: Result) -> Record:
    if outcome.id in (None, record.id):
        return record
    return replace(record, id=outcome.id, former_ids=tuple(record.ids))


def _summarise(record: Record, _: Operation, outcome: Result) -> Record:
    return replace(record, compacted=record.compacted | outcome.markers) if outcome.markers else record


def _turn(fate: Fate, *, is_over: bool = False) -> Effect:
    """The effect that gives a turn its fate. The turn was recorded when it was sent, and may have been reset since."""

    def settle(record: Record, operation: Operation, outcome: Result) -> Record:
        sent = operation.turn
        assert sent
        ended = outcome.at if is_over else sent.ended
        turn = replace(sent, fate=fate, ended=ended, answers=outcome.answers, reply_due=outcome.reply_due)
        for field in ("turns", "forgotten"):
            turns = getattr(record, field)
            for place in reversed(range(len(turns))):
                if turns[place].started == sent.started and turns[place].prompt == sent.prompt:
                    settled: dict[str, Any] = {field: (*turns[:place], turn, *turns[place + 1 :])}
                    return replace(record, **settled)
        return replace(record, turns=(*record.turns, turn))

    return _all(settle, _summarise, _move)


def _abandon(record: Record, operation: Operation, _: Result) -> Record:
    """Marks a turn whose approval never came as one that may be kept or dropped."""
    left = operation.turn
    assert left
    turns = (replace(turn, fate=Fate.UNSURE) if turn.started == left.started else turn for turn in record.turns)
    return replace(record, turns=tuple(turns))


def _forget(record: Record, *_: object) -> Record:
    summaries = record.forgotten_summaries.union(filter(None, [record.summary]))
    ended = replace(record, forgotten=record.forgotten + record.turns, forgotten_summaries=summaries)
    return replace(ended, turns=(), compacted=frozenset(), summary=None, dropped=None)


def _rewind(record: Record, operation: Operation, _: Result) -> Record:
    assert operation.turn
    earlier = record.before(operation.turn)
    undone = tuple(replace(turn, rewound=True) for turn in record.turns[len(earlier.turns) :])
    # Time travel takes the state back too, to what it was at the end of the last turn that stays.
    late = {name for name, turns in record.state_set_after if turns >= len(earlier.turns)}
    state = tuple(pair for pair in record.state if pair[0] not in late)
    optional = record.optional_state + tuple(pair for pair in record.state if pair[0] in late)
    return replace(earlier, forgotten=record.forgotten + undone, state=state, optional_state=optional)


def _set_state(record: Record, operation: Operation, _: Result) -> Record:
    set_after = dict(record.state_set_after) | {name: len(record.turns) for name, _ in operation.state}
    state = dict(record.state + operation.state)
    return replace(record, state=tuple(state.items()), state_set_after=tuple(set_after.items()))


def _start_over(record: Record, _: Operation, outcome: Result) -> Record:
    """After a reset, the old conversation may live on as its own session, and take its title, parent and state."""
    record = replace(record, state=(), optional_state=record.optional_state + record.state)
    return replace(record, id=outcome.id, former_ids=(), title=None, actor=None, parent=None, backend=None)


def _unbind(record: Record, *_: object) -> Record:
    return replace(record, backend=None, turns=tuple(replace(t, bound=False) if t.bound else t for t in record.turns))


_NOTHING, _ABSENT, _PEERS = _all(), _sets(refused=True, turns=()), _sets(has_peers=True)
_KEPT, _MAYBE = _turn(Fate.ACKNOWLEDGED, is_over=True), _turn(Fate.UNSURE)
_DELETE = _all(_forget, _sets(deleted=True))
_MAKES = {DONE: _move, REFUSED: _ABSENT, FAILED: _ABSENT, UNKNOWN: _NOTHING}
_TALKS = {DONE: _KEPT, REFUSED: _turn(Fate.REFUSED), FAILED: _MAYBE, UNKNOWN: _MAYBE}
_TRIES = {DONE: _NOTHING, REFUSED: _NOTHING, FAILED: _NOTHING}
_CANCELLED = dict.fromkeys(_TRIES, _turn(Fate.UNSURE, is_over=True))

OPERATIONS: Mapping[str, Row] = {
    "create": Row("create", None, _MAKES, writes=False),
    "create again": Row("create", None, _TRIES),
    "fork": Row("fork", "handle", _MAKES, writes=False),
    "branch": Row("branch", "handle", _MAKES, writes=False),
    "import": Row("import", None, _MAKES, writes=False),
    "spawn": Row("spawn", "handle", _MAKES, writes=False),
    "turn": Row("turn", "handle", _TALKS, moves=True),
    # A reset or a delete may cut a turn off after it has been stored.
    "overtaken turn": Row("turn", "handle", _TALKS | {REFUSED: _MAYBE}, moves=True),
    # What an old handle writes after a reset or a delete may be dropped.
    "late turn": Row("turn", "handle", _TALKS | {DONE: _MAYBE}),
    # A cancelled turn may be kept or dropped, but nothing of it may come after a later turn.
    "cancelled turn": Row("turn", "handle", _TALKS | _CANCELLED, moves=True),
    "cancelled approve": Row("approve", "handle", _CANCELLED, moves=True),
    "cancel": Row("cancel", "handle", {DONE: _NOTHING, REFUSED: _NOTHING}, writes=False),
    # An approval goes on with a turn that waits.
    "approve": Row("approve", "handle", {DONE: _KEPT}, moves=True),
    "rewind": Row("rewind", "handle", {DONE: _all(_rewind, _move), REFUSED: _NOTHING}, moves=True),
    "set state": Row("set_state", "handle", {DONE: _set_state, REFUSED: _NOTHING}),
    "send": Row("send", "handle", dict.fromkeys(_TRIES, _PEERS)),
    "background": Row("background", "handle", {DONE: _all(_PEERS, _move)}, moves=True, writes=False),
    "compact": Row("compact", "handle", _TRIES | {DONE: _move, UNKNOWN: _NOTHING}, moves=True),
    "rename": Row("rename", "handle", {DONE: lambda record, operation, _: replace(record, title=operation.title)}),
    "set model": Row("set_model", "handle", {DONE: _NOTHING}),
    "restrict": Row("restrict", "handle", {DONE: _NOTHING}),
    "release": Row("release", "handle", {DONE: _NOTHING}),
    "reset": Row("reset", "handle", {DONE: _all(_forget, _start_over), REFUSED: _NOTHING}, moves=True),
    "delete": Row("delete", "id or key", {DONE: _DELETE, REFUSED: _NOTHING}),
    # Whatever the error says, the claims that follow judge whether the session is gone.
    "delete again": Row("delete", "id or key", dict.fromkeys(_TRIES, _DELETE)),
    # A product's own operation that leaves the conversation as it is. Others take the row of what they do.
    "own": Row("x_", "handle", {DONE: _move}, moves=True),
}

OBSERVATIONS: Mapping[str, Effect] = {
    "receive": _all(_PEERS, lambda record, operation, seen: _TALKS[seen.ending](record, operation, seen)),
    "abandon": _abandon,
    "meet": _all(_PEERS, lambda record, *_: replace(record, reports=record.reports + 1)),
    "move": _move,
    "descend": lambda record, _, seen: replace(record, parent=seen.id),
    "bind": lambda record, _, seen: replace(record, backend=seen.id),
    "unbind": _unbind,
    "summarise": _summarise,
    "use summary": lambda record, _, seen: replace(record, summary=seen.summary, dropped=seen.markers),
    "touch": _sets(touched_since_delete=True),
    "expire": _DELETE,
    "discard": _sets(deleted=True),
}
"""What changes a record and is no call: the harness sees it happen, or does it to the target from outside."""
