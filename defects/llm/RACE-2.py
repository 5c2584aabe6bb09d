"""`log_to_db()` is documented as safe on a new database, but its migrations take no lock, so two processes collide."""

import multiprocessing
from collections.abc import Iterator
from typing import Any

import llm
from sqlite_utils import Database

processes = multiprocessing.get_context("fork")


class Model(llm.Model):
    model_id = "local"

    def execute(self, *_: object, **__: object) -> Iterator[str]:
        yield "the reply"


def log(path: str, barrier: Any, outcomes: Any) -> None:
    response = Model().prompt("a prompt")
    response.text()
    barrier.wait()
    try:
        response.log_to_db(Database(path))
        outcomes.put("")
    except Exception as error:
        outcomes.put(repr(error))


def errors(path: str, writers: int) -> list[str]:
    barrier, outcomes = processes.Barrier(writers), processes.SimpleQueue()
    for _ in range(writers):
        processes.Process(target=log, args=(path, barrier, outcomes)).start()
    return [error for _ in range(writers) if (error := outcomes.get())]


assert not errors("control.db", 1) + errors("control.db", 1), "one after the other, both log"
for attempt in range(10):
    if collisions := [error for error in errors(f"{attempt}.db", 2) if "locked" not in error]:
        print(f"DEFECT: of two processes that logged to a new database together, one failed with {collisions[0]}")
        break
