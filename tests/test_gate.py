"""What must never be green: a step that nobody defined, and anything that was named and did not run."""

import os
import subprocess
import sys
import tomllib

import pytest

from running import ROOT, bad_target
from sessionspec import vocabulary
from sessionspec.engines import stories
from sessionspec.errors import SetupError
from sessionspec.spec import catalogue
from stores import write_store
from warm import sessionspec

QUICK = ("--quick", "--jobs", "1")
SAUCER = '"A" takes a turn with a flying saucer'
ROBOT = "*** Settings ***\nLibrary    sessionspec.Keywords\n*** Test Cases ***\nT\n    [Tags]    STORY-1\n"
STEPS = """\
from behave import when
from sessionspec import action, perform

@when("I execute {sentence}")
def execute(context, sentence):
    context.execute_steps(f"When {sentence}")

@action("A is made to {deed}")
def made_to(world, deed):
    perform(world, f'"A" {deed}')
"""


def case(*steps, tags="@MY-1", name="S"):
    return "\n".join([f'Feature: F\n{tags}\nScenario: {name}\nGiven a session "A"', *steps, ""])


def write(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)


@pytest.mark.parametrize("sentence", [SAUCER, '"A" takes a turn..', '"A" takes a turnip'])
def test_a_step_that_only_begins_like_a_shipped_one_is_unknown(tmp_path, sentence):
    write(tmp_path, {"a.feature": case(f"When {sentence}"), "a.robot": f"{ROBOT}    {sentence}\n"})
    assert vocabulary.match(sentence) is None
    with pytest.raises(SetupError, match="unknown step"):
        catalogue.load([tmp_path], engines=())
    with pytest.raises(SetupError, match="unknown keyword"):
        list(stories.collect([tmp_path / "a.robot"], rehearse=True))


@pytest.mark.parametrize(("tail", "verdict"), [(" with a flying saucer", "error"), (".", "pass")])
def test_a_step_that_is_put_together_at_run_time_is_matched_in_the_same_way(tmp_path, tail, verdict):
    indirect = f'    ${{step}} =    Set Variable    "A" takes a turn{tail}\n    Run Keyword    ${{step}}\n'
    files = {
        "steps.py": STEPS,
        "a.feature": case(f'When I execute "A" takes a turn{tail}'),
        "b.feature": case(f"When A is made to takes a turn{tail}", tags="@MY-2"),
        "c.robot": f'{ROBOT}    A session "A".\n{indirect}    Then the list holds nothing else.\n',
    }
    write(tmp_path / "cases", files)
    ran = sessionspec(tmp_path, "run", "--cases", "cases", "--only", "MY,STORY", "--jobs", "1")
    assert ran.verdicts == dict.fromkeys(["MY-1", "MY-2", "STORY-1"], verdict), ran.output


@pytest.mark.parametrize(("step", "status"), [(SAUCER, 1), ('"A" takes a turn.', 0)])
def test_plain_behave_matches_in_the_same_way(tmp_path, step, status):
    write(tmp_path, {"features/a.feature": case(f"When {step}")})
    for name in ("steps", "environment.py"):
        (tmp_path / "features" / name).symlink_to(ROOT / "features" / name)
    assert subprocess.run([sys.executable, "-m", "behave"], cwd=tmp_path, capture_output=True).returncode == status


def test_a_closing_full_stop_keeps_the_later_looks(tmp_path):
    write(tmp_path, {"a.feature": case('When "A" takes a turn.', 'Then "A" is listed once.')})
    item = catalogue.load([tmp_path], engines=()).items[-1]
    assert (item.has_claims, "list" in item.needs) == (True, True)


def test_cases_behind_links_are_found_once(tmp_path):
    write(tmp_path, {"cases/a.feature": case(), "elsewhere/b.feature": case(tags="@MY-2"), "no.py": "1 / 0"})
    links = {"cases/more": "elsewhere", "cases/again": "elsewhere", "elsewhere/back": "cases", "cases/up": "."}
    for link, place in links.items():
        (tmp_path / link).symlink_to(tmp_path / place)
    items = catalogue.load([tmp_path / "cases"], engines=()).items
    assert [item.requirements for item in items[-2:]] == [("MY-1",), ("MY-2",)]


