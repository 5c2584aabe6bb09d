"""Binds each session to a conversation at the model's server, the backend, which gets a copy of every prompt.

The conversation is opened in the background at the first turn, so its id is only known some time later.
"""

import logging
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cached_property

from sessionspec_reference.model import Model, ModelError
from sessionspec_reference.records import Live, Message, NotFound, Refused
from sessionspec_reference.sessions import Sessions
from sessionspec_reference.store import Store


@dataclass
class Binding:
    store: Store
    sessions: Sessions
    model: Model

    @cached_property
    def background(self) -> ThreadPoolExecutor:
        # One worker, so that two first turns in this process bind one after the other.
        return ThreadPoolExecutor(max_workers=1)

    def share(self, live: Live, prompt: Message) -> None:
        """Gives the backend a prompt: now if the session has a conversation, and otherwise once it has one."""
        record = self.sessions.current(live)
        if record.backend:
            self.resume(live, record.backend, prompt)
        else:
            self.background.submit(self.share_late, Live(record), prompt)

    def resume(self, live: Live, backend: str, prompt: Message) -> None:
        try:
            self.post(backend, prompt)
        except ModelError as error:
            if error.status == 404:
                self.save(live, None)  # this turn reports the loss, and the next one starts afresh
            raise

    def share_late(self, live: Live, prompt: Message) -> None:
        try:
            self.post(self.bind(live), prompt)
        except (ModelError, NotFound, Refused) as error:
            logging.warning("session %s is not bound yet: %s", live.id, error)

    def bind(self, live: Live) -> str:
        """The id of the session's conversation, which is opened if there is none."""
        if known := self.sessions.current(live).backend:
            return known
        minted, winner = self.mint(), None
        try:
            with self.store.transaction():
                winner = self.sessions.current(live).backend or minted
                self.save(live, winner)
            return winner
        finally:
            if winner != minted:  # another process was first, or the session has ended
                self.model.request("DELETE", f"/conversations/{minted}")

    def mint(self) -> str:
        """Opens a conversation, and returns its id."""
        return str(self.model.request("POST", "/conversations", {})["id"])

    def save(self, live: Live, backend: str | None) -> None:
        with self.store.transaction():
            self.store.update(self.sessions.current(live).id, backend=backend)

    def post(self, backend: str, prompt: Message) -> None:
        item = {"type": "message", "role": prompt.role, "content": prompt.text}
        self.model.request("POST", f"/conversations/{backend}/items", {"items": [item]})
