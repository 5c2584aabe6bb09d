"""What the scripted model has been asked, and what the harness has told it to do about the next request."""

import asyncio
import contextlib
import itertools
import re
import threading
import time
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from functools import cached_property

from sessionspec.ledger.markers import Kind
from sessionspec.ledger.messages import Message, Part, PartType
from sessionspec.model.messages import with_attachments_in_prompts
from sessionspec.model.strictness import Cause
from sessionspec.model.texts import mint
from sessionspec.protocol.schema import Json


class Action(StrEnum):
    HOLD = "held"
    PAUSE = "held in mid-reply"
    BREAK = "broke off"
    EMPTY = "said nothing"
    LIMIT = "hit a rate limit"
    FAIL = "failed"
    REJECT = "rejected"
    OVERFLOW = "overflowed"
    USAGE = "reported huge usage"
    LENGTH = "stopped for length"
    TOOL = "called a tool"
    SAY = "said something odd"


@dataclass(eq=False)
class Request:
    path: str
    messages: list[Message] = field(default_factory=list)
    asks_the_model: bool = False
    """False for a request to the backend or to the tool."""
    side: bool = False
    tools: frozenset[str] = frozenset()
    """The names of the tools that it offers. A built-in tool that has no name goes by its type."""
    truncates: bool = False
    """Whether it asks the provider to cut a context that is too long, and not to refuse it."""
    at: float = field(default_factory=time.monotonic)
    actions: list[Action] = field(default_factory=list)
    answer: str = ""
    """The marker for its reply or its summary."""
    said: tuple[Part, ...] = ()
    """What the model answered, unless it failed or is still held."""
    flaw: Cause | None = None
    """Why it was refused, if it has something that its provider does not accept."""

    @property
    def refused(self) -> bool:
        return self.flaw is not None

    @property
    def with_tools(self) -> bool:
        return bool(self.tools)

    @property
    def answered(self) -> bool:
        return any(part.marker == self.answer for part in self.said)

    @property
    def cut_short(self) -> bool:
        return Action.LENGTH in self.actions

    @cached_property
    def markers(self) -> dict[str, None]:
        """Every marker in the request, in order."""
        return dict.fromkeys(marker for message in self.messages for marker in message.found.all)

    @cached_property
    def prompt(self) -> frozenset[str]:
        """The markers that the request asks about: those after the last thing that the model said."""
        trailing = itertools.takewhile(lambda message: message.role != "assistant", reversed(self.messages))
        return frozenset(marker for message in trailing if message.role == "user" for marker in message.found.direct)


@dataclass(eq=False)
class Injection:
    """Makes the server depart from its plain answer: once, unless it is `lasting`.

    It fires on a request for `path`, on a side request with one of `markers`, or on the turn that has one.
    """

    action: Action
    markers: Collection[str] = ()
    side: bool = False
    path: str | None = None
    tools: Sequence[Json] = ()
    text: str | None = None
    reasons: bool = False
    lasting: bool = False
    when: Callable[[Request], bool] | None = None
    """Aim at any request to the model of which this is true."""
    after: "Injection | None" = None
    """Aim at a request that follows the one on which this fired, such as a retry."""
    in_context: bool = False
    """Aim at a request that has one of `markers` anywhere, not only in its prompt."""
    fired: threading.Event = field(default_factory=threading.Event, init=False)
    released: threading.Event = field(default_factory=threading.Event, init=False)

    def matches(self, request: Request) -> bool:
        if self.path is not None:
            return re.fullmatch(self.path, request.path) is not None
        if not request.asks_the_model or (self.after and not self.after.fired.is_set()):
            return False
        if self.when:
            return self.when(request)
        asked = request.markers if request.side or self.after or self.in_context else request.prompt
        return self.side == request.side and any(marker in asked for marker in self.markers)


@dataclass(frozen=True)
class CallPlace:
    """Identifies a tool call without its id, which a client need not send back."""

    prompt: tuple[str, ...]
    """The markers in the prompt of its turn."""
    calls_before: int
    """How many calls its turn had made."""
    text: str