@pytest.mark.parametrize("place", ["gone", "link"])
def test_a_link_that_leads_nowhere_is_an_error(tmp_path, place):
    write(tmp_path, {"a.feature": case()})
    (tmp_path / "link").symlink_to(place)
    with pytest.raises(SetupError, match="link"):
        catalogue.load([tmp_path], engines=())


@pytest.mark.parametrize(
    ("words", "missed"),
    [
        (["--only", "CRASH-1,CREATE-1"], "CRASH-1"),
        (["--only", "fork,CREATE-1"], "FORK"),
        (["--only", "CREATE-1", "--engine", "behave,robot"], "robot"),
        (["--only", "CREATE-1", "--cases", "unsupported.feature"], "the case 'Mine' needs fork"),
        (["--cases", "story.robot"], "none of them would run"),
    ],
)
def test_what_was_named_and_did_not_run_is_not_green(tmp_path, words, missed):
    unsupported = case(tags="@CREATE-1 @needs.fork", name="Mine")
    write(tmp_path, {"unsupported.feature": unsupported, "story.robot": f'{ROBOT}    A session "A"\n'})
    bad_target(tmp_path, "honest", {"late": 0.01})
    ran = sessionspec(tmp_path, "run", *words, *QUICK)
    assert (ran.status, missed in ran.stdout.partition("did not run: ")[2] + ran.stderr) == (2, True), ran.output


def test_only_the_merge_of_shards_knows_what_did_not_run(tmp_path):
    bad_target(tmp_path, "honest")
    run = ("run", "--only", "CRASH-1,CREATE-1,CREATE-3", *QUICK)
    assert [sessionspec(tmp_path, *run, "--shard", f"{n}/2", "--out", n).status for n in (1, 2)] == [0, 0]
    merged = sessionspec(tmp_path, "merge", 1, 2)
    assert (merged.status, "did not run: CRASH-1: none of its checks ran (" in merged.stdout) == (2, True)


def test_shards_whose_cases_differ_are_not_merged(tmp_path):
    bad_target(tmp_path, "honest")
    for number, step in enumerate(['When "A" takes a turn', 'When "A" takes 2 turns'], 1):
        write(tmp_path, {"a.feature": case(step)})
        sessionspec(tmp_path, "run", "--cases=a.feature", "--only=MY", *QUICK, f"--shard={number}/2", "--out", number)
    merged = sessionspec(tmp_path, "merge", 1, 2)
    assert (merged.status, "the shards differ in their cases" in merged.stderr) == (2, True)


def test_a_baseline_is_not_made_from_another_targets_report(tmp_path):
    for name, kind in {"ours": "honest", "theirs": "says_yes"}.items():
        (tmp_path / name).mkdir()
        bad_target(tmp_path / name, kind, {"late": 0.01})
        sessionspec(tmp_path / name, "run", "--only", "CREATE-1", *QUICK)
    refused = sessionspec(tmp_path / "ours", "baseline", "--from", "../theirs/sessionspec-out")
    assert (refused.status, "another target" in refused.stderr) == (2, True)
    assert sessionspec(tmp_path, "baseline", "ours", "--from", "ours/sessionspec-out").status == 0
    file = ("--baseline", "ours/sessionspec-baseline.toml")
    assert sessionspec(tmp_path, "baseline", *file, "--from", "theirs/sessionspec-out").status == 2
    assert sessionspec(tmp_path, "baseline", *file, "--from", "ours/sessionspec-out").status == 0


def test_maxfail_counts_new_failures_and_leaves_a_report_that_is_not_taken_for_whole(tmp_path):
    gone = 'When "A" takes a turn\nThen "A" is gone'
    write(tmp_path / "cases", {f"{n:02}.feature": case(gone, tags=f"@MY-{n}") for n in range(1, 18)})
    bad_target(tmp_path, "honest", {"late": 0.01})
    run = ("run", "--cases", "cases", "--only", "MY,CREATE-1", *QUICK)
    stopped = sessionspec(tmp_path, *run, "-x", "--shard", "1/1", "--out", "stopped")
    assert (stopped.status, "stopped by --maxfail" in stopped.stdout) == (1, True), stopped.output
    assert len(stopped.verdicts) < 18 and ": stopped<" in (stopped.out / "badge.svg").read_text()
    assert sessionspec(tmp_path, "merge", "stopped").status == 2
    assert sessionspec(tmp_path, "baseline", "--from", "stopped").status == 2

    assert sessionspec(tmp_path, *run, "--maxfail", "17").report["complete"]
    assert sessionspec(tmp_path, "baseline", "--from", "sessionspec-out").status == 0
    assert sessionspec(tmp_path, *run, "-x").status == 0


