"""Tries a target once on a fresh store, before any check, and notes what the checks need to know of it."""

import contextlib
import shutil
import time
from dataclasses import dataclass, replace

from sessionspec.driver.instance import MAIN, Instance
from sessionspec.driver.resources import Resources
from sessionspec.errors import AdapterError, CallFailed, SetupError, Stalled, Violation
from sessionspec.model import texts
from sessionspec.model.script import Action, Injection
from sessionspec.process.writes import why_unwatchable
from sessionspec.protocol.declaration import EARLIER_RELEASE, WATCHED_WRITES, Declaration
from sessionspec.protocol.paging import list_all
from sessionspec.protocol.schema import Json
from sessionspec.target.resolve import Target

PROVOCATIONS = {"overflow": Action.OVERFLOW, "usage": Action.USAGE}
"""For each trigger of a compaction, what the model does to set it off."""


@dataclass(frozen=True)
class Survey:
    """What the probe has learnt of a target."""

    declaration: Declaration
    turns_carry_tools: bool
    is_slow: bool = False
    """Whether its file asks for the shorter run, in which checks share more processes and machines generate less."""
    start_seconds: float = 0.0
    turn_seconds: float = 0.0
    probe_seconds: float = 0.0
    idle_triggers: tuple[str, ...] = ()
    """The triggers that did not make it compact, where the trait `triggers` is left out and so they were tried."""
    is_stored_elsewhere: bool = False
    """Whether its sessions are still there when the scratch folders have been emptied."""
    earlier: "Survey | None" = None
    """What the probe found on the release to upgrade from."""

    @property
    def remarks(self) -> list[str]:
        """What the author of the target file should know."""
        remarks = [
            f"traits.triggers is not set, and the trigger '{trigger}' did not make it compact, so that is not judged."
            for trigger in self.idle_triggers
        ]
        if "usage" in self.idle_triggers:
            remarks[-1] += " Is model.context the context size that it is set up for?"
        return remarks


def probe(resources: Resources, target: Target) -> Survey:
    survey = _probe(resources, target)
    try:
        earlier = _probe(resources, target.earlier, must_work=True) if target.earlier else None
    except AdapterError as error:
        raise AdapterError(f"the earlier release: {error}") from None
    given = {WATCHED_WRITES: not why_unwatchable(), EARLIER_RELEASE: earlier}
    declaration = replace(survey.declaration, circumstances=frozenset(filter(given.get, given)))
    return replace(survey, declaration=declaration, earlier=earlier)


def _probe(resources: Resources, target: Target, *, must_work: bool = False) -> Survey:
    """Starts the adapter, takes two turns, lists, and stops it. If that cannot be done, no check can."""
    with contextlib.closing(Instance(resources, target)) as instance:
        began = time.monotonic()
        try:
            instance.start(MAIN)
        except Violation as error:
            raise AdapterError(f"the adapter cannot initialize a fresh store: {error}") from None
        declared = Declaration.parse(instance.greeted)
        survey = Survey(declared, False, target.file.slow, start_seconds=time.monotonic() - began)
        if target.file.model.context and not declared.offers("model"):
            raise SetupError(f"{target.label} sets model.context, but its adapter does not declare 'model'")
        talk = None
        try:
            talk = _Talk(instance, declared, "probe")
            talk.take_turns(2)
            if declared.offers("list"):
                list_all(instance.process().begin, instance.deadlines.call)
            instance.script.turns_carry_tools = any(request.with_tools for request in instance.script.requests)
            survey = _with_working_triggers(replace(survey, turn_seconds=talk.turn_seconds), instance)
        except Stalled as error:
            raise AdapterError(f"the adapter never answers, even on a fresh store: {error}") from None
        except CallFailed as error:
            if must_work:  # otherwise the checks will say so
                raise AdapterError(f"it does not work even on a fresh store: {error}") from None
        if left := instance.stop():
            raise AdapterError(f"the adapter exited and left processes running: {', '.join(left)}")
        return replace(
            survey,
            turns_carry_tools=any(request.with_tools for request in instance.script.requests),
            is_stored_elsewhere=bool(talk and talk.outlives_its_folders()),
            probe_seconds=time.monotonic() - began,
        )


def _with_working_triggers(survey: Survey, instance: Instance) -> Survey:
    """A target is only held to the triggers that it names itself. If it names none, each is tried here."""
    declared = survey.declaration
    if declared.names_its_triggers or not declared.offers("autocompact"):
        return survey
    working = [name for name in PROVOCATIONS if _compacts_by(name, instance, declared)]
    declared = replace(declared, traits=replace(declared.traits, triggers=working))
    return replace(
        survey, declaration=declared, idle_triggers=tuple(name for name in PROVOCATIONS if name not in working)
    )


def _compacts_by(trigger: str, instance: Instance, declared: Declaration) -> bool:
    """Whether a summary reaches the model after the trigger."""
    talk = _Talk(instance, declared, trigger)
    talk.take_turns(5)
    since = len(instance.script.requests)
    with contextlib.suppress(CallFailed):  # an overflow fails the turn of a target that does not compact for it
        talk.take_turn(PROVOCATIONS[trigger])
        time.sleep(declared.traits.settle)
        talk.take_turn()
    requests = instance.script.requests[since:]
    summaries = {request.answer for request in requests if request.side}
    return any(not request.side and not summaries.isdisjoint(request.markers) for request in requests)


class _Talk:
    """A session of the probe's, of which nothing is judged."""

    def __init__(self, instance: Instance, declared: Declaration, key: str) -> None:
        self._instance, self._declared = instance, declared
        self._address: Json = {"key": key} if declared.offers("keys") else {}
        created = instance.process().call("create", **self._address)
        self._handle, self._id, self._marker = created["handle"], created["id"], ""
        self.turn_seconds = 0.0

    def take_turns(self, count: int) -> None:
        for _ in range(count):
            self.take_turn()

    def take_turn(self, provocation: Action = Action.SAY) -> None:
        prompt, began = texts.prompt(), time.monotonic()
        with self._instance.script.injecting(Injection(provocation, [prompt.marker])):
            answered = self._instance.process().call("turn", handle=self._handle, text=prompt.text)
        self._id, self._marker, self.turn_seconds = (
            answered.get("id") or self._id,
            prompt.marker,
            time.monotonic() - began,
        )

    def outlives_its_folders(self) -> bool:
        """Empties the folders of a store that has been shut down, and looks for the last turn in a new process."""
        instance, address = self._instance, self._address or {"id": self._id}
        if self._declared.lacks(["durable", "open", "history"]) or not (self._marker and all(address.values())):
            return False
        for folder in instance.sandbox.disk:
            shutil.rmtree(folder, ignore_errors=True)
        instance.sandbox.lay_out()
        with contextlib.suppress(Violation, AdapterError):
            handle = instance.process().call("open", **address)["handle"]
            return self._marker in str(instance.process().call("history", handle=handle))
        return False
