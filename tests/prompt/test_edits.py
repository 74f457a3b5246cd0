import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from unhint.core import Message, Request, Selector
from unhint.errors import InputError
from unhint.prompt.blocks.find import find_block, list_blocks
from unhint.prompt.blocks.names import resolve_name
from unhint.prompt.edit import operations
from unhint.prompt.recover.messages import prompt_from_messages
from unhint.prompt.template.render import PromptTemplate

FIELDS = {
    "t": "TITLE",
    "n": "First note. Second note.",
    "p": 0.01,
    "none": "",
    "c": {"title": "T", "notes": 'say "hi"', "time": {"days": 7}},
    "answers": [{"id": "A", "text": "red"}, {"id": "B", "text": "blue"}],
    "Gold answer": "x",
}


def render(source, system=None, **fields):
    return PromptTemplate(source, system).render(FIELDS | fields)


@pytest.mark.parametrize(
    ("source", "names", "expected"),
    [
        ("A\n## Notes\n{{n}}\n### Results\nB", "n", "A\n### Results\nB"),
        ("A\n\n## Notes\n\n{{n}}\n\n## Task\nB", "n", "A\n\n## Task\nB"),
        ("## Notes\n{{n}}\n\n## Task\nB", "n", "## Task\nB"),
        ("A\n\n## Notes\n{{n}}", "n", "A"),
        ("# Case\n## Notes\n{{n}}\n## Data\nB", "n", "# Case\n## Data\nB"),
        ("A\n\n## Notes\n{{n}}\n\nReply in JSON.", "n", "A\n\nReply in JSON."),
        ("A\n## Notes\n{{n}}\nReply in JSON.", "## Notes", "A\nReply in JSON."),
        ("## Notes\n{{n}}\n{{t}}\n## Task\nB", "n", "## Notes\nTITLE\n## Task\nB"),
        ("## Notes\n{{n}}\n{{t}}\n## Task\nB", "n|t", "## Task\nB"),
        ("## Notes\n{{n}}\n{{none}}\n## Task\nB", "n", "## Task\nB"),
        ("A\nNotes: {{n}}\nB", "n", "A\nB"),
        ("=== NOTES ===\n{{n}}\n=== TASK ===\nB", "n", "=== TASK ===\nB"),
        ("=== NOTES ===\n{{n}}\n{{t}}", "n", "=== NOTES ===\nTITLE"),
        ("A\n--- Notes ---\n{{n}}\n--- End of notes ---\nB", "n", "A\nB"),
        ("A\n[NOTES]\n{{n}}\n[/NOTES]\nB", "n", "A\nB"),
        ("A\nBEGIN NOTES\n{{n}}\nEND NOTES\nB", "n", "A\nB"),
        ("[DATA]\n{{t}}\n[END DATA]\n{{n}}", "n", "[DATA]\nTITLE\n[END DATA]"),
        ("| A | B |\n| Notes | {{n}} |\n| T | {{t}} |", "n", "| A | B |\n| T | TITLE |"),
        ('<q hint="{{n}}" id="1">{{t}}</q>', "n", '<q id="1">TITLE</q>'),
        ('<q id="1" hint="{{n}}">{{t}}</q>', "n", '<q id="1">TITLE</q>'),
        ("A\n- **Notes:** {{n}}\n- B", "n", "A\n- B"),
        ("A\n\nNotes:\n{{n}}\n\nB", "n", "A\n\nB"),
        ("Notes:\n{{n}}\nReply in JSON.", "Notes:", "Reply in JSON."),
        ("A\nЗаметки аналитика: {{n}}\nB", "n", "A\nB"),
        ("A\n备注：{{n}}\nB", "n", "A\nB"),
        ('A\nNotes: "{{n}}"\nB', "n", "A\nB"),
        ('A\nNotes:\n"""\n{{n}}\n"""\nB', "n", "A\nB"),
        ("A\n## Notes\n```text\n{{n}}\n```\n## Task\nB", "n", "A\n## Task\nB"),
        ('A\n<ctx id="1">\n  <n>{{n}}</n>\n</ctx>\nB', "n", "A\nB"),
        ("<ctx>\n  <n>{{n}}</n>\n  {{t}}\n</ctx>", "n", "<ctx>\n  TITLE\n</ctx>"),
        ("Title: {{t}}, Notes: {{n}}", "n", "Title: TITLE"),
        ("Title: {{t}}, Notes: {{p}}", "t", "Notes: 0.01"),
        ("Title: {{t}}. Notes: {{n}} P: {{p}}", "n", "Title: TITLE. P: 0.01"),
        ("A\nTitle: {{t}} | Notes: {{n}}\nB", "t|n", "A\nB"),
        ("Read the following notes:\n{{n}}\n\nB", "n", "Read the following notes:\n\nB"),
        ("Answer the question: {{n}}\nB", "n", "Answer the question:\nB"),
        ("See {{t}} ({{n}}) now.", "n", "See TITLE now."),
        ("{{t}}: {{n}}", "n", "TITLE:"),
        ("R: {{t}}, p = {{p}} ({{ 'sig' if p < 0.05 else 'not' }})", "p", "R: TITLE"),
        ("A\n{% if n %}Remarks follow. {{n}}{% endif %}\nB", "n", "A\nB"),
        ("A\n{% if n %}\n## Notes\n{{n}}\n{% endif %}\n## Task\nB", "n", "A\n\n## Task\nB"),
        ("{% set x = n | upper %}A\nX: {{x}}", "n", "A"),
        ("{% if p < 1 %}{% set x = 'low' %}{% endif %}A\nX: {{x}}", "p", "A"),
        ("{{ t ~ ', ' ~ n }}", "n", "TITLE"),
        ("{{t}}\nGold: {{ row['Gold answer'] }}", "Gold answer", "TITLE"),
        ("{{t}}\n{{ c.notes }}\n{{ c.time.days }}", "c", "TITLE"),
        ("{{ c }}", "c.notes", '{"title": "T", "time": {"days": 7}}'),
        ("{{ c | tojson }}", "c.notes|c.time", '{"title": "T"}'),
        ("{{ c | tojson(indent=1) }}", "c.time|c.title", '{\n "notes": "say \\"hi\\""\n}'),
        ("{{ c }}", "c.time.days|c.notes", '{"title": "T", "time": {}}'),
        ('{\n "t": "{{t}}",\n "n": {{ n | tojson }}\n}', "n", '{\n "t": "TITLE"\n}'),
        ("{% for k, v in c.items() %}{{k}}: {{v}}\n{% endfor %}B", "c.notes|c.time", "title: T\nB"),
        ("Q\nOptions:\n{% for a in answers %}- {{a.text}}\n{% endfor %}\nB", "answers", "Q\n\nB"),
        ("{% for a in answers %}{{a.id}} ({{a.text}})\n{% endfor %}", "answers.text", "A\nB\n"),
        ("A\n{% block hint %}Say N/A.{% endblock %}\nB", "hint", "A\nB"),
        ("{{t}}\n\nSay N/A if unsure.", '"Say N/A if unsure."', "TITLE"),
        ("On {{t}}. Say N/A if unsure.", '"Say N/A if unsure."', "On TITLE."),
        ("## A\n```\n## B\n```\nx\n## C\ny", "## A", "## C\ny"),
        ("<a>\n## N\nx\n</a>\n{{t}}", "## N", "TITLE"),
        ("A\nX: {{ '%s %s' % (t, n) }}", "t|n", "A"),
    ],
)
def test_dropping_leaves_what_a_person_would(without, source, names, expected):
    assert without(render(source), *names.split("|")) == expected


