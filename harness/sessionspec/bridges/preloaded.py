"""Runs the commands of a `python -m MODULE` program in processes that are forked after its imports."""

import asyncio
import json
import os
import tempfile
import threading
import time
from collections.abc import Sequence
from pathlib import Path

from sessionspec import paths
from sessionspec.bridges.invocation import Ended
from sessionspec.process.forkserver import ForkServer
from sessionspec_adapter.program import ARGUMENTS

IMPORT_SECONDS = 3600  # the harness's own deadline for the call comes first


class Preloaded:
    def __init__(self, modules: Sequence[str], workspace: Path) -> None:
        self._modules, self._workspace = modules, workspace
        self._server: ForkServer | None = None
        self._starting = threading.Lock()

    async def __call__(self, words: Sequence[str], stdin: bytes, cwd: Path) -> Ended:
        return await asyncio.to_thread(self._run, words, stdin, cwd)

    def _run(self, words: Sequence[str], stdin: bytes, cwd: Path) -> Ended:
        python, _, *arguments = words
        with self._starting:
            command = [python, str(paths.WORKER), "program", ",".join(self._modules)]
            self._server = self._server or ForkServer(command, self._workspace, dict(os.environ), IMPORT_SECONDS)
        reading, writing = os.pipe()
        with tempfile.TemporaryFile() as given, os.fdopen(reading, "rb") as stdout, tempfile.TemporaryFile() as log:
            given.write(stdin)
            given.seek(0)
            with os.fdopen(writing, "wb"):
                spawn = self._server.fork(cwd, {ARGUMENTS: json.dumps(arguments)})
                _, poll = spawn((given.fileno(), writing, log.fileno()))
            said = stdout.read()
            while (status := poll()) is None:
                time.sleep(0.001)
            log.seek(0)
            return status, said, log.read()
