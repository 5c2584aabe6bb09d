"""`/conversations`: the backend that mints ids and keeps items."""

import itertools
import time
import uuid

from sessionspec.model.completions import Response, error, scripted_error, stored_item
from sessionspec.model.messages import from_request
from sessionspec.model.script import Request, Script
from sessionspec.protocol.schema import Json

_item_numbers = itertools.count(1)


def serve(script: Script, verb: str, path: str, query: dict[str, str], body: Json) -> Response:
    given = body.get("items") or []
    request = Request(path, [from_request(item) for item in given])
    if failure := scripted_error(script, script.receive(request)):
        return failure
    _, *route = path.strip("/").split("/")
    if not route and verb == "POST":
        route = [f"conv_{uuid.uuid4().hex}"]
        script.conversations[route[0]] = []
        script.minted.append(route[0])
    items = script.conversations.get(route[0]) if route else None
    if items is None:
        return error(404, f"Conversation with id '{''.join(route[:1])}' not found.")

    added = [stored_item(item, f"msg_{next(_item_numbers)}") for item in given]
    items += added
    for marker in request.markers:
        script.homes.setdefault(marker, route[0])
    match verb, route[1:]:
        case "DELETE", []:
            del script.conversations[route[0]]
            return Response({"id": route[0], "object": "conversation.deleted", "deleted": True})
        case "DELETE", ["items", item_id]:
            items[:] = [item for item in items if item["id"] != item_id]
        case "GET", ["items", item_id]:
            found = (Response(item) for item in items if item["id"] == item_id)
            return next(found, error(404, f"Item with id '{item_id}' not found."))
        case "POST", ["items"]:
            return _page(added, len(added))
        case "GET", ["items"]:
            ordered = items if query.get("order") == "asc" else items[::-1]
            ids = [item["id"] for item in ordered]
            start = ids.index(query["after"]) + 1 if "after" in query else 0
            return _page(ordered[start:], int(query.get("limit", 20)))
    return Response({"id": route[0], "object": "conversation", "created_at": int(time.time()), "metadata": {}})


def _page(items: list[Json], limit: int) -> Response:
    page = items[:limit]
    first, last = (page[0]["id"], page[-1]["id"]) if page else (None, None)
    return Response({"object": "list", "data": page, "first_id": first, "last_id": last, "has_more": page != items})
