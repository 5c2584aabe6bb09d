"""The scripted model, over HTTP."""

import contextlib
import gzip
import json
import time
from concurrent.futures import ThreadPoolExecutor
from http.client import HTTPConnection
from urllib.parse import urlsplit

import pytest

from served import Served
from sessionspec.ledger import markers
from sessionspec.model.script import Behaviour

TOOLS = [{"type": "function", "name": "f"}]


class Chatting(Served):
    def chat(self, *texts, **more):
        messages = [{"role": ("user", "assistant")[number % 2], "content": text} for number, text in enumerate(texts)]
        return self.request("POST", "/chat/completions", {"messages": messages, "tools": TOOLS, **more})


@pytest.fixture
def model():
    settings = {"turns_carry_tools": True, "summary_template": "<s>${summary}</s>", "context": 1000, "side": "Sum up$"}
    with contextlib.closing(Chatting(**settings)) as served:
        yield served


def content(answer):
    return answer[1]["choices"][0]["message"]["content"]


@pytest.mark.parametrize("coding", ["plain", "chunked", "gzip"])
def test_a_turn_is_recorded_and_gets_a_reply_with_a_marker(model, coding):
    body = json.dumps({"messages": [{"role": "user", "content": [{"text": model.marker}]}], "tools": TOOLS}).encode()
    sent = {"plain": body, "chunked": iter([body[:5], body[5:]]), "gzip": gzip.compress(body)}[coding]
    headers = {"Content-Encoding": "gzip"} if coding == "gzip" else {}
    reply = content(model.request("POST", "/chat/completions", content=sent, headers=headers))
    (request,) = model.requests
    assert (request.prompt, request.side) == ({model.marker}, False)
    assert markers.find(reply).direct == (request.answer,)


@pytest.mark.parametrize("usage", [False, True])
def test_a_stream_has_a_chunk_without_choices_only_if_usage_is_asked_for(model, usage):
    stream = model.chat("hi", stream=True, stream_options={"include_usage": usage})[1]
    *events, end = [line.removeprefix("data: ") for line in stream.split("\n\n") if line]
    assert (len(events) > 5, end) == (True, "[DONE]")
    assert [event for event in events if not json.loads(event)["choices"]] == events[-1:] * usage


@pytest.mark.parametrize("side", [("", {"model": "summary"}), ("", {"tools": []}), (" Sum up", {})])
def test_a_side_request_names_every_marker_that_it_was_given(model, side):
    summary = content(model.chat(model.marker + side[0], **side[1]))
    assert summary.startswith("<s>")
    found = markers.find(summary)
    assert (found.direct, found.quoted) == ((model.requests[0].answer,), (model.marker,))


def test_replies_have_several_lines_and_differ_in_more_than_their_markers(model):
    replies = [content(model.chat("hi")) for _ in range(5)]
    assert all(len(reply.splitlines()) > 3 for reply in replies)
    assert len({reply.replace(markers.find(reply).direct[0], "") for reply in replies}) == 5


def test_an_injection_fires_once_on_its_own_turn(model):
    model.inject(Behaviour.OVERFLOW)
    assert model.chat(model.marker, model="summary")[0] == 200
    assert model.chat(model.marker, "a reply", "a later turn")[0] == 200
    assert model.request("POST", "/conversations", {"items": [{"role": "user", "content": model.marker}]})[0] == 200
    status, body = model.chat(model.marker)
    assert (status, body["error"]["code"]) == (400, "context_length_exceeded")
    assert model.chat(model.marker)[0] == 200


def test_huge_usage_is_repeated_for_the_summary_of_that_conversation(model):
    model.inject(Behaviour.USAGE)
    answer = model.chat(model.marker)
    summary = model.chat(model.marker, content(answer), model="summary")
    later = model.chat(content(summary))
    assert [each[1]["usage"]["prompt_tokens"] == 980 for each in (answer, summary, later)] == [True, True, False]


def test_the_summary_after_an_overflow_reports_huge_usage_and_the_retry_does_not(model):
    model.inject(Behaviour.OVERFLOW)
    assert model.chat(model.marker)[0] == 400
    summary, retry = model.chat(model.marker, model="summary"), model.chat(model.marker)
    assert [each[1]["usage"]["prompt_tokens"] == 980 for each in (summary, retry)] == [True, False]


def test_a_gate_holds_one_request_while_others_pass(model):
    gate = model.inject(Behaviour.HOLD)
    with ThreadPoolExecutor() as pool:
        held = pool.submit(model.chat, model.marker)
        gate.fired.wait()
        assert model.chat("another")[0] == 200
        assert not held.done()
        model.script.withdraw(gate)
        assert held.result()[0] == 200


