"""What the spec cannot see of the reference: its command line, its stored formats, its limits and its structure."""

import ast
import contextlib
import json
import socket
import sqlite3
import subprocess
import sys

import pytest
import sqlalchemy as sa

from running import ROOT
from sessionspec_reference.adapter import Adapter
from sessionspec_reference.app import App
from sessionspec_reference.model import Answer, Model, ModelError
from sessionspec_reference.records import Message, NotFound, Record, Refused

FORMAT_1 = ROOT / "tests/formats/1"


class Agrees(Model):
    def chat(self, context, model="chat"):
        return Answer(Message("assistant", "Yes."), nearly_full=False, cut_short=False)

    def request(self, verb, path, body=None):
        return {"id": "conversation"}


@pytest.fixture
def adapter(tmp_path):
    with contextlib.closing(Adapter(tmp_path, "", {}, [Agrees])) as adapter:
        yield adapter


def cli(store, *words, stdin=""):
    command = [sys.executable, "-m", "sessionspec_reference", "--store", store, *words]
    ran = subprocess.run(command, input=stdin, capture_output=True, text=True)
    return ran.returncode, json.loads(ran.stdout) if ran.stdout else ran.stderr


def test_the_command_line_tells_its_outcomes_apart(tmp_path):
    assert cli(tmp_path, "create", "--id", "a") == (0, {"id": "a"})
    assert cli(tmp_path, "create", "--id", "a") == (4, "sessionspec-reference: the id 'a' is in use\n")
    assert cli(tmp_path, "get", "--id", "b") == (3, "sessionspec-reference: no session 'b'\n")
    status, complaint = cli(tmp_path, "import", stdin="# Not JSON")
    assert (status, "this is not a JSON export" in complaint) == (4, True)


def test_a_database_of_format_1_opens_whole(tmp_path):
    sqlite3.connect(tmp_path / "sessions.db").executescript((FORMAT_1 / "reference.sql").read_text()).connection.close()
    sessions = App(tmp_path, "").sessions
    live = sessions.open(key="chat")
    assert (live.id, live.record.title, live.record.backend) == (sessions.find("first").id, "Plans", "conv_1")
    assert [(each.origin, each.text) for each in sessions.history(live)] == [
        ("summary", "So far"),
        (None, "caf\u00e9\0"),
    ]
    App(tmp_path, "").revising.set_state(live, {"migrated": True})
    assert App(tmp_path, "").revising.state(live) == {"migrated": True}


def test_an_export_of_format_1_imports_whole(tmp_path):
    app = App(tmp_path, "")
    live = app.transfer.import_((FORMAT_1 / "reference-export.json").read_text())
    assert (live.record.title, [each.text for each in app.sessions.history(live)]) == (
        "Plans",
        ["So far", "caf\u00e9\0"],
    )


def test_newer_formats_are_refused(tmp_path):
    app = App(tmp_path, "")
    with pytest.raises(Refused, match="the export has format 2"):
        app.transfer.import_('{"format": 2}')
    sqlite3.connect(tmp_path / "sessions.db").executescript("UPDATE state SET format = 3").connection.close()
    with pytest.raises(Refused, match="the store has format 3"):
        App(tmp_path, "")


def test_the_first_id_outlasts_1100_rotations(adapter):
    live = adapter.create("first")["handle"]
    for _ in range(1100):
        adapter.sessions.append(live, Message("user", "Well?"), Message("assistant", "Yes."))
        adapter.compact(live)
    assert adapter.get(id="first")["id"] == live.id != "first"
    adapter.delete(id="first")
    assert adapter.app.store.records() == []


@contextlib.contextmanager
def sending(store, *words):
    """Runs a command of the session `a` up to its first request, which gets no answer, and kills it at the end."""
    with socket.create_server(("127.0.0.1", 0)) as server:
        server.settimeout(30)
        model = f"http://127.0.0.1:{server.getsockname()[1]}"
        command = [sys.executable, "-m", "sessionspec_reference", "--store", store, "--model", model, *words]
        with subprocess.Popen([*command, "--session", "a"], stdin=subprocess.DEVNULL) as process:
            try:
                yield lambda: server.accept()[0]
            finally:
                process.kill()


