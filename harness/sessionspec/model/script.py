"""What the scripted model has been asked, and what the harness has told it to do about the next request."""

import contextlib
import itertools
import re
import threading
import time
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from enum import StrEnum
from functools import cached_property

from sessionspec.ledger.markers import Kind
from sessionspec.ledger.messages import Message, Part
from sessionspec.model.texts import mint
from sessionspec.protocol.schema import Json


class Action(StrEnum):
    HOLD = "held"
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
    side: bool = False
    with_tools: bool = False
    at: float = field(default_factory=time.monotonic)
    actions: list[Action] = field(default_factory=list)
    answer: str = ""
    """The marker for its reply or its summary."""
    said: Part | None = None
    """What the model answered, unless it failed or is still held."""

    @property
    def answered(self) -> bool:
        return self.said is not None and self.said.marker == self.answer

    @property
    def cut_short(self) -> bool:
        return Action.LENGTH in self.actions

    @property
    def asks_the_model(self) -> bool:
        """False for a request to the backend or to the tool."""
        return self.side or self.path == "/chat/completions"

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
    """Makes the server depart from its plain answer, once.

    It fires on a request for `path`, on a side request with one of `markers`, or on the turn that has one.
    """

    action: Action
    markers: Collection[str] = ()
    side: bool = False
    path: str | None = None
    tool: Json | None = None
    text: str | None = None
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
        asked = request.markers if request.side or self.after or self.in_context else request.prompt
        return self.side == request.side and any(marker in asked for marker in self.markers)


class Script:
    """The state behind one store's model URL."""

    def __init__(self, turns_carry_tools: bool, summary_template: str, context: int | None) -> None:
        self.turns_carry_tools = turns_carry_tools
        self.summary_template = summary_template
        self.context = context
        self.requests: list[Request] = []
        self.conversations: dict[str, list[Json]] = {}
        self.minted: list[str] = []
        self.homes: dict[str, str] = {}
        """For each marker, the conversation that was first to receive it."""
        self.swollen: set[str] = set()
        """The replies that came with a report of huge usage."""
        self.last_activity = 0.0
        self._injections: list[Injection] = []
        self._lock = threading.Lock()

    @contextlib.contextmanager
    def injecting(self, injection: Injection) -> Iterator[Injection]:
        with self._lock:
            self._injections.append(injection)
        try:
            yield injection
        finally:
            self.withdraw(injection)

    def withdraw(self, *injections: Injection) -> None:
        """Lets held requests go on, and disarms injections that have not fired. With no arguments, all of them."""
        with self._lock:
            for injection in injections or list(self._injections):
                injection.released.set()
                if injection in self._injections:
                    self._injections.remove(injection)

    def receive(self, request: Request) -> Injection | None:
        """Records a request and keeps it at its gate, if any. Returns the injection that decides its answer."""
        request.answer = mint(Kind.SUMMARY if request.side else Kind.REPLY)
        self.requests.append(request)
        if gate := self._fire(request, hold=True):
            gate.released.wait()
        return self._fire(request, hold=False)

    def _fire(self, request: Request, *, hold: bool) -> Injection | None:
        self.last_activity = time.monotonic()
        with self._lock:
            for injection in (each for each in self._injections if not each.fired.is_set()):
                if (injection.action is Action.HOLD) == hold and injection.matches(request):
                    request.actions.append(injection.action)
                    injection.fired.set()
                    return injection
        return None
