"""Every way in which a run or a check can end other than well."""

from collections.abc import Sequence


class SetupError(Exception):
    """Something that the user gave or lacks stops the run. The message names the cause."""


class UsageError(SetupError):
    """A word on the command line is wrong. Nothing has been changed, not even the last run's reports."""


class AdapterError(Exception):
    """The adapter broke the protocol, died or fell silent: the verdict `error`."""


class Runaway(AdapterError):
    """The adapter used up a deadline or a limit, which a run cannot afford in check after check."""


class NotExercised(Exception):
    """The check's trigger did not fire, so nothing was proven."""


class Thwarted(NotExercised):
    """The implementation broke the spec before the check got to its own question. Another requirement fails for it."""


class NeverStored(NotExercised):
    """A session without a turn cannot be found again, which a lazy design is free to do."""


class Unsupported(Exception):
    """The check needs something that the target does not declare."""


class Violation(AssertionError):
    """The implementation broke the spec: the verdict `fail`."""

    kind = "other"
    """What sort of harm it is, in a word or two. A baseline records it, so that a worse failure is a new one."""

    def __init__(self, message: str, expected: Sequence[str] = (), observed: Sequence[str] = ()) -> None:
        super().__init__(message)
        self.message = message
        self.expected = list(expected)
        self.observed = list(observed)

    def __str__(self) -> str:
        return self.message


class Lost(Violation):
    kind = "lost"


class Doubled(Violation):
    kind = "doubled"


class Changed(Violation):
    kind = "changed"


class Leaked(Violation):
    """Something is there that must be absent."""

    kind = "leaked"


class Misreported(Violation):
    """An id, a status or a trait says something that is not so."""

    kind = "misreported"


class Poisoned(Violation):
    """The model's provider does not accept what the session holds."""

    kind = "poisoned"


class Stalled(Violation):
    """A call missed its deadline while the adapter still answered `ping`."""

    kind = "stalled"


class Stray(Leaked):
    """The list has a session that nobody accounts for. On a shared store, any scenario may have caused that."""


class CallFailed(Violation):
    """The implementation answered with an error. It is a violation unless the check in hand allows it."""

    kind = "call failed"


class NotFound(CallFailed):
    """Error code 1."""


class Refused(CallFailed):
    """Error code 2."""


class Failed(CallFailed):
    """Error code 3."""
