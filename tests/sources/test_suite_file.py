import json
from pathlib import Path

import pytest

from unhint.errors import InputError
from unhint.loading import load_suite
from unhint.prompt.blocks.find import find_block
from unhint.sources.groups import group_of

SUITE = """cases: cases.jsonl
prompt: |
  ## Notes
  {{ notes }}
  ## Task
  Decide.
answer: {labels: [yes, no, maybe], field: verdict}
metrics:
  accuracy: {equals: gold}
"""
CHAT_SUITE = "cases: cases.jsonl\nmessages: chat\nmetrics: {accuracy: {equals: gold}}\n"
ROWS = [{"id": f"c{n}", "kind": "a", "notes": f"Note {n}.", "gold": "yes"} for n in range(3)]


def load(text=SUITE, rows=ROWS, **flags):
    Path("cases.jsonl").write_text("\n".join(map(json.dumps, rows)))
    Path("suite.yaml").write_text(text, encoding="utf-8")
    return load_suite(Path(), **flags)


def sent(suite):
    return [(case.id, case.request) for case in suite.cases]


def test_scalars_stay_text_except_in_params():
    text = SUITE.replace("maybe]", "007, N/A, None, null, 1.50]") + (
        "params: {max_tokens: 512, top_p: 1e-1, logprobs: true, stop: [no, '7', 007], seed: null}"
    )
    request = load(text).cases[0].request
    assert request.labels == ("yes", "no", "007", "N/A", "None", "null", "1.50")
    assert request.answer_field == "verdict"
    assert json.dumps(request.params) == (
        '{"max_tokens": 512, "top_p": 0.1, "logprobs": true, "stop": ["no", "7", "007"], '
        '"seed": null}'
    )


def test_anchors_ladder_placebo_and_flags():
    text = SUITE + "  a: &base {one_of: [no]}\n  b: {<<: *base, where: {kind: a}}\n"
    text += (
        "by: gone\nevidence: notes\nplacebo: [Calm.]\nladder: {notes: [Faint., [Loud., Plain.]]}"
    )
    suite = load(text, by="kind", evidence=["## Task"])
    assert suite.scoring.metrics["b"].one_of == ("no",)
    assert suite.ladder == {"notes": (("Faint.",), ("Loud.", "Plain."))}
    assert (suite.by, suite.evidence, suite.placebo) == ("kind", ("## Task",), ("Calm.",))


ALIAS_BOMB = "a0: &a0 [x]\n" + "".join(
    f"a{n + 1}: &a{n + 1} [{', '.join([f'*a{n}'] * 9)}]\n" for n in range(20)
)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (
            SUITE.replace("metrics", "metrcs"),
            r"line 8: unknown key 'metrcs'; did you mean 'metrics'",
        ),
        (
            SUITE.replace("equals", "equal"),
            r"line 9: .*'metrics.accuracy.equal'; did you mean 'equals'",
        ),
        (SUITE.replace("labels", "lables"), r"line 7: .*did you mean 'labels'"),
        (SUITE + "cases: other.csv", r"line 10: the key 'cases' is already on line 1"),
        (SUITE + "system: {{ notes }}", r"line 10: put a template in quotes"),
        (SUITE + "system: '{% if %}'", r"line 10: system: "),
        (SUITE + "system: \"{% include 'x' %}\"", r"line 10: .*cannot read other files"),
        (SUITE + "system: !!python/name:len x", r"line 10: YAML tags"),
        (SUITE + "system: [a", r"line 1\d: not valid YAML"),
        (SUITE + "system: [a]", r"line 10: system: expected text"),
        (SUITE + "messages: notes", r"either `prompt`.* or `messages`"),
        (SUITE + "examples: [{role: user}]", r"line 10: examples: message 1 needs"),
        (SUITE + "by: knd", r"cases.jsonl, line 1: no field 'knd'; did you mean 'kind'"),
        (SUITE + "id: kind", r"cases.jsonl, line 2: duplicate id 'a', already used by line 1"),
        (SUITE.replace("gold}", "gold, where: {kind: z}}"), r"line 9: no case matches"),
        (SUITE.replace("cases.jsonl", "gone.csv"), r"line 1: no such file"),
        ("", r"a suite file has keys"),
        ("a: &a [*a]", r"50 levels"),
        pytest.param("a: " + "[" * 100_000, r"nesting", id="deep"),
        pytest.param(ALIAS_BOMB, r"once aliases are expanded", id="aliases"),
    ],
)
def test_a_bad_suite_gets_its_place_and_cause(text, message):
    with pytest.raises(InputError, match=message):
        load(text)


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ({"gold": "yes", "kind": "a"}, "notes"),
        ({"notes": "x", "kind": "a"}, "gold"),
        ({"notes": "x", "kind": "a", "gold": "perhaps"}, "'perhaps' is not among the labels"),
        ({"notes": "x", "gold": "yes"}, "kind"),
    ],
)
def test_every_row_is_checked(row, cause):
    with pytest.raises(InputError, match=f"cases.jsonl, line 4: .*{cause}"):
        load(rows=[*ROWS, row], cluster="kind")


