"""The environment of one store, and the interface by which it is disrupted."""

import contextlib
import itertools
import shutil
import threading
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any, Literal

from sessionspec.databases.relay import RoundTrip
from sessionspec.environment.database import Database
from sessionspec.environment.disk import Disk
from sessionspec.environment.events import Disrupted, EventLog, Point, ProcessEnded, ReleaseChanged
from sessionspec.environment.resources import Resources
from sessionspec.errors import AdapterError, CallFailed, Failed
from sessionspec.model.script import ModelRequest, Script
from sessionspec.process.child import execute
from sessionspec.process.images import Image
from sessionspec.process.ports import reserve_port
from sessionspec.process.writes import Later, Write
from sessionspec.protocol.connection import Call, Connection
from sessionspec.protocol.patience import Patience
from sessionspec.protocol.schema import Json
from sessionspec.target.launch import Sandbox
from sessionspec.target.resolve import Target
from sessionspec.target.seeds import Seeds
from sessionspec.target.service import RunningService, run_command

MAIN, SECOND_PROCESS, EARLIER_PROCESS = "main", "second process", "earlier release"


Pause = Callable[[Point], threading.Event | None]
"""Is shown each request, write and round trip. If it returns an event, the target is held until that is set."""


class Disruption:
    """Something that goes wrong around the program under test. A subclass says how it strikes and how it heals."""

    words = ""
    """What the timeline of a report calls it."""
    is_from_the_start = False
    """Whether it is there before the process starts, and so has only one point."""

    may_cause_an_exit = False
    """Whether the target is allowed to end its process because of it."""

    def prepare(self) -> None:
        """Called before each try of an action, once the store has been put back."""

    def strike(self, environment: "Environment") -> None:
        raise NotImplementedError(f"{type(self).__name__} needs a method `strike`")

    def heal(self, environment: "Environment") -> None:
        """Undoes whatever lasts of `strike`."""

    def is_point(self, event: Point) -> bool:
        """Whether to try striking just before this event. By default: any but a sync or an open."""
        return not isinstance(event, Write) or event.is_point

    def describe(self, point: str) -> str:
        """The start of a failure's message, which says what happened at that point."""
        return f"{self.words} before {point}"


@dataclass(frozen=True)
class Checkpoint:
    """A store at one moment: its folders, its database, and the conversations that the model's provider kept for it."""

    image: Image
    dump: object
    conversations: dict[str, list[Json]]


