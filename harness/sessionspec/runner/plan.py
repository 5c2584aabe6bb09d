"""Chooses a run's checks, and packs them into tasks."""

from collections.abc import Iterable
from dataclasses import dataclass

from sessionspec.driver.driver import Survey
from sessionspec.errors import SetupError
from sessionspec.requirements import SPEC_VERSION, Item
from sessionspec.runner.settings import Settings
from sessionspec.spec import profiles
from sessionspec.spec.catalogue import Catalogue
from sessionspec.target.resolve import Target
from sessionspec.text import did_you_mean, version_key
from sessionspec.vocabulary import Reach

BATCH_WHERE_SLOW, BATCH = 20, 8


@dataclass(frozen=True)
class Task:
    """What one job does at a time: a batch of scenarios, the Robot tests, or a machine."""

    target: Target
    survey: Survey
    settings: Settings
    items: tuple[int, ...]
    """Places in the catalogue, which every job has."""
    wanted: frozenset[str]
    seconds: float | None = None
    """The share of `--budget` of a machine, or of a scenario that tries write after write."""
    known: frozenset[str] = frozenset()
    """The requirements under which the baseline lists that machine."""
    until_failure: bool = False
    """Then its items run one at a time, and those after the first that fails do not."""


def choose(catalogue: Catalogue, target: Target, settings: Settings) -> tuple[list[Item], frozenset[str]]:
    """The items of this run or shard, and the ids of the requirements that they are to judge."""
    pinned = version_key(target.file.spec or SPEC_VERSION)
    if pinned > version_key(SPEC_VERSION):
        raise SetupError(f"{target.label} asks for spec {target.file.spec}, and this release has {SPEC_VERSION}")
    if settings.profile and pinned < version_key(profiles.SINCE):
        raise SetupError(f"--profile: {target.label} asks for spec {target.file.spec}, which has no profiles")
    only = settings.profile.requirements if settings.profile else settings.only
    named = catalogue.select(only) if only else catalogue.requirements
    # A case of the user's own may be older than the shipped requirement whose id it has.
    cited = {id for item in catalogue.own for id in item.requirements if version_key(item.since) <= pinned}
    wanted = frozenset(id for id in named if id in cited or version_key(catalogue.requirements[id].since) <= pinned)
    items = [
        item
        for item in catalogue.items
        if not wanted.isdisjoint(item.requirements)
        and item.engine in settings.active_engines
        and settings.check.partition(" [")[0].lower() in item.name.lower()  # without `[after a kill]` and the like
        and version_key(item.since) <= pinned
        and (item.reach is Reach.SESSIONS or not settings.quick)
    ]
    if settings.check and not items:
        names = [item.name for item in catalogue.items if not wanted.isdisjoint(item.requirements)]
        raise SetupError(f"--check: no check of this run is named so. {did_you_mean(settings.check, names)}")
    if settings.cases and not only and not settings.check and catalogue.own.isdisjoint(items):
        raise SetupError("--cases: none of them would run. Do --quick, --engine or the target's spec leave them out?")
    if settings.shard:
        # A requirement's scenarios and stories stay together, so that a shard can judge it.
        keys = list(dict.fromkeys(map(_shard_key, items)))
        mine = keys[settings.shard[0] - 1 :: settings.shard[1]]
        items = [item for item in items if _shard_key(item) in mine]
    return items, wanted


def _shard_key(item: Item) -> str:
    return item.where if item.engine == "hypothesis" else item.requirements[0]


def pack(items: Iterable[Item], survey: Survey) -> list[list[Item]]:
    """Longest first, so that the jobs end together."""
    items = list(items)
    machines = sorted((item for item in items if item.engine == "hypothesis"), key=lambda item: -machine_size(item))
    groups = [[item for item in items if item.engine == "robot"], *([machine] for machine in machines)]
    for reach in sorted(Reach, reverse=True):
        scenarios = [item for item in items if item.engine == "behave" and item.reach is reach]
        size = 1 if reach >= Reach.STORE else BATCH_WHERE_SLOW if survey.is_slow else BATCH
        groups += [scenarios[start : start + size] for start in range(0, len(scenarios), size)]
    return list(filter(None, groups))


def machine_size(item: Item) -> int:
    return int(item.body.examples * item.body.steps)
