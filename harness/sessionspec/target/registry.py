"""Asks the package registry which releases a target has, and when each came out."""

import functools
import json
import os
import subprocess
import sys
from datetime import datetime

from packaging.requirements import InvalidRequirement, Requirement
from packaging.specifiers import SpecifierSet
from packaging.version import InvalidVersion, Version

from sessionspec.errors import SetupError
from sessionspec.target.node import npm_environment
from sessionspec.target.resolve import Target

Releases = dict[str, datetime | None]
"""Each version, with its date where the registry gives one."""


def releases(target: Target) -> Releases:
    """Of the first package that `[install]` asks for in `${version}`."""
    install = target.file.install
    for spec in (spec for spec in (install.pip if install else ()) if "${version}" in spec):
        try:
            return _on_pypi(Requirement(spec.replace("${version}", "0")).name)
        except InvalidRequirement:
            break
    for spec in (spec for spec in (install.npm if install else ()) if spec.endswith("@${version}")):
        return _on_npm(spec.removesuffix("@${version}"))
    raise SetupError(f"{target.label} installs no package of a registry by ${{version}}, so its releases are unknown")


def parse(version: str) -> Version | None:
    try:
        return Version(version)
    except InvalidVersion:
        return None


def is_within(version: str, span: str) -> bool:
    """Previews count, and a version that cannot be ordered is in no range."""
    return (parsed := parse(version)) is not None and SpecifierSet(span).contains(parsed, prereleases=True)


def finals(found: Releases) -> list[str]:
    """Oldest first, without previews and without builds that are named like `1.2.3-linux-x64`."""
    return sorted((each for each in found if (version := parse(each)) and not version.is_prerelease), key=Version)


@functools.cache
def _on_pypi(name: str) -> Releases:
    import pypi_simple

    configured = [sys.executable, "-m", "pip", "config", "get", "global.index-url"]
    index = os.environ.get("PIP_INDEX_URL") or subprocess.run(configured, capture_output=True, text=True).stdout.strip()
    try:
        with pypi_simple.PyPISimple(index or pypi_simple.PYPI_SIMPLE_ENDPOINT) as client:
            files = client.get_project_page(name, timeout=60).packages
    except (OSError, pypi_simple.NoSuchProjectError, pypi_simple.UnsupportedContentTypeError) as error:
        raise SetupError(f"cannot list the releases of {name}: {error}") from None
    # The first file of a release dates it. A wheel for a newer Python may follow months later.
    newest_first = sorted(files, key=lambda file: str(file.upload_time), reverse=True)
    return {file.version: file.upload_time for file in newest_first if file.version}


@functools.cache
def _on_npm(name: str) -> Releases:
    command = ["npm", "view", "--json", "--no-update-notifier", "--", name, "name", "versions", "time"]
    asked = subprocess.run(command, capture_output=True, text=True, env=npm_environment())
    if asked.returncode or not asked.stdout.strip():
        raise SetupError(f"cannot list the releases of {name}: {asked.stderr.strip()[:300]}")
    found = json.loads(asked.stdout)
    dates = {version: datetime.fromisoformat(date) for version, date in found.get("time", {}).items()}
    return {version: dates.get(version) for version in found["versions"]}
