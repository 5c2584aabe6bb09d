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
    """Whether it installs, starts and gets a verdict on a plain conversation, whichever that is."""
    was_there = install.is_installed(release)
    with tempfile.TemporaryDirectory() as out:
        options = ["--only", "HISTORY-1", "--quick", "--jobs", "1", "--out", out]
        command = [sys.executable, "-m", "sessionspec", "run", release.label, *options]
        ran = subprocess.run(command, capture_output=True, text=True)
    if not was_there:
        shutil.rmtree(install.folder(release), ignore_errors=True)  # together they take many gigabytes
    verdicts = {0: "passes", 1: ran.stdout.partition("\n  check:")[0]}
    print(f"{release.label}: {verdicts.get(ran.returncode, f'NOT JUDGED  {ran.stderr[-600:]}')}", flush=True)
    return ran.returncode in verdicts


if __name__ == "__main__":
    targets = [target for target in map(resolve, sys.argv[1:] or shipped_names()) if target.file.install]
    releases = [target.at(version) for target in targets for version in older_releases(target)]
    results = [is_judged(release) for release in releases if install.fits(release)]
    print("outside their adapter's range:", *(release.label for release in releases if not install.fits(release)))
    print(f"{results.count(True)} of {len(releases)} releases were judged")
    sys.exit(not results or not all(results))
