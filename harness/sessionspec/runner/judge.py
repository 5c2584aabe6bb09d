"""Turns the checks that ran into verdicts on requirements."""

import itertools
import shlex
from collections.abc import Iterable, Iterator, Sequence

from sessionspec.baseline.file import Baseline, Known
from sessionspec.engines.rechecks import RECHECKS, check_name
from sessionspec.reports.model import VERDICTS, Check, Judged, first_of
from sessionspec.requirements import AREAS, Item, area_of
from sessionspec.runner import plan
from sessionspec.runner.job import Results
from sessionspec.runner.settings import Settings
from sessionspec.spec.catalogue import Catalogue
from sessionspec.target.resolve import Target
from sessionspec.text import did_you_mean, printable

Made = tuple[Item, list[Check]]


def judge(
    catalogue: Catalogue, results: Results, baseline: Baseline, target: Target, settings: Settings
) -> list[Judged]:
    made: dict[str, dict[Item, list[Check]]] = {id: {} for id in catalogue.requirements}
    for place, id, check in sorted(results.checks, key=lambda each: each[0]):
        made[id].setdefault(catalogue.items[place], []).append(check)
    for id in (id for id in plan.choose(catalogue, target, settings)[1] if not made[id]):
        made[id] = _fruitless_machines(catalogue, results, id)
    judged = []
    for id, requirement in catalogue.requirements.items():
        entry = baseline.known.get(id)
        expected = (_as_expected(item, checks, settings) for item, checks in made[id].items())
        checks = [_known(check, entry) for check in _one_per_trigger(expected)]
        judged.append(
            Judged(
                id=id,
                level=requirement.level,
                verdict=first_of(check.verdict for check in checks),
                title=printable(requirement.title),
                reason=printable(requirement.reason),
                sources=[printable(source) for source in requirement.sources],
                checks=checks,
                known=printable(entry.reason) if entry else None,
                may_go_unexercised=entry is not None,
                rerun=printable(_rerun(id, target, settings, known=entry is not None)),
            )
        )
    return judged


def staleness(
    baseline: Baseline, catalogue: Catalogue, judged: Sequence[Judged], capabilities: list[str], all_loaded: bool
) -> Iterator[str]:
    """Without `all_loaded`, an id or a name that is unknown may belong to an engine that was left out."""
    for id in baseline.known:
        if id not in catalogue.requirements and (all_loaded or area_of(id) in AREAS):
            yield f"known.{id}: there is no such requirement. {did_you_mean(id, catalogue.requirements)}"
    yield from baseline.dropped(capabilities)
    for requirement in judged:
        items = (item for item in catalogue.items if requirement.id in item.requirements)
        names = [
            check_name(item, recheck) for item in items for recheck in (None, *(RECHECKS if item.has_claims else ()))
        ]
        yield from baseline.outdated(requirement, names if all_loaded else None)


def _fruitless_machines(catalogue: Catalogue, results: Results, id: str) -> dict[Item, list[Check]]:
    """A requirement that has machines alone was not exercised if they all ran and none got as far as judging it."""
    ran = {generated.machine for generated in results.generated}
    items = [item for item in catalogue.items if id in item.requirements]
    if not all(item.engine == "hypothesis" and item.name in ran for item in items):
        return {}
    message = "no generated sequence got as far as a claim or a check of it. Give the machine more time with --budget."
    return {
        item: [Check(engine=item.engine, name=item.name, verdict="not_exercised", message=message)] for item in items
    }


def _as_expected(item: Item, checks: list[Check], settings: Settings) -> Made:
    """Only a violation satisfies the mark of an expected failure, and a pass fails it."""
    if not item.expected_to_fail:
        return item, checks
    worst = min(checks, key=lambda check: VERDICTS.index(check.verdict))
    changes = {
        "fail": {"verdict": "known"},
        "pass": {"verdict": "fail", "message": "it is marked as an expected failure, but it passes. Remove the mark."},
    }
    if settings.quick and item.has_claims:
        changes["pass"] = {
            "verdict": "deselected",
            "message": "it may only fail from a process that --quick leaves out",
        }
    return item, [worst.model_copy(update={"name": item.name, **changes.get(worst.verdict, {})})]


def _one_per_trigger(made: Iterable[Made]) -> Iterator[Check]:
    """Of alternative triggers, those that fired count. If none did, one stands for them all."""
    for _, group in itertools.groupby(made, key=lambda each: each[0].group or each[0]):
        alternatives = [checks for _, checks in group]
        fired = [checks for checks in alternatives if checks[0].verdict not in ("not_exercised", "unsupported")]
        for checks in fired or [min(alternatives, key=lambda checks: VERDICTS.index(checks[0].verdict))]:
            yield from checks


def _known(check: Check, entry: Known | None) -> Check:
    if entry and check.verdict == "fail" and entry.covers(check):
        return check.model_copy(update={"verdict": "known"})
    return check


def _rerun(id: str, target: Target, settings: Settings, known: bool) -> str:
    options = ["--only", id, "--seed", str(settings.seed)]
    options += ["--no-baseline"] if known or settings.no_baseline or settings.baseline else []
    options += [word for folder in settings.cases for word in ("--cases", str(folder))]
    options += ["--budget", f"{settings.budget:g}s"] if settings.budget else []
    words = [*options, *target.words] if target.words[0] == "--" else [*target.words, *options]
    return shlex.join(["sessionspec", "run", *words])
