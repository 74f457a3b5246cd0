import pytest
from hypothesis import given
from hypothesis import strategies as st
from jinja2 import StrictUndefined
from jinja2.sandbox import SandboxedEnvironment

from unhint.core import Message
from unhint.errors import InputError
from unhint.prompt.blocks.find import find_block
from unhint.prompt.template.render import PromptTemplate, render_text

SNIPPETS = [
    "text ",
    "\n",
    "{{ a }}",
    "{{- b -}}",
    "{{ a ~ '-' ~ b }}",
    "{{ 'x' + a }}",
    "{{ a | upper | center(9) }}",
    "{{ a if n > 1 else b }}",
    "{{ a if n }}",
    "{{ '%s/%03d' % (a, n) }}",
    "{{ '{:>4}'.format(n) }}",
    "{{ items | map('upper') | join(', ') }}",
    "{% if a %}A{% elif b %}{{ b }}{% else %}none{% endif %}",
    "{% for x in items if x %}{{ loop.index }}/{{ loop.length }} {{ x }}{% else %}-{% endfor %}",
    "{% for k, v in m.items() %}{{ k }}={{ v }};{% endfor %}",
    "{% for k in m %}{{ m[k] }}{% endfor %}",
    "{% for k, v in m | dictsort %}{% for k in items %}{{ k }}{{ v }}{% endfor %}{% endfor %}",
    "{% set s = a ~ b %}{{ s }}",
    "{% set t %}[{{ a }}]{% endset %}{{ t | length }}",
    "{% filter upper %}{{ b }}x{% endfilter %}",
    "{% with w = a %}{{ w }}{% endwith %}",
    "{% macro q(x) %}<{{ x }}{{ caller() }}>{% endmacro %}{% call q(a) %}{{ b }}{% endcall %}",
    "{% set ns = namespace(c=0) %}{% for x in items %}{% set ns.c = ns.c + n %}{% endfor %}"
    "{{ ns.c }}",
    "{% autoescape true %}{{ a }}{% endautoescape %}",
    "{% raw %}{{ a }}{% endraw %}",
]


@given(
    source=st.lists(st.sampled_from(SNIPPETS), max_size=5).map("".join),
    fields=st.fixed_dictionaries(
        {
            "a": st.text(max_size=8),
            "b": st.text("<\ufffc\0{#\n ", max_size=5),
            "n": st.integers(0, 3),
            "items": st.lists(st.text(max_size=3), max_size=3),
            "m": st.dictionaries(st.sampled_from("xyz"), st.text(max_size=3)),
        }
    ),
)
def test_the_text_is_what_plain_jinja_gives(source, fields):
    plain = SandboxedEnvironment(undefined=StrictUndefined).from_string(source).render(fields)
    assert render_text(source, fields) == plain


@pytest.mark.parametrize(
    ("source", "fields", "expected"),
    [
        ("{{ a }}", {"a": "{# {{ notes }}"}, "{# {{ notes }}"),
        ("[{{ a }}|{{ (a ~ 'x') | upper }}]", {"a": None}, "[|X]"),
        ("{{ a }}", {"a": ["one", "two"]}, "one\ntwo"),
        ("{{ a }}", {"a": {"б": [1, None]}}, '{"б": [1, null]}'),
        ("{{ a | tojson }}", {"a": {"z": "<я>", "a": 1}}, '{"z": "<я>", "a": 1}'),
        ("{{ c.items }} {{ c.items() | length }}", {"c": {"items": "x"}}, "x 1"),
        ("{{ row['Gold answer'] }}", {"Gold answer": "x"}, "x"),
        ("{{ notes }} {{ c.title }}", {" Notes": "x", "c": {"TITLE": "y"}}, "x y"),
        ("{{ row }} {{ range }}", {"row": 3, "range": 4}, "3 4"),
        ("{% block a %}{{ x }}{% endblock %}\n", {"X": "1"}, "1"),
        ("{% set y = 2 %}{% block a %}{{ y }}{{ row.x }}{% endblock %}", {"x": "1"}, "21"),
    ],
)
def test_values_print_as_a_person_would_paste_them(source, fields, expected):
    assert render_text(source, fields) == expected


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        ("a\nb {{ notez }}", "line 2 .*no field 'notez'.*notes"),
        ("{{ c.gone }}", "no field 'gone'"),
        ("{{ c.values }}", "no field 'values'"),
        ("{{ [gone] }}", "no field 'gone'"),
        ("\n\n{% if %}", "line 3"),
        ("{{ notes | nothing }}", "No filter named 'nothing'"),
        ("{{ 1 / 0 }}", "division by zero"),
        ("{{ notes.__class__ }}", "unsafe"),
        ("{{ c.clear() }}", "unsafe"),
        ("{{ notes.upper }}", "function"),
        ("{{ [1, 2] | random }}", "random"),
        ("{% include 'other.txt' %}", "other files"),
    ],
)
def test_a_bad_template_names_the_line_and_the_cause(source, cause):
    with pytest.raises(InputError, match=cause):
        render_text(source, {"notes": "x", "c": {"a": 1}})


