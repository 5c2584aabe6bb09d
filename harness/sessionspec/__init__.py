"""An executable spec of the life cycle of AI-agent sessions, and the harness that runs it.

The names below are the public Python API, for writing steps, keywords and machines of your own.
"""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from sessionspec.driver.session import Session
    from sessionspec.driver.world import World
    from sessionspec.engines.keywords import Keywords
    from sessionspec.engines.machine import SessionMachine, needs
    from sessionspec.errors import CallFailed, NotExercised, NotFound, Refused, Violation
    from sessionspec.spec.machines import LifeCycle
    from sessionspec.vocabulary import Reach, action, check, claim, perform

__all__ = [
    "CallFailed",
    "Keywords",
    "LifeCycle",
    "NotExercised",
    "NotFound",
    "Reach",
    "Refused",
    "Session",
    "SessionMachine",
    "Violation",
    "World",
    "action",
    "check",
    "claim",
    "needs",
    "perform",
]

# Imported on first use: the pytest plugin loads this package in every pytest run.
_HOMES = ("errors", "vocabulary", "engines.keywords", "engines.machine", "spec.machines")


def __getattr__(name: str) -> Any:
    for home in _HOMES if name in __all__ else ():
        if found := getattr(importlib.import_module(f"{__name__}.{home}"), name, None):
            return found
    raise AttributeError(f"module 'sessionspec' has no attribute '{name}'")
