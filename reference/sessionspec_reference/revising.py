"""Going back to before an earlier turn, and the state that an application keeps with a session."""

import json
from dataclasses import dataclass

from sessionspec_reference.records import Json, Live, Message, Record, Refused
from sessionspec_reference.sessions import Sessions
from sessionspec_reference.store import Store


@dataclass
class Revising:
    store: Store
    sessions: Sessions

    def rewind(self, live: Live, before: str) -> None:
        with self.store.transaction():
            context = self.sessions.context(live)
            self.sessions.truncate(live, context[self.place_of(before, context)].seq)
            self.store.update(live.id, backend=None)  # that conversation has the prompts that are gone

    def branch(self, live: Live, before: str) -> Live:
        context, parent = self.sessions.context(live), live.record
        child = Record(title=parent.title, actor=parent.actor, scope=parent.scope, parent=parent.id, state=parent.state)
        return self.sessions.create(child, context[: self.place_of(before, context)])

    def place_of(self, prompt: str, context: list[Message]) -> int:
        for place in reversed(range(len(context))):
            if context[place].role == "user" and not context[place].origin and prompt in context[place].text:
                return place
        raise Refused("no turn since the last compaction has this prompt")

    def state(self, live: Live) -> Json:
        values: Json = json.loads(self.sessions.current(live).state or "{}")
        return values

    def set_state(self, live: Live, values: Json) -> None:
        with self.store.transaction():
            self.store.update(self.sessions.current(live).id, state=json.dumps(self.state(live) | values))
