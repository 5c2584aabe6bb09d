"""A case says what a product's own operation does, and fails if it does something else."""

import pytest

from running import sessionspec

OWN = """
    capabilities = [*capabilities, "x_nothing", "x_say", "x_undo", "x_clear", "x_drop", "x_copy"]

    def x_nothing(self, handle, value=None, text=None):
        pass

    def x_say(self, handle, text):
        self.turn(handle, text)

    def x_undo(self, handle, value):
        with self.store._transaction() as database:
            last = "SELECT number FROM messages WHERE session = ? ORDER BY number DESC LIMIT ?"
            database.execute(f"DELETE FROM messages WHERE number IN ({last})", (handle, value["turns"]))

    def x_clear(self, handle):
        self.x_undo(handle, {"turns": 99})

    def x_drop(self, handle):
        self.delete(handle)

    def x_copy(self, handle):
        id = self.store.create()
        for message in self.store.messages(handle):
            self.turn(id, message["text"])
        return {"id": id}
"""
HOLDS = '"A" holds its conversation'
CASES = [
    ("x_nothing, which keeps its conversation", HOLDS, "pass"),
    ("x_clear, which keeps its conversation", HOLDS, "fail"),
    ("x_say, which takes a turn", HOLDS, "pass"),
    ("x_nothing, which takes a turn", HOLDS, "fail"),
    ('x_undo with {"turns": 1}, which drops its last 1 turn', HOLDS, "pass"),
    ('x_undo with {"turns": 1}, which drops its last 2 turns', HOLDS, "fail"),
    ("x_clear, which empties it", HOLDS, "pass"),
    ("x_nothing, which empties it", HOLDS, "fail"),
    ("x_drop, which deletes it", '"A" is gone', "pass"),
    ("x_clear, which deletes it", '"A" is gone', "fail"),
    ('x_copy, which copies it as "B"', '"B" holds its conversation', "pass"),
    ('x_nothing, which copies it as "B"', '"B" holds its conversation', "error"),
    ("x_nothing, which compacts it", HOLDS, "not_exercised"),
    ("x_absent, which deletes it", '"A" is gone', "unsupported"),
    ("x_undo with {turns}, which empties it", HOLDS, "error"),
]


def verdicts(folder, scenarios, target=()):
    (folder / "cases").mkdir(exist_ok=True)
    written = (f"@OWN-{n}\nScenario: {n}\n" + "\n".join(f"* {step}" for step in each) for n, each in scenarios.items())
    (folder / "cases/own.feature").write_text("Feature: Own\n" + "\n".join(written))
    ran = sessionspec(folder, "run", *target, "--cases", "cases", "--only", "OWN")
    assert ran.report, ran.output
    return ran


def test_each_effect_is_told_from_another(tmp_path):
    sessionspec(tmp_path, "init", "python")
    with (tmp_path / "conformance/adapter.py").open("a") as adapter:
        adapter.write(OWN)
    steps = {
        n: ['a session "A" with 3 turns', f'"A" undergoes {call}', then] for n, (call, then, _) in enumerate(CASES)
    }
    ran = verdicts(tmp_path, steps)
    assert ran.verdicts == {f"OWN-{n}": verdict for n, (*_, verdict) in enumerate(CASES)}
    (first,) = (each for each in ran.report["requirements"] if each["id"] == "OWN-0")
    assert len(first["checks"]) == 4


def test_a_request_can_be_an_operation_of_ones_own(tmp_path):
    sessionspec(tmp_path, "init", "http")
    with (tmp_path / "sessionspec.toml").open("a") as target:
        target.write('[http.x_drop]\nrequest = "DELETE /sessions/${id}"\n')
    undergoes = ['a session "A" with 1 turn', '"A" undergoes x_drop, which {}']
    effects = {1: ("deletes it", '"A" is gone'), 2: ("keeps its conversation", HOLDS)}
    steps = {n: [undergoes[0], undergoes[1].format(effect), then] for n, (effect, then) in effects.items()}
    assert verdicts(tmp_path, steps).verdicts == {"OWN-1": "pass", "OWN-2": "fail"}


CALLS = ['the model will call "lookup" with {"a": [1]}', "the model will call the declared tool"]
SCRIPT = [*CALLS, "the model will break off"]
TURN = '"A" takes the scripted turn'

FAULT = ("--fault", "broken_stream_leaves_an_empty_stub")


@pytest.mark.parametrize(("fault", "verdict"), [((), "pass"), (FAULT, "fail")])
def test_a_script_works_in_gherkin_and_in_robot(tmp_path, fault, verdict):
    steps = ['a session "A" with 1 turn', *SCRIPT, TURN, '"A" takes a turn', HOLDS]
    (tmp_path / "cases").mkdir()
    head = ["*** Settings ***", "Library  sessionspec.Keywords", "*** Test Cases ***", "A story", "  [Tags]  OWN-2"]
    (tmp_path / "cases/own.robot").write_text("\n".join(head + [f"  {step}" for step in steps]))
    assert verdicts(tmp_path, {1: steps}, fault).verdicts == {"OWN-1": verdict, "OWN-2": verdict}


def test_an_answer_that_nobody_asked_for_proves_nothing(tmp_path):
    steps = ['a session "A" with 1 turn', 'the model will say "a"', 'the model will say "b"', TURN, HOLDS]
    ran = verdicts(tmp_path, {1: steps})
    assert (ran.verdicts, "only 1 of the 2" in ran.stdout) == ({"OWN-1": "not_exercised"}, True)
