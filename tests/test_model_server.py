"""The scripted model, over HTTP."""

import contextlib
import json
from concurrent.futures import ThreadPoolExecutor
from http.client import HTTPConnection
from types import SimpleNamespace
from urllib.parse import urlsplit

import pytest

from sessionspec.ledger import markers
from sessionspec.model import texts as said
from sessionspec.model.script import Action, Injection, Script
from sessionspec.model.server import ModelServer


@pytest.fixture
def model():
    server, script = ModelServer(), Script(turns_carry_tools=True, summary_template="<s>${summary}</s>", context=1000)
    url = urlsplit(server.mount(script))

    def request(verb, path, body=None, chunked=False):
        connection, content = HTTPConnection(url.netloc), json.dumps(body or {}).encode()
        connection.request(verb, url.path + path, iter([content[:5], content[5:]]) if chunked else content)
        response = connection.getresponse()
        text = response.read().decode()
        connection.close()
        return response.status, text if text.startswith("data:") else json.loads(text)

    def chat(*texts, chunked=False, **more):
        messages = [{"role": ("user", "assistant")[number % 2], "content": text} for number, text in enumerate(texts)]
        return request("POST", "/chat/completions", {"messages": messages, "tools": [{}], **more}, chunked)

    def inject(injection):
        return stack.enter_context(script.injecting(injection))

    with contextlib.ExitStack() as stack:
        yield SimpleNamespace(script=script, inject=inject, request=request, chat=chat, marker=said.prompt().marker)
    server.unmount(script)
    server.server_close()


def content(answer):
    return answer[1]["choices"][0]["message"]["content"]


@pytest.mark.parametrize("chunked", [False, True])
def test_a_turn_is_recorded_and_gets_a_reply_with_a_marker(model, chunked):
    reply = content(model.chat([{"type": "text", "text": model.marker}], chunked=chunked))
    (request,) = model.script.requests
    assert (request.prompt, request.side) == ({model.marker}, False)
    assert markers.find(reply).direct == (request.answer,)


def test_a_stream_has_the_reply_the_usage_and_an_end(model):
    *events, end = [line.removeprefix("data: ") for line in model.chat("hi", stream=True)[1].split("\n\n") if line]
    *chunks, finish, usage = map(json.loads, events)
    assert len(chunks) > 3
    assert "".join(chunk["choices"][0]["delta"]["content"] for chunk in chunks) == model.script.requests[0].said.text
    assert (finish["choices"][0]["finish_reason"], usage["choices"], end) == ("stop", [], "[DONE]")


@pytest.mark.parametrize("side", [{"model": "summary"}, {"tools": []}])
def test_a_side_request_names_every_marker_that_it_was_given(model, side):
    summary = content(model.chat(model.marker, **side))
    assert summary.startswith("<s>")
    found = markers.find(summary)
    assert (found.direct, found.quoted) == ((model.script.requests[0].answer,), (model.marker,))


def test_replies_have_several_lines_and_differ_in_more_than_their_markers(model):
    replies = [content(model.chat("hi")) for _ in range(5)]
    assert all(len(reply.splitlines()) > 3 for reply in replies)
    assert len({reply.replace(markers.find(reply).direct[0], "") for reply in replies}) == 5


def test_an_injection_fires_once_on_its_own_turn(model):
    model.inject(Injection(Action.OVERFLOW, [model.marker]))
    assert model.chat(model.marker, model="summary")[0] == 200
    assert model.chat(model.marker, "a reply", "a later turn")[0] == 200
    assert model.request("POST", "/conversations", {"items": [{"role": "user", "content": model.marker}]})[0] == 200
    status, body = model.chat(model.marker)
    assert (status, body["error"]["code"]) == (400, "context_length_exceeded")
    assert model.chat(model.marker)[0] == 200


def test_huge_usage_is_repeated_for_the_summary_of_that_conversation(model):
    model.inject(Injection(Action.USAGE, [model.marker]))
    answer = model.chat(model.marker)
    summary = model.chat(model.marker, content(answer), model="summary")
    later = model.chat(content(summary))
    assert [each[1]["usage"]["prompt_tokens"] == 980 for each in (answer, summary, later)] == [True, True, False]


def test_a_gate_holds_one_request_while_others_pass(model):
    gate = model.inject(Injection(Action.HOLD, [model.marker]))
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


def test_other_requests_get_an_error(model):
    assert model.request("GET", "/models")[0] == 404
    assert model.request("POST", "/chat/completions", {"messages": 3})[0] == 400