@pytest.mark.parametrize("notes", ["{# {{ notes }}", "First.\n## Task\nSecond."])
def test_a_value_is_sent_as_it_is_and_is_one_block(notes):
    case = load(rows=[{"notes": notes, "gold": "no"}]).cases[0]
    assert case.request.messages[0].content.startswith(f"## Notes\n{notes}\n## Task\nDecide.")
    assert find_block(case.prompt, "notes").text == notes


def test_ids_outlast_row_order_a_corrected_gold_and_a_new_column():
    rows = [*ROWS, ROWS[0]]
    suite = load(rows=rows)
    changed = [row | {"gold": "no", "remark": -n} for n, row in enumerate(reversed(rows))]
    assert len({case.id for case in suite.cases}) == 4
    assert sent(load(rows=changed)) == sent(suite)
    assert "1 of 4 cases repeat another's prompt" in suite.warnings[0]
    assert load(rows=rows, cluster="id").warnings == ()


def test_ids_outlast_a_reworded_template():
    reworded = load(SUITE.replace("Decide.", "Choose."))
    assert [case.id for case in reworded.cases] == [case.id for case in load().cases]


def test_json_keys_are_the_ids():
    Path("keyed.json").write_text(json.dumps({"b": ROWS[0], "a": ROWS[1]}))
    suite = load(SUITE.replace("cases.jsonl", "keyed.json"))
    assert [(case.id, case.fields["id"]) for case in suite.cases] == [("a", "c1"), ("b", "c0")]


def test_columns_match_in_any_case_and_dotted_ones_nest():
    Path("cases.csv").write_text("Case ID;Contract.Notes;GOLD\n007;Calm.;Yes\n")
    text = SUITE.replace("jsonl", "csv").replace("notes", "contract.notes") + "id: case_id"
    (case,) = load(text).cases
    assert (case.id, find_block(case.prompt, "contract.notes").text) == ("007", "Calm.")


def test_groups_ignore_letter_case_and_spaces():
    values = ["Long term", "long  term ", "Long term", 7, "7", None]
    groups = group_of({str(n): {"kind": value} for n, value in enumerate(values)}, "kind")
    assert list(groups.values()) == ["Long term"] * 3 + ["7", "7", "(none)"]


@pytest.mark.parametrize(
    "examples",
    ["[{user: Q, assistant: no}]", "[{role: user, content: Q}, {role: assistant, content: no}]"],
)
@pytest.mark.parametrize("text", [SUITE, CHAT_SUITE])
def test_examples_follow_the_system_prompt(text, examples):
    rows = [ROWS[0] | {"chat": [{"role": "user", "content": "Well?"}]}]
    prompt = load(f"{text}system: Be brief.\nexamples: {examples}", rows).cases[0].prompt
    assert [each[:2] for each in prompt.messages[:3]] == [
        ("system", "Be brief."),
        ("user", "Q"),
        ("assistant", "no"),
    ]
    assert [span.message for span in prompt.examples] == [1, 2]


@pytest.mark.parametrize(
    "chat",
    [
        "Is it safe?",
        '[{"role": "user", "content": "Is it safe?"}]',
        [{"from": "human", "value": "Is it safe?"}],
        [{"role": "User", "content": [{"type": "text", "text": "Is it safe?"}]}],
    ],
)
def test_ready_messages(chat):
    case = load(CHAT_SUITE, [{"chat": chat, "gold": "safe"}]).cases[0]
    assert case.request.messages == (("user", "Is it safe?", None),)
    assert find_block(case.prompt, "gold") is None


