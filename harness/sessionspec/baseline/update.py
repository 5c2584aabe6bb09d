"""Writes a report's failures into a baseline, and keeps what people wrote there."""

import re
from pathlib import Path
from typing import Any

import tomlkit

from sessionspec.baseline.file import Baseline, Known, is_exercised, read_baseline
from sessionspec.documents import read_text
from sessionspec.errors import SetupError
from sessionspec.reports.model import Judged, Report

HEADER = "# Known failures. `sessionspec baseline` updates this file, and keeps the reasons and comments in it.\n"
# An entry begins with the comments right above its header.
_ENTRY = re.compile(r"^(?:[ \t]*#.*\n)*[ \t]*\[known\.", re.MULTILINE)


def update(path: Path, report: Report) -> Baseline:
    """What the report says nothing of stays as it is."""
    if not report.complete or report.having("error"):
        cause = "an error cannot be known" if report.complete else "the run ended early"
        raise SetupError(f"no baseline was written, since {cause}: {report.conclusion[1]}")
    old = read_baseline(path) if path.exists() else Baseline()
    text = read_text(path) if path.exists() else f"{HEADER}format = 1\n"
    # To tomlkit a comment belongs to the table before it, so each entry is edited as a document of its own.
    starts = [0, *(found.start() for found in _ENTRY.finditer(text))]
    parts = [tomlkit.parse(text[start:end]) for start, end in zip(starts, [*starts[1:], None], strict=True)]
    _set(parts[0], "target", report.target.name)
    _set(parts[0], "capabilities", report.target.capabilities)
    traits = parts[0].setdefault("traits", tomlkit.table())
    for name in [*traits, *report.target.traits]:
        _set(traits, name, report.target.traits.get(name))
    for requirement in report.requirements:
        before = old.known.get(requirement.id)
        entry = _entry(requirement, before, partial=bool(report.selection or report.shard))
        if entry and not before:
            parts.append(tomlkit.parse(f"[known.{requirement.id}]\n"))
        if entry != before:
            _replace(parts, requirement.id, entry)
    draft = path.with_name(f"{path.name}.partial")
    try:
        draft.write_text("\n\n".join(tomlkit.dumps(part).strip() for part in parts) + "\n", "utf-8")
        written = read_baseline(draft)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
    return written


def _entry(requirement: Judged, old: Known | None, *, partial: bool) -> Known | None:
    # In a report that was judged against a baseline, the failures that it lists have the verdict `known`.
    failing = ("fail", "known") if requirement.known else ("fail",)
    failed = [check for check in requirement.checks if check.verdict in failing]
    names = [name for name in old.checks if _may_still_fail(name, old, requirement, partial)] if old else []
    names += [check.name for check in failed if check.name not in names]
    if requirement.verdict == "deselected" or (old and not old.checks and not names and partial):
        return None if is_exercised(requirement) else old
    intermittent = bool(old and old.intermittent)
    unexercised = requirement.verdict == "not_exercised" or bool(old and old.not_exercised and intermittent)
    if not names and not unexercised:
        return None
    kinds = {check.kind for check in failed if check.kind}
    if old and names and (intermittent or set(names) - {check.name for check in failed if check.kind}):
        # A failure that this report does not show keeps its kind. Part of a run cannot say what an old entry's are.
        kinds = kinds.union(old.kinds) if old.kinds or not partial else set()
    said = next((check.message for check in requirement.checks if check.verdict == requirement.verdict), "")
    reason = old.reason if old else requirement.known or " ".join(said.split()) or requirement.title
    return Known(reason=reason, checks=names, kinds=sorted(kinds), intermittent=intermittent, not_exercised=unexercised)


def _may_still_fail(name: str, old: Known, requirement: Judged, partial: bool) -> bool:
    check = next((check for check in requirement.checks if check.name == name), None)
    if check is None:
        return partial  # or else it has been renamed or removed
    all_passed = check.verdict == requirement.verdict == "pass" and not partial and not old.intermittent
    return not (all_passed or old.has_lapsed(check, requirement))


def _replace(parts: list[Any], id: str, entry: Known | None) -> None:
    place, key = next((n, key) for n, part in enumerate(parts) for key in part.get("known", ()) if key.upper() == id)
    if entry:
        for name, value in entry:
            _set(parts[place]["known"][key], name, value)
    elif place:
        del parts[place]
    else:
        del parts[place]["known"][key]


def _set(table: Any, key: str, value: Any) -> None:
    """Edits in place, so that the comments on what stays do too. An empty value is left out."""
    if not value:
        table.pop(key, None)
    elif isinstance(value, list) and isinstance(table.get(key), list):
        for gone in [each for each in table[key] if each not in value]:
            table[key].remove(gone)
        table[key].extend(each for each in value if each not in list(table[key]))
    elif table.get(key) != value:
        table[key] = value
        if isinstance(value, list):
            table[key].multiline(key == "checks" or len(value) > 8)