def test_a_value_never_ends_a_section(without):
    prompt = render("## Notes\n{{n}}\n## Task\nReply.", n="a\n## Task\nb\n")
    assert without(prompt, "n") == without(prompt, "## Notes") == "## Task\nReply."
    assert find_block(prompt, "## Task").text == "Reply."


def test_structure_inside_a_value_is_addressable(without):
    assert without(render("{{n}}", n="Q: why\nNotes: hint\n## Task\nGo"), "Notes:") == (
        "Q: why\n## Task\nGo"
    )
    assert without(render("{{n}}\nReply.", n="x\n## Notes\nhint"), "## Notes") == "x\nReply."


@pytest.mark.parametrize(
    "source",
    [
        "## Notes\n{{n}}\n## Task\nGo",
        "## Notes\n{% if n %}{{n}}{% else %}No notes.{% endif %}\n## Task\nGo",
        "## Notes\n{{ n or 'none' }}\n## Task\nGo",
        "Notes: {{n}}\nGo",
        "Notes: {% if n %}{{n}}{% endif %}\nGo",
        "Notes: an example\nA: x\n\n{% if n %}Notes: {{n}}\n{% endif %}T: {{t}}",
    ],
)
def test_a_case_without_the_field_lacks_the_block(source):
    for blank in ("", None, " \n"):
        prompt = render(source, n=blank)
        assert [
            operations.drop(prompt, [Selector.parse(name)]) for name in ("n", "## Notes", "Notes:")
        ] == [()] * 3


def test_inline_examples_are_left_alone(without):
    shots = "Notes: old\nVerdict: ship\n\n"
    assert without(render(shots + "Notes: {{n}}\nVerdict:"), "Notes:") == shots + "Verdict:"
    looped = "{% for a in answers %}Notes: {{a.text}}\nV: {{a.id}}\n\n{% endfor %}Notes: {{n}}\nV:"
    assert without(render(looped), "Notes:") == "Notes: red\nV: A\n\nNotes: blue\nV: B\n\nV:"


