"""A run that is cut short ends every process, and leaves an incomplete report or none."""

import os
import resource
import signal
import subprocess
import time

import psutil
import pytest

import warm
from running import Running, assert_nothing_left, bad_target, processes_of, sessionspec, wait_until
from stores import write_cases, write_store

QUICK = ("run", "--quick", "--jobs", "1", "--only", "CREATE-1")
MOUNTING = ["unshare", "--map-root-user", "--mount", "sh", "-c"]


@pytest.fixture
def stuck(tmp_path):
    """A run whose adapter hangs in the third scenario, with a child that has no environment."""
    bad_target(tmp_path, "lingers", {"call": 600}, MARK=str(tmp_path / "mark"))
    # A shell's background job inherits an ignored SIGINT, which a run respects.
    running = Running(tmp_path, *QUICK, preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL))
    wait_until(lambda: (tmp_path / "mark").exists() or running.process.poll() is not None)
    assert "sleep" in [process.name() for process in processes_of(running)]
    yield running
    running.process.kill()


def assert_incomplete(ran, cause):
    assert cause in ran.report["error"]
    assert cause in ran.stderr
    assert not ran.report["complete"]
    assert "Traceback" not in ran.output
    assert_nothing_left(ran)


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM], ids=lambda number: number.name)
def test_a_signal_ends_everything(stuck, number):
    os.killpg(stuck.process.pid, number)  # as a terminal sends Ctrl-C
    ran = stuck.finish()
    assert ran.status == 2
    assert_incomplete(ran, "the run was interrupted")


def test_more_signals_do_not_cut_the_clean_up_short(stuck):
    while not (stuck.out / "report.json").exists() and stuck.process.poll() is None:
        stuck.process.send_signal(signal.SIGTERM)
        stuck.process.send_signal(signal.SIGINT)
        time.sleep(0.001)
    assert_incomplete(stuck.finish(), "the run was interrupted")


def test_a_killed_run_leaves_nothing(stuck):
    os.killpg(stuck.process.pid, signal.SIGKILL)
    ran = stuck.finish()
    wait_until(lambda: not processes_of(ran))
    assert ran.report is None
    assert_nothing_left(ran)


def test_a_killed_job_ends_the_run(stuck):
    (job,) = [child for child in psutil.Process(stuck.process.pid).children() if child.children()]
    # Nothing can trace this one once the job has gone: its parent ends with its input, and it has no environment.
    next(process for process in processes_of(stuck) if process.name() == "sleep").kill()
    job.kill()
    ran = stuck.finish()
    assert ran.status == 2
    assert_incomplete(ran, "a job process of sessionspec was killed")


def test_two_runs_at_once_do_not_disturb_each_other(stuck, tmp_path):
    before, same_tmp = set(processes_of(stuck)), {"TMPDIR": str(stuck.tmp)}
    bad_target(tmp_path, "honest")
    refused = warm.sessionspec(tmp_path, *QUICK)
    assert (refused.status, "another run is writing to sessionspec-out" in refused.stderr) == (2, True)
    beside = sessionspec(tmp_path, *QUICK, "--out", "other", env=same_tmp)
    assert (beside.status, beside.verdicts) == (0, {"CREATE-1": "pass"})
    assert set(processes_of(stuck)) == before
    assert len(list(stuck.tmp.iterdir())) == 1
    stuck.process.terminate()
    assert_incomplete(stuck.finish(), "the run was interrupted")


def test_a_full_disk_is_not_held_against_the_implementation(tmp_path):
    mount = 'mount -t tmpfs -o size=96k none "$TMPDIR"'
    if subprocess.run(["sh", "-c", '"$@"', "-", *MOUNTING, mount], env={**os.environ, "TMPDIR": tmp_path}).returncode:
        pytest.skip("needs a mount namespace")
    script = f'{mount} && "$@"; status=$?; ls -A "$TMPDIR" > left; exit $status'
    ran = sessionspec(tmp_path, "run", "--quick", "--jobs", "1", "--only", "HISTORY", prefix=[*MOUNTING, script, "-"])
    assert ran.status == 2
    assert_incomplete(ran, "is full")
    assert "fail" not in ran.verdicts.values()
    assert (tmp_path / "left").read_text() == ""


