"""What a watched process is seen to write, what it is told when a write fails, and the images of its folders."""

import errno
import os
import shutil
import sys

import pytest

from running import PATIENCE
from sessionspec.checks.disk import FailingDisk
from sessionspec.errors import NotExercised
from sessionspec.process import images
from sessionspec.process.child import Child, execute
from sessionspec.process.writes import Watcher, why_unwatchable

pytestmark = pytest.mark.skipif(bool(why_unwatchable()), reason=str(why_unwatchable()))

PYTHON = [sys.executable, "-S", "-B", "-c"]
NODE = [shutil.which("node"), "-e"]


@pytest.fixture
def store(tmp_path):
    (tmp_path / "store").mkdir()
    return tmp_path.resolve() / "store"


def output_of(command, store, handler, watched=True):
    watcher = Watcher()
    with watcher.handling([store], handler):
        child = Child((watcher.execute if watched else execute)(command, store, dict(os.environ)))
        assert child.wait(PATIENCE) == 0
        said = os.read(child.stdout, 1000).decode().strip()
        child.kill()
    watcher.close()
    return said


def writes_of(command, store, **options):
    seen = []
    output_of(command, store, lambda write: seen.append(f"{write.call} {write.path.name}"), **options)
    return seen


@pytest.mark.parametrize(
    "command",
    [
        [*PYTHON, "import os; open('new', 'w').write('x'); os.rename('new', 'kept'); os.remove('kept')"],
        ["sh", "-c", "printf x > new && mv new kept && rm kept"],
        pytest.param(
            [
                *NODE,
                "f = fs.promises; f.writeFile('new', 'x').then(_ => f.rename('new', 'kept')).then(_ => f.rm('kept'))",
            ],
            marks=pytest.mark.skipif(not NODE[0], reason="needs Node.js"),
        ),
    ],
    ids=["python", "children of a shell", "node"],
)
def test_every_write_is_seen_in_order(store, command):
    assert writes_of(command, store) == ["open new", "write new", "rename kept", "unlink kept"]


def test_what_changes_nothing_in_the_store_is_no_write(store):
    (store / "old").write_text("x")
    script = "cat old; : >> old; mkdir -p .; rm -f absent; echo x > ../beside"
    assert writes_of(["sh", "-c", script], store) == []


def test_a_write_is_seen_through_a_link_to_the_store(store):
    (store.parent / "link").symlink_to(store)
    assert writes_of(["sh", "-c", "printf x > ../link/new"], store) == ["open new", "write new"]


def test_a_process_that_is_started_the_plain_way_has_no_filter(store):
    command = ["grep", "^Seccomp_filters", "/proc/self/status"]
    plain, watched = (int(output_of(command, store, print, watched=each).split()[1]) for each in (False, True))
    assert watched == plain + 1
    assert writes_of(["sh", "-c", "printf x > new"], store, watched=False) == []


APPEND_TWICE = """
try:
    for text in "1111", "2222":
        with open("log", "a") as log: log.write(text)
except OSError as error: print(error.errno)
"""


@pytest.mark.parametrize(("error", "spared", "left"), [(errno.ENOSPC, 1, "111122"), (errno.EIO, 2, "1111")])
def test_a_failing_disk_gives_its_error_and_a_full_one_takes_half_an_append(store, error, spared, left):
    assert output_of([*PYTHON, APPEND_TWICE], store, FailingDisk(error, spared)) == str(error)
    assert (store / "log").read_text() == left


def test_an_image_is_the_store_just_before_a_write(store):
    (store / "file").write_text("old")
    imager, taken, contents = images.Imager([store]), [], []
    output_of(["sh", "-c", "printf new > file; rm file"], store, lambda _: taken.append(imager.take()))
    for image in taken:
        imager.restore(image)
        contents.append((store / "file").read_text())
    assert contents == ["old", "", "new"]


def test_restoring_brings_back_kinds_modes_and_times(store):
    (store / "folder").mkdir()
    (store / "folder/secret").write_text("kept")
    (store / "folder/secret").chmod(0o600)
    os.utime(store / "folder/secret", (5, 5))
    (store / "link").symlink_to("folder/secret")
    imager = images.Imager([store])
    image = imager.take()
    shutil.rmtree(store)
    (store / "link/inner").mkdir(parents=True)
    (store / "folder").write_text("now a file")
    (store / "later").touch()
    imager.restore(image)
    assert sorted(path.name for path in store.iterdir()) == ["folder", "link"]
    assert (store / "link").is_symlink()
    status = (store / "link").stat()
    assert ((store / "link").read_text(), status.st_mode & 0o777, status.st_mtime) == ("kept", 0o600, 5)


def test_a_store_past_the_limit_is_not_exercised(store, monkeypatch):
    monkeypatch.setattr(images, "MOST_BYTES", 1000)
    (store / "large").write_bytes(b"x" * 1001)
    with pytest.raises(NotExercised, match="images of the store"):
        images.Imager([store]).take()