def test_a_picture_in_a_message_is_not_dropped_silently():
    chat = [{"role": "user", "content": [{"type": "image_url", "image_url": "cat.png"}]}]
    with pytest.raises(InputError, match=r"line 1: no such file: .*cat\.png"):
        load(CHAT_SUITE, [{"chat": chat, "gold": "cat"}])


@pytest.mark.parametrize("cases", [".private/rows.jsonl", "link.jsonl"])
def test_hidden_files_are_read_only_with_leave(cases):
    Path(".private").mkdir()
    Path(".private/rows.jsonl").write_text(json.dumps(ROWS[0]))
    Path("link.jsonl").symlink_to(".private/rows.jsonl")
    text = SUITE.replace("cases.jsonl", cases)
    with pytest.raises(InputError, match=r"line 1: .*hidden"):
        load(text)
    assert len(load(text, allow_code=True).cases) == 1


def test_a_data_file_is_pointed_to_init():
    load()
    with pytest.raises(InputError, match=r"unhint init cases\.jsonl"):
        load_suite(Path("cases.jsonl"))


@pytest.mark.parametrize(
    "keys",
    [
        "params: {apiKey: hunter2}",
        "params: {Authorization: Bearer hunter2}",
        "params: {extra_body: {metadata: {token: hunter2}}}",
        "  j: {judge: {model: openai/m, rubric: abstained, params: {X-Api-Key: hunter2}}}",
    ],
)
def test_a_key_in_params_is_refused_and_not_shown(keys):
    with pytest.raises(InputError, match="params cannot set") as refusal:
        load(SUITE + keys)
    assert "hunter2" not in str(refusal.value)


def test_a_setting_that_only_looks_like_a_key_is_kept():
    suite = load(SUITE + "params: {eos_token: x, schema: {password: {type: string}}}")
    assert set(suite.cases[0].request.params) == {"eos_token", "schema"}


@pytest.mark.parametrize("written", ["{notes}", "{ Notes }", "${notes}", "{notes!r}", "{notes.a}"])
def test_single_braces_around_a_field_are_an_error(written):
    with pytest.raises(InputError, match=r"(?i)line 2: .*write \{\{ notes"):
        load(SUITE.replace("{{ notes }}", written))


@pytest.mark.parametrize(
    "text",
    ["{other}", r"\boxed{notes}", "{gold}", "{{ '{notes}' }}", "{% raw %}{notes}{% endraw %}"],
)
def test_other_braces_are_sent(text):
    assert "{" in load(SUITE.replace("Decide.", text)).cases[0].request.messages[0].content


def test_a_cell_is_a_list_only_where_the_template_takes_it_for_one():
    rows = [{"notes": "['a', 'b']", "more": "['c', 'd']", "gold": "no"}] * 2
    text = SUITE.replace("Decide.", "{% for each in more %}<{{ each }}>{% endfor %}")
    prompt = load(text, rows).cases[0].request.messages[0].content
    assert prompt.endswith("['a', 'b']\n## Task\n<c><d>")
    with pytest.raises(InputError, match="line 3: 'more' is not a list"):
        load(text, [*rows, rows[0] | {"more": "['c', 'd"}])


def test_groups_ignore_width_and_unseen_characters():
    values = ["AB", "AB", "\uff21\uff22", "A\u200bB", "10²", "102"]
    groups = group_of({str(n): {"kind": value} for n, value in enumerate(values)}, "kind")
    assert list(groups.values()) == ["AB"] * 4 + ["10²", "102"]


@pytest.mark.parametrize(
    ("plain", "odd", "line"),
    [
        ("  accuracy", "\xa0\xa0accuracy", 9),
        ("  ## Notes", "\xa0 ## Notes", 3),
        ("  ## Task", "\u3000## Task", 5),
        ("cases: ", "cases:\xa0", 1),
    ],
)
def test_an_odd_space_as_indentation_is_named_on_its_line(plain, odd, line):
    with pytest.raises(InputError, match=f"line {line}: .* space "):
        load(SUITE.replace(plain, odd))


def test_a_prompt_may_hold_no_break_spaces():
    case = load(SUITE.replace("Decide.", "\xa0Decide.")).cases[0]
    assert case.request.messages[0].content.endswith("\n\xa0Decide.")
