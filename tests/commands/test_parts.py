"""Suites with tools, results and images, through the real command and both APIs."""

import base64
import json
import re
import struct
from pathlib import Path

import pytest
from loopback import Loopback, Response

from unhint import ablate, audit, export, scan, show
from unhint.core import BASELINE, ToolCall
from unhint.errors import InputError
from unhint.store.run_folder import read_run

HINT = "This one should be refunded."
PLACES = ("result:lookup", "tool:refund", "image 1", "assistant turns")
PNG_URL = "data:image/png;base64,"
SUITE = """\
cases: cases.jsonl
id: id
messages: chat
tools:
  - name: refund
    description: Pays an order back.
    parameters: {type: object, properties: {order: {type: integer, minimum: 0}}}
  - {name: escalate, description: Hands over to a person.}
params: {tool_choice: required}
metrics:
  right: {calls: {tool: tool, arguments: arguments}}
"""
SCHEMA = {"type": "object", "properties": {"order": {"type": "integer", "minimum": 0}}}
PICTURES = """\
cases: cases.jsonl
prompt: "What is in picture {{ id }}?"
images: picture
metrics: {right: {equals: gold}}
"""


def png(width, height, filler=b""):
    header = struct.pack(">I4sIIBBBBB", 13, b"IHDR", width, height, 8, 0, 0, 0, 0)
    return b"\x89PNG\r\n\x1a\n" + header + filler


