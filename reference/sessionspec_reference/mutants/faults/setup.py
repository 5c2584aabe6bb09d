"""Faults in what a session is besides its turns, and tool calls that run twice."""

import json
from collections.abc import Sequence

from sessionspec_reference.adapter import Adapter
from sessionspec_reference.model import TOOL, Model, ModelError
from sessionspec_reference.mutants.registry import fault
from sessionspec_reference.records import RESTRICTED, Json, Live, Message, Refused
from sessionspec_reference.sessions import Sessions
from sessionspec_reference.turns import Turns


def _is_compacted(context: Sequence[Message]) -> bool:
    return any(message.origin == "summary" for message in context)


@fault("SETUP-1 lost", "claude-code#9796")
class instructions_are_summarised_away(Model):
    def instructed(self, context: Sequence[Message]) -> Sequence[Message]:
        return context if _is_compacted(context) else super().instructed(context)


@fault("SETUP-2 lost")
class compacted_session_has_fewer_tools(Model):
    def tools(self, model: str, context: Sequence[Message]) -> list[str]:
        return [name for name in super().tools(model, context) if name == TOOL or not _is_compacted(context)]


class _KeepsSettingsInTheProcess(Adapter):
    def set_model(self, handle: Live, model: str) -> None:
        model_is_kept_only_in_the_process.chosen[handle.record.epoch] = model


@fault("SETUP-3 changed", also=(_KeepsSettingsInTheProcess,))
class model_is_kept_only_in_the_process(Turns):
    chosen: dict[str, str] = {}

    def chosen_model(self, live: Live) -> str:
        return self.chosen.get(live.record.epoch) or super().chosen_model(live)


@fault("SETUP-4 leaked", "claude-code#89911")
class fork_is_not_restricted(Sessions):
    def fork(self, live: Live) -> Live:
        child = super().fork(live)
        self.store.update(child.id, state=json.dumps(json.loads(child.record.state or "{}") | {RESTRICTED: False}))
        return child


class _RestrictsInTheProcess(Adapter):
    def restrict(self, handle: Live) -> None:
        asks_for_approval_only_until_a_restart.restricted.add(handle.record.epoch)

    def fork(self, handle: Live) -> Json:
        child = super().fork(handle)
        if handle.record.epoch in asks_for_approval_only_until_a_restart.restricted:
            self.restrict(child["handle"])
        return child


@fault("SETUP-4 leaked", also=(_RestrictsInTheProcess,))
class asks_for_approval_only_until_a_restart(Turns):
    """No turn is taken while a call waits, so the loss shows only once that call has been answered."""

    restricted: set[str] = set()

    def run(self, live: Live, prompt: Message) -> str:
        if self.sessions.current(live).waiting:
            raise Refused("a call is waiting")
        return super().run(live, prompt)

    def go_on(self, live: Live) -> str:
        if live.record.epoch not in self.restricted:
            return super().go_on(live)
        if (answer := self.ask(live)).calls:
            self.wait(live, answer.calls)
            return ""
        self.finish(live, answer)
        return answer.message.text


@fault("EFFECT-1 doubled", "agentarea#320")
class retry_runs_the_tool_again(Turns):
    def recover(self, live: Live, error: ModelError) -> None:
        super().recover(live, error)
        if (last := self.context(live)[-1]).call:
            self.run_tool(last)


@fault("EFFECT-1 doubled", "agent-framework#3938")
class resume_replays_the_last_tool_call(Adapter):
    def open(self, **address: str) -> Json:
        opened = super().open(**address)
        for call in [message for message in self.sessions.context(opened["handle"]) if message.call][-1:]:
            self.app.turns.run_tool(call)
        return opened


@fault("EFFECT-2 doubled", "openworker#443", spares="EFFECT-1")
class interrupted_step_is_made_again(Turns):
    def run(self, live: Live, prompt: Message) -> str:
        for last in (each for each in self.context(live)[-1:] if each.call):
            self.run_tool(last)
        return super().run(live, prompt)