class Environment:
    """One store, with the adapter processes on it and the scripted model that they call."""

    def __init__(
        self, resources: Resources, target: Target, turns_carry_tools: bool = False, patience: Patience | None = None
    ) -> None:
        self._resources, self.patience = resources, patience or Patience()
        self.deadlines = target.file.deadlines
        model = target.file.model
        self.model = Script(turns_carry_tools, model.summary, model.context, model.side, self._log_request)
        self._reserved = reserve_port() if target.file.service else None
        port, url = self._reserved.getsockname()[1] if self._reserved else 0, resources.server.mount(self.model)
        self.database = Database(resources, target.file.database) if target.file.database else None
        addresses = self.database.placeholders if self.database else {}
        self.sandbox = Sandbox(target, resources.new_folder(), url, resources.scratch, port, addresses)
        self._seeds = Seeds()
        self.sandbox.lay_out(self._seeds)
        self.store, self.home, self.workspace = self.sandbox.disk
        self.disk = Disk(self.sandbox.disk)
        self.service: RunningService | None = None
        """The target's server, which runs for as long as any adapter process does."""
        self.processes: list[Connection] = []
        self.log = EventLog()
        """The log of the scenario that is running. Scenarios that share a store take turns."""
        self.calls: list[Call] = []
        """The calls of all those scenarios."""
        self.greeted: Json = {}
        """What the adapter last answered to `initialize`."""
        self.known_ids: set[str] = set()
        """Ids that some check on this store accounts for. Any other id in the list is a stray."""
        self.failure: BaseException | None = None
        """The latest violation that a check on this store has ended in."""
        self._unhealed: list[Disruption] = []
        self._log_of_marker: dict[str, EventLog] = {}
        self._running: dict[str, Connection] = {}
        self._earlier_sandbox = self.sandbox
        self._numbers = itertools.count(1)

    def process(self, name: str = MAIN) -> Connection:
        """The adapter process of that name. It is started if it is not running."""
        if name not in self._running or not self._running[name].alive:
            self.start(name)
        return self._running[name]

    def start(self, *names: str, may_fork: bool = True) -> None:
        """Starts an adapter process for each name, and sends them all `initialize` at the same moment."""
        with self._resources.clock:
            self._start_service()
            started = [(self._launch(name, may_fork), self._sandbox_of(name).greeting) for name in names]
            try:
                for call in [self.begin(process, "initialize", **greeting) for process, greeting in started]:
                    self.greeted = call.result()
            except CallFailed:
                self.kill(*names)  # or the next scenario on this store would call it, and be blamed for the answer
                raise

    def begin(self, process: Connection, method: str, **params: Any) -> Call:
        call = process.begin(method, **params)
        self.calls.append(call)
        self._resources.calls[method] += 1
        self.log.append(call)
        return call

    def stop(self, *names: str) -> list[str]:
        """Shuts down the named processes, or all. Returns the names of the programs that they left running."""
        left = [name for process in self._remove(names, "stop") for name in process.stop()]
        if service := self._unused_service():
            with self._resources.clock:
                service.stop()
        return left

    def kill(self, *names: str) -> None:
        leaving = self._remove(names, "kill")
        if service := self._unused_service():
            # The server must not see its clients go, nor they the server.
            for process in leaving:
                process.freeze()
            service.kill()
        for process in leaving:
            process.kill()

    def switch(self, target: Target, turns_carry_tools: bool, *, rolling: bool = False) -> None:
        """Lets another release of the program under test take over the same folders.

        The present release shuts down first. In a `rolling` deploy, its main process goes on as `EARLIER_PROCESS`.
        """
        if rolling:
            self._earlier_sandbox, self._running[EARLIER_PROCESS] = self.sandbox, self.process()
            del self._running[MAIN]
            turns_carry_tools &= self.model.turns_carry_tools
        else:
            self.stop()
        self.deadlines, self.model.turns_carry_tools = target.file.deadlines, turns_carry_tools
        if not self.processes:  # the first release to run must not find the files of the other
            shutil.rmtree(self.sandbox.root)
            self._seeds = Seeds()
        old = self.sandbox
        self.sandbox = Sandbox(target, old.root, old.model, old.run, old.port, old.database)
        self.sandbox.lay_out(self._seeds)
        self.log.append(ReleaseChanged())

    def strike(self, disruption: Disruption) -> None:
        """Lets a disruption strike. It lasts until `heal`, which the end of the scenario calls too."""
        self._unhealed.append(disruption)
        if disruption.words:
            self.log.append(Disrupted(disruption.words))
        disruption.strike(self)

    def heal(self, *disruptions: Disruption) -> None:
        """Heals these disruptions, or else all that have struck."""
        for disruption in [each for each in self._unhealed if not disruptions or each in disruptions]:
            self._unhealed.remove(disruption)
            disruption.heal(self)

    @contextlib.contextmanager
    def watching(self, pause: Pause) -> Iterator[None]:
        """Logs watched writes and round trips to the database, and shows `pause` each of those and each request."""

        def on_write(write: Write) -> int | Later | None:
            self.log.append(write)
            released = pause(write)
            return Later(released, lambda: self.disk.failure(write)) if released else self.disk.failure(write)

        def on_round_trip(round_trip: RoundTrip) -> threading.Event | None:
            self.log.append(round_trip)
            return pause(round_trip)

        self.model.pause = pause
        if self.database:
            self.database.relay.pause = on_round_trip
        try:
            with self._resources.launcher.watcher.handling(self.disk.folders, on_write):
                yield
        finally:
            self.model.pause = None
            if self.database:
                self.database.relay.pause = None

    def between_writes(self) -> contextlib.AbstractContextManager[object]:
        """No watched write begins during this block."""
        return self._resources.launcher.watcher.answering

    def checkpoint(self) -> Checkpoint:
        dump = self.database.dump() if self.database else None
        return Checkpoint(self.disk.imager.take(), dump, _copy(self.model.conversations))

    def restore(self, checkpoint: Checkpoint) -> None:
        self.kill()
        self.disk.imager.restore(checkpoint.image)
        if self.database:
            self.database.load(checkpoint.dump)
        self.model.conversations = _copy(checkpoint.conversations)

    def close(self) -> None:
        for process in self.processes:
            process.kill()
        self._running.clear()
        with contextlib.suppress(AdapterError):  # the probe has said so
            self.kill()
            if (settings := self.sandbox.target.file.service) and settings.remove:
                run_command(self.sandbox, settings, settings.remove)
        if self.database:
            self.database.close()
        if self._reserved:
            self._reserved.close()
        self._resources.server.unmount(self.model)
        shutil.rmtree(self.sandbox.root, ignore_errors=True)

    def _log_request(self, request: ModelRequest) -> None:
        """A late request, such as one for a title, belongs to the scenario in which its markers were first seen."""
        self.patience.saw_work()
        logs = [self._log_of_marker.setdefault(marker, self.log) for marker in request.markers]
        is_current = not logs or any(log is self.log for log in logs)
        (self.log if is_current else logs[-1]).append(request)

    def _start_service(self) -> None:
        if (settings := self.sandbox.target.file.service) and not self.service:
            start = self._resources.launcher.watcher.execute if self.disk.is_watched else execute
            self.service = RunningService(self.sandbox, settings, start)
            try:
                self.service.await_ready()
            except Failed:
                self.kill()
                raise

    def _unused_service(self) -> RunningService | None:
        if self._running:
            return None
        service, self.service = self.service, None
        return service

    def _sandbox_of(self, process: str) -> Sandbox:
        return self._earlier_sandbox if process == EARLIER_PROCESS else self.sandbox

    def _launch(self, name: str, may_fork: bool) -> Connection:
        child = self._resources.launcher.start(self._sandbox_of(name), watched=self.disk.is_watched, may_fork=may_fork)
        process = Connection(
            child, f"process {next(self._numbers)}", self.deadlines, self._resources.clock, self.patience
        )
        self.processes.append(process)
        self._running[name] = process
        return process

    def _remove(self, names: tuple[str, ...], how: Literal["stop", "kill"]) -> list[Connection]:
        leaving = [self._running.pop(name) for name in names or list(self._running) if name in self._running]
        self.log.extend(ProcessEnded(process, how) for process in leaving)
        return leaving


def _copy(conversations: dict[str, list[Json]]) -> dict[str, list[Json]]:
    return {id: list(items) for id, items in list(conversations.items())}
