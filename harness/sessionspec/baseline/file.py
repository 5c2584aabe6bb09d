"""What a baseline holds, which failures it covers, and when it is stale."""

from collections.abc import Collection, Iterator
from pathlib import Path
from typing import Literal

from pydantic import field_validator

from sessionspec.documents import Table, read_toml
from sessionspec.protocol.declaration import CAPABILITIES
from sessionspec.reports.model import Check, Judged
from sessionspec.text import did_you_mean


class Known(Table):
    reason: str
    checks: list[str] = []
    intermittent: bool = False
    not_exercised: bool = False

    @field_validator("reason")
    @classmethod
    def _is_given(cls, reason: str) -> str:
        if not reason.strip():
            raise ValueError("every entry needs a reason")
        return reason

    def covers(self, check: Check) -> bool:
        """A race may show at any of the places from which its scenario is looked at."""
        if self.intermittent:
            return _scenario(check.name) in map(_scenario, self.checks)
        return check.name in self.checks


class Baseline(Table):
    format: Literal[1] = 1
    capabilities: list[str] = []
    known: dict[str, Known] = {}

    @field_validator("capabilities")
    @classmethod
    def _exist(cls, capabilities: list[str]) -> list[str]:
        for name in (name for name in capabilities if name not in CAPABILITIES):
            raise ValueError(f"unknown capability '{name}'. {did_you_mean(name, CAPABILITIES)}")
        return capabilities

    @field_validator("known")
    @classmethod
    def _ids_in_any_case(cls, known: dict[str, Known]) -> dict[str, Known]:
        upper = {id.upper(): entry for id, entry in known.items()}
        if len(upper) < len(known):
            raise ValueError("one id has two entries, which differ only in case")
        return upper

    def dropped(self, declared: Collection[str]) -> Iterator[str]:
        for capability in sorted(set(self.capabilities) - set(declared)):
            yield (
                f"capabilities: the adapter no longer declares '{capability}', so its checks no longer run. "
                "If that is meant, run `sessionspec baseline`."
            )

    def outdated(self, requirement: Judged, names: Collection[str] | None) -> Iterator[str]:
        """`names` are all the checks that the requirement has, where that is known."""
        entry = self.known.get(requirement.id)
        if entry is None:
            return
        if not entry.checks and not entry.not_exercised:
            yield f"known.{requirement.id}: it lists no checks, so it covers nothing. Run `sessionspec baseline`."
        for name in (name for name in entry.checks if names is not None and name not in names):
            yield f"known.{requirement.id}: there is no check '{name}'. {did_you_mean(name, names or ())}"
        for check in requirement.checks:
            # That generated sequences missed a bug does not show that it is gone.
            if (
                check.verdict == "pass"
                and entry.covers(check)
                and not entry.intermittent
                and check.engine != "hypothesis"
            ):
                yield f"known.{requirement.id}: '{check.name}' now passes. Remove it, or run `sessionspec baseline`."
        exercised = any(check.verdict == "pass" and check.engine == "behave" for check in requirement.checks)
        if entry.not_exercised and exercised and not entry.intermittent:
            yield f"known.{requirement.id}: it is now exercised. Remove the entry, or run `sessionspec baseline`."


def _scenario(name: str) -> str:
    return name.rpartition(" [")[0] if name.endswith("]") else name


def read_baseline(path: Path) -> Baseline:
    return read_toml(path, Baseline)
