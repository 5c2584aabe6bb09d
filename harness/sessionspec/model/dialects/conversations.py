"""OpenAI's `/conversations`: the backend that mints ids and keeps items."""

import itertools
import time
import uuid

from sessionspec.model import answers
from sessionspec.model.dialects import items
from sessionspec.model.dialects.wire import Response
from sessionspec.model.script import Request, Script
from sessionspec.model.strictness import Cause, Refusal
from sessionspec.protocol.schema import Json

MOST_ITEMS, PAGE, LARGEST_PAGE = 20, 20, 100
_item_numbers = itertools.count(1)


async def serve(script: Script, verb: str, path: str, query: dict[str, str], body: Json) -> Response:
    given, limit = body.get("items") or [], int(query.get("limit", PAGE))
    await answers.admit(script, Request(path, list(map(items.read, given))))
    if len(given) > MOST_ITEMS:
        raise Refusal(Cause.MALFORMED, problem=f"'items' has {len(given)} items, and may have {MOST_ITEMS}")
    if not 1 <= limit <= LARGEST_PAGE:
        raise Refusal(Cause.MALFORMED, problem=f"'limit' is {limit}, and may be from 1 to {LARGEST_PAGE}")
    _, *route = path.strip("/").split("/")
    if not route and verb == "POST":
        route = [f"conv_{uuid.uuid4().hex}"]
        script.conversations[route[0]] = []
        script.minted.append(route[0])
    id = "".join(route[:1])
    added, held = add(script, id, given), find(script, id)
    match verb, route[1:]:
        case "DELETE", []:
            del script.conversations[id]
            return Response({"id": id, "object": "conversation.deleted", "deleted": True})
        case "DELETE", ["items", item_id]:
            held[:] = [item for item in held if item["id"] != item_id]
        case "GET", ["items", item_id]:
            for item in (item for item in held if item["id"] == item_id):
                return Response(item)
            raise Refusal(Cause.NO_ROUTE, what=f"Item with id '{item_id}'")
        case "POST", ["items"]:
            return _page(added, len(added))
        case "GET", ["items"]:
            ordered = held if query.get("order") == "asc" else held[::-1]
            start = [item["id"] for item in ordered].index(query["after"]) + 1 if "after" in query else 0
            return _page(ordered[start:], limit)
    return Response({"id": id, "object": "conversation", "created_at": int(time.time()), "metadata": {}})


def find(script: Script, id: str) -> list[Json]:
    if id not in script.conversations:
        raise Refusal(Cause.NO_ROUTE, what=f"Conversation with id '{id}'")
    return script.conversations[id]


def add(script: Script, id: str, given: list[Json]) -> list[Json]:
    added = [items.stored(item, f"msg_{next(_item_numbers)}") for item in given]
    find(script, id).extend(added)
    for marker in (marker for item in given for marker in items.read(item).found.all):
        script.homes.setdefault(marker, id)
    return added


def _page(held: list[Json], limit: int) -> Response:
    page = held[:limit]
    first, last = (page[0]["id"], page[-1]["id"]) if page else (None, None)
    return Response({"object": "list", "data": page, "first_id": first, "last_id": last, "has_more": page != held})
