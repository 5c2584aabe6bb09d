"""Installs a target's Python or npm release into the per-user cache."""

import collections
import contextlib
import fcntl
import json
import os
import shutil
import signal
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

from sessionspec import paths
from sessionspec.errors import SetupError
from sessionspec.target.placeholders import expand
from sessionspec.target.resolve import Target
from sessionspec.text import digest, printable, version_key

Progress = Callable[[str], None]

STAMP = ".installed"
_GET_NODE = "Install it from nodejs.org or with your package manager, or set SESSIONSPEC_NODE to its path."


def folder(target: Target) -> Path:
    """Where the release lives. Targets that install the same packages share it."""
    return paths.cache() / "releases" / f"{target.version}-{digest(json.dumps(_recipe(target), sort_keys=True))}"


def is_installed(target: Target) -> bool:
    """The stamp lists what was installed. A cache cleaner, or the removal of its Python, can break a release later."""
    if target.file.install is None or not (stamp := folder(target) / STAMP).exists():
        return target.file.install is None
    names = os.fsdecode(stamp.read_bytes()).split("\0") + ["bin/python"] * bool(target.file.install.pip)
    return all((stamp.parent / name).exists() for name in names)


def find_node() -> str | None:
    found = shutil.which(os.environ.get("SESSIONSPEC_NODE") or "node")
    return found and str(Path(found).absolute())


def install(target: Target, progress: Progress, *, force: bool = False) -> None:
    """Does nothing if the release is there and whole. An install that does not finish is removed."""
    if target.file.install and (target.file.install.node or target.file.install.npm):
        _require_node(target.label, target.file.install.node or "0")
    if not target.file.install or (is_installed(target) and not force):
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
            for command in _commands(_recipe(target), home):
                _run(command, home, lock.fileno(), progress, target.label)
            shutil.rmtree(home / "tmp")
            kept = (path for path in home.rglob("*") if path.exists() and "__pycache__" not in path.parts)
            (home / STAMP).write_bytes(b"\0".join(bytes(path.relative_to(home)) for path in kept))
        except BaseException:
            shutil.rmtree(home, ignore_errors=True)
            raise


def _recipe(target: Target) -> dict[str, Any]:
    assert target.file.install and target.version
    recipe: dict[str, Any] = target.file.install.model_dump(include={"pip", "npm", "npm_overrides"})
    # Another release may not get along with these.
    if target.version == target.file.install.version:
        recipe["pip"] += target.file.install.pip_pins
    python = sys.implementation.cache_tag if recipe["pip"] else None
    try:
        return {**expand(recipe, {"version": target.version, "here": str(target.here)}), "python": python}
    except SetupError as error:
        raise SetupError(f"{target.label}: install: {error}") from None


def _commands(recipe: dict[str, Any], home: Path) -> list[list[str]]:
    commands = []
    if recipe["pip"]:
        commands.append([sys.executable, "-I", "-m", "venv", str(home)])
        # Without -I, pip leaves out whatever it finds on the user's PYTHONPATH, which no target gets.
        commands.append([str(home / "bin/python"), "-I", "-m", "pip", "install", "--no-input", *recipe["pip"]])
    if recipe["npm"]:
        (home / "package.json").write_text(json.dumps({"private": True, "overrides": recipe["npm_overrides"]}))
        quiet = ["--no-audit", "--no-fund", "--no-update-notifier", "--loglevel=http"]
        commands.append(["npm", "install", "--ignore-scripts", "--save-exact", *quiet, *recipe["npm"]])
    return commands


def _run(command: list[str], home: Path, lock: int, progress: Progress, label: str) -> None:
    env = {**os.environ, "TMPDIR": str(home / "tmp")}  # a killed installer does not remove its own temporary folders
    if command[0] == "npm":
        env["PATH"] = f"{Path(find_node() or '').parent}{os.pathsep}{env.get('PATH', '')}"
    if not shutil.which(command[0], path=env.get("PATH")):
        raise SetupError(f"installing {label} needs {command[0]}, which is not on the PATH")
    last: collections.deque[str] = collections.deque(maxlen=8)
    # The installer inherits the lock, so nobody starts over beside one that outlived a killed harness.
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


def _require_node(label: str, minimum: str) -> None:
    wanted = "Node.js" if minimum == "0" else f"Node.js {minimum} or later"
    node = find_node()
    if node is None:
        named = os.environ.get("SESSIONSPEC_NODE")
        where = f"at {named}, which SESSIONSPEC_NODE names" if named else "on the PATH"
        raise SetupError(f"{label} needs {wanted}, and there is none {where}. {_GET_NODE}")
    found = subprocess.run([node, "--version"], capture_output=True, errors="replace").stdout.strip().lstrip("v")
    if version_key(found) < version_key(minimum):
        raise SetupError(f"{label} needs {wanted}, but {node} is {found or 'of no known version'}. {_GET_NODE}")
