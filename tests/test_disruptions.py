"""A user's case adds a disruption and aims it, and each scenario has an event log of its own."""

import contextlib
import json

import pytest

from bridged import bridge, resources  # noqa: F401
from running import sessionspec
from sessionspec.environment.environment import Environment
from sessionspec.environment.events import EventLog
from sessionspec.errors import Failed
from sessionspec.ledger.messages import Message
from sessionspec.model import texts
from sessionspec.model.script import ModelRequest
from sessionspec.process.writes import why_unwatchable
from sessionspec.target.resolve import resolve
from stores import checks_of, write_cases, write_store

STEPS = """
import json
from pathlib import Path

from sessionspec import Disruption, ModelRequest, check, disruption


@disruption("the store is locked")
class Lock(Disruption):
    def strike(self, environment):
        (environment.store / "locked").touch()

    def heal(self, environment):
        (environment.store / "locked").unlink()


@disruption("the operator pulls the plug", needs="durable")
class Plug(Disruption):
    def strike(self, environment):
        environment.kill()


@disruption("my command breaks")
class Broken(Disruption):
    def strike(self, environment):
        raise RuntimeError("no such command")


@check("the requests are saved")
def save(world):
    if not (path := Path("requests.json")).exists():  # the failure is played again, to be shrunk
        path.write_text(json.dumps([json.loads(each.body) for each in world.log.of(ModelRequest)]))
"""
LOCKABLE = """
def add(self, id, message):
    if not (self.folder / "locked").exists():
        super().add(id, message)
    elif not self.options.get("swallows"):
        raise OSError("locked")
"""
A, HOLDS = 'a session "A" with 1 turn', '"A" holds its conversation'
AIMS = {
    "at rest": ["the store is locked", '"A" takes a turn that may fail', "the disruptions heal", HOLDS],
    "while held": ['the store is locked while "A" is held at the reply', HOLDS],
    "everywhere": ['no harm is done if the store is locked at any point when "A" takes a turn'],
}
watching = pytest.mark.skipif(bool(why_unwatchable()), reason=str(why_unwatchable()))


def run_cases(folder, *scenarios, lines="pass", settings=""):
    write_store(folder, lines, settings, base="Agent")
    write_cases(folder, *scenarios)
    (folder / "steps.py").write_text(STEPS)
    return sessionspec(folder, "run", "--cases", "steps.py", "--cases", "cases.feature", "--only", "OURS", "--jobs", 1)


@watching
@pytest.mark.parametrize(("settings", "verdict"), [("", "pass"), ("options = { swallows = true }", "fail")])
def test_a_users_disruption_finds_the_store_that_swallows_its_error_wherever_it_is_aimed(tmp_path, settings, verdict):
    scenarios = [(f"@OURS-{n}", name, A, *steps) for n, (name, steps) in enumerate(AIMS.items(), 1)]
    ran = run_cases(tmp_path, *scenarios, lines=LOCKABLE, settings=settings)
    assert ran.verdicts == dict.fromkeys(["OURS-1", "OURS-2", "OURS-3"], verdict), ran.output
    for check in checks_of(ran, "fail"):
        assert "the store is locked" in check["message"] + str(check["evidence"]["timeline"])


@watching
def test_a_disruption_may_end_the_process_and_its_own_error_is_no_verdict_on_the_target(tmp_path):
    ran = run_cases(
        tmp_path,
        ("@OURS-1", "held", A, 'the operator pulls the plug while "A" is held at the reply', HOLDS),
        (
            "@OURS-2",
            "everywhere",
            A,
            'no harm is done if the operator pulls the plug at any point when "A" takes a turn',
        ),
        ("@OURS-3", "broken", A, 'no harm is done if my command breaks at any point when "A" takes a turn'),
    )
    assert ran.verdicts == {"OURS-1": "pass", "OURS-2": "pass", "OURS-3": "error"}, ran.output
    assert "no such command" in checks_of(ran, "error")[0]["message"]


def test_the_log_has_whole_requests_and_nothing_of_another_scenario(tmp_path):
    ran = run_cases(
        tmp_path,
        ("@OURS-1", "first", A, "the implementation is killed", '"A" takes a turn', HOLDS),
        ("@OURS-2", "second", A, "the implementation restarts", "the requests are saved", '"A" is gone'),
    )
    (failure,) = checks_of(ran, "fail")
    methods = [each["method"] for each in failure["evidence"]["timeline"]]
    assert ("stop" in methods, "kill" in methods, methods.count("turn")) == (True, False, 1)
    (request,) = json.loads((tmp_path / "requests.json").read_text())
    assert request["tools"] == [{"type": "function", "function": {"name": "fetch"}}]


def test_a_late_request_goes_to_the_log_of_the_scenario_that_caused_it(bridge):  # noqa: F811
    environment = bridge('adapter = { python = "sessionspec_reference.adapter:Adapter" }')
    first, second = environment.log, EventLog()
    old, new = (ModelRequest("/", [Message("user", texts.prompt().text)]) for _ in range(2))
    late, leaking = ModelRequest("/", old.messages), ModelRequest("/", old.messages + new.messages)
    environment.model.note(old)
    environment.log = second
    for request in (new, late, leaking):
        environment.model.note(request)
    assert (first.of(ModelRequest), second.of(ModelRequest)) == ([old, late], [new, leaking])


def test_a_kill_at_a_held_request_comes_after_the_work_in_the_background(tmp_path):
    lines = """
    def ask(self, messages, model="chat"):
        def save():
            while time.thread_time() < 0.05:
                pass
            with (Path(__file__).parent / "saves").open("a") as saves:
                saves.write(".")

        __import__("threading").Thread(target=save).start()
        return super().ask(messages, model)
    """
    run_cases(
        tmp_path,
        ("@OURS-1", "held", 'a session "A"', *['the implementation is killed in a turn of "A"'] * 3),
        lines=lines,
    )
    assert len((tmp_path / "saves").read_text()) >= 3


def test_a_process_that_failed_to_start_gets_no_further_call(tmp_path, resources):  # noqa: F811
    lines = """
    def __init__(self, store, model, options):
        assert self.is_every(2), "not yet"
        super().__init__(store, model, options)
    """
    write_store(tmp_path, lines)
    with contextlib.closing(Environment(resources, resolve(str(tmp_path)))) as environment:
        with pytest.raises(Failed, match="not yet"):
            environment.process()
        assert environment.process().call("list") == {"sessions": []}
