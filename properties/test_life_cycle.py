"""Every operation that a target declares, mixed. A violation is charged to what last disturbed the session."""

from hypothesis import strategies as st
from hypothesis.stateful import initialize, rule

from sessionspec import SessionMachine, needs

ANY = st.integers(0, 5)
ODDITIES = st.sampled_from(["line separators", "a NUL", "CRLF line ends", "markup and emoji"])
TROUBLES = st.sampled_from(["fails once", "rejects it", "stops for length"])
UNDISTURBED = "HISTORY-1"


class LifeCycle(SessionMachine):
    title = "Generated life cycles"
    covers = (
        *("LIST-1", "EXPORT-1", "EXPORT-2", "EXPORT-8", "BACKEND-4", "ROTATE-1", "ROTATE-2", "INTERNAL-3"),
        *("INTERNAL-5", "INTERNAL-8", "HISTORY-1", "HISTORY-2", "HISTORY-4", "HISTORY-6", "HISTORY-7", "RESET-1"),
        *("DELETE-1", "DELETE-2", "DELETE-4", "FORK-1", "FORK-2", "CRASH-1", "RACE-1"),
    )
    requires = ("history|model",)
    examples = 14
    steps = 20

    def __init__(self) -> None:
        super().__init__()
        self.cause: dict[str, str] = {}
        """For each living session, the requirement about the last thing that could have harmed it."""
        self.compacted: set[str] = set()
        self.renamed: set[str] = set()
        self.deleted: dict[str, str] = {}

    def one(self, which: int) -> str:
        return self.pick(list(self.cause), which)

    def disturb(self, requirement: str, name: str, *sentences: str) -> None:
        self.cause[name] = requirement
        self.do(requirement, *sentences)
        self.verify(name)

    def verify(self, name: str) -> None:
        if name in self.compacted:
            self.do("ROTATE-1", f'every view gives "{name}" the same id')
        else:
            self.do("LIST-1", f'"{name}" is listed once')
        self.do(self.cause[name], f'"{name}" holds its conversation')
        self.do("HISTORY-7", *[f'"{name}" keeps its title, actor and lineage'] * (name in self.renamed))

    def verify_all(self) -> None:
        for name in self.cause:
            self.verify(name)
        for name, requirement in self.deleted.items():
            self.do(requirement, f'"{name}" is gone')

    @initialize()
    def begin(self) -> None:
        self.create()

    @rule()
    def create(self) -> None:
        name = self.new_name()
        self.disturb(UNDISTURBED, name, f'a session "{name}" with 1 turn')

    @rule(which=ANY)
    def turn(self, which: int) -> None:
        name = self.one(which)
        self.disturb(self.cause[name], name, f'"{name}" takes a turn')
        self.do(self.cause[name], "the next turn bears that out")
        self.do("BACKEND-4", f'every view reports the backend id of "{name}"')

    @needs("history")
    @rule(which=ANY, oddity=ODDITIES)
    def odd_turn(self, which: int, oddity: str) -> None:
        name = self.one(which)
        self.disturb("HISTORY-4", name, f'"{name}" takes a turn with {oddity}')
        self.do("HISTORY-4", f'"{name}" keeps its text')

    @needs("model")
    @rule(which=ANY, trouble=TROUBLES)
    def model_fault(self, which: int, trouble: str) -> None:
        name = self.one(which)
        self.disturb("HISTORY-2", name, f'"{name}" takes a turn while the model {trouble}')

    @needs("model", "tools")
    @rule(which=ANY)
    def tool_call(self, which: int) -> None:
        name = self.one(which)
        self.do("HISTORY-6", f'"{name}" takes a turn that calls a tool')
        self.do("HISTORY-6", f'the tool calls of "{name}" stay paired with their results')

    @needs("open")
    @rule(which=ANY, where=ANY)
    def turn_elsewhere(self, which: int, where: int) -> None:
        name, places = self.one(which), ["through a second handle"] + ["in a second process"] * self.can("shared")
        self.disturb("RACE-1", name, f'"{name}" takes a turn {self.pick(places, where)}')

    @needs("open")
    @rule(which=ANY, where=st.sampled_from(["on one handle", "on two handles"]))
    def overlap(self, which: int, where: str) -> None:
        name = self.one(which)
        self.disturb("RACE-1", name, f'two turns of "{name}" overlap {where}')

    @needs("rename")
    @rule(which=ANY)
    def rename(self, which: int) -> None:
        self.renamed.add(name := self.one(which))
        self.do("HISTORY-7", f'"{name}" is renamed')
        self.verify(name)

    @needs("release", "open")
    @rule(which=ANY)
    def release(self, which: int) -> None:
        name = self.one(which)
        self.disturb(self.cause[name], name, f'"{name}" is released')

    @rule(which=ANY)
    def read(self, which: int) -> None:
        name = self.one(which)
        self.do("EXPORT-2", f'"{name}" is listed, fetched, opened and read', f'"{name}" is unchanged')

    @needs("export")
    @rule(which=ANY, and_import=st.booleans())
    def export(self, which: int, and_import: bool) -> None:
        name = self.one(which)
        self.do("EXPORT-1", f'"{name}" is exported in every format', f'"{name}" is unchanged')
        if and_import and self.can("import"):
            self.disturb("EXPORT-8", name, f'the export of "{name}" is imported as "{self.new_name()}"')

    @needs("compact|autocompact|threshold")
    @rule(which=ANY, trigger=ANY)
    def compact(self, which: int, trigger: int) -> None:
        self.compacted.add(name := self.one(which))
        self.do(self.cause[name], f'"{name}" takes 4 turns')
        self.disturb("ROTATE-2", name, f'"{name}" is compacted {self.pick(self.triggers, trigger)}')

    @needs("background")
    @rule(which=ANY)
    def background(self, which: int) -> None:
        name = self.one(which)
        self.disturb("INTERNAL-8", name, f'"{name}" has a background run')

    @needs("send|send_tool")
    @rule(sender=ANY, recipient=ANY)
    def send(self, sender: int, recipient: int) -> None:
        source, target = self.one(sender), self.one(recipient)
        if source != target:
            self.disturb("INTERNAL-3", target, f'"{source}" sends a message to "{target}"')

    @needs("spawn")
    @rule(which=ANY)
    def spawn(self, which: int) -> None:
        parent, child = self.one(which), self.new_name()
        self.do("INTERNAL-5", f'"{parent}" spawns a one-shot child "{child}"')
        self.do("INTERNAL-5", f'"{parent}" has the result of "{child}", once')

    @needs("fork")
    @rule(which=ANY)
    def fork(self, which: int) -> None:
        parent, name = self.one(which), self.new_name()
        self.disturb("FORK-1", name, f'"{parent}" is forked as "{name}"', f'"{name}" takes a turn')
        self.disturb("FORK-2", parent)

    @needs("reset")
    @rule(which=ANY)
    def reset(self, which: int) -> None:
        name = self.one(which)
        self.compacted.discard(name)
        self.renamed.discard(name)
        self.disturb("RESET-1", name, f'"{name}" is reset', f'"{name}" takes a turn')

    @needs("delete")
    @rule(which=ANY, then_write=st.booleans())
    def delete(self, which: int, then_write: bool) -> None:
        name = self.one(which)
        del self.cause[name]
        then_write &= self.can("final_delete")
        self.deleted[name] = "DELETE-2" if then_write else "DELETE-1"
        self.do("DELETE-1", f'"{name}" is deleted', f'"{name}" is gone')
        if then_write:
            self.do("DELETE-2", f'every old handle on "{name}" tries a turn', f'"{name}" is gone')
        self.do("DELETE-4", *(f'"{other}" holds its conversation' for other in self.cause))
        if not self.cause:
            self.create()

    @needs("durable", "open")
    @rule()
    def restart(self) -> None:
        self.do(UNDISTURBED, "the implementation restarts")
        self.verify_all()

    @needs("durable", "open")
    @rule(which=ANY, in_mid_turn=st.booleans())
    def kill(self, which: int, in_mid_turn: bool) -> None:
        self.do("CRASH-1", "the implementation is killed" + f' in a turn of "{self.one(which)}"' * in_mid_turn)
        self.cause = {name: "CRASH-1" if cause == UNDISTURBED else cause for name, cause in self.cause.items()}
        self.verify_all()


test_life_cycle = LifeCycle.as_test()
