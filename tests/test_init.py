"""`sessionspec init`: what it writes works, and it harms nothing that was there."""

import shutil
import sys
import tomllib

import pytest

from running import ROOT, sessionspec
from sessionspec.requirements import SPEC_VERSION


@pytest.fixture
def project(tmp_path):
    (tmp_path / "mon café").mkdir()
    return tmp_path / "mon café"


def files_in(folder):
    return {str(path.relative_to(folder)): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def target_in(folder):
    return tomllib.loads((folder / "sessionspec.toml").read_text())


@pytest.mark.parametrize(
    "kind", [(), pytest.param(("javascript",), marks=pytest.mark.skipif(not shutil.which("node"), reason="no Node.js"))]
)
def test_a_starter_works_as_it_is(project, kind):
    ran = sessionspec(project, "init", *kind)
    assert (ran.status, ran.stdout.endswith("Next: sessionspec doctor\n")) == (0, True)
    assert (target_in(project)["format"], target_in(project)["spec"]) == (1, SPEC_VERSION)
    assert sessionspec(project, "doctor").stdout.endswith("The adapter works. Next: sessionspec run\n")
    ran = sessionspec(project, "run", "--quick", "--strict", "--jobs=1", *(["--only=CREATE,DELETE"] if kind else []))
    assert ran.status == 0, ran.output
    assert ran.verdicts["CREATE-1"] == ran.verdicts["DELETE-2"] == "pass"


def test_the_acp_starter_reaches_an_agent_that_is_named_by_a_relative_path(project):
    agent = (ROOT / "tests/fake_acp_agent.py").read_text().replace('os.environ["FAKE_STORE"]', "Path.cwd()")
    (project / "my agent.py").write_text(agent)
    assert sessionspec(project, "init", "acp", "--", sys.executable, "my agent.py", '{"loadSession": true}').status == 0
    ran = sessionspec(project.parent, "doctor", project.name)
    assert "ok      history" in ran.stdout
    assert "ok      durable" in ran.stdout
    assert "PROBLEM model" in ran.stdout  # this agent only echoes


def test_the_commands_starter_fits_the_command_line_of_the_reference(project):
    assert sessionspec(project, "init", "commands", "--", sys.executable, "-m", "sessionspec_reference").status == 0
    (project / "one.feature").write_text(
        'Feature: F\n@MY-1\nScenario: S\nGiven a session "A" with 1 turn\nAnd "A" holds its conversation\n'
        'And "A" is listed once\nWhen "A" is deleted\nThen "A" is gone\n'
    )
    ran = sessionspec(project, "run", "--quick", "--cases", "one.feature", "--only", "MY")
    assert ran.verdicts == {"MY-1": "pass"}, ran.output


def test_the_words_of_a_command_stay_as_they_were_typed(project):
    sessionspec(project, "init", "acp", "--", "agent", 'a "b" \\c', "${model}", "é\n")
    assert target_in(project)["acp"]["command"] == ["agent", 'a "b" \\c', "$${model}", "é\n"]


@pytest.mark.parametrize("name", ["sessionspec.toml", "conformance/example_store.py", ".gitlab-ci.yml"])
def test_nothing_is_written_if_a_file_is_in_the_way(project, name):
    (project / name).parent.mkdir(exist_ok=True)
    (project / name).write_text("mine")
    ran = sessionspec(project, "init", "python", "--ci", "gitlab")
    assert (ran.status, f"{name} is already there" in ran.stderr) == (2, True)
    assert files_in(project) == {name: b"mine"}


@pytest.mark.parametrize(
    ("forge", "name"),
    [
        ("github", ".github/workflows/sessionspec.yml"),
        ("forgejo", ".forgejo/workflows/sessionspec.yml"),
        ("gitlab", ".gitlab-ci.yml"),
    ],
)
def test_a_workflow_can_be_added_to_a_target_that_is_there(project, forge, name):
    (project / "sessionspec.toml").write_text("mine")
    assert sessionspec(project, "init", "--ci", forge, "--source", "git+https://example.org/s@v1").status == 0
    example = (ROOT / f"examples/ci/{forge}.yml").read_bytes()
    written = example.replace(b'SOURCE: "./sessionspec"', b'SOURCE: "git+https://example.org/s@v1"')
    assert written != example and b"OWNER" not in written
    assert files_in(project) == {"sessionspec.toml": b"mine", name: written}


@pytest.mark.parametrize(
    ("words", "said"),
    [(["acp"], "sessionspec init acp -- my-agent"), (["--", "agent"], "acp or commands"), (["pyton"], "python")],
)
def test_a_wrong_call_says_how_to_make_it(project, words, said):
    ran = sessionspec(project, "init", *words)
    assert (ran.status, said in ran.stderr, files_in(project)) == (2, True, {})


def test_a_server_is_given_its_port_and_its_folder_once(project):
    sessionspec(project, "init", "http", "--", "serve", "-p", "${port}", "${other}")
    assert target_in(project)["service"]["command"] == ["serve", "-p", "${port}", "$${other}", "--store=${store}"]


@pytest.mark.parametrize(("kind", "image"), [("javascript", "image: node:"), ("python", "image: python:")])
def test_a_gitlab_job_has_what_its_starter_runs_on(project, kind, image):
    assert sessionspec(project, "init", kind, "--ci", "gitlab", "--source", "sessionspec").status == 0
    assert image in (project / ".gitlab-ci.yml").read_text()
