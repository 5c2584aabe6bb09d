"""Says what a violation harms, from the place in the steps or the client at which it was found."""

import re
import traceback
from pathlib import Path

from sessionspec import subjects
from sessionspec.client import World
from sessionspec.errors import CallFailed, Misreported, Poisoned, Stalled, Violation
from sessionspec.reports.checks import Symptom
from sessionspec.text import without_numbers

# By `module.function`, or else by the module.
_SUBJECTS = {
    **dict.fromkeys(("views.require", "turn", "history", "damage", "cancel", "poison"), subjects.A_TURN),
    **dict.fromkeys(("world", "views.stored_infos", "list.open_or_create"), subjects.A_SESSION),
    **dict.fromkeys(("operations", "rotate.same_id", "list._require_true", "create"), subjects.AN_ID),
    **dict.fromkeys(("backend", "bindings"), "the backend's id"),
    **dict.fromkeys(("approve", "effect"), subjects.A_CALL),
    **dict.fromkeys(("delete", "time"), subjects.DELETED),
    "cancel._cancel": subjects.CANCELLED,
    "list": subjects.THE_LIST,
    "list.turn_moves_the_time": subjects.A_TIME,
    "export": subjects.AN_EXPORT,
    "export.record_unchanged": "the record of a session that is read",
    "export._require_same_appearance": subjects.APPEARANCE,
    "export.unchanged": "the history of a session that is read",
    "export.import_half": subjects.A_SESSION,
    "rotate": subjects.COMPACTED,
    "poison._none_in_the_last_request": subjects.AN_EMPTY_REPLY,
    "internal": "an internal message",
    "attach": "an attachment",
    "state": "a session's state",
    "owner": subjects.OWNED,
    "setup": "a session's set-up",
    "setup.runs_no_tool": subjects.A_MODE,
    "cost": subjects.A_SESSION,
}


def symptom_of(world: World, error: BaseException) -> Symptom:
    kind = getattr(error, "kind", Violation.kind).removesuffix(" everything")
    if isinstance(error, CallFailed | Stalled):
        return Symptom(kind=kind, subject="a call", error=without_numbers(error.args[0])[:100])
    subject = getattr(error, "subject", "") or _subject(error)
    if isinstance(error, Poisoned) and subject != subjects.AN_EMPTY_REPLY:
        flaws = [request.flaw.value for request in world.log.requests() if request.flaw]
        return Symptom(kind=kind, subject=subjects.A_SESSION, error=flaws[-1] if flaws else "")
    is_of_an_id = (subject, kind) == (subjects.THE_LIST, Misreported.kind)
    return Symptom(kind=kind, subject=subjects.AN_ID if is_of_an_id else subject)


def is_only_in_requests(message: str) -> bool:
    """A message about several permitted states may find the same fault in the history too."""
    faults = re.findall(r"model request([^()]*)", message)
    return any(f"the history{fault}" not in message for fault in faults)


def _subject(error: BaseException) -> str:
    for frame in reversed(traceback.extract_tb(error.__traceback__)):
        path = Path(frame.filename)
        for name in (f"{path.stem}.{frame.name}", path.stem, path.parent.name) if "sessionspec" in path.parts else ():
            if name in _SUBJECTS:
                return _SUBJECTS[name]
    return ""
