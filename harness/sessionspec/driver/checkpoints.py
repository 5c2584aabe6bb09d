"""Puts a store back to an earlier moment, together with what the model's provider had kept by then."""

from dataclasses import dataclass

from sessionspec.driver.instance import Instance
from sessionspec.process.images import Image, Imager
from sessionspec.protocol.schema import Json


@dataclass(frozen=True)
class Checkpoint:
    image: Image
    conversations: dict[str, list[Json]]


class Checkpoints:
    def __init__(self, instance: Instance) -> None:
        self._instance, self._imager = instance, Imager(instance.sandbox.disk)

    def take(self) -> Checkpoint:
        return Checkpoint(self._imager.take(), _copy(self._instance.script.conversations))

    def restore(self, checkpoint: Checkpoint) -> None:
        self._instance.kill()
        self._imager.restore(checkpoint.image)
        self._instance.script.conversations = _copy(checkpoint.conversations)


def _copy(conversations: dict[str, list[Json]]) -> dict[str, list[Json]]:
    return {id: list(items) for id, items in list(conversations.items())}
