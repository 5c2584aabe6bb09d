"""Claims that a session is not poisoned: that a provider accepts what it sends."""

from sessionspec.checks.conversation import watch
from sessionspec.driver.session import Session
from sessionspec.driver.turn import require_accepted
from sessionspec.driver.world import World
from sessionspec.errors import Poisoned
from sessionspec.ledger.comparison import describe
from sessionspec.vocabulary import claim


@claim('the model accepts the next turn of "{session}"', "model")
def accepts_next_turn(world: World, session: Session) -> None:
    """An implementation may need a second try, with what was refused left out."""
    watch(world, session, _last_request_was_accepted)


def _last_request_was_accepted(world: World, session: Session) -> None:
    require_accepted(world, [session.requests[-1][1]], f"the next request of {session.name}")


@claim('the model is sent no empty reply of "{session}"', "model")
def no_empty_reply(world: World, session: Session) -> None:
    watch(world, session, _none_in_the_last_request)


def _none_in_the_last_request(world: World, session: Session) -> None:
    messages = session.requests[-1][1].messages
    if any(each.role == "assistant" and not (each.text.strip() or each.parts) for each in messages):
        complaint = f"the next model request of {session.name} has an empty reply, which many providers refuse"
        raise Poisoned(complaint, [], describe(world.ledger, messages))
