"""What passes through the relay, and what it costs."""

import json
from pathlib import Path

import pytest
from loopback import Response, Seen, error, streamed

DROP = ("--drop", "## Notes")


def rows(result, name):
    return [json.loads(line) for line in Path(result["run"], name).read_text().splitlines()]


def scores(result):
    effect = result["effects"][0]
    return effect["pairs"], effect["with"], effect["without"]


def serve_also(server, paths):
    """Answers at paths that the scripted server lacks."""
    route = server.route

    def wider(method, path, query, headers, content):
        if path not in paths:
            return route(method, path, query, headers, content)
        server.requests.append(seen := Seen(path, json.loads(content or "{}"), headers, query))
        return paths[path](seen)

    server.route = wider


def test_an_arm_is_edited_in_flight_and_a_rerun_is_free(program, run, server):
    suite = program("print(chat(prompt, model='gpt-5-mini', user=str(time.time())))")
    first = run("ablate", suite, *DROP)
    assert scores(first) == (8, 1, 0.5)
    assert first["calls"]["made"] == len(server.requests) == 16
    assert first["calls"]["cost"] > 0
    assert sum("## Notes" in seen.text for seen in server.requests) == 8
    assert all("## Facts" in seen.text for seen in server.requests)
    proofs = rows(first, "proof.jsonl")
    assert len(proofs) == 8
    assert all("The clerk wrote" in proof["changes"][0]["removed"] for proof in proofs)

    again = run("ablate", suite, *DROP)
    assert (again["calls"]["made"], again["calls"]["reused"], len(server.requests)) == (0, 16, 16)
    assert run("report", first["run"])["effects"] == again["effects"] == first["effects"]


def test_an_unedited_request_arrives_byte_for_byte_with_the_real_key(program, run, server):
    contents, route = [], server.route
    server.route = lambda *request: contents.append(request[-1]) or route(*request)
    code = r"""
body = '{ "z":1.50,\n"messages":[{"content":%s,"role":"user"}], "model":"m"}' % json.dumps(prompt)
open("sent", "a").write(body)
open("environment", "w").write(repr(os.environ))
call("/chat/completions?tier=2", body.encode(), headers="X-Team: red\r\nAuthorization: mine\r\n")
print("yes")"""
    run("ablate", program(code, cases=1, evidence=[]), *DROP)
    assert Path("desk/sent").read_bytes() == 2 * contents[0]
    for seen in server.requests:
        assert (seen.query, seen.headers["x-team"], seen.body["z"]) == ({"tier": "2"}, "red", 1.5)
        assert seen.headers["authorization"] == "Bearer sk-test-openai-key"
    assert "sk-test" not in Path("desk/environment").read_text()


def test_only_a_live_path_is_served(program, run, server):
    code = """
base = os.environ["OPENAI_BASE_URL"]
guessed = base.replace(base.split("/")[3], "guess")
ended = open("last").read().split("/")[3] if os.path.exists("last") else "none"
for path in guessed, base.replace(base.split("/")[3], ended):
    refused = call("/chat/completions", {"model": "m", "messages": []}, path)
    assert "No program" in refused["error"]["message"]
open("last", "w").write(base)
print(chat(prompt))"""
    assert scores(run("ablate", program(code, cases=2), *DROP, "--concurrency", 1))[0] == 2
    assert len(server.requests) == 4


def test_embeddings_model_lists_a_second_model_and_votes(program, run, server):
    vector = {"data": [{"embedding": [0.5]}], "usage": {"prompt_tokens": 3, "total_tokens": 3}}
    models = {"data": [{"id": "big"}]}
    serve_also(
        server,
        {
            "/v1/embeddings": lambda seen: Response(body=vector),
            "/v1/models": lambda seen: Response(body=models),
        },
    )
    code = """
call("/embeddings", {"model": "e", "input": ["the whole", "corpus"]})
assert call("/embeddings", {"model": "e", "input": note})["data"][0]["embedding"] == [0.5]
chat(f"Make a search of this: {case['question']}", model="small")
big = call("/models")["data"][0]["id"]
print(max(chat(prompt, model=big) for _ in range(2)))"""
    result = run("ablate", program(code), *DROP)
    assert scores(result) == (8, 1, 0.5)
    paid = [seen.model for seen in server.requests if seen.body]
    assert {name: paid.count(name) for name in paid} == {"e": 9, "small": 8, "big": 32}
    assert result["calls"]["made"] == 49
    assert run("ablate", "desk", *DROP)["calls"]["made"] == 0


