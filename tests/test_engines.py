"""Each engine, on its own, catches the five founding regressions."""

import os
import subprocess
import sys

import pytest

from running import ROOT, sessionspec
from sessionspec.reports.model import read_report
from stores import write_cases, write_store

HEADLINES = [
    ("create_twice", "CREATE-1", "which no operation reported"),
    ("markdown_export_mutates", "EXPORT-1", "the history of"),
    ("backend_id_asked_once", "BACKEND-2", "reports null"),
    ("store_keeps_the_old_id", "ROTATE-1", "last reported id"),
    ("announce_prompt_persists", "INTERNAL-1", "holds a control prompt"),
]
OBSERVATIONS = {"initialize", "list", "get", "info", "open", "history", "delivery", "stop", "kill"}


def first_failure(ran, id):
    (requirement,) = [each for each in read_report(ran.out).requirements if each.id == id]
    assert (ran.status, requirement.verdict) == (1, "fail"), ran.output
    return next(check for check in requirement.checks if check.verdict == "fail")


@pytest.mark.parametrize(("fault", "id", "complaint"), HEADLINES)
@pytest.mark.parametrize("engine", ["behave", "robot"])
def test_an_engine_catches_a_headline_fault(tmp_path, engine, fault, id, complaint):
    quick = ["--quick"] * (engine == "behave")
    ran = sessionspec(tmp_path, "run", "--fault", fault, "--only", id, "--engine", engine, "--jobs", 1, *quick)
    failure = first_failure(ran, id)
    assert failure.engine == engine
    assert complaint in failure.message
    assert f"rerun:   sessionspec run reference --fault {fault} --only {id} --seed 0" in ran.stdout


@pytest.mark.parametrize(("fault", "id", "complaint"), HEADLINES)
def test_a_machine_shrinks_a_headline_fault_into_a_case(tmp_path, fault, id, complaint):
    focused = {"EXPORT": "reads", "BACKEND": "bindings", "ROTATE": "compactions"}.get(id.split("-")[0], "")
    selection = ["--only", id, "--engine", "hypothesis", "--check", f"Generated {focused}", "--jobs", 1]
    failure = first_failure(sessionspec(tmp_path, "run", "--fault", fault, *selection), id)
    assert complaint in failure.message
    assert len([call for call in failure.evidence.timeline if call.method not in OBSERVATIONS]) <= 8

    case = ["--cases", "sessionspec-out/counterexamples", "--only", f"CASE-{id}", "--engine", "behave", "--out", "case"]
    assert sessionspec(tmp_path, "run", "--fault", fault, *case).verdicts == {f"CASE-{id}": "fail"}
    assert sessionspec(tmp_path, "run", *case).verdicts == {f"CASE-{id}": "pass"}


PLAIN = {
    "behave": ["behave", "--tags=@CREATE-1", "features/create.feature"],
    "robot": ["robot", "--include=CREATE-1", "--output=NONE", "--log=NONE", "--report=NONE", "robot/"],
    "pytest": ["pytest", "-p", "no:cacheprovider", "properties/test_create.py"],
}


@pytest.mark.parametrize("tool", PLAIN)
@pytest.mark.parametrize("fault", [None, "create_twice"])
def test_the_plain_tools_work_from_a_checkout(tmp_path, tool, fault):
    env = {name: value for name, value in os.environ.items() if name != "SESSIONSPEC_TARGET"}
    if fault:
        target = tmp_path / "faulty.toml"
        target.write_text((ROOT / "targets/reference/target.toml").read_text() + f'[options]\nfault = "{fault}"\n')
        env["SESSIONSPEC_TARGET"] = str(target)
    ran = subprocess.run([sys.executable, "-m", *PLAIN[tool]], cwd=ROOT, env=env, capture_output=True, text=True)
    assert (ran.returncode != 0) == bool(fault), ran.stdout + ran.stderr
    assert ("which no operation reported" if fault else "passed") in ran.stdout