def test_an_inseparable_field_is_a_clear_error(without):
    prompt = render("A {{t}}\n{{ '%s %s' % (t, n) }}")
    with pytest.raises(InputError, match=r"'n' cannot be changed alone.*'n \+ t'"):
        operations.drop(prompt, [Selector.parse("n")])
    assert without(prompt, "n + t") == "A"
    assert without(prompt, "(n, t)") == "A TITLE"


def test_an_emptied_message():
    prompt = render("Notes: {{n}}", system="Persona: {{t}}\n")
    for name in ("system", "t"):
        left = operations.apply(
            Request(prompt.messages), operations.drop(prompt, [Selector.parse(name)])
        )
        assert left.messages == prompt.messages[1:]
    with pytest.raises(InputError, match="empty"):
        operations.drop(prompt, [Selector.parse("n")])


@pytest.mark.parametrize(
    ("source", "name", "expected"),
    [
        ("## Notes\n{{n}}\n## Task\nGo", "## Notes", '## Notes\nNew "x".\n## Task\nGo'),
        ("{% if n %}Notes: {{n}}{% endif %}\nGo", "n", 'Notes: New "x".\nGo'),
        ("{{n}}\nAgain: {{n}}", "n", 'New "x".\nAgain: New "x".'),
        ("p: {{p}} ({{ 'sig' if p < 1 else 'no' }})", "p", 'p: New "x".'),
        ("{% block b %}## N\nx{% endblock %}", "b", '## N\nNew "x".'),
        ('{"n": "{{n}}"}', "n", '{"n": "New \\"x\\"."}'),
    ],
)
def test_replacing_keeps_the_heading(edited, source, name, expected):
    prompt = render(source)
    assert (
        edited(prompt, operations.replace(prompt, {Selector.parse(name): 'New "x".'}), [name])
        == expected
    )


@given(text=st.text(min_size=1), name=st.sampled_from(["c.notes", "c.time", "c.time.days"]))
def test_replacing_a_member_leaves_valid_json(edited, text, name):
    prompt = render("{{ c | tojson(indent=2) }}")
    result = json.loads(
        edited(prompt, operations.replace(prompt, {Selector.parse(name): text}), [name])
    )
    assert result["title"] == "T"
    assert result["notes"] == (text if name == "c.notes" else 'say "hi"')


def test_names_are_forgiving_where_that_is_safe():
    prompts = [render("## Notes\n{{notes}}\n## Data\n{{t}}\n<data>{{c}}</data>", notes="x")]
    assert resolve_name(prompts, "## notes") == "## Notes"
    assert resolve_name(prompts, "Notes") == "notes"
    assert resolve_name(prompts, "days") == "c.time.days"
    with pytest.raises(InputError, match="any of these blocks: ## Data, <data>"):
        resolve_name(prompts, "Data")
    with pytest.raises(InputError, match=r"Did you mean 'notes'.*## Notes, ## Data"):
        resolve_name(prompts, "notez")


LINES = [
    *("## Notes", "### Data", "Notes:", "Notes: ", "- ", "**Q:** ", "<a>", "</a>", "<b>", "</b>"),
    *("```", '"""', '"', "(", ")", ", ", " ", ".", "\n", "\n", "\n", "\n\n", "\r\n", "  ", "1. "),
    *("Say this now.", "Read the text:", "p = ", '"k": ', "{ ", " }", "\ufffc", "\0", "备注："),
]
PLACES = ["{{a}}", "{{b}}", "{{none}}", "{{c}}", "{% if a %}Also {{a}}\n{% endif %}"]
texts = st.lists(st.sampled_from(LINES), max_size=14).map("".join)
templates = st.lists(st.sampled_from(LINES + PLACES * 2), max_size=14).map("".join)


def each_edit(prompt):
    for block in list_blocks(prompt):
        yield block, operations.replace(prompt, {Selector.parse(block.name): "Other words."})
        try:
            yield block, operations.drop(prompt, [Selector.parse(block.name)])
        except InputError as error:
            assert "empty" in str(error)


@settings(max_examples=150)
@given(source=templates, value=texts)
def test_any_edit_of_any_template_passes_the_proof(edited, without, source, value):
    prompt = render(source + "\nEND", a=f"AAA{value}", b="BBB")
    text = prompt.messages[-1].content
    for block, changes in each_edit(prompt):
        edited(prompt, changes, [block.name])
    left = without(prompt, "a")
    assert "AAA" not in left
    for kept in ("BBB", "END", '"title"'):
        assert left.count(kept) == text.count(kept)
    for prose in ("Say this now", "Read the text"):
        assert left.count(prose) == source.count(prose) or "#" in source or "```" in source


@settings(max_examples=150)
@given(text=texts)
def test_any_edit_of_any_ready_message_passes_the_proof(edited, text):
    prompt = prompt_from_messages([Message("user", text)])
    for block, changes in each_edit(prompt):
        assert edited(prompt, changes, [block.name]) != text
