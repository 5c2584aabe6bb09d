"""Writes a report's failures into a baseline, and keeps what people wrote there."""

import re
from pathlib import Path
from typing import Any

import tomlkit

from sessionspec.baseline.file import Baseline, Known, read_baseline
from sessionspec.documents import read_text
from sessionspec.errors import SetupError
from sessionspec.reports.model import Judged, Report

HEADER = "# Known failures. `sessionspec baseline` updates this file, and keeps the reasons and comments in it.\n"
# An entry begins with the comments right above its header.
_ENTRY = re.compile(r"^(?:[ \t]*#.*\n)*[ \t]*\[known\.", re.MULTILINE)


def update(path: Path, report: Report) -> Baseline:
    """What the report says nothing of stays as it is."""
    if not report.complete or report.having("error"):
        raise SetupError(f"no baseline was written, since an error cannot be known: {report.conclusion[1]}")
    old = read_baseline(path) if path.exists() else Baseline()
    text = read_text(path) if path.exists() else f"{HEADER}format = 1\n"
    # To tomlkit a comment belongs to the table before it, so each entry is edited as a document of its own.
    starts = [0, *(found.start() for found in _ENTRY.finditer(text))]
    parts = [tomlkit.parse(text[start:end]) for start, end in zip(starts, [*starts[1:], None], strict=True)]
    _set_list(parts[0], "capabilities", report.target.capabilities)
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
        return (
            None if any(check.verdict == "pass" and check.engine == "behave" for check in requirement.checks) else old
        )
    intermittent = bool(old and old.intermittent)
    unexercised = requirement.verdict == "not_exercised" and not names
    unexercised |= bool(old and old.not_exercised and intermittent)
    if not names and not unexercised:
        return None
    said = next((check.message for check in requirement.checks if check.verdict == requirement.verdict), "")
    reason = old.reason if old else requirement.known or " ".join(said.split()) or requirement.title
    return Known(reason=reason, checks=names, intermittent=intermittent, not_exercised=unexercised)


def _may_still_fail(name: str, old: Known, requirement: Judged, partial: bool) -> bool:
    check = next((check for check in requirement.checks if check.name == name), None)
    if check is None:
        return partial  # or else it has been renamed or removed
    if check.verdict == "pass" and not old.intermittent:
        return check.engine == "hypothesis" and (partial or requirement.verdict != "pass")
    return check.verdict != "unsupported"


def _replace(parts: list[Any], id: str, entry: Known | None) -> None:
    place, key = next((n, key) for n, part in enumerate(parts) for key in part.get("known", ()) if key.upper() == id)
    tables = parts[place]["known"]
    if entry is None:
        if place:
            del parts[place]
        else:
            del tables[key]
        return
    tables[key].setdefault("reason", entry.reason)
    if entry.checks:
        _set_list(tables[key], "checks", entry.checks)
    else:
        tables[key].pop("checks", None)
    if entry.not_exercised:
        tables[key]["not_exercised"] = True
    else:
        tables[key].pop("not_exercised", None)


def _set_list(table: Any, key: str, values: list[str]) -> None:
    """In place, so that comments on the items that stay do too."""
    if key not in table:
        table[key] = values
        table[key].multiline(key == "checks" or len(values) > 8)
    for gone in [value for value in table[key] if value not in values]:
        table[key].remove(gone)
    table[key].extend(value for value in values if value not in list(table[key]))