def test_a_report_that_cannot_be_written_leaves_none_and_spares_other_files(tmp_path):
    bad_target(tmp_path, "honest")
    out = tmp_path / "sessionspec-out"
    (out / "counterexamples").mkdir(parents=True)
    own = [out / "notes.txt", out / "counterexamples/mine.feature"]
    for path in own:
        path.write_text("mine")
    assert warm.sessionspec(tmp_path, *QUICK).status == 0

    ran = warm.sessionspec(tmp_path, *QUICK, limits={resource.RLIMIT_FSIZE: 8192})
    assert (ran.status, ran.report) == (2, None)
    assert "File too large" in ran.stderr
    assert {path for path in out.rglob("[!.]*") if path.is_file()} == set(own)
    assert_nothing_left(ran)

    # The failed run never wrote this name, so the file is not its to replace.
    own.append(out / "report.json")
    own[-1].write_text("mine")
    refused = warm.sessionspec(tmp_path, *QUICK)
    assert (refused.status, "report.json was not written by sessionspec" in refused.stderr) == (2, True)
    assert [path.read_text() for path in own] == ["mine"] * 3


def test_a_run_that_cannot_begin_leaves_no_earlier_green_report(tmp_path):
    bad_target(tmp_path, "honest")
    assert warm.sessionspec(tmp_path, *QUICK).report["complete"]
    (tmp_path / "sessionspec.toml").write_text("[adapter")
    ran = warm.sessionspec(tmp_path, *QUICK)
    assert (ran.status, ran.report) == (2, None)


@pytest.mark.parametrize(
    "slip",
    [
        *(["--only", "CRAETE-1"], ["--engine", "behav"], ["--profile", "stor"], ["--check", "no such"]),
        *(["--cases", "nowhere"], ["--baseline", "nothing.toml"], ["--shard", "3/2"], ["--budget", "soon"]),
        *(["--batch", "nokey"], ["--fault", "nothing"], ["--quik"], ["referense"], ["nothing.toml"]),
    ],
    ids=" ".join,
)
def test_a_slip_in_typing_leaves_the_last_reports(tmp_path, slip):
    bad_target(tmp_path, "honest")
    out = warm.sessionspec(tmp_path, *QUICK).out
    before = {path: path.read_bytes() for path in out.iterdir()}
    assert warm.sessionspec(tmp_path, *QUICK, *slip).status == 2
    assert {path: path.read_bytes() for path in out.iterdir()} == before


HANGS = """
def turn(self, handle, text):
    if "hang" in text:
        (Path(__file__).parent / "mark").touch()
        time.sleep(600)
    if "lose" not in text:
        super().turn(handle, text)
"""


@pytest.mark.parametrize("engine", ["behave", "robot"])
def test_an_interrupted_run_keeps_what_had_finished_in_the_running_batch(tmp_path, engine):
    write_store(tmp_path, HANGS, "deadlines.call = 600")
    stories = {f"MY-{n}": ['a session "A"', f'"A" says "{word}"'] for n, word in enumerate(["hi", "lose", "hang"], 1)}
    stories["MY-2"].append('"A" holds its conversation')
    write_cases(tmp_path, *((f"@{id}", id, *steps) for id, steps in stories.items()))
    tests = (f"{id}\n  [Tags]  {id}\n" + "".join(f"  {step}\n" for step in steps) for id, steps in stories.items())
    head = "*** Settings ***\nLibrary  sessionspec.Keywords\n*** Test Cases ***\n"
    (tmp_path / "cases.robot").write_text(head + "".join(tests))
    cases = "cases.feature" if engine == "behave" else "cases.robot"
    running = Running(tmp_path, "run", "--cases", cases, "--only", "MY", "--engine", engine, "--jobs", 1)
    wait_until(lambda: (tmp_path / "mark").exists() or running.process.poll() is not None)
    running.process.terminate()
    ran = running.finish()
    assert ran.verdicts == {"MY-1": "pass", "MY-2": "fail"}, ran.output
    assert "NOTE MY-3 did not run: the run ended first" in ran.stdout


HANGS_ON_A_SIMPLER_CASE = """
def turn(self, handle, text):
    if "lose" not in text:
        super().turn(handle, text)
    elif not self.messages(handle):
        (Path(__file__).parent / "mark").touch()
        time.sleep(600)
"""


def test_an_interrupt_while_failures_are_shrunk_leaves_a_whole_report(tmp_path):
    write_store(tmp_path, HANGS_ON_A_SIMPLER_CASE, "deadlines.call = 600")
    steps = ['a session "A"', '"A" says "hi"', '"A" says "lose"', '"A" holds its conversation']
    write_cases(tmp_path, ("@MY-1", "loses", *steps))
    running = Running(tmp_path, "run", "--quick", "--cases", "cases.feature", "--only", "MY", "--jobs", 1)
    wait_until(lambda: (tmp_path / "mark").exists() or running.process.poll() is not None)
    running.process.terminate()
    ran = running.finish()
    assert (ran.status, ran.report["complete"], ran.verdicts) == (1, True, {"MY-1": "fail"})
    assert [each.get("is_shrunk", False) for each in ran.report["findings"]] == [False]
    assert_nothing_left(ran)
