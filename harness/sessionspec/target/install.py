"""Installs a target's Python or npm release into the per-user cache."""

import collections
import contextlib
import fcntl
import json
import os
import shutil
import signal
import subprocess
from collections.abc import Callable
from datetime import datetime, timedelta
from pathlib import Path
from typing import Any

from sessionspec import paths
from sessionspec.databases.kinds import KINDS
from sessionspec.databases.programs import install_programs
from sessionspec.errors import SetupError
from sessionspec.target import local, registry
from sessionspec.target.resolve import Target
from sessionspec.target.runtimes import Python, find_python, npm_environment, require_node
from sessionspec.text import digest, printable

InstallProgress = Callable[[str], None]

STAMP = ".installed"
SOURCES = ".sources"
"""The name of the file with the fingerprint of the local files that a release was installed from, if any."""
MARGIN = timedelta(days=1)
"""Slack after a release's date, since its packages do not all reach the registry at the same moment."""


def folder(target: Target) -> Path:
    """The cache folder that the target's release is installed in. Targets with the same packages share it."""
    return paths.cache() / "releases" / f"{target.version}-{digest(json.dumps(_recipe(target), sort_keys=True))}"


def is_installed(target: Target) -> bool:
    """Whether the release is installed, up to date and whole. A cache cleaner or a removed Python can break it."""
    if target.file.install is None:
        return True
    try:
        stamp, sources = folder(target) / STAMP, folder(target) / SOURCES
    except SetupError:
        return False  # installing it will say why
    if not stamp.exists() or (sources.read_text() if sources.exists() else "") != _fingerprint(_recipe(target)):
        return False
    names = os.fsdecode(stamp.read_bytes()).split("\0") + (["bin/python"] if target.file.install.pip else [])
    return all((stamp.parent / name).exists() for name in names)


def fits(target: Target) -> bool:
    """Whether the release is one that the adapter supports. Otherwise it would be blamed for the adapter's calls."""
    span = target.file.install and target.file.install.releases
    return not span or registry.is_within(str(target.version), span)


def stores_that_fit(target: Target) -> list[str]:
    """The names of its `[stores]` that have a range of releases of their own, with this release in it."""
    spans = {name: table.get("install", {}).get("releases") for name, table in target.file.stores.items()}
    return [name for name, span in spans.items() if span and registry.is_within(str(target.version), span)]


def install(target: Target, progress: InstallProgress, *, force: bool = False) -> None:
    """Installs the target's release, unless it is already whole and up to date. A failed install is removed."""
    wanted = target.file.install
    if wanted and not fits(target):
        hint = "".join(f". Try --store {name}" for name in stores_that_fit(target)[:1])
        raise SetupError(f"{target.label} is not among the releases that its adapter fits: {wanted.releases}{hint}")
    if target.earlier:
        install(target.earlier, progress, force=force)
    if target.file.database and target.file.database.kind:
        install_programs(KINDS[target.file.database.kind], progress)
    if wanted and (wanted.node or wanted.npm):
        require_node(target.label, wanted.node or "0")
    if not wanted or (is_installed(target) and not force):
        return
    home = folder(target)
    home.parent.mkdir(parents=True, exist_ok=True)
    with Path(f"{home}.lock").open("w") as lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            progress(f"waiting for another install of {target.label}")
            fcntl.flock(lock, fcntl.LOCK_EX)
        if is_installed(target) and not force:
            return
        progress(f"installing {target.label}")
        shutil.rmtree(home, ignore_errors=True)
        (home / "tmp").mkdir(parents=True)
        try:
            recipe = _recipe(target)
            if fingerprint := _fingerprint(recipe):
                (home / SOURCES).write_text(fingerprint)
            for command in _commands(target, recipe, _cutoff(target, progress) if "dated" in recipe else None):
                _run(command, home, lock.fileno(), progress, target.label)
            shutil.rmtree(home / "tmp")
            kept = filter(_must_stay, home.rglob("*"))
            (home / STAMP).write_bytes(b"\0".join(bytes(path.relative_to(home)) for path in kept))
        except BaseException:
            shutil.rmtree(home, ignore_errors=True)
            raise


