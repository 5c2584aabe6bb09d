"""Starts processes whose every change to a file is shown to a handler first, which may hold it or make it fail."""

import contextlib
import ctypes
import functools
import os
import select
import sys
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from sessionspec.errors import Unsupported
from sessionspec.process.child import Spawn, execute
from sessionspec.process.seccomp import OPEN_FLAGS, Listener, Notification

# Which argument is the descriptor that is written to.
_BY_DESCRIPTOR = dict.fromkeys(("write", "pwrite", "writev", "pwritev", "pwritev2", "sendfile", "fallocate"), 0)
_BY_DESCRIPTOR |= {"ftruncate": 0, "copy_file_range": 2, "splice": 2}
# Which argument is the path that changes. In a call that ends in `at`, the one before it is its folder.
_BY_PATH = dict.fromkeys(("truncate", "open", "creat", "unlink", "mkdir", "rmdir"), 0)
_BY_PATH |= dict.fromkeys(("openat", "openat2", "unlinkat", "mkdirat", "rename", "link", "symlink"), 1)
_BY_PATH |= {"symlinkat": 2, "renameat": 3, "renameat2": 3, "linkat": 3}
_AT_FDCWD, _PATH_MAX = -100, 4096


@dataclass(frozen=True)
class Write:
    """A system call that is about to change a file or a folder."""

    call: str
    path: Path
    notification: Notification

    @property
    def needs_room(self) -> bool:
        """On a full disk, files can still be emptied, renamed and removed, and mostly made."""
        return self.call == "mkdir" or (self.call in _BY_DESCRIPTOR and self.call != "ftruncate")

    def append_half(self) -> int | None:
        """Does what an append does that finds too little room, and returns its count. None for any other call."""
        thread, (descriptor, address, size, *_) = self.notification.thread, self.notification.arguments
        if self.call != "write" or size < 2:
            return None
        flags = Path(f"/proc/{thread}/fdinfo/{descriptor}").read_text().partition("flags:")[2].split()[0]
        if not int(flags, 8) & os.O_APPEND:
            return None
        with self.path.open("ab") as file:
            return file.write(_memory(thread, address, size // 2))


Handler = Callable[[Write], int | None]
"""Returns None to let the write go on, or else what the call is to return."""


class Watcher:
    def __init__(self) -> None:
        """Raises OSError where this machine has no way to watch."""
        # A filter cannot be taken off again, so it goes on a thread that does nothing but start processes.
        self._starter = ThreadPoolExecutor(1, "watched starts")
        self._listener = self._starter.submit(Listener).result()
        self._handlers: dict[tuple[Path, ...], Handler] = {}
        self._handling = threading.Lock()
        self._errors: list[Exception] = []
        threading.Thread(target=self._listen, daemon=True).start()

    def execute(self, command: Sequence[str], cwd: Path, env: dict[str, str]) -> Spawn:
        return lambda streams: self._starter.submit(execute(command, cwd, env), streams).result()

    @contextlib.contextmanager
    def handling(self, folders: Sequence[Path], handler: Handler) -> Iterator[None]:
        """Shows `handler` the writes under `folders`, one at a time. What went wrong in that is raised at the end."""
        self._errors, self._handlers[tuple(folders)] = [], handler
        try:
            yield
        finally:
            with self._handling:
                del self._handlers[tuple(folders)]
            if self._errors:
                raise self._errors[0]

    def close(self) -> None:
        """The listener goes on until the last watched process has ended."""
        self._starter.shutdown()

    def _listen(self) -> None:
        waiting = select.poll()
        waiting.register(self._listener.descriptor, select.POLLIN)
        while waiting.poll()[0][1] & select.POLLIN:
            if notification := self._listener.receive():
                self._listener.answer(notification, self._result_of(notification))
        os.close(self._listener.descriptor)

    def _result_of(self, notification: Notification) -> int | None:
        with self._handling:
            try:
                write = _write_of(notification) if self._handlers else None
                for folders, handler in list(self._handlers.items()):
                    if write and any(map(write.path.is_relative_to, folders)):
                        return handler(write)
            except (FileNotFoundError, ProcessLookupError):
                pass  # the caller has died, or has named a descriptor that it does not have
            except PermissionError:
                self._errors.append(Unsupported("processes that can be read through /proc"))
            except Exception as error:
                self._errors.append(error)
        return None


@functools.cache
def why_unwatchable() -> str | None:
    try:
        Watcher().close()
    except OSError as error:
        return error.strerror
    return None


def _write_of(notification: Notification) -> Write | None:
    thread, call, arguments = notification.thread, notification.call, notification.arguments
    if call in _BY_DESCRIPTOR:
        target = Path(f"/proc/{thread}/fd/{ctypes.c_int(arguments[_BY_DESCRIPTOR[call]]).value}").readlink()
        return Write(call, target, notification) if target.is_absolute() else None
    place, name = _BY_PATH[call], call if call == "creat" else call.removesuffix("2").removesuffix("at")
    folder = _AT_FDCWD if name == call else ctypes.c_int(arguments[place - 1]).value
    given = Path(os.fsdecode(_memory(thread, arguments[place], _PATH_MAX).partition(b"\0")[0]))
    start = "/" if given.is_absolute() else f"/proc/{thread}/" + ("cwd" if folder == _AT_FDCWD else f"fd/{folder}")
    path = Path(os.path.realpath(Path(start, given).parent), given.name)
    return Write(name, path, notification) if _has_effect(notification, name, path) else None


def _has_effect(notification: Notification, name: str, path: Path) -> bool:
    """Programs make folders that exist and remove files that do not, and count on the error that they get."""
    exists, call, arguments = os.path.lexists(path), notification.call, notification.arguments
    if name in ("mkdir", "link", "symlink"):
        return not exists and os.path.lexists(path.parent)
    if name not in ("open", "creat"):
        return exists or name == "rename"
    flags = arguments[OPEN_FLAGS[call]] if call in OPEN_FLAGS else os.O_CREAT | os.O_TRUNC
    if call == "openat2":
        flags = int.from_bytes(_memory(notification.thread, arguments[2], 8), sys.byteorder)
    return bool(flags & os.O_TRUNC and not flags & os.O_EXCL if exists else flags & os.O_CREAT)


def _memory(thread: int, address: int, size: int) -> bytes:
    with Path(f"/proc/{thread}/mem").open("rb", buffering=0) as memory:
        return os.pread(memory.fileno(), size, address)