def test_a_conversation_pages_its_items_and_can_be_deleted(model):
    path = "/conversations/" + model.request("POST", "/conversations")[1]["id"]
    model.request("POST", f"{path}/items", {"items": [{"role": "user", "content": text} for text in "abc"]})
    first = model.request("GET", f"{path}/items?limit=2")[1]
    rest = model.request("GET", f"{path}/items?limit=2&after={first['last_id']}")[1]
    assert [item["content"][0]["text"] for item in first["data"] + rest["data"]] == ["c", "b", "a"]
    assert (first["has_more"], rest["has_more"]) == (True, False)
    assert model.request("DELETE", path)[1]["deleted"]
    assert model.request("GET", f"{path}/items")[0] == 404


@pytest.mark.parametrize(("hangs_up", "items"), [(False, 4), (True, 2)])
def test_an_overtaken_response_is_added_to_its_conversation_only_if_its_client_still_waits(model, hangs_up, items):
    id, gate, url = model.request("POST", "/conversations")[1]["id"], model.inject(Behaviour.HOLD), urlsplit(model.url)
    with contextlib.closing(HTTPConnection(url.netloc)) as client:
        body = {"conversation": id, "input": model.marker, "tools": TOOLS}
        client.request("POST", f"{url.path}/responses", json.dumps(body))
        gate.fired.wait()
        if hangs_up:
            client.close()
        model.request("POST", "/responses", {**body, "input": "later"})
        model.script.withdraw(gate)
        while not next(each for each in model.requests if model.marker in each.markers).said:
            time.sleep(0.001)
        assert len(model.request("GET", f"/conversations/{id}/items")[1]["data"]) == items


def test_a_conversation_has_the_documented_limits(model):
    def statuses(count):
        status, made = model.request("POST", "/conversations", {"items": [{"role": "user", "content": "a"}] * count})
        return status, made.get("id")

    (accepted, id), (refused, _) = statuses(20), statuses(21)
    pages = [model.request("GET", f"/conversations/{id}/items?limit={limit}")[0] for limit in (0, 1, 100, 101)]
    assert (accepted, refused, pages) == (200, 400, [400, 200, 200, 400])


def test_other_requests_get_an_error(model):
    assert model.request("GET", "/embeddings")[0] == 404
    assert (
        model.request("POST", "/chat/completions", content=b"no gzip", headers={"Content-Encoding": "gzip"})[0] == 400
    )
    assert model.request("POST", "/chat/completions", {"messages": 3})[0] == 400


@pytest.mark.parametrize(
    ("path", "body", "names"),
    [
        ("/chat/completions", {"messages": [], "tools": None}, ""),
        (
            "/chat/completions",
            {"messages": [], "tools": [{"function": {"name": "a"}}, {"custom": {"name": "b"}}]},
            "a b",
        ),
        ("/chat/completions", {"messages": [], "functions": [{"name": "a"}]}, "a"),
        ("/responses", {"tools": [{"type": "custom", "name": "a"}, {"type": "shell"}]}, "a shell"),
        ("/responses", {"tools": [{"type": "namespace", "name": "n", "tools": [{"name": "a"}]}]}, "a"),
        ("/responses", {"input": [{"type": "additional_tools", "tools": [{"name": "a"}]}]}, "a"),
        ("/messages", {"messages": [], "tools": [{"name": "a"}, {"type": "mcp_toolset"}]}, "a mcp_toolset"),
        ("/models/m:generateContent", {"contents": [], "tools": [{"functionDeclarations": []}]}, ""),
        ("/models/m:generateContent", {"contents": [], "tools": [{"functionDeclarations": [{"name": "a"}]}]}, "a"),
        ("/models/m:generateContent", {"contents": [], "tools": [{"function_declarations": [{"name": "a"}]}]}, "a"),
        ("/models/m:generateContent", {"contents": [], "tools": [{"google_search": {}, "x": None}]}, "googleSearch"),
    ],
)
def test_a_request_names_the_tools_that_it_offers(model, path, body, names):
    model.request("POST", path, body)
    (request,) = model.requests
    assert request.tools == set(names.split())


@pytest.mark.parametrize(
    ("path", "field", "tools", "forbidding"),
    [
        ("/chat/completions", "messages", TOOLS, {"tool_choice": "none"}),
        ("/responses", "input", TOOLS, {"tool_choice": "none"}),
        ("/messages", "messages", TOOLS, {"tool_choice": {"type": "none"}}),
        (
            *("/models/m:generateContent", "contents", [{"functionDeclarations": TOOLS}]),
            {"toolConfig": {"functionCallingConfig": {"mode": "NONE"}}},
        ),
    ],
)
def test_it_calls_no_further_tool_once_the_tools_are_taken_away(path, field, tools, forbidding):
    with contextlib.closing(Served()) as model:
        calls = [{"name": "f", "arguments": {}}]
        model.inject(Behaviour.TOOL, tools=calls, after=model.inject(Behaviour.TOOL, tools=calls))
        said = {"parts": [{"text": model.marker}]} if field == "contents" else {"content": model.marker}
        for more in ({}, forbidding, {"tools": []}, {}):
            body = {field: [{"role": "user", **said}], "tools": tools, "max_tokens": 9, **more}
            assert model.request("POST", path, body)[0] == 200
        assert [bool(request.behaviours) for request in model.requests] == [True, False, False, True]
