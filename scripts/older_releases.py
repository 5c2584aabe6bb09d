"""Starts each shipped target, or the named ones, at its releases of 4, 8 and 12 months before the pinned one."""

import shutil
import subprocess
import sys
import tempfile
from datetime import timedelta

from sessionspec.target import install, registry
from sessionspec.target.resolve import Target, resolve, shipped_names

AGES = [timedelta(days) for days in (122, 243, 365)]


def older_releases(target: Target) -> list[str]:
    """A package that is younger than an age gives its first release."""
    known = registry.releases(target)
    dated = {version: date for version in registry.finals(known) if (date := known[version])}
    pinned, first = dated[str(target.version)], next(iter(dated))
    found = ([first, *(version for version, date in dated.items() if date <= pinned - age)][-1] for age in AGES)
    return list(dict.fromkeys(found))


def is_judged(release: Target) -> bool:
    """Whether it installs, starts and gets verdicts, whatever they are."""
    was_there = install.is_installed(release)
    with tempfile.TemporaryDirectory() as out:
        options = ["--only", "HISTORY-1", "--quick", "--jobs", "1", "--out", out]
        command = [sys.executable, "-m", "sessionspec", "run", release.label, *options]
        ran = subprocess.run(command, capture_output=True, text=True)
    if not was_there:
        shutil.rmtree(install.folder(release), ignore_errors=True)  # together they take many gigabytes
    print(f"{release.label}: {f'NOT JUDGED  {ran.stderr[-600:]}' if ran.returncode > 1 else 'judged'}", flush=True)
    return ran.returncode <= 1


if __name__ == "__main__":
    targets = [target for target in map(resolve, sys.argv[1:] or shipped_names()) if target.file.install]
    results = [is_judged(target.at(version)) for target in targets for version in older_releases(target)]
    print(f"{results.count(True)} of {len(results)} releases were judged")
    sys.exit(not all(results))
