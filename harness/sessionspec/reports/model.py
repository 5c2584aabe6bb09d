"""`report.json`. Every other report is made from this alone. All its text has been through `printable`."""

import json
from collections import Counter
from collections.abc import Iterable
from pathlib import Path
from typing import Any, Literal, get_args

from pydantic import BaseModel, ConfigDict, field_validator

from sessionspec.documents import read_text, validate
from sessionspec.errors import SetupError
from sessionspec.protocol.declaration import CAPABILITIES
from sessionspec.text import printable

Verdict = Literal["error", "fail", "known", "pass", "not_exercised", "unsupported", "deselected"]
VERDICTS: tuple[Verdict, ...] = get_args(Verdict)


def first_of(verdicts: Iterable[Verdict]) -> Verdict:
    return min(verdicts, key=VERDICTS.index, default="deselected")


def _printable_throughout(value: Any) -> Any:
    if isinstance(value, list):
        return [_printable_throughout(each) for each in value]
    if isinstance(value, dict):
        return {printable(key): _printable_throughout(each) for key, each in value.items()}
    return printable(value) if isinstance(value, str) else value


class Value(BaseModel):
    model_config = ConfigDict(frozen=True, defer_build=True, allow_inf_nan=False)

    @field_validator("*")
    @classmethod
    def _is_printable(cls, value: Any) -> Any:
        """Also in a report that somebody else wrote."""
        return _printable_throughout(value)


class CallRecord(Value):
    process: str
    method: str
    """A protocol method, or `stop` or `kill`."""
    params: str
    answer: str
    failed: bool
    started: float
    ended: float | None


class RequestRecord(Value):
    at: float
    path: str
    side: bool
    actions: list[str]
    messages: list[str]


class Evidence(Value):
    expected: list[str] = []
    observed: list[str] = []
    calls: str = ""
    timeline: list[CallRecord] = []
    requests: list[RequestRecord] = []
    logs: dict[str, str] = {}
    counterexample: str | None = None
    """A feature file."""


class Outcome(Value):
    verdict: Verdict
    message: str = ""
    kind: str = ""
    """Of the violation, where the verdict is `fail` or `known`."""
    lacks: list[str] = []
    evidence: Evidence | None = None


class Check(Outcome):
    engine: Literal["behave", "robot", "hypothesis"]
    name: str
    seconds: float = 0.0


class Judged(Value):
    """A requirement, with its checks."""

    id: str
    level: Literal["MUST", "SHOULD"]
    verdict: Verdict
    title: str = ""
    reason: str = ""
    sources: list[str] = []
    checks: list[Check] = []
    known: str | None = None
    """The reason that the baseline gives."""
    may_go_unexercised: bool = False
    rerun: str = ""

    @property
    def area(self) -> str:
        return self.id.rpartition("-")[0]


class TargetRecord(Value):
    name: str
    version: str
    label: str = ""
    """How the user named it."""
    capabilities: list[str] = []
    traits: dict[str, Any] = {}


class Generated(Value):
    """What a machine ran: each operation, and each pair of one operation after another, with how often."""

    machine: str
    sequences: int
    operations: dict[str, int]
    pairs: dict[str, int]


class Report(Value):
    format: Literal[1] = 1
    spec: str
    target: TargetRecord
    seed: int
    seconds: float = 0.0
    target_seconds: float = 0.0
    complete: bool = True
    error: str | None = None
    """Why the run ended early."""
    isolated: bool = False
    strict: bool = False
    shard: tuple[int, int] | None = None
    selection: str = ""
    """The options that chose the checks, which all shards of a run must share."""
    stale: list[str] = []
    """What no longer holds of the baseline."""
    generated: list[Generated] = []
    requirements: list[Judged]

    def having(self, *verdicts: Verdict) -> list[Judged]:
        return [requirement for requirement in self.requirements if requirement.verdict in verdicts]

    def counts(self, requirement: Judged) -> bool:
        """Whether it can decide the exit status."""
        return self.strict or requirement.level == "MUST"

    def blocks(self, requirement: Judged) -> bool:
        """Whether it alone would keep the exit status from being 0."""
        unexercised = requirement.verdict == "not_exercised" and not requirement.may_go_unexercised
        failed = self.counts(requirement) and (requirement.verdict == "fail" or unexercised)
        return failed or requirement.verdict == "error"

    @property
    def by_area(self) -> dict[str, list[Judged]]:
        areas: dict[str, list[Judged]] = {}
        for requirement in self.requirements:
            areas.setdefault(requirement.area, []).append(requirement)
        return areas

    @property
    def check_counts(self) -> Counter[Verdict]:
        return Counter(check.verdict for requirement in self.requirements for check in requirement.checks)

    @property
    def unlocks(self) -> dict[str, int]:
        """For each undeclared capability, how many unsupported requirements it alone would give a check."""
        unlocked: Counter[str] = Counter()
        for requirement in self.having("unsupported"):
            single = (check.lacks[0] for check in requirement.checks if len(check.lacks) == 1)
            unlocked.update({name for need in single for name in need.split("|") if name in CAPABILITIES})
        return dict(sorted(unlocked.items(), key=lambda pair: (-pair[1], pair[0])))

    @property
    def conclusion(self) -> tuple[int, str]:
        """The exit status, and the reason for it."""
        failed = [each.id for each in self.having("fail") if self.counts(each)]
        unexercised = [
            each.id for each in self.having("not_exercised") if self.counts(each) and not each.may_go_unexercised
        ]
        if not self.complete:
            return 2, f"incomplete: {self.error}"
        if errors := [each.id for each in self.having("error")]:
            return 2, f"the adapter or the harness broke in {', '.join(errors)}"
        if failed:
            return 1, f"failed: {', '.join(failed)}"
        if self.stale:
            return 1, "the baseline is stale"
        if unexercised:
            return 2, f"not exercised, and not in the baseline: {', '.join(unexercised)}"
        if not self.shard and not self.having("pass") and not self.check_counts["pass"]:
            return 2, "nothing passed"
        return 0, "no new failure" if self.having("known", "fail") else "passed"

    @property
    def exit_status(self) -> int:
        return self.conclusion[0]


def read_report(path: Path) -> Report:
    """From a `report.json`, or from the folder that has one."""
    path = path / "report.json" if path.is_dir() else path
    try:
        return validate(path, json.loads(read_text(path)), Report)
    except (ValueError, RecursionError) as error:
        raise SetupError(f"{path} is not a JSON report: {error}") from None