def test_a_requirement_does_not_pass_on_the_checks_that_ran_before_an_early_end(tmp_path):
    failing = case('When "A" takes a turn\nThen "A" is gone', tags="@MY-1")
    story = ROBOT.replace("STORY-1", "MY-2") + '    A session "A" with 1 turn\n    "A" holds its conversation\n'
    passing = {"b.feature": case(tags="@MY-2"), "c.feature": case(tags="@MY-3")}
    write(tmp_path / "cases", {"a.feature": failing, **passing, "d.robot": story})
    bad_target(tmp_path, "honest", {"late": 0.01})
    stopped = sessionspec(tmp_path, "run", "--cases", "cases", "--only", "MY", "--jobs", "1", "-x")
    assert stopped.verdicts == {"MY-1": "fail", "MY-3": "pass"}, stopped.output


@pytest.mark.parametrize(
    "words",
    [
        ["run", "--cases", "sessionspec-out/counterexamples/MY-1.feature"],
        ["run", "--cases", "sessionspec-out/counterexamples"],
        ["run", "--cases", "linked"],
        ["run", "own.toml"],
        ["baseline", "--cases", "sessionspec-out/counterexamples/MY-1.feature"],
    ],
    ids=" ".join,
)
def test_a_run_never_removes_its_own_cases(tmp_path, words):
    bad_target(tmp_path, "honest", {"late": 0.01})
    own = 'cases = ["sessionspec-out/counterexamples"]\n' + (tmp_path / "sessionspec.toml").read_text()
    name = "counterexamples/MY-1.feature"
    write(tmp_path, {f"sessionspec-out/{name}": case(), "sessionspec-out/.sessionspec-files": name, "own.toml": own})
    (tmp_path / "linked").mkdir()
    (tmp_path / "linked/a.feature").symlink_to(tmp_path / "sessionspec-out" / name)
    ran = sessionspec(tmp_path, *words)
    assert (ran.status, "this run would replace" in ran.stderr, (ran.out / name).exists()) == (2, True, True)


@pytest.mark.parametrize("closing", ["", ">&- 2>&-"], ids=["by the reader", "from the start"])
@pytest.mark.parametrize(("only", "status"), [("CREATE-1", 0), ("FORK-1", 2)])
def test_closed_output_does_not_change_the_exit_status(tmp_path, closing, only, status):
    bad_target(tmp_path, "honest")
    reading, writing = os.pipe()
    os.close(reading)
    command = ["sh", "-c", f'"$@" {closing}', "-", sys.executable, "-m", "sessionspec", "run", "--only", only, *QUICK]
    with os.fdopen(writing, "w") as closed:
        assert subprocess.run(command, cwd=tmp_path, stdout=closed, stderr=closed).returncode == status


def test_a_slow_target_is_told_so(tmp_path):
    bad_target(tmp_path, "honest")
    write(tmp_path, {"slow.toml": "slow = true\n" + (tmp_path / "sessionspec.toml").read_text()})
    ran = sessionspec(tmp_path, "run", "slow.toml", "--only", "CREATE-1", *QUICK)
    assert (ran.status, ran.report.get("slow"), "the shorter run for slow targets" in ran.stdout) == (0, True, True)


def test_a_named_requirement_that_did_not_run_is_said_beside_a_failure(tmp_path):
    write_store(tmp_path, "def delete(self, id): pass")
    ran = sessionspec(tmp_path, "run", "--only", "DELETE,FORK-1,CRASH-1", *QUICK)
    notes = [line for line in ran.stdout.splitlines() if "did not run" in line]
    assert ran.status == 1
    assert "NOTE CRASH-1 did not run: another option or the pinned spec leaves it out" in notes
    assert {"NOTE FORK-1 did not run: needs fork", "NOTE DELETE-3 did not run: needs ids or keys"} < set(notes)


def test_the_version_is_printed_and_is_the_references_too(tmp_path):
    version = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["version"]
    assert f"sessionspec {version}, with spec 1." in sessionspec(tmp_path, "--version").stdout
    assert sessionspec(tmp_path, "run", "--only", "CREATE-3", *QUICK).report["target"]["version"] == version
