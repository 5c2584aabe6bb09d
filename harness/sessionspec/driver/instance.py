"""One store, with the adapter processes on it and the scripted model that they call."""

import contextlib
import itertools
import shutil
import time
from typing import Any

from sessionspec.driver.resources import Resources
from sessionspec.errors import AdapterError, Failed
from sessionspec.model.script import Script
from sessionspec.process.child import execute
from sessionspec.protocol.connection import Call, Connection
from sessionspec.protocol.patience import Patience
from sessionspec.protocol.schema import Json
from sessionspec.target.launch import Sandbox
from sessionspec.target.resolve import Target
from sessionspec.target.seeds import Seeds
from sessionspec.target.service import RunningService, reserve_port, run_command

MAIN, SECOND_PROCESS = "main", "second process"


class Instance:
    def __init__(
        self, resources: Resources, target: Target, turns_carry_tools: bool = False, patience: Patience | None = None
    ) -> None:
        self._resources, self.patience = resources, patience or Patience()
        self.deadlines = target.file.deadlines
        model = target.file.model
        self.script = Script(turns_carry_tools, model.summary, model.context, model.side)
        self._reserved = reserve_port() if target.file.service else None
        port, url = self._reserved.getsockname()[1] if self._reserved else 0, resources.server.mount(self.script)
        self.sandbox = Sandbox(target, resources.new_folder(), url, resources.scratch, port)
        self._seeds = Seeds()
        self.sandbox.lay_out(self._seeds)
        self.service: RunningService | None = None
        """It runs as long as any adapter process does, and ends as the last of them does."""
        self.processes: list[Connection] = []
        self.calls: list[Call] = []
        self.greeted: Json = {}
        """What the adapter last answered to `initialize`."""
        self.known_ids: set[str] = set()
        """Ids that some check on this store accounts for. Any other id in the list is a stray."""
        self.is_watched = False
        """Whether the processes that start from now on have their writes watched."""
        self.has_failed = False
        self.is_upset = False
        """Whether its last failure may concern the whole store or process, and not only one scenario's sessions."""
        self.shows_a_stray = False
        """Whether its last failure was a session in the list that no step names, as any scenario may leave one."""
        self._running: dict[str, Connection] = {}
        self._numbers = itertools.count(1)

    def process(self, name: str = MAIN) -> Connection:
        """The process of that name, which is started if it is not running."""
        if name not in self._running or not self._running[name].alive:
            self.start(name)
        return self._running[name]

    def start(self, *names: str, may_fork: bool = True) -> None:
        """Starts a process for each name, and initializes them all at the same moment."""
        greeting = self.sandbox.greeting
        with self._resources.clock:
            self._start_service()
            started = [self._launch(name, may_fork) for name in names]
            for call in [self.begin(process, "initialize", **greeting) for process in started]:
                self.greeted = call.result()

    def begin(self, process: Connection, method: str, **params: Any) -> Call:
        call = process.begin(method, **params)
        self.calls.append(call)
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

    def switch(self, target: Target, turns_carry_tools: bool) -> None:
        """Shuts down, and has another release take over the same folders."""
        self.stop()
        self.deadlines, self.script.turns_carry_tools = target.file.deadlines, turns_carry_tools
        if not self.processes:  # the first release to run must not find the files of the other
            shutil.rmtree(self.sandbox.root)
            self._seeds = Seeds()
        self.sandbox = Sandbox(target, self.sandbox.root, self.sandbox.model, self.sandbox.run, self.sandbox.port)
        self.sandbox.lay_out(self._seeds)

    def close(self) -> None:
        for process in self.processes:
            process.kill()
        self._running.clear()
        with contextlib.suppress(AdapterError):  # the probe has said so
            self.kill()
            if (settings := self.sandbox.target.file.service) and settings.remove:
                run_command(self.sandbox, settings, settings.remove)
        if self._reserved:
            self._reserved.close()
        self._resources.server.unmount(self.script)
        shutil.rmtree(self.sandbox.root, ignore_errors=True)

    def _start_service(self) -> None:
        if (settings := self.sandbox.target.file.service) and not self.service:
            start = self._resources.launcher.watcher.execute if self.is_watched else execute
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

    def _launch(self, name: str, may_fork: bool) -> Connection:
        child = self._resources.launcher.start(self.sandbox, watched=self.is_watched, may_fork=may_fork)
        process = Connection(
            child, f"process {next(self._numbers)}", self.deadlines, self._resources.clock, self.patience
        )
        self.processes.append(process)
        self._running[name] = process
        return process

    def _remove(self, names: tuple[str, ...], how: str) -> list[Connection]:
        leaving = [self._running.pop(name) for name in names or list(self._running) if name in self._running]
        self.calls += [Call(process, how, {}, ended=time.monotonic()) for process in leaving]
        return leaving