def test_plain_behave_takes_no_turn_before_the_kill(tmp_path):
    """The store saves the title with the next turn, or at a clean shutdown."""
    saves_late = """
        capabilities = [*Store.capabilities, "rename"]
        titles = {}

        def rename(self, handle, title):
            self.titles[handle] = title

        def close(self):
            for id, title in self.titles.items():
                (self.folder / id).write_text(title)

        def turn(self, handle, text):
            self.close()
            super().turn(handle, text)

        def title(self, id):
            return self.titles.get(id) or ((self.folder / id).read_text() if (self.folder / id).exists() else None)

        def list(self):
            return {"sessions": [{"id": id, "title": self.title(id)} for id in self.sql("select id from chats")]}
    """
    write_store(tmp_path, saves_late)
    claims = '"A" holds its conversation', '"A" keeps its title, actor and lineage'
    (features := tmp_path / "features").mkdir()
    write_cases(features, ("@MY-1", "Renamed", 'a session "A" with 1 turn', '"A" is renamed', *claims))
    for name in ("steps", "environment.py"):
        (features / name).symlink_to(ROOT / "features" / name)
    env = {**os.environ, "SESSIONSPEC_TARGET": str(tmp_path)}
    ran = subprocess.run([sys.executable, "-m", "behave"], cwd=tmp_path, env=env, capture_output=True, text=True)
    assert (ran.returncode, "Renamed [after a kill]: the title of A" in ran.stdout) == (1, True), ran.stdout


@pytest.mark.parametrize(
    ("fault", "id", "scenario", "failing"),
    [
        ("writes_wait_for_shutdown", "HISTORY-1", "Three turns", ["from a second process", "after a kill"]),
        ("route_names_the_predecessor", "ROTATE-1", "on request", ["from a second process", "after a kill"]),
    ],
)
def test_a_claim_is_made_again_from_elsewhere(tmp_path, fault, id, scenario, failing):
    ran = sessionspec(tmp_path, "run", "--fault", fault, "--only", id, "--check", scenario, "--jobs", 1)
    live, *others = [check for each in read_report(ran.out).having("fail") for check in each.checks]
    assert live.verdict == "pass"
    assert [check.name for check in others if check.verdict == "fail"] == [f"{live.name} [{at}]" for at in failing]


def test_a_trigger_that_does_not_fire_is_no_pass(tmp_path):
    (tmp_path / "adapter.py").write_text(
        "from sessionspec_reference.adapter import Adapter\n"
        "class Idle(Adapter):\n"
        "    traits = {**Adapter.traits, 'triggers': []}\n"
        "    def compact(self, handle): return {}\n"
    )
    (tmp_path / "sessionspec.toml").write_text('[adapter]\npython = "adapter.py:Idle"\npreload = true\n')
    ran = sessionspec(tmp_path, "run", "--only", "ROTATE-1", "--quick")
    assert (ran.status, ran.verdicts) == (2, {"ROTATE-1": "not_exercised"})
    assert "nothing was compacted" in ran.stdout


@pytest.mark.parametrize(
    ("idle", "id", "check", "complaint"),
    [
        ("damage", "CRASH-2", "half a record", "damage changed nothing"),
        ("advance", "INTERNAL-7", "expiry sweep", "the clock has not advanced"),
    ],
)
def test_an_operation_that_does_nothing_proves_nothing(tmp_path, idle, id, check, complaint):
    (tmp_path / "adapter.py").write_text(
        "from sessionspec_reference.adapter import Adapter\n"
        f"class Idle(Adapter):\n    def {idle}(self, **params): pass\n"
    )
    (tmp_path / "sessionspec.toml").write_text('[adapter]\npython = "adapter.py:Idle"\npreload = true\n')
    ran = sessionspec(tmp_path, "run", "--only", id, "--check", check, "--engine", "behave", "--jobs", 1)
    assert (ran.status, ran.verdicts) == (2, {id: "not_exercised"})
    assert complaint in ran.stdout


@pytest.mark.parametrize(
    ("skipped", "complaint"),
    [("share", "none has a record of any turn of A"), ("resume", "was acknowledged, but reached no backend")],
)
def test_a_turn_that_reaches_no_backend_fails(tmp_path, skipped, complaint):
    """As faults of the reference, these would cost a whole deadline in each scenario."""
    (tmp_path / "adapter.py").write_text(
        "from sessionspec_reference.adapter import Adapter\n"
        "from sessionspec_reference.binding import Binding\n"
        f"Binding.{skipped} = lambda *_: None\n"
    )
    (tmp_path / "a.feature").write_text(
        'Feature: F\n@MY-1\nScenario: S\nGiven a session "A" with 1 turn\n'
        'Then every view reports the backend id of "A"\n'
    )
    (tmp_path / "sessionspec.toml").write_text('adapter.python = "adapter.py:Adapter"\ndeadlines.call = 3\n')
    ran = sessionspec(tmp_path, "run", "--quick", "--cases", "a.feature", "--only", "MY", "--jobs", 1)
    assert complaint in first_failure(ran, "MY-1").message