def _must_stay(path: Path) -> bool:
    """npm runs no install scripts here, so a package may finish installing at its first start, and remove a marker."""
    is_marker = not (path.suffix or path.is_symlink() or os.access(path, os.X_OK))
    return path.exists() and not is_marker and "__pycache__" not in path.parts


def _recipe(target: Target) -> dict[str, Any]:
    assert target.file.install and target.version
    recipe: dict[str, Any] = target.file.install.model_dump(include={"pip", "npm", "npm_overrides"})
    # The pins may not suit another release, so that gets the dependencies that were current when it came out.
    if target.version == target.file.install.version:
        recipe["pip"] += target.file.install.pip_pins
    else:
        recipe["dated"] = True
    for companions in target.file.install.companions:
        if registry.is_within(target.version, companions.releases):
            recipe["pip"] += companions.pip
            recipe["npm"] += companions.npm
    python = _python(target).tag if recipe["pip"] else None
    return {**target.expand(recipe, {"version": target.version}), "python": python}


def _python(target: Target) -> Python:
    return find_python(target.label, target.file.install.python if target.file.install else None)


def _fingerprint(recipe: dict[str, Any]) -> str:
    return local.fingerprint([*recipe["pip"], *recipe["npm"], *recipe["npm_overrides"].values()])


def _cutoff(target: Target, progress: InstallProgress) -> datetime | None:
    with contextlib.suppress(SetupError):  # the installer may still reach the registry, or will report why not
        if date := registry.releases(target).get(str(target.version)):
            return date + MARGIN
    progress(f"the registry gives no date for {target.label}, so it gets today's dependencies")
    return None


def _commands(target: Target, recipe: dict[str, Any], cutoff: datetime | None) -> list[list[str]]:
    commands, home, until = [], folder(target), cutoff and cutoff.isoformat()
    if recipe["pip"]:
        commands.append([_python(target).path, "-I", "-m", "venv", str(home)])
        # Without -I, pip leaves out whatever it finds on the user's PYTHONPATH, which no target gets.
        pip = [str(home / "bin/python"), "-I", "-m", "pip", "install", "--no-input"]
        if (home / SOURCES).exists():
            pip.append("--no-cache-dir")  # pip keeps what it built from an archive under the archive's path
        commands += [[*pip, "pip>=26"], [*pip, f"--uploaded-prior-to={until}"]] if until else [pip]
        commands[-1] += recipe["pip"]
    if recipe["npm"]:
        (home / "package.json").write_text(json.dumps({"private": True, "overrides": recipe["npm_overrides"]}))
        quiet = ["--no-audit", "--no-fund", "--no-update-notifier", "--loglevel=http"]
        dated = [f"--before={until}"] if until else []
        commands.append(["npm", "install", "--ignore-scripts", "--save-exact", *quiet, *dated, *recipe["npm"]])
    return commands


def _run(command: list[str], home: Path, lock: int, progress: InstallProgress, label: str) -> None:
    env = npm_environment() if command[0] == "npm" else dict(os.environ)
    env["TMPDIR"] = str(home / "tmp")  # a killed installer does not remove its own temporary folders
    if not shutil.which(command[0], path=env.get("PATH")):
        raise SetupError(f"installing {label} needs {command[0]}, which is not on the PATH")
    last: collections.deque[str] = collections.deque(maxlen=8)
    # The installer inherits the lock, so no new install starts while one that outlived a killed harness still runs.
    with subprocess.Popen(
        command,
        cwd=home,
        env=env,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        errors="replace",
        pass_fds=[lock],
        start_new_session=True,
    ) as installer:
        try:
            for line in installer.stdout or ():
                last.append(printable(line.strip(), 300))
                progress(f"installing {label}: {last[-1]}")
        except BaseException:
            with contextlib.suppress(ProcessLookupError):
                os.killpg(installer.pid, signal.SIGKILL)
            installer.wait()
            raise
    if installer.returncode:
        raise SetupError("\n  ".join([f"could not install {label}:", *last]))
