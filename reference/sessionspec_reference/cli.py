"""`sessionspec-reference`: each operation as a command that prints JSON."""

import argparse
import base64
import json
import mimetypes
import sys
from collections.abc import Callable
from pathlib import Path

from sessionspec_reference.adapter import Adapter
from sessionspec_reference.model import ModelError
from sessionspec_reference.records import Json, NotFound, Refused

ASK_THE_MODEL = ("turn", "approve", "compact", "send", "spawn", "background")
EXIT_STATUS = {ModelError: 1, NotFound: 3, Refused: 4}

TYPES: dict[str, Callable[[str], object]] = {"seconds": float, "granted": json.loads, "values": json.loads}

# For each command: what it does, its required options, its other options, and the param that stdin holds.
COMMANDS = {
    "create": ("make a session", "", "id key title actor scope", None),
    "turn": ("take a turn with the text on stdin", "session", "image", "text"),
    "approve": ("answer the call that waits, with true or false", "session granted", "", None),
    "rewind": ("go back to before the prompt on stdin", "session", "", "before"),
    "branch": ("fork from before the prompt on stdin", "session", "", "before"),
    "set_state": ("set the names of a JSON object", "session values", "", None),
    "get_state": ("show the state", "session", "", None),
    "get": ("describe a session, by id or by key", "", "id key", None),
    "list": ("list one page of sessions", "", "scope cursor", None),
    "history": ("show a transcript", "session", "", None),
    "rename": ("set a title", "session title", "", None),
    "export": ("export as json or markdown, under 'data'", "session format", "", None),
    "import": ("import the JSON export on stdin", "", "scope", "data"),
    "compact": ("summarise a session into a successor", "session", "", None),
    "reset": ("empty a session", "session", "", None),
    "fork": ("copy a session's context into a new one", "session", "", None),
    "delete": ("delete a session, by id or by key", "", "id key", None),
    "send": ("send the text on stdin to another session, by id or by key", "session", "to-id to-key", "text"),
    "spawn": ("start a oneshot or persistent child with the task on stdin", "session mode", "key", "text"),
    "delivery": ("show how a send or a spawn ended", "delivery", "", None),
    "background": ("run the prompt on stdin without adding it to the session", "session", "", "text"),
    "advance": ("move the store's clock on, and sweep", "seconds", "", None),
}


def parser() -> argparse.ArgumentParser:
    root = argparse.ArgumentParser(
        prog="sessionspec-reference",
        description="A small session manager. Every command prints JSON.",
        epilog="Exit status: 1 if the model failed, 3 if there is no such session, 4 if the command was refused.",
    )
    root.add_argument("--store", type=Path, required=True, help="the folder of the SQLite database")
    root.add_argument("--model", default="", help="the base URL of an OpenAI-compatible server, for turns")
    root.add_argument("--database", help="the SQLAlchemy URL of a PostgreSQL server, to use in place of SQLite")
    root.add_argument("--owner", help="whose sessions these are, if not the default owner's")
    commands = root.add_subparsers(dest="command", required=True)
    for name, (summary, required, optional, _) in COMMANDS.items():
        command = commands.add_parser(name, help=summary, argument_default=argparse.SUPPRESS)
        for option in f"{required} {optional}".split():
            command.add_argument(f"--{option}", type=TYPES.get(option, str), required=option in required.split())
    return root


def perform(adapter: Adapter, command: str, params: Json) -> Json:
    if "session" in params:
        params["handle"] = adapter.owned(params.pop("owner"), id=params.pop("session"))
    elif params["owner"] is None:
        del params["owner"]
    elif command not in ("create", "get", "list", "delete"):
        raise Refused(f"{command} takes no --owner")
    if "image" in params:
        image = Path(params.pop("image"))
        params["attachments"] = [
            {"type": mimetypes.guess_type(image)[0], "data": base64.b64encode(image.read_bytes()).decode()}
        ]
    if command == "send":
        params["to"] = {"id": params.pop("to_id", None), "key": params.pop("to_key", None)}
    if on_stdin := COMMANDS[command][3]:
        params[on_stdin] = sys.stdin.buffer.read().decode(errors="surrogatepass")
    result: Json = getattr(adapter, "import_" if command == "import" else command)(**params) or {}
    return {name: value for name, value in result.items() if name != "handle"}


def main() -> None:
    root = parser()
    params = vars(root.parse_args())
    store, model, database, command = (params.pop(name) for name in ("store", "model", "database", "command"))
    if not model.startswith(("http://", "https://")) and command in ASK_THE_MODEL:
        root.error(f"{command} needs --model, the URL of an OpenAI-compatible server")
    try:
        adapter = Adapter(store, model, {"database": database})
        try:
            print(json.dumps(perform(adapter, command, params)))
        finally:
            adapter.close()
    except (ModelError, NotFound, Refused, OSError, UnicodeError) as error:
        print(f"sessionspec-reference: {error}", file=sys.stderr)
        sys.exit(EXIT_STATUS.get(type(error), 1))
