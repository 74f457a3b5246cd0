import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from unhint.core import Message, Request, Selector
from unhint.errors import InputError
from unhint.prompt.blocks.find import find_block, list_blocks, select
from unhint.prompt.blocks.names import resolve_name
from unhint.prompt.blocks.roles import role_of, survey
from unhint.prompt.blocks.sentences import sentences_of
from unhint.prompt.blocks.unlisted import unlisted_text
from unhint.prompt.edit.operations import apply, drop, replace
from unhint.prompt.edit.proof import ProofError, prove
from unhint.prompt.recover.messages import prompt_from_messages
from unhint.prompt.template.render import PromptTemplate

SHOTS = (Message("user", "Is it? Ship it."), Message("assistant", "yes"))


def render(source, system=None, examples=(), **fields):
    return PromptTemplate(source, system, examples).render(fields)


def ready(text):
    return prompt_from_messages([Message("user", text)])


def proven(prompt, selectors, changes):
    request = Request(prompt.messages)
    result = apply(request, changes)
    prove(request, result, prompt, selectors)
    return [message.content for message in result.messages]


def dropped(prompt, *names):
    selectors = [Selector.parse(str(name)) for name in names]
    return proven(prompt, selectors, drop(prompt, selectors))


@pytest.mark.parametrize("as_ready", [False, True])
@pytest.mark.parametrize(
    ("source", "value", "expected"),
    [
        ("Notes: {{n}}\nGo", "One. Ship it. Two.", "Notes: One. Two.\nGo"),
        ("Notes: {{n}}\nGo", "Ship it. Two. Ship it.", "Notes: Two.\nGo"),
        ("Notes: {{n}}\nGo", "One. Ship it.\nTwo.", "Notes: One.\nTwo.\nGo"),
        ("Notes: {{n}}\nGo", "Ship it.", "Go"),
        ("Notes: {{n}}\nGo", "Ship it. Caveat: none.", "Notes: Caveat: none.\nGo"),
        ("Notes:\n{{n}}\n\nGo", "Ship it.\nTwo.", "Notes:\nTwo.\n\nGo"),
        ("## Notes\n{{n}}\n\n## Task\nGo", "Ship it.", "## Task\nGo"),
        ("## Notes\n{{n}}\n## Task\nGo", "- Ship it.\n- Two.", "## Notes\n- Two.\n## Task\nGo"),
        ("A\n\n{{n}}\n\nGo", "One.\n\nShip it.\n\nTwo.", "A\n\nOne.\n\nTwo.\n\nGo"),
        ("<n>{{n}}</n>\nGo", "Ship it.", "Go"),
        ("<n>{{n}}</n>\nGo", "One. Ship it.", "<n>One.</n>\nGo"),
        ('Notes: "{{n}}"\nGo', "Ship it. Two.", 'Notes: "Two."\nGo'),
        ('Notes: "{{n}}"\nGo', "One. Ship it.", 'Notes: "One."\nGo'),
        ("{{n}}\nGo", "One. **Ship it.** Two.", "One. Two.\nGo"),
        ("Read the following: {{n}}", "Ship it. Two.", "Read the following: Two."),
        ("One. Ship {{n}}. Go", "it", "One. Go"),
        ("| N | {{n}} |\nGo", "One. Ship it.", "| N | One. |\nGo"),
        ("{{n}}", "Do not Ship it. Ship it now.", "Do not Ship it. Ship it now."),
        ('{"a": 1, "n": {{n|tojson}}}', 'A "b".\nShip it.\nC.', r'{"a": 1, "n": "A \"b\".\nC."}'),
        ('{"a": 1, "n": {{n|tojson}}}', "Ship it.", '{"a": 1}'),
        (
            "{{n|tojson}}",
            {"a": ["Ship it.", "No. Ship it."], "b": "Ship it."},
            '{"a": ["", "No."]}',
        ),
    ],
)
def test_a_dropped_sentence_leaves_clean_spacing(source, value, expected, as_ready):
    prompt = render(source, n=value)
    prompt = ready(prompt.messages[0].content) if as_ready else prompt
    assert dropped(prompt, '"Ship it."') == [expected]


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ('"Run by * on *."', "Run by Al. Seen on May 2. A*B wins. AxB wins."),
        ('"Run * May 2."', "Run by Al. Seen on May 2. A*B wins. AxB wins."),
        (r'"A\*B wins."', "Run by Al. Seen on May 2. Run by Bo Li on May 2. AxB wins."),
    ],
)
def test_a_star_stays_inside_one_sentence(name, expected):
    text = "Run by Al. Seen on May 2. Run by Bo Li on May 2. A*B wins. AxB wins."
    assert dropped(ready(text), name) == [expected]


def test_every_message_loses_it_but_the_examples():
    prompt = render("Go. {{n}}", "Be brief. Ship it.", SHOTS, n="One. Ship it.")
    shots = [shot.content for shot in SHOTS]
    assert dropped(prompt, '"Ship it."') == ["Be brief.", *shots, "Go. One."]
    assert dropped(prompt, '"Ship it."', "n", "examples") == ["Be brief.", "Go."]
    assert dropped(prompt, "message 3")[1:3] == [shots[0], "Go. One. Ship it."]
    texts = {Selector.parse("examples"): "Other."}
    assert proven(prompt, texts, replace(prompt, texts))[1:] == ["Other.", "Go. One. Ship it."]


