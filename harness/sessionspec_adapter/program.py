"""Imports a program's modules once, then runs it as `python -m` would in each process that is forked from here."""

from __future__ import annotations

import importlib
import json
import os
import runpy
import sys

from sessionspec_adapter.forkserver import wait_to_be_forked

ARGUMENTS = "SESSIONSPEC_ARGUMENTS"


def serve(modules: list[str]) -> None:
    for module in modules:
        importlib.import_module(module)
    wait_to_be_forked()
    sys.argv[:] = json.loads(os.environ.pop(ARGUMENTS))
    runpy.run_module(sys.argv[0], run_name="__main__", alter_sys=True)
