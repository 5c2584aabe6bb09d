"""What the scripted model has been asked, and what the harness has told it to do about the next request."""

import itertools
import re
import threading
import time
from collections.abc import Collection
from dataclasses import dataclass, field
from enum import StrEnum
from functools import cached_property

from sessionspec.model import markers
from sessionspec.model.markers import Kind
from sessionspec.model.messages import Message
from sessionspec.protocol.schema import Json


class Action(StrEnum):
    HOLD = "held"
    FAIL = "failed"
    REJECT = "rejected"
    OVERFLOW = "overflowed"
    USAGE = "reported huge usage"
    LENGTH = "stopped for length"
    TOOL = "called a tool"


@dataclass(eq=False)
class Request:
    path: str
    messages: list[Message] = field(default_factory=list)
    side: bool = False
    with_tools: bool = False
    at: float = field(default_factory=time.monotonic)
    actions: list[Action] = field(default_factory=list)
    answer: str = ""
    """The marker of the answer, which is only sent if `answered`."""
    answered: bool = False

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
    """Fires once: on a request for `path`, on a side request with one of `markers`, or on the turn that has one."""

    action: Action
    markers: Collection[str] = ()
    side: bool = False
    path: str | None = None
    tool: Json | None = None
    after_tool: bool = False
    """Aim at the request that brings the turn's tool result, not at its first."""
    in_context: bool = False
    """Aim at a request that has one of `markers` anywhere, not only in its prompt."""
    fired: threading.Event = field(default_factory=threading.Event)
    released: threading.Event = field(default_factory=threading.Event)

    def matches(self, request: Request) -> bool:
        if self.path is not None:
            return re.fullmatch(self.path, request.path) is not None
        if not request.asks_the_model:
            return False
        if self.after_tool and [message.role for message in request.messages[-1:]] != ["tool"]:
            return False
        asked = request.markers if request.side or self.after_tool or self.in_context else request.prompt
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

    def inject(self, injection: Injection) -> Injection:
        with self._lock:
            self._injections.append(injection)
        return injection

    def withdraw(self, *injections: Injection) -> None:
        """Lets held requests go on, and disarms injections that have not fired. With no arguments, all of them."""
        with self._lock:
            for injection in injections or list(self._injections):
                injection.released.set()
                if injection in self._injections:
                    self._injections.remove(injection)

    def receive(self, request: Request) -> Injection | None:
        """Records a request and keeps it at its gate, if any. Returns the injection that decides its answer."""
        request.answer = markers.mint(Kind.SUMMARY if request.side else Kind.REPLY)
        self.requests.append(request)
        if gate := self._fire(request, hold=True):
            gate.released.wait()
        return self._fire(request, hold=False)

    def _fire(self, request: Request, *, hold: bool) -> Injection | None:
        self.last_activity = time.monotonic()
        with self._lock:
            for injection in self._injections:
                if (
                    (injection.action is Action.HOLD) == hold
                    and not injection.fired.is_set()
                    and injection.matches(request)
                ):
                    request.actions.append(injection.action)
                    injection.fired.set()
                    return injection
        return None
