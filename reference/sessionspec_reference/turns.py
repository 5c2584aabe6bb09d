"""A turn: store the prompt, ask the model until it has an answer, store that."""

import json
from dataclasses import dataclass, replace

from sessionspec_reference.binding import Binding
from sessionspec_reference.compaction import Compactor
from sessionspec_reference.model import Answer, Model, ModelError
from sessionspec_reference.records import Live, Message
from sessionspec_reference.sessions import Sessions


@dataclass
class Turns:
    sessions: Sessions
    model: Model
    binding: Binding
    compactor: Compactor

    def take(self, live: Live, prompt: Message) -> str:
        """Takes one turn, and returns the reply."""
        # The run gets a copy of the handle, so that a reset through the original leaves the run out of date.
        reply = self.run(replace(live), prompt)
        self.sessions.refresh(live)
        return reply

    def run(self, live: Live, prompt: Message) -> str:
        self.binding.share(live, prompt)
        self.sessions.append(live, prompt)
        answer = self.ask(live)
        while answer.message.call:
            self.use_tool(live, answer.message)
            answer = self.ask(live)
        self.finish(live, answer)
        return answer.message.text

    def background(self, live: Live, prompt: Message) -> None:
        """A run that sees the conversation, and adds nothing to it."""
        if self.ask(live, prompt).nearly_full:
            self.compactor.compact(live)

    def ask(self, live: Live, *unstored: Message) -> Answer:
        """Sends the model the conversation, followed by `unstored`. A failure may get one more try."""
        try:
            return self.model.chat([*self.context(live), *unstored])
        except ModelError as error:
            self.recover(live, error)
            return self.model.chat([*self.context(live), *unstored])

    def context(self, live: Live) -> list[Message]:
        return self.sessions.context(live)

    def recover(self, live: Live, error: ModelError) -> None:
        """Prepares for another try, or raises the error if that would fail too."""
        if error.overflow:
            self.compactor.compact(live)
        elif error.status < 500:
            raise error

    def use_tool(self, live: Live, asking: Message) -> None:
        # The call is stored together with its result, so that no crash can leave it unanswered.
        self.sessions.append(live, asking, self.run_tool(asking))

    def run_tool(self, asking: Message) -> Message:
        """The one tool fetches a URL of the model's server."""
        assert asking.call
        path = json.loads(asking.call["function"]["arguments"])["url"].removeprefix(self.model.url)
        return replace(asking, role="tool", text=self.model.exchange("GET", f"/{path.lstrip('/')}"))

    def finish(self, live: Live, answer: Answer) -> None:
        self.sessions.append(live, answer.message)
        if answer.nearly_full:
            self.compactor.compact(live)
