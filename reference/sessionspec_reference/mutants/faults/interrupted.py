"""Faults in CANCEL and APPROVE."""

import contextlib
import socket
import threading
from collections.abc import Iterator

from sessionspec_reference.adapter import Adapter
from sessionspec_reference.cancelling import Cancelled, Run, Runs, interruptible
from sessionspec_reference.compaction import Compactor
from sessionspec_reference.mutants.registry import fault
from sessionspec_reference.mutants.transcripts import split_at_the_last_prompt
from sessionspec_reference.records import Json, Live, Message, Refused
from sessionspec_reference.turns import Turns


@fault("CANCEL-1 stalled")
class cancel_does_nothing(Runs):
    def cancel(self, live: Live) -> None:
        pass


@fault("CANCEL-1 leaked", cancellation="cooperative")
class cooperative_cancel_does_nothing(cancel_does_nothing):
    pass


@fault("CANCEL-1 poisoned", "claude-code#1894")
class cancelled_call_stays_unanswered(Turns):
    def use_tool(self, live: Live, *asking: Message) -> None:
        try:
            super().use_tool(live, *asking)
        except Cancelled:
            self.sessions.append(live, *asking)
            raise


@fault("CANCEL-1 lost")
class cancel_rolls_back_too_far(Turns):
    def go_on(self, live: Live) -> str:
        try:
            return super().go_on(live)
        except Cancelled:
            self.sessions.truncate(live, self.context(live)[-2:][0].seq)
            raise


@fault("CANCEL-1 lost everything")
class cancelled_compaction_keeps_nothing(Compactor):
    def compact(self, live: Live) -> None:
        try:
            super().compact(live)
        except Cancelled:
            self.sessions.truncate(live, 0)
            raise


@fault("CANCEL-1 stalled")
class approved_turn_cannot_be_cancelled(Adapter):
    def approve(self, handle: Live, granted: bool) -> Json:
        return self.answered(handle, self.app.turns.approve(handle, granted))


@fault("CANCEL-2 call failed: the turn was cancelled", "OpenACP#229")
class idle_cancel_stops_the_next_turn(Runs):
    is_due = False

    def cancel(self, live: Live) -> None:
        self.is_due = not self.running
        super().cancel(live)

    @contextlib.contextmanager
    def cancellable(self, live: Live) -> Iterator[Run]:
        with super().cancellable(live) as run:
            run.cancelled, self.is_due = self.is_due, False
            yield run


@fault("CANCEL-2 call failed: the turn was cancelled")
class cancel_stops_every_session(Runs):
    def cancel(self, live: Live) -> None:
        for run in list(self.running):
            run.cancel()


@fault("CANCEL-2 misplaced", "paseo#3091")
class late_reply_of_a_cancelled_turn_is_stored(Turns):
    """The caller stops waiting, and the run goes on in its thread."""

    def go_on(self, live: Live) -> str:
        replies, (ours, theirs) = [], socket.socketpair()

        def work() -> None:
            with theirs:
                replies.append(Turns.go_on(self, live))

        threading.Thread(target=work, daemon=True).start()
        with ours, interruptible(ours):
            ours.recv(1)
        return replies[0]


@fault("APPROVE-1 changed", "eve#2594")
class result_before_a_second_approval_is_not_stored(Turns):
    def wait(self, live: Live, calls: list[Message]) -> None:
        for earlier in [each for each in split_at_the_last_prompt(self.context(live))[1] if each.call][:1]:
            self.sessions.truncate(live, earlier.seq)
        super().wait(live, calls)


@fault("APPROVE-1 leaked")
class denied_call_runs(Turns):
    def approve(self, live: Live, granted: bool) -> str:
        return super().approve(live, True)


@fault("APPROVE-1 lost")
class approved_call_does_not_run(Turns):
    def approve(self, live: Live, granted: bool) -> str:
        return super().approve(live, False)


@fault("APPROVE-1 leaked")
class call_runs_before_its_approval(Turns):
    def wait(self, live: Live, calls: list[Message]) -> None:
        self.run_tool(calls[0])
        super().wait(live, calls)


@fault("APPROVE-1 doubled")
class approval_runs_the_earlier_calls_again(Turns):
    def take_waiting(self, live: Live) -> list[Message]:
        for each in split_at_the_last_prompt(self.context(live))[1]:
            if each.call and each.role == "assistant":
                self.run_tool(each)
        return super().take_waiting(live)


@fault("APPROVE-2 call failed: no call is waiting", spares="APPROVE-1")
class waiting_call_is_only_in_memory(Turns):
    calls: dict[str, list[Message]] = {}

    def wait(self, live: Live, calls: list[Message]) -> None:
        self.calls[live.id] = calls
        super().wait(live, [])

    def take_waiting(self, live: Live) -> list[Message]:
        super().take_waiting(live)
        if live.id not in self.calls:
            raise Refused("no call is waiting")
        return self.calls.pop(live.id)


@fault("APPROVE-3 poisoned", "app#2249")
class ignored_call_stays_unanswered(Turns):
    def run(self, live: Live, prompt: Message) -> str:
        with contextlib.suppress(Refused):
            self.sessions.append(live, *self.take_waiting(live))
        return super().run(live, prompt)


@fault("APPROVE-3 leaked")
class new_turn_counts_as_an_approval(Turns):
    def run(self, live: Live, prompt: Message) -> str:
        with contextlib.suppress(Refused):
            self.use_tool(live, *self.take_waiting(live))
        return super().run(live, prompt)


@fault("APPROVE-3 misreported")
class ignored_call_goes_on_waiting(Turns):
    def run(self, live: Live, prompt: Message) -> str:
        waiting = self.sessions.current(live).waiting
        reply = super().run(live, prompt)
        if waiting:
            self.sessions.store.update(live.id, waiting=waiting)
        return reply
