"""The worker that speaks the protocol for a Python class."""

import textwrap
import venv

import pytest

from bridged import bridge, resources  # noqa: F401
from sessionspec.errors import AdapterError, Failed, NotFound, Refused

both_ways = pytest.mark.parametrize("preload", ["false", "true"], ids=["started", "preloaded"])
both_kinds = pytest.mark.parametrize("prefix", ["", "async "], ids=["plain", "async"])


@pytest.fixture
def start(bridge, tmp_path):  # noqa: F811
    """Starts the class `Adapter` in the given source."""

    def start(source, preload="false", more=""):
        imports = "import asyncio, os, subprocess, sys, threading\n"
        (tmp_path / "adapter.py").write_text(imports + textwrap.dedent(source))
        return bridge(f'[adapter]\npython = "adapter.py:Adapter"\npreload = {preload}\n{more}')

    return start


@both_kinds
def test_a_class_gets_its_arguments_its_own_handles_and_a_close(start, prefix):
    instance = start(
        f"""
        class Adapter:
            version = "2"
            capabilities = ["import"]

            def __init__(self, store, options):
                self.store, self.name = store, options["name"]

            {prefix}def start(self):
                self.started = True

            {prefix}def create(self):
                return {{"handle": [], "id": str(self.started)}}

            {prefix}def turn(self, handle, text):
                handle.append(text)
                return {{"reply": "+".join(handle)}}

            {prefix}def import_(self, data):
                return {{"id": data}}

            {prefix}def close(self):
                (self.store / "closed").touch()
        """,
        more='[options]\nname = "mine"',
    )
    assert instance.greeted == {"name": "mine", "version": "2", "capabilities": ["import"], "traits": {}}
    call = instance.process().call
    first, second = call("create"), call("create")
    assert first["id"] == "True"
    call("turn", handle=first["handle"], text="a")
    assert call("turn", handle=second["handle"], text="b") == {"reply": "b"}
    assert call("turn", handle=first["handle"], text="\ud83d\n") == {"reply": "a+\ud83d\n"}
    assert call("import", data="x") == {"id": "x"}
    assert instance.stop() == []
    assert (instance.sandbox.store / "closed").exists()


@both_ways
def test_prints_go_to_the_log_and_reads_get_nothing(start, preload):
    process = start(
        """
        print("at import")

        class Adapter:
            def create(self):
                print("by print")
                os.write(1, b"by descriptor\\xff\\n")
                subprocess.run(["sh", "-c", "echo by a child; cat"])
                return {"handle": 0, "id": sys.stdin.read()}
        """,
        preload,
    ).process()
    assert process.call("create")["id"] == ""
    process.kill()
    assert process.log.endswith("by print\nby descriptor\ufffd\nby a child\n")


@pytest.mark.parametrize(("prefix", "module", "wait"), [("", "threading", ""), ("async ", "asyncio", "await ")])
def test_calls_overlap_and_otherwise_stay_on_the_thread_that_built_the_instance(start, prefix, module, wait):
    process = start(
        f"""
        class Adapter:
            def __init__(self):
                self.gate, self.thread = {module}.Event(), threading.current_thread()

            {prefix}def get(self, id):
                {wait}self.gate.wait()
                return {{"id": str(threading.current_thread() is self.thread)}}

            {prefix}def delete(self, id):
                self.gate.set()
        """
    ).process()
    held = process.begin("get", id="a")
    assert process.call("ping") == {}
    assert not held.done.is_set()
    assert process.call("delete", id="a") == {}
    assert [held.result(), *(process.call("get", id="a") for _ in range(20))] == [{"id": "True"}] * 21


@both_kinds
def test_exceptions_become_error_codes_and_the_worker_goes_on(start, prefix):
    process = start(
        f"""
        from sessionspec_adapter import NotFound, Refused

        class Adapter:
            not_found = KeyError
            refused = (PermissionError, FileExistsError)

            {prefix}def get(self, id):
                raise eval(id)("why")
        """,
        more="[deadlines]\ncall = 10",
    ).process()
    meanings = {"NotFound": NotFound, "KeyError": NotFound, "Refused": Refused, "FileExistsError": Refused}
    meanings |= dict.fromkeys(["SystemExit", "KeyboardInterrupt", "ValueError"], Failed)
    for raised, meant in meanings.items():
        with pytest.raises(meant, match="why"):
            process.call("get", id=raised)


def test_a_class_that_does_not_fit_the_protocol_is_an_error_and_no_failure(start):
    process = start(
        """
        class Adapter:
            not_found = (KeyError,)

            def get(self, id):
                return {"id": id, "updated": eval(id)}

            def info(self, handle):
                pass
        """
    ).process()
    for method, params, complaint in [
        ("list", {}, r"Adapter has no method list\(\)"),
        ("get", {"key": "k"}, r"Adapter.get\(\) cannot be called with key"),
        ("get", {"id": "object()"}, "the result is not JSON"),
        ("get", {"id": "float('nan')"}, "the result is not JSON"),
        ("info", {"handle": "h9"}, "there is no handle h9"),
    ]:
        with pytest.raises(AdapterError, match=complaint):
            process.call(method, **params)
    assert process.call("get", id="1") == {"id": "1", "updated": 1}


@both_ways
def test_it_runs_under_an_interpreter_that_sees_nothing_of_the_harness(start, tmp_path, preload):
    venv.create(tmp_path / "bare", symlinks=True)
    instance = start(
        """
        from importlib.util import find_spec
        from sessionspec_adapter import NotFound

        os.environ["SET_AT_IMPORT"] = "kept"

        class Adapter:
            def get(self, id):
                found = [name for name in ("sessionspec", "pydantic", "worker") if find_spec(name)]
                return {"id": sys.prefix, "found": found, "env": [os.getenv("SET_AT_IMPORT"), os.getenv("HOME")]}
        """,
        preload,
        'interpreter = "bare/bin/python"',
    )
    seen = instance.process().call("get", id="a")
    assert seen == {"id": str(tmp_path / "bare"), "found": [], "env": ["kept", str(instance.sandbox.home)]}


def test_a_thread_that_a_library_left_running_does_not_keep_the_process_alive(start):
    instance = start(
        """
        class Adapter:
            def __init__(self):
                threading.Thread(target=threading.Event().wait, daemon=False).start()
        """
    )
    assert instance.stop() == []


def test_a_preloader_that_was_killed_is_replaced(start, bridge):  # noqa: F811
    instance = start(
        """
        class Adapter:
            def get(self, id):
                os.kill(os.getppid(), 9)
                os._exit(1)
        """,
        "true",
    )
    with pytest.raises(AdapterError, match="before it answered get"):
        instance.process().call("get", id="a")
    assert bridge(instance.sandbox.target.here.joinpath("target.toml").read_text()).greeted["name"] == "Adapter"