def test_a_block_is_edited_in_every_request_and_under_a_changing_wrapper(program, run, server):
    code = """
draft = chat(prompt)
turn = {"role": "assistant", "content": draft}
chat(prompt, turn, "Are you sure?")
print(chat(f"At {time.time()}, check this.\\n\\n## Notes\\n{note}"))"""
    result = run("ablate", program(code, evidence=[]), *DROP)
    assert scores(result) == (8, 1, 0.5)
    assert sum("clerk" in seen.text for seen in server.requests) == 24
    assert sorted(row["request"] for row in rows(result, "proof.jsonl")) == sorted([1, 2, 3] * 8)


def test_a_tools_result_is_dropped(program, run, server):
    code = """
tools = [{"type": "function", "function": {"name": "look", "description": "Finds a parcel."}}]
chat(case["question"], tools=tools)
use = {"id": f"c{time.time()}", "type": "function", "function": {"name": "look", "arguments": "{}"}}
result = {"role": "tool", "tool_call_id": use["id"], "content": note}
print(chat(case["question"], {"role": "assistant", "tool_calls": [use]}, result, tools=tools))"""
    answer = server.script
    server.script = lambda seen: Response(
        body={"choices": [{"message": {"content": answer(seen)}}]}
    )
    result = run("ablate", program(code, evidence=["question"]), "--drop", "result:look")
    assert scores(result) == (8, 1, 0.5)
    assert sum(len(seen.body["messages"]) == 1 for seen in server.requests) == 8


def test_a_case_whose_block_does_not_come_up_is_left_out(program, run):
    code = """
again = os.path.exists(f"ran{case['id']}")
open(f"ran{case['id']}", "w")
has_notes = case["id"] > 1 or (case["id"] == 1 and not again)
print(chat(prompt if has_notes else prompt.replace(f"## Notes\\n{note}", "")))"""
    effect = run("ablate", program(code), *DROP)["effects"][0]
    assert (effect["pairs"], effect["lacking"]) == (6, 2)


def test_an_edit_that_does_not_get_in_is_an_error(program, run, server):
    code = """
again = os.path.exists(f"ran{case['id']}")
open(f"ran{case['id']}", "w")
print(chat(prompt.replace("## Notes", "## Remarks") if again else prompt))"""
    assert "did not get in" in run("ablate", program(code), *DROP, status=2)
    assert len(server.requests) == 8


def test_m_replaces_the_programs_model(program, run, server):
    suite = program(cases=2)
    result = run("ablate", suite, *DROP, "-m", "openai/a", "-m", "openai/b")
    assert [effect["model"] for effect in result["effects"]] == ["openai/a", "openai/b"]
    assert sorted(seen.model for seen in server.requests) == [*"aaaabbbb"]
    assert "another API" in run("ablate", suite, *DROP, "-m", "anthropic/c", status=2)
    assert "on a server" in run("ablate", suite, *DROP, "-m", "local/d", status=2)


@pytest.mark.parametrize("most", [3, 11])
def test_max_calls_stops_the_run_and_the_same_command_resumes(program, run, server, most):
    stopped = run("ablate", program(), *DROP, "--max-calls", most, status=3)
    assert (stopped["stopped"], len(server.requests)) == (f"Reached --max-calls {most}.", most)
    assert scores(run("ablate", "desk", *DROP)) == (8, 1, 0.5)
    assert len(server.requests) == 16


