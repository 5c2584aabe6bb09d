"""A server is started, stopped and killed by the harness, and reached with no adapter code."""

import pytest

from running import Running, assert_nothing_left, processes_of, sessionspec, wait_until

SERVER = "conformance/example_server.py"
STORE = 'Store(options.store / "sessions.db")'
KILLED = ("--only", "CRASH-1,HISTORY-1", "--engine", "behave")
BUFFERED = """
import signal, sys


class Buffered(Store):
    pending = []

    def append(self, *message):
        self.pending.append(message)

    def messages(self, id):
        return super().messages(id) + [{"role": role, "text": text} for to, role, text in self.pending if to == id]

    def flush(self, *_):
        for message in self.pending:
            Store.append(self, *message)
        sys.exit()


def main() -> None:"""
HANGS = """
import time
def append(self, id, *message, append=Store.append):
    if len(self.messages(id)) == 2:
        open({mark!r}, "w")
        time.sleep(600)
    append(self, id, *message)
Store.append = append

def main() -> None:"""
DETACHED = """\
command = ["sh", "-c", 'setsid "$@" & echo $! > pid', "-", "${python}","""
ENDED = """
kill = ["sh", "-c", "kill -9 $(cat pid)"]
stop = ["sh", "-c", "kill $(cat pid)"]
remove = ["touch", "${here}/removed"]
"""


@pytest.fixture
def project(tmp_path):
    assert sessionspec(tmp_path, "init", "http").status == 0
    return tmp_path


def change(path, old, new):
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new))


def test_the_starter_works_as_it_is(project):
    ran = sessionspec(project, "doctor")
    assert (ran.status, "note " in ran.stdout) == (0, False)
    ran = sessionspec(project, "run", *KILLED)
    assert (ran.status, set(ran.verdicts.values())) == (0, {"pass"})
    assert_nothing_left(ran)


def test_a_write_that_the_server_only_buffers_survives_a_restart_and_not_a_kill(project):
    change(project / SERVER, "\ndef main() -> None:", BUFFERED)
    change(project / SERVER, STORE, f"Buffered{STORE[5:]}; signal.signal(signal.SIGTERM, Handler.store.flush)")
    ran = sessionspec(project, "run", "--only", "HISTORY-1", "--engine", "behave")
    checks = [check for each in ran.report["requirements"] for check in each["checks"]]
    failed = [check for check in checks if check["verdict"] == "fail"]
    assert failed and all(check["name"].endswith("[after a kill]") for check in failed)
    assert any(check["verdict"] == "pass" and check["name"].endswith("[after a restart]") for check in checks)
    assert "GET /sessions/" in failed[0]["evidence"]["logs"]["service"]


def test_a_server_and_the_commands_that_end_it_run_in_its_cwd(project):
    change(project / "sessionspec.toml", 'command = ["${python}",', f'cwd = "conformance"{ENDED}{DETACHED}')
    ran = sessionspec(project, "run", *KILLED, "--jobs", "1")
    assert (ran.status, set(ran.verdicts.values()), (project / "conformance/pid").exists()) == (0, {"pass"}, True)
    assert_nothing_left(ran)


def test_a_server_that_detaches_is_ended_by_its_commands(project):
    change(project / "sessionspec.toml", 'command = ["${python}",', ENDED + DETACHED)
    ran = sessionspec(project, "run", *KILLED)
    assert (ran.status, set(ran.verdicts.values()), (project / "removed").exists()) == (0, {"pass"}, True)
    assert_nothing_left(ran)


@pytest.mark.parametrize("command", [("doctor",), ("run", *KILLED)])
def test_a_kill_that_killed_nothing_is_no_pass(project, command):
    ended = ENDED.replace("kill -9 $(cat pid)", "true")
    change(project / "sessionspec.toml", 'command = ["${python}",', ended + DETACHED)
    change(project / "sessionspec.toml", "[service]", "[deadlines]\nping = 0.5\n[service]")
    ran = sessionspec(project, *command)
    assert (ran.status != 0, "the kill killed nothing" in ran.output) == (True, True)
    assert_nothing_left(ran)


def test_doctor_notices_state_that_outlives_a_store(project):
    change(project / "sessionspec.toml", "--store=${store}", "--store=${here}")
    ran = sessionspec(project, "doctor")
    assert (ran.status, "a session of one store shows in the next" in ran.stdout) == (1, True)
    assert "kept outside the scratch folders" in ran.stdout


@pytest.mark.parametrize(
    ("old", "new", "said"),
    [
        ("--port=${port}", "--port=many", "invalid int value: 'many'"),
        ('"--port=${port}"]', '"--port=0"]\n[deadlines]\nstart = 2', "did not listen on port"),
        ("[service]", '[deadlines]\nstart = 2\n[service]\nready = "/nowhere"', "did not answer /nowhere with success"),
        ("[service]\ncommand", "[options]\ncommand", "[http] needs a [service]"),
        ("[service]", '[service]\nkill = ["true"]', "give both 'kill' and 'stop'"),
        ("[service]", '[service]\ncwd = "nowhere"', "service.cwd: there is no folder"),
        ("POST /sessions/${id}/messages", "/sessions", "a method and a path"),
        ("${text}", "${title}", "turn has no placeholder 'title'"),
        ("[http.list]", "[http.lsit]", "list"),
    ],
)
def test_a_mistake_in_the_target_file_is_named(project, old, new, said):
    change(project / "sessionspec.toml", old, new)
    ran = sessionspec(project, "run", *KILLED)
    assert (ran.status, said in ran.output, "Traceback" in ran.output) == (2, True, False)


@pytest.mark.parametrize("ending", ["the last check", "an interrupt", "a kill"])
def test_every_store_is_removed_however_the_run_ends(project, ending):
    """Each start leaves a file named after its port, and `remove` takes it away."""
    command = 'command = ["sh", "-c", \'touch "${here}/${port}.started"; exec "$@"\', "-", "${python}",'
    remove = 'remove = ["rm", "${here}/${port}.started"]\n'
    change(project / "sessionspec.toml", 'command = ["${python}",', remove + command)
    if ending != "the last check":
        change(project / SERVER, "\ndef main() -> None:", HANGS.format(mark=str(project / "mark")))
    running = Running(project, "run", "--only", "HISTORY-1", "--quick", "--jobs", 1)
    if ending != "the last check":
        wait_until(lambda: (project / "mark").exists() or running.process.poll() is not None)
        assert list(project.glob("*.started"))
        running.process.terminate() if ending == "an interrupt" else running.process.kill()
    ran = running.finish()
    wait_until(lambda: not processes_of(ran))
    assert list(project.glob("*.started")) == []