def test_a_send_is_pending_only_while_its_process_lives(adapter, tmp_path):
    adapter.create("a")
    adapter.sessions.create(Record("b", backend="conversation"))  # which is asked before the text is stored
    with contextlib.ExitStack() as later, sending(tmp_path, "send", "--to-id", "b") as request:
        later.enter_context(request())
        adapter.advance(1)
        (delivery,) = adapter.app.store.deliveries()
        assert adapter.delivery(delivery.id) == {"status": "pending", "announce": "pending"}
    assert adapter.delivery(delivery.id) == {"status": "failed", "announce": "skipped"}


def test_a_child_that_was_killed_after_its_task_arrived_announces_at_the_next_sweep(adapter, tmp_path):
    parent = adapter.create("a")["handle"]
    with contextlib.ExitStack() as later, sending(tmp_path, "spawn", "--mode", "oneshot") as request:
        for _ in ("the backend", "the model"):
            later.enter_context(request())
    adapter.advance(1)
    adapter.advance(1)
    assert [(each.status, each.announce) for each in adapter.app.store.deliveries()] == [("delivered", "delivered")]
    assert [each.origin for each in adapter.sessions.history(parent)] == ["announce"]


def test_an_earlier_message_with_the_same_text_is_no_proof_of_delivery(adapter, monkeypatch):
    def fail(*_):
        raise ModelError(500, {"message": "down"})

    sender, _ = adapter.create("a")["handle"], adapter.create("b")
    adapter.send(sender, {"id": "b"}, "yes")
    monkeypatch.setattr(adapter.app.binding, "share", fail)
    assert adapter.delivery(**adapter.send(sender, {"id": "b"}, "yes"))["status"] == "failed"


@pytest.mark.parametrize(
    "call",
    [
        *(lambda it, bad, name=name: it.create(**{name: bad}) for name in ("id", "key", "title", "actor", "scope")),
        lambda it, bad: it.get(id=bad),
        lambda it, bad: it.open(key=bad),
        lambda it, bad: it.list(bad),
        lambda it, bad: it.delivery(bad),
        lambda it, bad: it.rename(it.open(id="a")["handle"], bad),
        lambda it, bad: it.import_(it.export("json", id="a")["data"].replace('"a"', json.dumps(bad))),
    ],
)
def test_a_lone_surrogate_in_a_name_is_refused(adapter, call):
    adapter.create("a")
    before = adapter.list()
    with pytest.raises((Refused, NotFound), match="lone surrogate"):
        call(adapter, "half \ud83d")
    assert adapter.list() == before


def test_sqlite_syncs(adapter):
    with adapter.app.db.transaction() as connection:
        assert connection.scalar(sa.text("PRAGMA synchronous")) > 0


def test_a_read_does_not_wait_for_a_writer(adapter, tmp_path):
    adapter.create("a")
    with adapter.app.db.transaction():
        assert cli(tmp_path, "history", "--session", "a") == (0, {"messages": []})


def test_all_sql_goes_through_sqlalchemy(adapter):
    run, seen = [], []
    with adapter.app.db.transaction() as connection:
        connection.connection.driver_connection.set_trace_callback(run.append)
    sa.event.listen(connection, "before_cursor_execute", lambda *event: seen.append(event))
    adapter.history(adapter.create("a")["handle"])
    assert len(seen) == len([statement for statement in run if statement != "COMMIT"])


def test_a_part_knows_only_parts_that_were_made_before_it(adapter):
    parts = [part for part in vars(adapter.app).values() if hasattr(part, "__dict__")]
    for place, part in enumerate(parts):
        assert {*map(id, vars(part).values())}.isdisjoint(map(id, [adapter.app, *parts[place:]]))


def test_the_reference_imports_nothing_from_the_harness():
    trees = [ast.parse(path.read_text()) for path in (ROOT / "reference").rglob("*.py")]
    modules = {node.module for tree in trees for node in ast.walk(tree) if isinstance(node, ast.ImportFrom)}
    assert {"sessionspec", "sessionspec_adapter"}.isdisjoint(module.partition(".")[0] for module in modules)
