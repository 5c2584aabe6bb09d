"""Runs the `sessionspec` command as a user does, and looks for what it left behind."""

import contextlib
import json
import os
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

import psutil
import tomlkit

ROOT = Path(__file__).resolve().parents[1]
# Only a hung run gets here: no test depends on how long something takes.
PATIENCE = 300


@dataclass
class Ran:
    status: int
    stdout: str
    stderr: str
    out: Path
    tmp: Path
    folder: Path | None = None
    """Where it ran, if its own processes cannot be told by their TMPDIR."""

    @property
    def output(self):
        return self.stdout + self.stderr

    @property
    def report(self):
        """`report.json` as a dict, or None if there is none."""
        path = self.out / "report.json"
        return json.loads(path.read_bytes()) if path.exists() else None

    @property
    def verdicts(self):
        """By requirement id, without the deselected."""
        return {each["id"]: each["verdict"] for each in self.report["requirements"] if each["verdict"] != "deselected"}


def out_folder(folder, words):
    return Path(folder, words[words.index("--out") + 1] if "--out" in words else "sessionspec-out")


class Running:
    """`sessionspec WORDS`, started in `folder` with a TMPDIR of its own. `prefix` is a command that wraps it."""

    folder = None

    def __init__(self, folder, *words, env=None, prefix=(), **popen):
        words = [str(word) for word in words]
        self.tmp = Path(tempfile.mkdtemp(prefix="tmp-", dir=folder)).resolve()
        self.out = out_folder(folder, words)
        self.process = subprocess.Popen(
            [*prefix, sys.executable, "-m", "sessionspec", *words],
            cwd=folder,
            env={**os.environ, "TMPDIR": str(self.tmp), **(env or {})},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            encoding="utf-8",
            start_new_session=True,
            **popen,
        )

    def finish(self):
        try:
            stdout, stderr = self.process.communicate(timeout=PATIENCE)
        finally:
            self.process.kill()
        return Ran(self.process.returncode, stdout, stderr, self.out, self.tmp)


def sessionspec(folder, *words, **options):
    """Runs `sessionspec WORDS` in `folder` to its end, as in `sessionspec(tmp_path, "run", "--quick").verdicts`."""
    return Running(folder, *words, **options).finish()


def processes_of(run):
    """The live processes of a run. Each has a TMPDIR or a working folder within the run's own TMPDIR."""
    found = []
    for process in psutil.process_iter(["environ", "cwd", "status"]):
        places = [(process.info["environ"] or {}).get("TMPDIR"), process.info["cwd"]]
        within = any(Path(place).is_relative_to(run.tmp) for place in places if place)
        within |= run.folder is not None and process.info["cwd"] == str(run.folder)
        if within and process.info["status"] != psutil.STATUS_ZOMBIE:
            found.append(process)
    return found


def assert_nothing_left(run):
    """No process and no scratch folder."""
    left = []
    for process in processes_of(run):
        with contextlib.suppress(psutil.Error):
            left.append(process.cmdline())
            process.kill()
    assert left == []
    assert list(run.tmp.iterdir()) == []


def wait_until(condition, seconds=PATIENCE):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.02)


def bad_target(folder, kind, deadlines=None, **env):
    """Writes `folder/sessionspec.toml` for one of `bad_adapters/`."""
    adapter = {"command": [sys.executable, "-S", "-B", str(ROOT / "tests/bad_adapters" / f"{kind}.py")]}
    tables = {"adapter": adapter, "env": env, "deadlines": deadlines or {}}
    (folder / "sessionspec.toml").write_text(tomlkit.dumps(tables), "utf-8")
