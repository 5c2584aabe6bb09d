"""Crash points and upgrades, from the command line."""

import re

import pytest

from sessionspec.process.writes import why_unwatchable
from warm import sessionspec

pytestmark = pytest.mark.skipif(bool(why_unwatchable()), reason=str(why_unwatchable()))

TARGET = """
adapter = { python = "sessionspec_reference.mutants:MutableAdapter", preload = true }
slow = false
[options]
"""
ELSEWHERE = """
from pathlib import Path
from sessionspec_reference.adapter import Adapter

class Elsewhere(Adapter):
    def __init__(self, model):
        super().__init__(Path(__file__).parent, model, {})
"""


def failures(ran):
    checks = (check for requirement in ran.report["requirements"] for check in requirement["checks"])
    return [check["message"] for check in checks if check["verdict"] == "fail"]


def test_a_failure_names_its_write_and_reruns_exactly(tmp_path):
    words = ["run", "--fault", "file_is_rewritten_in_place", "--only", "CRASH-4", "--check", "of a turn"]
    first, second = (failures(sessionspec(tmp_path, *words))[0].partition(" to `")[0] for _ in range(2))
    assert re.fullmatch(r"killed before write \d+ of \d+ \(`write`", first)
    assert first == second


def test_a_store_outside_the_scratch_folders_is_unsupported(tmp_path):
    (tmp_path / "elsewhere.py").write_text(ELSEWHERE)
    (tmp_path / "sessionspec.toml").write_text('adapter.python = "elsewhere.py:Elsewhere"')
    ran = sessionspec(tmp_path, "run", "--only", "CRASH-4", "--check", "of a turn")
    assert (ran.status, ran.verdicts) == (2, {"CRASH-4": "unsupported"})


def test_a_case_with_no_session_before_the_action_is_told_so(tmp_path):
    step = 'Then a kill at any write does no harm when a session "A" with 1 turn'
    (tmp_path / "own.feature").write_text(f"Feature: Own\n@CRASH-4\nScenario: Empty store\n{step}\n")
    ran = sessionspec(tmp_path, "run", "--cases", "own.feature", "--only", "CRASH-4", "--check", "Empty store")
    (check,) = (check for requirement in ran.report["requirements"] for check in requirement["checks"])
    assert (check["verdict"], check["message"].split(", so ")[-1]) == ("error", "the scenario must make one first")


def test_an_upgrade_is_judged_on_the_new_release(tmp_path):
    fault = TARGET + 'fault = "migration_drops_titles"\n'
    (tmp_path / "old.toml").write_text(fault + "earlier = true")
    (tmp_path / "new.toml").write_text(fault)
    words = ["--only", "UPGRADE-1", "--check", "is renamed"]
    ran = sessionspec(tmp_path, "upgrade", "old.toml", "new.toml", *words)
    assert (ran.status, ran.verdicts) == (1, {"UPGRADE-1": "fail"})
    assert "sessionspec upgrade old.toml new.toml --only UPGRADE-1" in ran.stdout
    assert sessionspec(tmp_path, "upgrade", "old.toml", "old.toml", *words).verdicts == {"UPGRADE-1": "pass"}
    assert sessionspec(tmp_path, "run", "old.toml", *words).verdicts == {"UPGRADE-1": "unsupported"}
