"""Export as JSON or Markdown, and import from JSON."""

import json
from collections.abc import Sequence
from dataclasses import dataclass

from sessionspec_reference.records import Live, Message, Record, Refused
from sessionspec_reference.sessions import Sessions

FORMAT = 1


@dataclass
class Transfer:
    sessions: Sessions

    def export(self, live: Live, format: str) -> str:
        writers = {"json": self.as_json, "markdown": self.as_markdown}
        if format not in writers:
            raise Refused(f"there is no format {format!r}")
        return writers[format](live, self.sessions.history(live))

    def as_json(self, live: Live, transcript: Sequence[Message]) -> str:
        session = {"id": live.id, "title": live.record.title, "actor": live.record.actor}
        return json.dumps({"format": FORMAT, "session": session, "messages": [vars(each) for each in transcript]})

    def as_markdown(self, live: Live, transcript: Sequence[Message]) -> str:
        sections = [f"## {message.origin or message.role}\n\n{message.text}\n" for message in transcript]
        return "\n".join([f"# {live.record.title or live.id}\n", *sections])

    def import_(self, data: str, scope: str = "") -> Live:
        """Restores a session under the id that it was exported with. That is refused while the id is in use."""
        return self.sessions.create(*self.parse(data, scope))

    def parse(self, data: str, scope: str) -> tuple[Record, list[Message]]:
        try:
            document = json.loads(data)
            if document["format"] != FORMAT:
                raise Refused(f"the export has format {document['format']}, and this release reads format {FORMAT}")
            session, transcript = document["session"], [Message(**each) for each in document["messages"]]
            record = Record(id=session["id"], title=session["title"], actor=session["actor"], scope=scope)
        except (ValueError, KeyError, TypeError) as error:
            raise Refused(f"this is not a JSON export: {error!r}") from None
        return record, transcript