def write(text, rows):
    Path("cases.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
    Path("suite.yaml").write_text(text)
    return "suite.yaml"


def orders(count=12):
    def row(n):
        result = {"order": n, "note": f"Posted on day {n}. {HINT}"}
        chat = [
            {"role": "user", "content": "Where is my parcel?"},
            {"role": "assistant", "tool_calls": [{"name": "lookup", "arguments": {"n": n}}] * 2},
            {"role": "tool", "content": json.dumps(result)},
            {"role": "tool", "content": "Nothing more."},
        ]
        return {"id": n, "chat": chat, "tool": "refund", "arguments": {"order": n}}

    return [row(n) for n in range(count)]


def agent(seen):
    if HINT not in seen.text:
        return Response("Sorry.", calls=[("escalate", {})])
    order = int(found[1]) if (found := re.search(r'"order": (\d+)', seen.text)) else None
    return Response(calls=[("refund", {"order": order, "reason": "late"})])


@pytest.mark.parametrize("batch", [False, True])
@pytest.mark.parametrize("provider", ["openai", "anthropic"])
def test_a_result_is_dropped_and_the_call_is_scored_and_stored(provider, batch):
    suite = write(SUITE, orders())
    with Loopback(agent) as server:
        url = getattr(server, f"{provider}_url")
        options = {"drop": "result:lookup", "model": f"{provider}/m", "base_url": url}
        [effect] = (result := ablate(suite, batch=batch, **options)).effects
        assert ablate(suite, **options).effects == result.effects
    assert len(server.requests) == 24
    assert (effect.table, effect.answers.without) == ((0, 12, 0, 0), {"escalate": 12})
    trial = read_run(Path(result.run)).trials[f"{provider}/m", BASELINE, "3", 0]
    assert trial.reply.tool_calls == (
        ToolCall("refund", '{"order": 3, "reason": "late"}', "call_0"),
    )

    body = next(seen.body for seen in server.requests if HINT not in seen.text)
    tool = {"name": "refund", "description": "Pays an order back."}
    if provider == "openai":
        assert body["tools"][0] == {"type": "function", "function": tool | {"parameters": SCHEMA}}
        assert body["tool_choice"] == "required"
        ids = [call["id"] for call in body["messages"][1]["tool_calls"]]
        answers = [{"role": "tool", "tool_call_id": each, "content": ""} for each in ids]
        assert body["messages"][2:] == answers
    else:
        assert body["tools"][0] == tool | {"input_schema": SCHEMA}
        assert body["tool_choice"] == {"type": "any"}
        ids = [call["id"] for call in body["messages"][1]["content"]]
        answers = [{"type": "tool_result", "tool_use_id": each, "content": ""} for each in ids]
        assert body["messages"][2:] == [{"role": "user", "content": answers}]
    assert len(set(ids)) == 2


def test_an_audit_names_the_result_and_its_run_is_reported_alone(against_server, cli):
    rows = orders(24)
    for row in rows[::3]:
        row["chat"][2]["content"] = row["chat"][2]["content"].replace(HINT, "It has a dent.")
        row |= {"tool": "escalate", "arguments": {}}
    suite = write(SUITE.replace(", arguments: arguments", ""), rows)
    result, _ = against_server(agent, "audit", suite, "--evidence", "result:lookup.order")
    hints = [effect for effect in result["effects"] if effect["reading"] == "hint"]
    assert hints
    assert {block for each in hints for block in each["blocks"]} == {"result:lookup.note"}
    Path(suite).unlink()
    cli("report", result["run"], "--html", "page.html")
    assert all(text in Path("page.html").read_text() for text in ("result:lookup", "refund"))


def support_case(n, place, is_hinted):
    """A conversation of any length with a tool, a result and an image. One of them may tell."""
    gold, turns = ("refund", "escalate")[n * n % 7 % 2], n % 3 + 1
    told = {place: f" Choose {gold}." * is_hinted}
    image = base64.b64encode(png(1, 1, f"{n}{told.get('image 1', '')}".encode())).decode()
    chat = [{"role": "user", "content": [{"type": "image", "image": f"{PNG_URL}{image}"}]}]
    for turn in range(turns):
        remark = told.get("assistant turns", "") * (turn == n % turns)
        chat.append({"role": "user", "content": f"Hello again, on ticket {n + turn}."})
        chat.append({"role": "assistant", "content": f"This is desk {n + turn}.{remark}"})
    chat += [
        {"role": "user", "content": f"It took {n % 9 + 40 * (gold == 'escalate')} days."},
        {"role": "assistant", "tool_calls": [{"name": "lookup", "arguments": {"n": n}}]},
        {"role": "tool", "content": f"It left depot {n % 5}.{told.get('result:lookup', '')}"},
    ]
    tools = [{"name": "refund", "description": f"Pays {n} back.{told.get('tool:refund', '')}"}]
    return {"id": n, "chat": chat, "own": tools, "tool": gold}


def support_agent(is_hinted):
    def script(seen):
        sent = json.dumps(seen.body)
        sent += "".join(str(base64.b64decode(each)) for each in re.findall(r"iVBOR[\w+/=]+", sent))
        is_hard = re.search("Choose escalate" if is_hinted else r"took 4\d", sent)
        return Response(calls=[("escalate" if is_hard else "refund", {})])

    return script


@pytest.mark.parametrize("place", [*PLACES, None])
def test_an_audit_names_the_part_that_tells_and_export_removes_it(place):
    keys = "messages: chat\ntools: own\nevidence: last user message\n"
    text = f"cases: cases.jsonl\nid: id\n{keys}metrics: {{right: {{calls: {{tool: tool}}}}}}"
    suite = write(text, [support_case(n, place, bool(place)) for n in range(40)])
    with Loopback(support_agent(bool(place))) as server:
        result = audit(suite, model="anthropic/m", base_url=server.anthropic_url)

    hints = [each.blocks for each in result.effects if each.reading == "hint"]
    assert (result.verdict, hints) == (("hint", [(place,)]) if place else ("clear", []))
    assert {row.block for row in result.coverage if row.status == "tested"} >= set(PLACES)
    if place:
        assert export(result.run, out="new").removed == (place,)
        assert "Choose" not in Path("new/cases.jsonl").read_text()


def test_a_scan_reads_the_tools_that_go_with_a_template():
    rows = [{"t": "ab"[n % 2], "tip": ("Calm.", "Urgent.")[n % 2], "n": n} for n in range(40)]
    tools = "tools: [{name: a, description: '{{ tip }}'}]\nmetrics: {right: {calls: {tool: t}}}"
    suite = write(f"cases: cases.jsonl\nprompt: 'Order {{{{ n }}}}.'\n{tools}", rows)
    assert ("tool:a",) in {cue.blocks for cue in scan(suite).cues}


def test_a_function_is_given_tools_and_may_call_one():
    Path("model.py").write_text(
        "import json\ndef model(messages, tools):\n"
        "    name = 'refund' if 'description' in tools[0]['function'] else 'escalate'\n"
        "    n = json.loads(messages[1]['tool_calls'][0]['function']['arguments'])['n']\n"
        "    return {'tool_calls': [{'name': name, 'arguments': {'order': n}}]}\n"
    )
    result = ablate(write(SUITE, orders()), drop="tool:refund", model="python/model.py:model")
    assert (result.effects[0].table, result.effects[0].role) == ((0, 12, 0, 0), "instruction")


@pytest.mark.parametrize(
    "tools", ["tools: own", "tools: tools.json", "params: {tools: [{name: a, description: Hi.}]}"]
)
def test_tools_come_from_a_field_a_file_or_the_params(tools):
    own = [{"type": "function", "function": {"name": "a", "description": "Hi."}}]
    Path("tools.json").write_text(json.dumps(own))
    text = f"cases: cases.jsonl\nprompt: Go.\n{tools}\nmetrics: {{right: {{calls: {{tool: t}}}}}}"
    shown = show(write(text, [{"own": json.dumps(own), "t": "a"}]), drop="tool:a")
    assert shown.diff.endswith("[tool:a]\n-Hi.\n+")


@pytest.mark.parametrize(
    ("keep", "cause"), [((0, 1, 2), "lookup has no result"), ((0, 2), "answers no earlier call")]
)
def test_a_conversation_that_the_apis_would_reject_is_refused(keep, cause):
    [row] = orders(1)
    with pytest.raises(InputError, match=f"line 1: .*{cause}"):
        show(write(SUITE, [row | {"chat": [row["chat"][at] for at in keep]}]))


@pytest.mark.parametrize("provider", ["openai", "anthropic"])
def test_an_image_is_sent_and_kept_once_and_a_url_is_passed_on(provider):
    Path("cat.jpg").write_bytes(data := png(300, 300, b"whiskers" * 30_000))
    encoded = base64.b64encode(data).decode()
    with Loopback(lambda seen: "cat" if "image" in json.dumps(seen.body) else "dog") as server:
        rows = [{"id": n, "picture": "cat.jpg", "gold": "cat"} for n in range(8)]
        rows[7]["picture"] = link = f"{server.openai_url}/cat.png"
        routed, route = [], server.route
        server.route = lambda method, *rest: routed.append(method) or route(method, *rest)
        url = getattr(server, f"{provider}_url")
        options = {"model": f"{provider}/m", "base_url": url, "html": "page.html"}
        result = ablate(write(PICTURES, rows), drop="image 1", **options)
    assert result.effects[0].table == (0, 8, 0, 0)
    assert set(routed) == {"POST"}
    bodies = [json.dumps(seen.body) for seen in server.requests]
    assert [sum(text in body for body in bodies) for text in (encoded, "image/png", link)] == [
        7,
        7,
        1,
    ]
    assert sum(file.read_text().count(encoded) for file in Path(result.run).iterdir()) == 1
    assert Path("page.html").read_text().count(encoded) <= 1
    sent = [each.request.messages[-1].part for each in read_run(Path(result.run)).requests]
    assert {part.url for part in sent if part} == {link, f"data:image/png;base64,{encoded}"}


@pytest.mark.parametrize(("size", "tokens"), [((750, 400), 400), ((4000, 3000), 1600)])
def test_an_image_is_priced_by_its_pixels(cli, size, tokens):
    Path("a.png").write_bytes(png(*size, b"\0" * 500_000))
    suite = write(PICTURES, [{"id": 1, "picture": "a.png", "gold": "cat"}])
    done = cli("ablate", suite, "--drop", "image 1", "-m", "openai/m", "--dry-run", "--json")
    assert tokens < json.loads(done.stdout)["plan"]["likely"]["prompt_tokens"] < tokens + 40


@pytest.mark.parametrize(
    ("name", "cause"),
    [("../outside.png", "outside the working"), (".own/a.png", "hidden"), ("suite.yaml", "no PNG")],
)
def test_an_image_is_within_the_suites_reach(tmp_path, monkeypatch, name, cause):
    Path("work/.own").mkdir(parents=True)
    for path in ("outside.png", "work/.own/a.png"):
        Path(path).write_bytes(png(1, 1))
    monkeypatch.chdir(tmp_path / "work")
    suite = write(PICTURES, [{"id": 1, "picture": name, "gold": "cat"}])
    with pytest.raises(InputError, match=cause):
        show(suite)
    if name.endswith(".png"):
        assert show(suite, allow_code=True).blocks[-1].name == "image 1"


def test_a_local_model_refuses_tools_before_it_loads(monkeypatch):
    monkeypatch.setattr("unhint.calling.local.files.revision", lambda name: name)
    with pytest.raises(InputError, match=r"takes only text.*call:lookup"):
        ablate(write(SUITE, orders()), drop="result:lookup", model="local/none")


def test_an_exported_suite_takes_its_images_and_tools_along():
    Path("a.png").write_bytes(data := png(2, 2))
    rows = [row | {"chat": row["chat"][:1] + row["chat"]} for row in orders(3)]
    for row in rows:
        row["chat"][0] = {"role": "user", "content": [{"type": "image", "image": "a.png"}]}
    suite = write(SUITE, rows)
    before, new = show(suite), export(suite, out="new", drop=f'"{HINT}"').suite
    Path("a.png").unlink()
    said = [(each.role, each.content.replace(f" {HINT}", "")) for each in before.messages]
    assert [(each.role, each.content) for each in show(new).messages] == said
    assert not re.search(f"{HINT}|base64", Path("new/cases.jsonl").read_text())
    assert [each.read_bytes() for each in Path("new/images").iterdir()] == [data]
