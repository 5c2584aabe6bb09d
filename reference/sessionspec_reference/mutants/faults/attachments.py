"""Faults in ATTACH."""

import base64
from collections.abc import Sequence
from dataclasses import replace

from sessionspec_reference.adapter import Adapter
from sessionspec_reference.mutants.registry import fault
from sessionspec_reference.mutants.transcripts import with_earlier_images_dropped, without_images
from sessionspec_reference.records import Json, Live, Message, Record
from sessionspec_reference.sessions import Sessions
from sessionspec_reference.transfer import Transfer
from sessionspec_reference.turns import Turns


@fault("ATTACH-1 lost")
class attachment_is_ignored(Adapter):
    def turn(self, handle: Live, text: str, attachments: Sequence[Json] | None = None) -> Json:
        return super().turn(handle, text)


@fault("ATTACH-1 changed")
class attachment_is_encoded_twice(Adapter):
    def turn(self, handle: Live, text: str, attachments: Sequence[Json] | None = None) -> Json:
        twice = [{**each, "data": base64.b64encode(each["data"].encode()).decode()} for each in attachments or ()]
        return super().turn(handle, text, twice)


@fault("ATTACH-1 lost")
class attachment_is_sent_only_once(Turns):
    def context(self, live: Live) -> list[Message]:
        return with_earlier_images_dropped(super().context(live))


@fault("ATTACH-1 misreported", attachment_history="dropped")
class attachment_history_declared_dropped(Adapter):
    pass


@fault("ATTACH-1 changed")
class attachments_share_one_file_name(Turns):
    def context(self, live: Live) -> list[Message]:
        context = super().context(live)
        latest = next((each.images for each in reversed(context) if each.images), None)
        return [replace(each, images=latest) if each.images else each for each in context]


@fault("ATTACH-1 lost")
class fork_drops_attachments(Sessions):
    def create(self, wanted: Record, transcript: Sequence[Message] = ()) -> Live:
        return super().create(wanted, without_images(transcript) if wanted.parent else transcript)


@fault("ATTACH-1 lost")
class import_drops_attachments(Transfer):
    def parse(self, data: str, scope: str) -> tuple[Record, list[Message]]:
        record, transcript = super().parse(data, scope)
        return record, without_images(transcript)