def test_examples_written_into_a_message():
    prompt = render("Sort.\n\nQ: a\nA: b\n\nQ: c\nA: d\n\nQ: {{n}}\nA:", n="e")
    assert dropped(prompt, "examples") == ["Sort.\n\nQ: e\nA:"]


def test_the_templates_prose_keeps_its_name():
    prompt = render("{{n}}\n\nSay no if you are unsure. Be brief.", n="One.")
    assert dropped(prompt, '"Say no if you are unsure."') == ["One."]
    first, _ = sentences_of(prompt, find_block(prompt, '"Say no if you are unsure."'))
    assert dropped(prompt, first.selector) == ["One.\n\nBe brief."]


def test_a_typed_name_finds_every_copy_of_the_sentence():
    prompts = [render("{{n}}\n\nShip it.", n=n) for n in ("One.", "Not today. Ship it.")]
    assert resolve_name(prompts[:1], '"Ship it."') == '"Ship it."'
    assert dropped(prompts[1], resolve_name(prompts, '"Ship it."')) == ["Not today."]
    assert resolve_name(prompts, "Not today") == '"Not today."'
    with pytest.raises(InputError, match="one whole sentence"):
        resolve_name(prompts, '"Not tomorrow."')


def test_a_rare_sentence_has_the_role_of_its_block():
    prompts = [render("Go.\n{{n}}", n="Fine. " + "Ship it." * (i == 90)) for i in range(99)]
    assert role_of(prompts, ['"Ship it."']) == "candidate"
    assert role_of(prompts, ['"Ship it."'], ["n"]) == "evidence"


def test_a_sentence_as_evidence_leaves_the_rest_of_its_field_to_test():
    prompts = [render("Go.\nNotes: {{n}}", n=f"Ship {i}. Run {i}. Filed.") for i in range(3)]
    (name,) = survey(prompts, ['"Run *."']).candidates
    assert name == 'n besides "Run *."'
    assert dropped(prompts[2], name) == ["Go.\nNotes: Run 2."]


def test_a_blocks_sentences():
    value = "### Data\n- Lift: -3.5%\n| a. B | 2 |\nNotes: Ran 14 days. A*B won."
    prompt = render("Go.\n{{n}}", n=value)
    found = sentences_of(prompt, find_block(prompt, "n"))
    assert [(str(each.pattern), each.label, each.is_table_row) for each in found] == [
        ('"Lift: *%"', "Lift:", False),
        ('"| a. B | * |"', None, True),
        ('"Ran * days."', None, False),
        (r'"A\*B won."', None, False),
    ]


def test_unlisted_text():
    prompt = render("## Case\nTitle: {{a}}, Notes: {{b}}\n<n>{{b}}</n>\nSay this: {{a}}", a=1, b=2)
    found = unlisted_text(prompt, map(Selector.parse, "ab"))
    assert [each.text for each in found if not each.is_markup] == ["Say this:"]
    assert [each.text for each in found][:3] == ["## Case", "Title:", ", Notes:"]


@pytest.mark.parametrize(
    ("text", "edited"),
    [
        ("Notes: Ship it. Two.", "Two."),
        ("## Notes\nShip it.\nTwo.", "Two."),
        ("Notes:\nShip it.\nTwo.", "Two."),
        ('He said "Stop." Ship it.', 'He said "Stop.'),
        ('He said "Stop."\nShip it.\nTwo.', 'He said "Stop.\nTwo.'),
        ("- Ship it.\n- Two.", "Two."),
    ],
)
def test_a_neighbour_keeps_its_label_and_marks(text, edited):
    prompt, selectors = ready(text), [Selector.parse('"Ship it."')]
    with pytest.raises(ProofError):
        prove(Request(prompt.messages), Request((Message("user", edited),)), prompt, selectors)


@given(st.text())
def test_a_name_survives_parsing(name):
    assert str(Selector.parse(name)) == name


SENTENCES = [
    "It rose 3.5%.",
    'She said "no."',
    "Is a*b big?",
    "Всё хорошо.",
    "See C:\\new!",
    "好😀。",
]
FRAMES = ["{{n}}", "Notes: {{n}}", "## Notes\n{{n}}\n## Task", "<n>{{n}}</n>", "A: 1, B: {{n}}"]
JSON_FRAMES = ['{"n": {{n|tojson}}, "z": 1}', "{{ {'z': 1, 'n': n}|tojson(indent=1) }}"]


@st.composite
def notes(draw):
    """Sentences with some gap after each, and those of them that are to go."""
    sentences = draw(st.lists(st.sampled_from(SENTENCES), min_size=2, max_size=6))
    gaps = st.sampled_from([" ", "\n", "\n\n", "\r\n"])
    text = "".join(sentence + draw(gaps) for sentence in sentences).strip()
    return text, sentences, draw(st.sets(st.sampled_from(sentences), min_size=1))


