"""Turns how a piece of work ended into a verdict, with enough evidence to fix the bug from."""

import itertools
import json
import traceback
from collections.abc import Callable

from sessionspec.driver.world import World
from sessionspec.errors import (
    AdapterError,
    CallFailed,
    NotExercised,
    SetupError,
    Stalled,
    Stray,
    Thwarted,
    Unsupported,
    Violation,
)
from sessionspec.ledger import markers
from sessionspec.ledger.comparison import describe
from sessionspec.model.script import Action, Request
from sessionspec.model.texts import FILLER
from sessionspec.process.writes import why_unwatchable
from sessionspec.protocol.connection import Call
from sessionspec.protocol.declaration import WATCHED_WRITES, where_declared
from sessionspec.protocol.patience import TIMES_IN_FULL
from sessionspec.reports.model import CallRecord, Evidence, Outcome, RequestRecord
from sessionspec.secrets import MASK
from sessionspec.target.service import service_log
from sessionspec.text import printable

CALLS_KEPT, REQUESTS_KEPT, LOG_KEPT = 80, 12, 4000
ORDINARY = {"initialize", "ping", "create", "turn", "open", "history", "list", "get", "info"}
COMPACTING = {"compact", Action.OVERFLOW, Action.USAGE}
CALLED_OFF = Outcome(verdict="error", message="the run ended before this check did")


def attempt(world: World, work: Callable[[], object]) -> Outcome:
    if world.driver.fatal:
        return CALLED_OFF
    world.driver.patience.was_cut_short = False
    try:
        work()
    except Exception as error:
        outcome = outcome_of(world, error)
        world.driver.review(error)
        return outcome if outcome.verdict == "error" or not world.driver.fatal else CALLED_OFF
    writes, world.notes.writes = world.notes.writes, None
    message = "tried {} of {} writes".format(*writes) if writes else ""
    return Outcome(verdict="pass", message=message, writes=writes, limit=world.notes.limit)


def outcome_of(world: World, error: BaseException) -> Outcome:
    message = printable(str(error), 3000)
    was_hurried = world.driver.patience.was_cut_short
    if was_hurried:
        message += f" (the wait was cut short, since it had run out {TIMES_IN_FULL} times before)"
    if world.notes.hint:
        message += f" ({world.notes.hint})"
    match error:
        case Unsupported():
            return lacking(list(error.args))
        case NotExercised():
            return Outcome(verdict="not_exercised", message=message, was_thwarted=isinstance(error, Thwarted))
        case Violation() if world.notes.switches == 1:
            return Outcome(verdict="not_exercised", message=f"the earlier release fails even by itself: {message}")
        case AssertionError():
            world.instance.has_failed, world.instance.is_upset = True, isinstance(error, CallFailed | Stalled | Stray)
            world.instance.shows_a_stray = isinstance(error, Stray)
            kind, message = getattr(error, "kind", Violation.kind), message or "an assertion failed"
            evidence = _evidence(world, error)
            return Outcome(verdict="fail", kind=kind, message=message, was_hurried=was_hurried, evidence=evidence)
        case AdapterError() | SetupError():
            return Outcome(verdict="error", message=message, evidence=_evidence(world, error))
    return Outcome(verdict="error", message=printable("".join(traceback.format_exception(error))[-3000:]))


def lacking(needs: list[str]) -> Outcome:
    words = ", ".join(" or ".join(map(where_declared, need.split("|"))) for need in needs)
    reason = f" ({why_unwatchable()})" if WATCHED_WRITES in needs else ""
    return Outcome(verdict="unsupported", message=f"needs {words}{reason}", lacks=needs)


def leaves_store_sound(world: World, outcome: Outcome) -> bool:
    """Where a new store is dear, one is kept after a failure that concerned only a scenario's own sessions."""
    if outcome.verdict == "fail" and (world.instance.is_upset or not world.driver.survey.is_slow):
        return False
    return outcome.verdict != "error" and not world.trace.is_waiting


def _evidence(world: World, error: BaseException) -> Evidence:
    calls = world.trace.calls
    start = calls[0].started if calls else 0.0
    own = {turn.marker for session in world.sessions.values() for turn in session.turns + session.forgotten}
    recent = world.instance.script.requests[world.trace.first_request :]
    requests = [request for request in recent if not request.markers or not own.isdisjoint(request.markers)]
    logs = {call.connection.name: call.connection.log for call in calls[-CALLS_KEPT:]}
    logs["service"] = service_log(world.instance.sandbox)
    return Evidence(
        expected=[printable(line, 300) for line in error.expected] if isinstance(error, Violation) else [],
        observed=[printable(line, 300) for line in error.observed] if isinstance(error, Violation) else [],
        staged=_staged(world, calls, requests),
        calls=_summary(world, calls),
        timeline=[_record(call, start) for call in calls[-CALLS_KEPT:]],
        requests=[
            RequestRecord(
                at=round(request.at - start, 4),
                path=printable(request.path, 200),
                side=request.side,
                actions=list(request.actions),
                messages=[printable(line) for line in describe(world.ledger, request.messages)],
            )
            for request in requests[-REQUESTS_KEPT:]
        ],
        logs={name: log[-LOG_KEPT:] for name, log in logs.items() if log},
    )


def _staged(world: World, calls: list[Call], requests: list[Request]) -> list[str]:
    """What happened beyond creating, talking and reading in one process."""
    staged = {call.method for call in calls} | {action for each in requests if each.markers for action in each.actions}
    sent = [call for call in calls if call.method not in ("stop", "kill", "ping")]
    if len({call.connection for call in sent}) > 1:
        staged.add("new process")
    if any(first.ended and second.started < first.ended for first, second in itertools.pairwise(sent)):
        staged.add("overlap")
    staged |= {"watched writes"} if world.notes.is_rehearsed else set()
    if staged & COMPACTING or any(record.compacted or record.summary for record in world.ledger.values()):
        staged = staged - COMPACTING | {"compaction"}
    return sorted(map(str, staged - ORDINARY))


def _summary(world: World, calls: list[Call]) -> str:
    """As in `create, turn x3, turn (model overflowed), list`."""
    unusual = [request for request in world.trace.requests() if request.actions]

    def name(call: Call) -> str:
        said = set(markers.find(call.params.get("text", "")).direct)
        actions = [action for request in unusual if said.intersection(request.prompt) for action in request.actions]
        return f"{call.method} (model {', '.join(actions)})" if actions else call.method

    names = (name(call) for call in calls if call.method != "initialize")
    runs = [(name, len(list(run))) for name, run in itertools.groupby(names)]
    words = [name if times == 1 else f"{name} x{times}" for name, times in runs]
    return ", ".join(words if len(words) <= 30 else [*words[:10], "...", *words[-19:]])


def _record(call: Call, start: float) -> CallRecord:
    def shown(value: object) -> str:
        return printable(json.dumps(value, ensure_ascii=False).replace(FILLER, "..."), 400)

    reply = call.reply or {}
    params = {name: MASK if name == "options" else value for name, value in call.params.items()}
    return CallRecord(
        process=call.connection.name,
        method=call.method,
        params=shown(params) if params else "",
        answer=shown(reply.get("error", reply.get("result"))) if reply else "",
        failed="error" in reply,
        started=round(call.started - start, 4),
        ended=None if call.ended is None else round(call.ended - start, 4),
    )
