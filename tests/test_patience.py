"""A wait that keeps running out is cut short."""

import contextlib

from bridged import resources  # noqa: F401
from running import sessionspec
from sessionspec.environment.environment import Environment
from sessionspec.protocol.patience import TIMES_IN_FULL, Patience
from sessionspec.reports.model import read_report
from sessionspec.target.resolve import resolve
from stores import write_store


def test_only_the_wait_that_ran_out_is_shortened_and_never_below_what_it_has_taken():
    patience = Patience()
    for _ in range(TIMES_IN_FULL):
        assert patience.limit("history", 20, at_least=1) == 20
        patience.ran_out("history")
    assert (patience.limit("history", 20, at_least=1), patience.limit("turn", 20, at_least=1)) == (1, 20)
    patience.ended("history", 2)
    assert patience.limit("history", 20, at_least=1) == 10


def test_a_result_that_never_comes_is_awaited_in_full_only_a_few_times(tmp_path):
    (tmp_path / "adapter.py").write_text(
        "from sessionspec_reference.adapter import Adapter\n"
        "class Unbound(Adapter):\n"
        "    def described(self, record): return {**super().described(record), 'backend': None}\n"
    )
    scenario = 'Scenario: S{}\nGiven a session "A" with 1 turn\nThen every view reports the backend id of "A"\n'
    (tmp_path / "a.feature").write_text("@MY-1\nFeature: F\n" + "".join(map(scenario.format, range(5))))
    (tmp_path / "sessionspec.toml").write_text(
        'slow = false\ndeadlines.late = 0.6\nadapter = {python = "adapter.py:Unbound", preload = true}\n'
    )
    ran = sessionspec(tmp_path, "run", "--quick", "--cases", "a.feature", "--only", "MY", "--jobs", 1)
    (failed,) = read_report(ran.out).having("fail")
    assert [(check.verdict, "cut short" in check.message) for check in failed.checks] == [
        *[("fail", False)] * 3,
        *[("fail", True)] * 2,
    ]


def test_a_shortened_wait_goes_on_while_the_target_asks_the_model(tmp_path, resources):  # noqa: F811
    method = """
def turn(self, handle, text):
    for _ in range(8):
        self.ask([{"role": "user", "content": text}])
        __import__("time").sleep(0.25)
"""
    write_store(tmp_path, method, base="Agent")
    patience = Patience(times_in_full=0)
    with contextlib.closing(Environment(resources, resolve(str(tmp_path)), patience=patience)) as environment:
        call = environment.process().call
        call("turn", handle=call("create")["handle"], text="Go on.")
    assert not patience.was_cut_short


def test_a_turn_with_many_rounds_has_a_deadline_for_each(tmp_path):
    slow_tool = 'def run_tool(self, call):\n    __import__("time").sleep(0.1)\n    return super().run_tool(call)'
    write_store(tmp_path, slow_tool, "deadlines.call = 2", base="Agent")
    ran = sessionspec(tmp_path, "run", "--only", "HISTORY-6", "--check", "more rounds", "--quick")
    assert ran.verdicts == {"HISTORY-6": "pass"}
