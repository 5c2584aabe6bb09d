"""Images of folders, kept in memory: what a process that is killed now would leave on the disk."""

import contextlib
import os
import shutil
import stat
import time
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from sessionspec.errors import NotExercised

BLOCK, MOST_BYTES = 64 * 1024, 512 * 1024**2
# A file's times move in ticks, so they say nothing of a write in the tick in which it was read.
TICK_NS = 50_000_000

Status = tuple[int, ...]


@dataclass(frozen=True)
class Entry:
    mode: int
    blocks: tuple[bytes, ...]
    """A file's content, or where a link points."""
    modified: int = field(compare=False)


Image = Mapping[str, Entry]
"""By path, with each folder before what it holds."""


class Imager:
    """Its images share the blocks that they have in common."""

    def __init__(self, folders: Sequence[Path]) -> None:
        self._folders = [str(folder) for folder in folders]
        self._blocks: dict[bytes, bytes] = {}
        self._size = 0
        self._known: dict[str, tuple[Status, Entry]] = {}

    def take(self) -> Image:
        """A write that was let go just before may still be under way, so this looks until nothing moves."""
        while True:
            with contextlib.suppress(FileNotFoundError, NotADirectoryError):
                found = dict(_walk(self._folders))
                image = {path: self._entry(path, status) for path, status in found.items()}
                again = {path: _essence(status) for path, status in _walk(self._folders)}
                if again == {path: _essence(status) for path, status in found.items()}:
                    return image

    def restore(self, image: Image) -> None:
        """To the same paths, which stores like to write down. No process may be using them."""
        present = self.take()
        for path, entry in reversed(list(present.items())):
            if stat.S_ISDIR(entry.mode) and not (path in image and stat.S_ISDIR(image[path].mode)):
                shutil.rmtree(path)
            elif not stat.S_ISDIR(entry.mode) and image.get(path) != entry:
                Path(path).unlink()
        for path, entry in image.items():
            if stat.S_ISDIR(entry.mode):
                Path(path).mkdir(stat.S_IMODE(entry.mode), exist_ok=True)
            elif present.get(path) != entry:
                _make(path, entry)
        for path, entry in image.items():
            if os.lstat(path).st_mtime_ns != entry.modified:
                os.utime(path, ns=(entry.modified, entry.modified), follow_symlinks=False)

    def _entry(self, path: str, status: os.stat_result) -> Entry:
        if path in self._known and self._known[path][0] == _essence(status):
            return self._known[path][1]
        is_at_rest = time.time_ns() - status.st_ctime_ns > TICK_NS
        entry = Entry(status.st_mode, tuple(map(self._shared, _content(path, status.st_mode))), status.st_mtime_ns)
        if is_at_rest:
            self._known[path] = _essence(status), entry
        return entry

    def _shared(self, block: bytes) -> bytes:
        self._size += 0 if block in self._blocks else len(block)
        if self._size > MOST_BYTES:
            raise NotExercised(f"the images of the store take more than {MOST_BYTES // 1024**2} MB")
        return self._blocks.setdefault(block, block)


def _walk(paths: Sequence[str]) -> Iterator[tuple[str, os.stat_result]]:
    """Sockets and pipes hold nothing, and are left out."""
    for path in filter(os.path.lexists, paths):
        status = os.lstat(path)
        if stat.S_IFMT(status.st_mode) in (stat.S_IFDIR, stat.S_IFREG, stat.S_IFLNK):
            yield path, status
        if stat.S_ISDIR(status.st_mode):
            yield from _walk([entry.path for entry in os.scandir(path)])


def _essence(status: os.stat_result) -> Status:
    return status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns


def _content(path: str, mode: int) -> Iterator[bytes]:
    if stat.S_ISLNK(mode):
        yield bytes(Path(path).readlink())
    elif stat.S_ISREG(mode):
        with Path(path).open("rb") as file:
            yield from iter(lambda: file.read(BLOCK), b"")


def _make(path: str, entry: Entry) -> None:
    if stat.S_ISLNK(entry.mode):
        Path(path).symlink_to(os.fsdecode(entry.blocks[0]))
    else:
        Path(path).write_bytes(b"".join(entry.blocks))
        Path(path).chmod(stat.S_IMODE(entry.mode))
