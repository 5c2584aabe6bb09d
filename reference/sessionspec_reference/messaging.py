"""Messages between sessions, child sessions, and the sweep that tidies up after both."""

import contextlib
from dataclasses import dataclass, replace

from sessionspec_reference.model import ModelError
from sessionspec_reference.records import Delivery, Live, Message, NotFound, Record, Tracked
from sessionspec_reference.sessions import Sessions
from sessionspec_reference.store import Store
from sessionspec_reference.turns import Turns

ONESHOT_LIFETIME = 3600.0
ANNOUNCE_PROMPT = Message("user", "Announce step: report your result to the session that asked.", origin="control")


@dataclass
class Messaging:
    store: Store
    sessions: Sessions
    turns: Turns

    def spawn(self, parent: Live, key: str | None, persistent: bool) -> Live:
        record = self.sessions.current(parent)
        return self.sessions.create(Record(key=key, scope=record.scope, parent=record.id, persistent=persistent))

    def send(self, sender: Live, recipient: Live, text: str) -> Delivery:
        """Puts the text to the recipient as a turn, and then lets the recipient report back."""
        delivery = Delivery(self.sessions.current(sender).id, recipient.id)
        message = Tracked("user", text, origin="session", receipt=replace(delivery, status="delivered"))
        with self.store.claim(delivery.id):  # shows every process that the send is still running
            self.store.save_delivery(delivery)
            with contextlib.suppress(ModelError):  # the text may have arrived, though its run has failed
                self.deliver(recipient, message)
            return self.conclude(self.after_the_run(delivery.id))

    def deliver(self, recipient: Live, message: Message) -> None:
        self.turns.take(recipient, message)

    def after_the_run(self, id: str) -> Delivery:
        """A delivery whose run is over: if its text has not arrived by now, it has failed."""
        (delivery,) = self.store.deliveries(id=id)
        return replace(delivery, status="failed") if delivery.status == "pending" else delivery

    def conclude(self, delivery: Delivery) -> Delivery:
        """Tries the announce, and saves how the delivery has ended."""
        try:
            delivery = replace(delivery, announce=self.announce(delivery))
        except (ModelError, NotFound):
            delivery = replace(delivery, announce="failed")
        self.store.save_delivery(delivery)
        return delivery

    def announce(self, delivery: Delivery) -> str:
        """Asks a one-shot recipient for its result, and gives that to the sender.

        A persistent one is not asked, because the prompt would stay in its transcript for good.
        """
        recipient = self.sessions.open(delivery.recipient)
        if self.is_persistent(recipient.record):
            return "skipped"
        result, receipt = self.turns.take(recipient, ANNOUNCE_PROMPT), replace(delivery, announce="delivered")
        self.report(self.sessions.open(delivery.sender), Tracked("user", result, origin="announce", receipt=receipt))
        return receipt.announce

    def is_persistent(self, record: Record) -> bool:
        return record.persistent

    def report(self, sender: Live, result: Message) -> None:
        self.sessions.append(sender, result)

    def delivery(self, id: str) -> Delivery:
        self.close_interrupted()
        for delivery in self.store.deliveries(id=id):
            return delivery
        raise NotFound(f"no delivery {id!r}")

    def close_interrupted(self) -> None:
        """Ends the deliveries that are pending although no process is sending them any more."""
        for pending in self.store.deliveries(announce="pending"):
            with self.store.claim(pending.id) as abandoned:
                # Read again, since the send may have ended just before the claim.
                if abandoned and (delivery := self.after_the_run(pending.id)).announce == "pending":
                    self.store.save_delivery(replace(delivery, announce=self.missed_announce(delivery)))

    def missed_announce(self, delivery: Delivery) -> str:
        with contextlib.suppress(NotFound):
            if self.is_persistent(self.sessions.find(delivery.recipient)):
                return "skipped"
        return "failed"

    def sweep(self) -> None:
        """Tries failed announces again, and removes the one-shot sessions that have expired."""
        self.close_interrupted()
        for delivery in self.store.deliveries(announce="failed"):
            self.conclude(delivery)
        for record in self.store.records(persistent=False, successor=None):
            if record.updated < self.store.now() - ONESHOT_LIFETIME:
                with contextlib.suppress(NotFound):
                    self.sessions.delete(record)
