import json
from itertools import pairwise
from pathlib import Path

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from unhint.errors import InputError
from unhint.loading import load_suite
from unhint.sources.options import options_of, right_options

CITIES = ["Rome", "New York", "York"]
LOOP = (
    "Rome or York?\n{% for each in list %}{{ 'ABCDEF'[loop.index0] }}. {{ each }}\n{% endfor %}Go."
)


def options(row, labels="ABC", **keys):
    Path("cases.jsonl").write_text(json.dumps(row | {"gold": labels[0] if labels else "x"}))
    suite = {"cases": "cases.jsonl", "metrics": {"right": {"equals": "gold"}}} | keys
    Path("suite.yaml").write_text(json.dumps(suite | {"answer": {"labels": list(labels)}}))
    suite = load_suite(Path("suite.yaml"))
    [case] = suite.cases
    found = options_of(suite, case)
    for _, text, (message, start, end) in found:
        assert case.prompt.messages[message].content[start:end] == text
    assert all(a.span.end <= b.span.start for a, b in pairwise(found))
    return found


def pairs(found):
    return [(option.label, option.text) for option in found]


@pytest.mark.parametrize(
    ("value", "prompt"),
    [
        (CITIES, LOOP),
        (CITIES, "Rome? {{ list | join(' / ') }}. Not York."),
        (CITIES, "Rome? {{ list | tojson }}"),
        (dict(zip(CITIES, [1, 0, 0], strict=True)), LOOP),
        (
            dict(zip("ABC", CITIES, strict=True)),
            "{% for key, text in list.items() %}{{ key }}) {{ text }} {% endfor %}",
        ),
        (
            [{"text": city, "why": "a long reason that is not shown"} for city in CITIES],
            "{% for each in list %}- {{ each.text }}\n{% endfor %}",
        ),
    ],
)
def test_a_declared_list_or_map(value, prompt):
    found = options({"list": value}, prompt=prompt, options="list")
    assert pairs(found) == list(zip("ABC", CITIES, strict=True))


def test_declared_fields_may_be_equal_and_hold_lists_of_their_own():
    reply = "Steps:\nA. one\nB. two"
    prompt = "## 1\n{{ first }}\n## 2\n{{ second }}"
    found = options(
        {"first": reply, "second": reply}, "12", prompt=prompt, options=["first", "second"]
    )
    assert pairs(found) == [("1", reply), ("2", reply)]


@pytest.mark.parametrize("keys", [{}, {"options": "list"}])
@pytest.mark.parametrize(
    "layout",
    ["\nA. {}\nB. {}\nC. {}\n\nGo.", "\n(a) {}\n\n(b) {}\n\n(c) {}", " (A) {} (B) {} (C) {}\nGo."],
)
def test_ready_messages(layout, keys):
    row = {"chat": "Rome or York?" + layout.format(*CITIES), "list": CITIES}
    assert pairs(options(row, messages="chat", **keys)) == list(zip("ABC", CITIES, strict=True))


@pytest.mark.parametrize(
    ("chat", "labels", "texts"),
    [
        ("Что?\nА) да\nБ) нет", "АБ", ["да", "нет"]),
        ("哪个？\nA、是\nB、否", "AB", ["是", "否"]),
        ("Q: x\nA. old\nB. older\n\nQ: y\nA. two\nlines\nB. new", "AB", ["two\nlines", "new"]),
        ("A: Hello.\nB: Hi.", "", []),
        ("Do this:\n1. Read.\n2. Rate.", "12", []),
        ("Terms:\nA. Pay.\nB. Leave.\nIs it fair?", ["yes", "no"], []),
    ],
)
def test_what_is_lettered_and_what_is_not(chat, labels, texts):
    assert [option.text for option in options({"chat": chat}, labels, messages="chat")] == texts


def test_options_that_the_template_numbers():
    prompt = "{% for each in list %}{{ loop.index0 }}. {{ each }}\n{% endfor %}"
    found = options({"list": ["2", "0", "x"]}, "012", prompt=prompt)
    assert pairs(found) == [("0", "2"), ("1", "0"), ("2", "x")]
    assert (right_options(found, ["2"]), right_options(found, ["X"])) == ([2], [2])


@pytest.mark.parametrize(
    ("name", "cause"), [("lists", "did you mean 'list'"), ("gold", "no prompt shows two or more")]
)
def test_options_that_no_prompt_shows_are_an_error(name, cause):
    with pytest.raises(InputError, match=cause):
        options({"list": CITIES}, prompt=LOOP, options=name)


@settings(max_examples=40, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.lists(st.text("AB.() \n1é", min_size=1).filter(str.strip), min_size=2, max_size=6))
def test_any_declared_texts_are_found_where_they_are_printed(texts):
    found = options({"list": texts}, "ABCDEF", prompt=LOOP, options="list")
    assert [option.text for option in found] == [text.strip() for text in texts]
