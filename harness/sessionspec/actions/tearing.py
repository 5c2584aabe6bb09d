"""Cuts the records of one file. A record is a line, which in a gzip file is a line of what it decompresses to."""

import json
from pathlib import Path

from sessionspec.checks.stored import GZIP, Member, members, unfinished_member
from sessionspec.process.sparse import data_blocks


def halve_first_record(path: Path) -> None:
    data = _read(path)
    if parts := _members_with_records(data):
        first = parts[0]
        _write(path, data[: first.start] + unfinished_member(_first_halved(first.content)) + data[first.end :])
    else:
        _write(path, _first_halved(data))


def halve_last_record(path: Path) -> None:
    data = _read(path)
    if parts := _members_with_records(data):
        _write(path, data[: parts[-1].start] + unfinished_member(_last_halved(parts[-1].content)))
    else:
        _write(path, _last_halved(data))


def append_half_a_record(path: Path) -> bool:
    """False if the file is no log. A file that is one document, or one finished gzip member, is replaced whole."""
    data = _read(path)
    parts = _members_with_records(data)
    lines = (b"".join(part.content for part in parts) if parts else data).splitlines()
    if not _is_log(lines) or (parts and parts[0].is_whole and len(list(members(data))) == 1):
        return False
    half = lines[-1][: min(24, len(lines[-1]) // 2)]
    if not parts:
        _write(path, data + half)
    elif parts[-1].is_whole:
        _write(path, data + unfinished_member(half))
    else:
        _write(path, data[: parts[-1].start] + unfinished_member(parts[-1].content + half))
    return True


def _members_with_records(data: bytes) -> list[Member]:
    return [member for member in members(data) if member.content] if data.startswith(GZIP) else []


def _is_log(lines: list[bytes]) -> bool:
    try:
        return len([json.loads(line) for line in lines]) > 1
    except ValueError:
        return False


def _first_halved(records: bytes) -> bytes:
    first, newline, rest = records.partition(b"\n")
    return first[: len(first) // 2] + newline + rest


def _last_halved(records: bytes) -> bytes:
    *earlier, last = records.splitlines(keepends=True) or [b""]
    return b"".join([*earlier, last[: len(last) // 2]])


def _read(path: Path) -> bytes:
    """The records of a sparse file are taken to be what comes before its first hole."""
    data = bytearray()
    for offset, block in data_blocks(path):
        if offset > len(data):
            break
        data += block
    return bytes(data.rstrip(b"\0") if len(data) < path.stat().st_size else data)


def _write(path: Path, data: bytes) -> None:
    """Puts `data` in the place of the records. A sparse file keeps its size, and all that lies beyond them."""
    length, size = len(_read(path)), path.stat().st_size
    with path.open("r+b") as file:
        file.write(data.ljust(length, b"\0") if length < size else data)
        if length == size:
            file.truncate()