@pytest.mark.parametrize(
    "source",
    [
        "{% for a in range(99999) %}{% for b in range(99999) %}{% endfor %}{% endfor %}",
        "{% for a in range(99999) %}{{ big }}{% endfor %}",
        "{% set x %}{% for a in range(99999) %}{{ big }}{% endfor %}{% endset %}",
        "{{ 9 ** (9 ** 9) }}",
        "{{ 'x' * 10 ** 10 }}",
        "{{ [[big] * 10] * 99999 }}",
        "{{ '%9999999999d' % 1 }}",
        "{{ '%*d' % (9999999999, 1) }}",
        "{{ '%9999999999d' | format(1) }}",
        "{{ '{:9999999999}'.format(1) }}",
        "{{ '{:{}}'.format(1, 9999999999) }}",
        "{{ 'x' | center(9999999999) }}",
        "{{ 'x'.ljust(9999999999) }}",
        "{{ big | replace('x', big) }}",
        "{{ big.join(big) }}",
        "{{ range(99999) | join(big) }}",
        "{{ big | wordwrap(1, wrapstring=big) }}",
        "{% macro m() %}{{ m() }}{% endmacro %}{{ m() }}",
        "{% set n = namespace(s=big) %}{% for i in range(60) %}{% set n.s = n.s ~ n.s %}"
        "{% endfor %}",
        "{% set n = namespace(s=1) %}{% for i in range(60) %}{% set n.s = [n.s, n.s] %}"
        "{% endfor %}{{ n.s }}",
        "{{ " + "(" * 5000 + "1" + ")" * 5000 + " }}",
    ],
    ids=lambda source: source[:50],
)
def test_too_much_work_is_refused(source):
    with pytest.raises(InputError, match=r"past a limit|nested too deeply"):
        render_text(source, {"big": "x" * 1_000_000})


def test_fields_of_several_megabytes_are_real_use():
    fields = {"doc": "word word\n" * 500_000, "rows": list(range(20_000))}
    source = (
        "{{ doc | trim | indent(2) | replace('w', 'W') }}{% for r in rows %}{{ r }}{% endfor %}"
    )
    assert len(render_text(source, fields)) > 6_000_000


def test_examples_stand_between_the_system_prompt_and_the_question():
    examples = [Message("user", "Notes: old"), Message("assistant", "ship")]
    template = PromptTemplate("Notes: {{ c.notes }}", "{{ persona }}", examples)
    prompt = template.render({"c": {"notes": "new"}, "persona": "Be brief."})
    assert [message.role for message in prompt.messages] == ["system", "user", "assistant", "user"]
    assert template.field_names == ("c.notes", "persona")
    assert find_block(prompt, "Notes:").text == "new"
    no_system = template.render({"c": {"notes": "new"}, "persona": ""})
    assert no_system.messages[0] == examples[0]
    assert find_block(no_system, "Notes:").text == "new"
