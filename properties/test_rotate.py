from hypothesis import strategies as st
from hypothesis.stateful import initialize, precondition, rule

from sessionspec import SessionMachine, needs

ANY = st.integers(0, 3)
# Enough that an agent which protects its first and last turns still has some to summarise.
TURNS_BETWEEN_COMPACTIONS = 5


class Rotating(SessionMachine):
    title = "Generated compactions, by every trigger"
    covers = ("ROTATE-1", "ROTATE-2", "ROTATE-3", "ROTATE-5", "ROTATE-7")
    requires = ("compact|autocompact|threshold", "history|model")
    steps = 5

    def __init__(self) -> None:
        super().__init__()
        self.compacted = False

    def agrees(self, about_ids: str, about_content: str) -> None:
        self.do(about_ids, 'every view gives "A" the same id')
        self.do(about_content, '"A" holds its conversation')

    @initialize()
    def begin(self) -> None:
        self.do("ROTATE-2", 'a session "A"')

    @rule(trigger=ANY)
    def compact(self, trigger: int) -> None:
        self.do("ROTATE-2", f'"A" takes {TURNS_BETWEEN_COMPACTIONS} turns')
        self.do("ROTATE-2", f'"A" is compacted {self.pick(self.triggers, trigger)}')
        self.agrees("ROTATE-1", "ROTATE-2")
        self.compacted = True

    @needs("background", "autocompact")
    @precondition(lambda self: self.compacted)
    @rule(trigger=ANY)
    def compact_in_the_background(self, trigger: int) -> None:
        automatic = self.pick([each for each in self.triggers if each not in ("on request", "by its length")], trigger)
        self.do("ROTATE-5", f'"A" takes {TURNS_BETWEEN_COMPACTIONS} turns')
        self.do("ROTATE-5", f'"A" is compacted {automatic} in a background run')
        self.agrees("ROTATE-5", "ROTATE-5")

    @precondition(lambda self: self.compacted)
    @rule()
    def turn(self) -> None:
        self.do("ROTATE-2", '"A" takes a turn')
        self.agrees("ROTATE-1", "ROTATE-2")

    @needs("open")
    @precondition(lambda self: self.compacted)
    @rule()
    def turn_to_the_first_id(self) -> None:
        self.do("ROTATE-3", 'a turn is sent to the first id of "A"', '"A" holds its conversation')

    @needs("durable", "open")
    @precondition(lambda self: self.compacted)
    @rule(ending=st.sampled_from(["restarts", "is killed"]))
    def restart(self, ending: str) -> None:
        self.do("ROTATE-7", f"the implementation {ending}")
        self.agrees("ROTATE-1", "ROTATE-7")
        self.do("ROTATE-7", '"A" stays compacted', "the next turn bears that out")


test_rotating = Rotating.as_test()
