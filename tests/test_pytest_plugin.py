import json
import os
import subprocess
import sys
from xml.etree import ElementTree

import pytest

from running import Ran, assert_nothing_left, bad_target, processes_of, wait_until
from sessionspec.spec import catalogue

TARGET = """\
[adapter]
python = "sessionspec_reference.mutants:MutableAdapter"
preload = true
"""
FAULTY = TARGET + '[options]\nfault = "successor_has_no_title"\n'
QUICK = "--sessionspec-args=--quick --jobs 1"
REPORT = "sessionspec-out/pytest/sessionspec/report.json"


class Project:
    def __init__(self, folder):
        self.folder = folder
        self.write("test_own.py", "def test_own(): pass")
        self.write("sessionspec.toml", TARGET)

    def write(self, name, text):
        (self.folder / name).parent.mkdir(exist_ok=True)
        (self.folder / name).write_text(text)

    def pytest(self, *words):
        """The exit status and what became of each test. What was printed is in `printed`."""
        command = [sys.executable, "-m", "pytest", "--junit-xml=pytest.xml", *words]
        done = subprocess.run(command, cwd=self.folder, capture_output=True, text=True)
        self.printed = done.stdout + done.stderr
        cases = ElementTree.parse(self.folder / "pytest.xml").iter("testcase")
        ends = {case.get("name"): [each.get("type", each.tag) for each in case] for case in cases}
        return done.returncode, {name: " ".join(end).removeprefix("pytest.") or "pass" for name, end in ends.items()}

    @property
    def report(self):
        return json.loads((self.folder / REPORT).read_text())


@pytest.fixture
def project(tmp_path):
    return Project(tmp_path)


def test_where_no_target_file_is_named_nothing_is_collected_or_imported(project):
    project.write(
        "test_own.py",
        "import sys\n"
        "def test_own():\n"
        "    ours = {name for name in sys.modules if name.startswith('sessionspec')}\n"
        "    assert ours == {'sessionspec', 'sessionspec.pytest_plugin'}\n"
        "    assert not {'pydantic', 'rich', 'typer', 'jinja2', 'behave', 'robot'} & set(sys.modules)\n",
    )
    assert project.pytest() == (0, {"test_own": "pass"}), project.printed


def test_testpaths_give_a_test_per_requirement_with_the_projects_own_cases(project):
    project.write("pytest.ini", "[pytest]\ntestpaths = test_own.py sessionspec.toml")
    project.write("sessionspec.toml", f'cases = ["cases"]\n{TARGET}')
    project.write("cases/steps.py", "print('noise')")
    project.write("cases/own.robot", "*** Test Cases ***\nOurs\n    [Tags]    MYAPP-1\n    No Operation\n")
    project.pytest("--collect-only", "-q")
    ids = [f"sessionspec.toml::{id}" for id in [*catalogue.load(engines=()).requirements, "MYAPP-1"]]
    assert [line for line in project.printed.splitlines() if "::" in line] == ["test_own.py::test_own", *ids]
    assert not (project.folder / "sessionspec-out").exists()


@pytest.mark.parametrize("workers", ["0", "2"])
def test_one_run_judges_the_selected_requirements_only(project, workers):
    project.write("sessionspec.toml", f'cases = ["cases"]\n{FAULTY}')
    project.write("cases/count.py", "import sys\nif 'run' in sys.argv: print('run', file=open('runs', 'a'))")
    ended = project.pytest("sessionspec.toml", "-k", "ROTATE-4 or LIST-1 or CRASH-1", "-n", workers, QUICK)
    assert ended == (1, {"LIST-1": "pass", "ROTATE-4": "failure", "CRASH-1": "skip"}), project.printed
    assert "FAIL ROTATE-4 (MUST)" in project.printed
    assert "sessionspec run sessionspec.toml --only ROTATE-4" in project.printed
    assert project.report["selection"] == "--only CRASH-1,LIST-1,ROTATE-4 --quick"
    assert (project.folder / "runs").read_text() == "run\n"