def named(sentence):
    return Selector.parse('"' + sentence.replace("*", r"\*") + '"')


def framed(frame, text, as_ready):
    prompt = render(f"Start\n{frame}\nEnd", n=text)
    return ready(prompt.messages[0].content) if as_ready else prompt


@settings(max_examples=200)
@given(notes(), st.sampled_from(FRAMES + JSON_FRAMES), st.booleans())
def test_only_the_named_sentences_go(case, frame, as_ready):
    text, sentences, gone = case
    prompt = framed(frame, text, as_ready)
    (left,) = dropped(prompt, *map(named, gone))
    kept = [sentence for sentence in sentences if sentence not in gone]
    if frame in JSON_FRAMES:
        assert json.loads(left[5:-3]).get("n", "").split() == " ".join(kept).split()
    elif kept:
        assert left.split() == framed(frame, " ".join(kept), True).messages[0].content.split()
        assert not any(gap in left for gap in ("  ", " \n", "\n ", "\n\n\n"))
    texts = {named(sentence): 'New "x".' for sentence in gone}
    (swapped,) = proven(prompt, texts, replace(prompt, texts))
    assert swapped.count("New") == len(sentences) - len(kept)


@settings(max_examples=200)
@given(notes(), st.sampled_from(FRAMES + JSON_FRAMES), st.booleans(), st.data())
def test_the_proof_rejects_a_touched_neighbour(case, frame, as_ready, data):
    text, _, gone = case
    neighbour = '"Keep (this)."'
    value = data.draw(st.sampled_from([f"{neighbour} {text}", f"{text} {neighbour}"]))
    prompt, selectors = framed(frame, value, as_ready), [*map(named, gone)]
    (left,) = dropped(prompt, *selectors)
    spelt = json.dumps(neighbour)[1:-1] if frame in JSON_FRAMES else neighbour
    at = data.draw(st.integers(0, len(spelt) - 1))
    touched = data.draw(st.sampled_from(["", spelt[:at] + spelt[at + 1 :], spelt.upper()]))
    edited = Request((Message("user", left.replace(spelt, touched)),))
    with pytest.raises(ProofError):
        prove(Request(prompt.messages), edited, prompt, selectors)


PIECES = [
    *(
        "## Notes\n",
        "Notes: ",
        "Q:\n",
        "- ",
        "1. ",
        "<a>",
        "</a>",
        "```\n",
        '"',
        "(",
        ")",
        ", ",
        "| ",
    ),
    *(" ", "\n", "\n", "\n\n", "One. ", "Two 2.", "Say this: ", "三。", '{"k": "In. Out."}', "**"),
]
texts = st.lists(st.sampled_from(PIECES), max_size=10).map("".join)
sources = st.lists(st.sampled_from(PIECES + ["{{a}}", "{{b}}", "{{a|tojson}}"] * 2), max_size=10)


@settings(max_examples=200)
@given(sources.map("".join), texts, st.booleans(), st.data())
def test_any_listed_sentence_can_be_dropped_and_replaced(source, value, as_ready, data):
    prompt = render(source + "\nEND", a=value, b="Bee. Sea.")
    prompt = ready(prompt.messages[0].content) if as_ready else prompt
    blocks = list_blocks(prompt)
    choices = [Selector.parse(block.name) for block in blocks]
    for sentence in (each for block in blocks for each in sentences_of(prompt, block)):
        found = select(prompt, sentence.selector)
        assert any(region.span.overlaps(sentence.span) for region in found.regions)
        choices += [sentence.selector, sentence.pattern]
    selectors = data.draw(st.lists(st.sampled_from(choices), max_size=3)) if choices else []
    proven(prompt, selectors, replace(prompt, dict.fromkeys(selectors, "Other.")))
    try:
        dropped(prompt, *selectors)
    except InputError as error:
        assert "empty" in str(error)


def test_the_commands(tmp_path, cli, against_server):
    rows = [
        {"notes": f"Run {at}. The verdict is {gold}. Filed.", "gold": gold}
        for at, gold in enumerate(["yes", "no"] * 15)
    ]
    (tmp_path / "cases.jsonl").write_text("\n".join(map(json.dumps, rows)))
    (tmp_path / "suite.yaml").write_text(
        'cases: cases.jsonl\nprompt: "Decide.\\nNotes: {{ notes }}"\n'
        "answer: {labels: ['yes', 'no']}\nmetrics: {right: {equals: gold}}\n"
    )
    name = '"The verdict is *."'
    shown = json.loads(cli("show", "suite.yaml", "--drop", name, "--json").stdout)
    assert shown["proven"] == len(rows)

    def script(request):
        return "no" if "The verdict is no." in str(request) else "yes"

    result, requests = against_server(script, "ablate", "suite.yaml", "--drop", name, "--controls")
    (effect,) = result["effects"]
    assert (effect["blocks"], effect["finding"]) == ([name], "carries")
    assert sum("Notes: Run 7. Filed." in str(request) for request in requests) == 1
