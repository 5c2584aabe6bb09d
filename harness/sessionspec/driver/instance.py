"""One store, with the adapter processes on it and the scripted model that they call."""

import itertools
import shutil
import time
from typing import Any

from sessionspec.driver.resources import Resources
from sessionspec.model.script import Script
from sessionspec.protocol.connection import Call, Connection
from sessionspec.protocol.schema import Json
from sessionspec.target.launch import Sandbox
from sessionspec.target.resolve import Target


class Instance:
    def __init__(self, resources: Resources, target: Target, turns_carry_tools: bool = False) -> None:
        self._resources = resources
        self.deadlines = target.file.deadlines
        self.script = Script(turns_carry_tools, target.file.model.summary, target.file.model.context)
        self.sandbox = Sandbox(target, resources.new_folder(), resources.server.mount(self.script), resources.scratch)
        self.sandbox.lay_out()
        self.processes: list[Connection] = []
        self.calls: list[Call] = []
        self.greeted: Json = {}
        """What the adapter last answered to `initialize`."""
        self.known_ids: set[str] = set()
        """Ids that some check on this store accounts for. Any other id in the list is a stray."""
        self.has_failed = False
        self._names: dict[str, Connection] = {}
        self._numbers = itertools.count(1)

    def process(self, name: str = "main") -> Connection:
        """The process in a name, which is started if there is none."""
        if name not in self._names or not self._names[name].alive:
            self.start(name)
        return self._names[name]

    def start(self, *names: str) -> None:
        """Starts a process in each name, and initializes them all at the same moment."""
        greeting = self.sandbox.greeting
        with self._resources.clock:
            started = [self._launch(name) for name in names]
            for call in [self.begin(process, "initialize", **greeting) for process in started]:
                self.greeted = call.result()

    def begin(self, process: Connection, method: str, **params: Any) -> Call:
        call = process.begin(method, **params)
        self.calls.append(call)
        return call

    def stop(self, *names: str) -> list[str]:
        """Shuts down the given names, or all. Returns the names of the processes that they left running."""
        return [name for process in self._vacate(names, "stop") for name in process.stop()]

    def kill(self, *names: str) -> None:
        for process in self._vacate(names, "kill"):
            process.kill()

    def close(self) -> None:
        for process in self.processes:
            process.kill()
        self._resources.server.unmount(self.script)
        shutil.rmtree(self.sandbox.root, ignore_errors=True)

    def _launch(self, name: str) -> Connection:
        child = self._resources.launcher.start(self.sandbox)
        process = Connection(child, f"process {next(self._numbers)}", self.deadlines, self._resources.clock)
        self.processes.append(process)
        self._names[name] = process
        return process

    def _vacate(self, names: tuple[str, ...], how: str) -> list[Connection]:
        leaving = [self._names.pop(name) for name in names or list(self._names) if name in self._names]
        self.calls += [Call(process, how, {}, ended=time.monotonic()) for process in leaving]
        return leaving