def test_calls_are_retried_and_a_failed_one_is_never_a_wrong_answer(program, run, server):
    answer, errors = server.script, [error(429, retry_after=0), error(500)]

    def script(seen):
        if "parcel 5" in seen.text and "Notes" not in seen.text:
            return error(400, "The prompt is too long.")
        return errors.pop() if errors else answer(seen)

    server.script = script
    code = "try: print(chat(prompt))\nexcept KeyError: print('yes')"
    result = run("ablate", program(code), *DROP, status=3)
    assert (result["calls"]["made"], result["calls"]["failed"]) == (16, 1)
    assert (scores(result)[0], len(server.requests)) == (7, 18)


def test_the_sdks_stream_through_all_three_apis(program, run, server):
    def chat_stream(seen):
        words = {"choices": [{"index": 0, "delta": {"content": server.script(seen)}}]}
        end = {"choices": [{"index": 0, "delta": {}, "finish_reason": "stop"}]}
        usage = {"choices": [], "usage": {"prompt_tokens": 1000, "completion_tokens": 2}}
        lines = [*map(json.dumps, (words, end, usage)), "[DONE]"]
        body = "".join(f"data: {line}\n\n" for line in lines).encode()
        return Response(body=body, headers={"Content-Type": "text/event-stream"})

    def responses(seen):
        usage = {"input_tokens": 100_000, "output_tokens": 2}
        done = {"type": "response.completed", "response": {"output": [], "usage": usage}}
        return streamed(
            [{"type": "response.output_text.delta", "delta": server.script(seen)}, done]
        )

    serve_also(server, {"/v1/chat/completions": chat_stream, "/v1/responses": responses})
    code = """
import site
site.main()
import anthropic, openai
turns, usage = [{"role": "user", "content": prompt}], {"include_usage": True}
client = openai.OpenAI()
chunks = list(
    client.chat.completions.create(model="m", messages=turns, stream=True, stream_options=usage)
)
assert chunks[-1].usage.prompt_tokens == 1000
events = list(client.responses.create(model="m", input=prompt, stream=True))
with anthropic.Anthropic().messages.stream(model="c", messages=turns, max_tokens=9) as stream:
    [said] = {chunks[0].choices[0].delta.content, events[0].delta, stream.get_final_text()}
print(said)"""
    result = run("ablate", program(code, cases=1, evidence=[]), *DROP)
    assert scores(result) == (1, 1, 0)
    assert result["calls"]["made"] == 6
    assert 202_000 < result["calls"]["prompt_tokens"] < 202_100
    assert "sk-test-anthropic-key" in str(server.requests[-1].headers)
    assert "unhint-relay" not in str([seen.headers for seen in server.requests])


def test_a_stream_that_breaks_off_is_not_stored_as_a_reply(program, run, server):
    cut = [Response(body=b'data: {"choices": [{"delta": {"content": "ye"}}]}\n\n')]
    answer = server.script
    server.script = lambda seen: cut.pop() if cut else answer(seen)
    assert scores(run("ablate", program(cases=2), *DROP)) == (2, 1, 0.5)
    assert len(server.requests) == 5


def test_responses_and_messages_pass_unstreamed(program, run, server):
    def responses(seen):
        text = {"type": "output_text", "text": server.script(seen)}
        return Response(body={"output": [{"type": "message", "content": [text]}]})

    serve_also(server, {"/v1/responses": responses})
    code = """
turns = [{"role": "user", "content": [{"type": "text", "text": prompt}]}]
body = {"model": "c", "max_tokens": 9, "system": "Be brief.", "messages": turns}
first = call("/v1/messages", body, os.environ["ANTHROPIC_BASE_URL"])["content"]
second = call("/responses", {"model": "m", "input": prompt})["output"][0]["content"]
[said] = {first[0]["text"], second[0]["text"]}
print(said)"""
    assert scores(run("ablate", program(code), *DROP)) == (8, 1, 0.5)
    assert sum("clerk" in json.dumps(seen.body) for seen in server.requests) == 16