def test_a_known_failure_is_expected_until_it_is_fixed(project):
    tests = "sessionspec.toml::LIST-1", "sessionspec.toml::ROTATE-4", QUICK
    project.write("sessionspec.toml", FAULTY)
    project.pytest(*tests)
    subprocess.run([sys.executable, "-m", "sessionspec", "baseline", "--from", REPORT], cwd=project.folder, check=True)
    assert project.pytest(*tests) == (0, {"LIST-1": "pass", "ROTATE-4": "xfail"}), project.printed
    project.write("sessionspec.toml", TARGET)
    assert project.pytest(*tests) == (1, {"LIST-1": "pass", "ROTATE-4": "failure"})
    assert "now passes" in project.printed


def test_a_run_that_fails_in_no_requirement_still_fails_pytest(project):
    project.write("sessionspec-baseline.toml", 'capabilities = ["files"]')
    assert project.pytest("sessionspec.toml::LIST-1", QUICK) == (1, {"LIST-1": "error"})
    assert "no longer declares 'files'" in project.printed


def test_an_earlier_report_does_not_stand_in_for_a_run_that_cannot_start(project):
    assert project.pytest("sessionspec.toml::LIST-1", QUICK) == (0, {"LIST-1": "pass"})
    assert project.pytest("sessionspec.toml::LIST-1", "--sessionspec-args=--quik") == (1, {"LIST-1": "failure"})
    assert "No such option" in project.printed


def test_an_adapter_that_does_not_start_fails_every_test(project):
    project.write("my.sessionspec.toml", '[adapter]\ncommand = ["false"]')
    ended = project.pytest("my.sessionspec.toml", "-k", "LIST-1 or LIST-2", QUICK)
    assert ended == (1, {"LIST-1": "failure", "LIST-2": "failure"}) and "incomplete" in project.printed


@pytest.mark.parametrize(
    ("target", "args", "message"),
    [("[adaptor]", "", "Did you mean 'adapter'?"), (TARGET, "--cases=mine", "`cases` in the target file")],
    ids=["target file", "args"],
)
def test_a_mistake_is_named_at_collection(project, target, args, message):
    project.write("sessionspec.toml", target)
    assert project.pytest("sessionspec.toml", f"--sessionspec-args={args}")[0] == 2
    assert message in project.printed and "Traceback" not in project.printed


def test_a_target_file_runs_though_its_folder_is_named_too(project):
    ended = project.pytest(".", "sessionspec.toml", "-k", "test_own or LIST-1", QUICK)
    assert ended == (0, {"test_own": "pass", "LIST-1": "pass"}), project.printed


def test_a_requirement_that_cannot_run_is_skipped_unless_it_was_named(project):
    project.write("sessionspec.toml", f"slow = true\n{TARGET}")
    filtered = project.pytest("sessionspec.toml", "-k", "LIST-1 or CRASH-1", "-W", "error", QUICK)
    assert (
        filtered == (0, {"LIST-1": "pass", "CRASH-1": "skip"}) and "the shorter run for slow targets" in project.printed
    )
    named = project.pytest("sessionspec.toml::LIST-1", "sessionspec.toml::CRASH-1", QUICK)
    assert named == (1, {"LIST-1": "pass", "CRASH-1": "failure"})


@pytest.mark.parametrize("ending", ["terminate", "kill"])
def test_the_harness_ends_with_pytest(tmp_path, ending):
    bad_target(tmp_path, "lingers", {"call": 600}, MARK=str(tmp_path / "mark"))
    run = Ran(0, "", "", tmp_path, tmp_path / "tmp")
    run.tmp.mkdir()
    command = [sys.executable, "-m", "pytest", "sessionspec.toml::CREATE-1", QUICK]
    with subprocess.Popen(command, cwd=tmp_path, env={**os.environ, "TMPDIR": str(run.tmp)}) as process:
        wait_until(lambda: (tmp_path / "mark").exists() or process.poll() is not None)
        was_running = process.poll() is None and "sleep" in [each.name() for each in processes_of(run)]
        getattr(process, ending)()
    try:
        wait_until(lambda: not processes_of(run), seconds=60)  # well before the hung call's deadline
    finally:
        assert_nothing_left(run)
    assert was_running
    assert json.loads((tmp_path / REPORT).read_text())["error"] == "the run was interrupted"
