"""A delete that only takes a session off the list is judged by that promise, if it is declared."""

import pytest

from running import sessionspec

UNLISTS = """
    traits = {{**traits, "deletion": "{deletion}"}}
    live = set()

    def create(self):
        self.live.add(id := self.store.create())
        return {{"handle": id, "id": id}}

    def delete(self, id):
        with self.store._transaction() as database:
            database.execute("UPDATE sessions SET updated = {updated} WHERE id = ?", (id,))

    def list(self):
        return {{"sessions": [each for each in self.store.sessions() if each["updated"] or each["id"] in self.live]}}
"""

KEEPS_OPEN_SESSIONS = """
    def delete(self, id):
        raise {error}("the session is active")
"""


@pytest.mark.parametrize(
    ("deletion", "error", "verdict"),
    [
        ("unlisted", "RuntimeError", "unsupported"),
        ("unlisted", "PermissionError", "unsupported"),
        ("final", "RuntimeError", "fail"),
    ],
)
def test_it_may_turn_down_a_session_that_cannot_be_closed(tmp_path, deletion, error, verdict):
    sessionspec(tmp_path, "init", "python")
    with (tmp_path / "conformance/adapter.py").open("a") as adapter:
        adapter.write(UNLISTS.format(deletion=deletion, updated=0) + KEEPS_OPEN_SESSIONS.format(error=error))
        adapter.write("    refused = (PermissionError,)\n")
    for check, due in (("An old session is deleted", verdict), ("by a process that never opened it", "fail")):
        assert sessionspec(tmp_path, "run", "--only", "DELETE-1", "--check", check).verdicts["DELETE-1"] == due


@pytest.mark.parametrize(
    ("deletion", "updated", "verdicts"),
    [
        ("unlisted", 0, ["pass", "unsupported"]),
        ("unlisted", 1, ["fail", "unsupported"]),
        ("final", 0, ["fail", "fail"]),
    ],
)
def test_it_must_leave_the_list_of_every_other_process(tmp_path, deletion, updated, verdicts):
    sessionspec(tmp_path, "init", "python")
    with (tmp_path / "conformance/adapter.py").open("a") as adapter:
        adapter.write(UNLISTS.format(deletion=deletion, updated=updated))
    ran = sessionspec(tmp_path, "run", "--only", "DELETE", "--engine", "behave")
    assert [ran.verdicts[id] for id in ("DELETE-1", "DELETE-2")] == verdicts