@dataclass(frozen=True)
class StoredResponse:
    body: Json
    input: list[Json]
    """The items that it was made from, with those of the responses before it."""


@dataclass
class Kept:
    """What OpenAI stores, by id."""

    responses: dict[str, StoredResponse] = field(default_factory=dict)
    items: dict[str, Json] = field(default_factory=dict)


class Script:
    """The state behind one store's model URL."""

    def __init__(
        self,
        turns_carry_tools: bool = False,
        summary_template: str = "${summary}",
        context: int | None = None,
        side: str | None = None,
    ) -> None:
        self.turns_carry_tools, self.summary_template, self.context = turns_carry_tools, summary_template, context
        self.side = side
        self.requests: list[Request] = []
        self.conversations: dict[str, list[Json]] = {}
        self.metadata: dict[str, Json] = {}
        """The metadata of each conversation."""
        self.minted: list[str] = []
        self.homes: dict[str, str] = {}
        """For each marker, the conversation that was first to receive it."""
        self.swollen: set[str] = set()
        """The replies that came with a report of huge usage, and the prompts that were said to overflow."""
        self.signed: set[CallPlace] = set()
        """The tool calls that Gemini's dialect gave a signature."""
        self.kept = Kept()
        self.last_activity = 0.0
        self._injections: list[Injection] = []
        self._lock = threading.Lock()

    def inject(self, injection: Injection) -> Injection:
        """It stays until it is withdrawn, as all are when a scenario ends."""
        with self._lock:
            self._injections.append(injection)
        return injection

    @contextlib.contextmanager
    def injecting(self, injection: Injection) -> Iterator[Injection]:
        try:
            yield self.inject(injection)
        finally:
            self.withdraw(injection)

    def withdraw(self, *injections: Injection) -> None:
        """Lets held requests go on, and disarms injections that have not fired. With no arguments, all of them."""
        with self._lock:
            for injection in injections or list(self._injections):
                injection.released.set()
                if injection in self._injections:
                    self._injections.remove(injection)

    def request(self, path: str, model: str | None, messages: list[Message], tools: Iterable[str]) -> Request:
        """A request to the model: a turn's, or a side request."""
        messages, offered = with_attachments_in_prompts(messages), frozenset(tools)
        last = next((message.text for message in reversed(messages) if message.role == "user"), "")
        side = model == "summary" or (self.turns_carry_tools and not offered and not self._brings_result(messages))
        return Request(path, messages, True, side or bool(self.side and re.search(self.side, last)), offered)

    def _brings_result(self, messages: list[Message]) -> bool:
        """Whether these end in the result of the call that the model has just made, and ask for nothing else."""
        before = next((each for each in reversed(self.requests) if each.asks_the_model and not each.side), None)
        if not (messages and before and Action.TOOL in before.actions):
            return False
        last = messages[-1]
        has_result = any(part.type is PartType.TOOL_RESULT for part in last.parts)
        return has_result and (last.role == "tool" or not last.text.strip())

    def note(self, request: Request) -> None:
        request.answer, self.last_activity = mint(Kind.SUMMARY if request.side else Kind.REPLY), time.monotonic()
        self.requests.append(request)

    async def receive(self, request: Request) -> Injection | None:
        """Keeps a request at its gate, if any. Returns the injection that decides its answer."""
        if gate := self._fire(request, hold=True):
            await until(gate.released)
        return self._fire(request, hold=False)

    def _fire(self, request: Request, *, hold: bool) -> Injection | None:
        self.last_activity = time.monotonic()
        with self._lock:
            for injection in (each for each in self._injections if each.lasting or not each.fired.is_set()):
                if (injection.action is Action.HOLD) == hold and injection.matches(request):
                    request.actions.append(injection.action)
                    injection.fired.set()
                    return injection
        return None


async def until(event: threading.Event) -> None:
    while not event.is_set():
        await asyncio.sleep(0.002)
