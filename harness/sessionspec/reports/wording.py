"""What the formats say in the same words."""

from collections import Counter
from collections.abc import Iterable, Iterator

from sessionspec.reports.causes import causes
from sessionspec.reports.model import VERDICTS, Check, Generated, Judged, Report, Verdict, scenario_of
from sessionspec.text import count


def word(verdict: Verdict) -> str:
    return verdict.replace("_", " ")


def one_line(text: str) -> str:
    return " ".join(text.split())


def subject(report: Report) -> str:
    target, earlier = report.target, report.target.earlier
    after = f" after {earlier.name} {earlier.version}".removesuffix(" unknown") if earlier else ""
    return one_line(f"{target.name} {target.version}".removesuffix(" unknown") + after)


def state(report: Report) -> str:
    """The conclusion in a word or two."""
    return report.standing[1]


def tone(report: Report) -> Verdict:
    """The verdict whose colour the whole run takes."""
    if report.exit_status:
        return "fail" if report.exit_status == 1 else "error"
    return "known" if report.having("fail", "known") else "pass"


def scope(report: Report) -> str:
    """The options that narrowed the run, if any did. A profile is whole, and the conclusion names it."""
    shard = "--shard {}/{}".format(*report.shard) if report.shard else ""
    return "" if report.claimed and not shard else one_line(f"{report.selection} {shard}")


def notes(report: Report) -> Iterator[str]:
    """What makes a run prove less than it seems to, without changing its exit status."""
    if report.isolate and not report.isolated:
        yield "Isolation is off: the target file asks for it, but this system allows no network namespace."
    if report.slow:
        yield "The target counts as slow, so it got fewer kills, new stores and generated sequences."
    swept = [check.writes for each in report.requirements for check in each.checks if check.writes]
    if (tried := sum(tried for tried, _ in swept)) < (found := sum(found for _, found in swept)):
        yield f"Of {found} crash points and failing writes, {tried} were tried. --budget buys more."
    for each in report.having("pass", "known"):
        # After a failure, the scenario's later checks are not exercised either. That is no news.
        failed = {scenario_of(check.name) for check in each.checks if check.verdict == "known"}
        if idle := {scenario_of(check.name) for check in each.checks if check.verdict == "not_exercised"} - failed:
            yield f"{each.id} was not exercised in: {'; '.join(sorted(idle))}"


def tally(items: Iterable[Judged | Check]) -> dict[Verdict, int]:
    counted = Counter(item.verdict for item in items)
    return {verdict: counted[verdict] for verdict in VERDICTS if counted[verdict]}


def in_words(items: Iterable[Judged | Check]) -> str:
    """As in `1 fail, 60 pass, 9 unsupported`."""
    return ", ".join(f"{number} {word(verdict)}" for verdict, number in tally(items).items())


def by_area(report: Report, *totals: str) -> list[list[str]]:
    """A table of verdicts with its header: the areas that ran, then all requirements and all checks as `totals`."""
    rows = {area: tally(each) for area, each in report.by_area.items() if set(tally(each)) != {"deselected"}}
    rows |= zip(totals, [tally(report.requirements), dict(report.check_counts)], strict=True)
    present = [verdict for verdict in VERDICTS if any(verdict in row for row in rows.values())]
    body = ([name, *(str(row.get(verdict, "")) for verdict in present)] for name, row in rows.items())
    return [["Area", *map(word, present)], *body]


def generated(ran: Generated) -> str:
    steps = f"{count(sum(ran.operations.values()), 'operation')} of {count(len(ran.operations), 'kind')}"
    return f"{count(ran.sequences, 'sequence')}, {steps}, in {count(len(ran.pairs), 'pair')}"


def findings(report: Report) -> list[Judged]:
    """What ran and did not pass, with what decides the exit status first."""
    by_cause = [each for cause in causes(report) for each in (cause.lead, *cause.followers)]
    found = by_cause + report.having("error", "known", "not_exercised")
    return sorted(found, key=lambda each: (not report.blocks(each), VERDICTS.index(each.verdict)))


def leads(report: Report) -> dict[str, Judged]:
    """For each requirement whose failure probably follows from another's, that other."""
    return {each.id: cause.lead for cause in causes(report) for each in cause.followers}


def cause_count(report: Report) -> str:
    """Empty unless it is news."""
    failing, found = len(report.having("fail")), len(causes(report))
    return f"{failing} requirements fail, probably for {count(found, 'cause')}." if found < failing else ""


def conformance(report: Report) -> dict[str, str]:
    """For each profile that the run can tell of: `conforms`, or why not."""
    told = ((profile.title, report.shortfall(profile)) for profile in report.profiles)
    return {title: shortfall or "conforms" for title, shortfall in told if shortfall is not None}


def is_known(requirement: Judged) -> bool:
    return requirement.verdict == "known" or (requirement.verdict == "not_exercised" and requirement.may_go_unexercised)


def excuse(report: Report, requirement: Judged, outcome: Check | None = None) -> str:
    """Why a requirement, or a check of it, neither passed nor counts against the run."""
    verdict = outcome.verdict if outcome else requirement.verdict
    said = outcome or next((check for check in requirement.checks if check.verdict == verdict), None)
    if verdict == "known":
        return f"known: {requirement.known or 'expected to fail'}"
    if verdict == "fail":
        return f"a SHOULD fails: {said.message if said else requirement.title}"
    if verdict == "deselected" and not report.complete:
        return "not run"
    return f"{word(verdict)}: {said.message}" if said and said.message else word(verdict)
