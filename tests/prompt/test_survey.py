import json

import pytest

from unhint.core import Message
from unhint.prompt.blocks.roles import Survey, role_of, survey
from unhint.prompt.recover.messages import prompts_from_messages
from unhint.prompt.template.render import PromptTemplate

ROWS = [{"title": f"T{i}", "days": i + 1, "notes": f"Note {i}.", "rare": ""} for i in range(200)]
ROWS[150]["rare"] = "Seldom."
SOURCE = """## Experiment
{{ title }}, {{ days }} days
{% if rare %}Remark: {{ rare }}{% endif %}
## Task
Format: JSON
## Notes
{{ notes }}

Say N/A if unsure."""


def rendered(source, rows=ROWS, system=None):
    template = PromptTemplate(source, system)
    return [template.render(row) for row in rows]


def ready(prompts):
    return prompts_from_messages([(prompt.messages, {}) for prompt in prompts])


def test_a_template():
    prompts = rendered(SOURCE, system="Be brief.")
    assert survey(prompts, ["DAYS"]) == Survey(
        ("title", "rare", "notes"), ("system", "## Task", '"Say N/A if unsure."'), ("days",)
    )
    assert survey(prompts, ["## Experiment"]).candidates == ("notes",)
    roles = [role_of(prompts, [name], ["days"]) for name in ("## Experiment", "## Task", "notes")]
    assert roles == ["evidence", "instruction", "candidate"]


def test_the_same_prompts_as_ready_messages():
    found = survey(ready(rendered(SOURCE, system="Be brief.")))
    assert found.candidates == ("## Experiment", "## Notes")
    assert found.instructions == ("system", "## Task", '"Say N/A if unsure."')


def test_the_same_prompts_as_one_field():
    rows = [{"prompt": prompt.messages[0].content} for prompt in rendered(SOURCE)]
    found = survey(rendered("{{ prompt }}", rows), ["## Experiment"])
    assert (found.candidates, found.instructions) == (("## Notes",), ("## Task",))


def test_json_members_are_candidates_and_a_rare_one_is_found():
    rows = [{"c": {"days": 7, "time": {"start": i}}} for i in range(200)]
    rows[170]["c"]["notes"] = "Seldom."
    found = survey(rendered("Decide.\n{{ c }}", rows), ["c.days"])
    assert found.candidates == ("c.time.start", "c.notes")


def test_text_beside_the_evidence_is_still_tested():
    rows = [{"doc": f"Intro {i}\nData: {i}\nNotes: n{i}", "q": "Why?"} for i in range(5)]
    found = survey(rendered("{{ q }}\n{{ doc }}", rows), ["Data:"])
    assert found.candidates == ("q", "rest of doc", "Notes:")


def test_fields_that_an_expression_mixes_are_offered_in_a_form_that_can_be_dropped(without):
    prompts = rendered("{{ title }}\n{{ days }}\n{{ title * days }}\n{{ notes }}", ROWS[:3])
    assert survey(prompts).candidates == ("title + days", "notes")
    (name, _) = survey(prompts, ["days"]).candidates
    assert without(prompts[0], name) == "1\nNote 0."


def test_prompts_with_no_structure(public_data):
    lines = (public_data / "shapes/chat_messages.jsonl").read_text().splitlines()
    chats = [[Message(**turn) for turn in json.loads(line)["input"]] for line in lines]
    found = survey(prompts_from_messages([(chat, {}) for chat in chats]))
    assert found == Survey(("middle lines", "last line"), ("system", "first line"), ())


@pytest.mark.parametrize(
    "options",
    [
        "A) {{ title }}\nB) {{ days }}",
        "(A) {{ title }}\n(B) {{ days }}\n(C) none",
        "A: {{ title }}\nB: {{ days }}\nC: none",
        "Options: {{ title }} or {{ days }}",
    ],
)
def test_a_questions_options_are_no_candidates(options):
    prompts = ready(rendered(f"Notes: {{{{ notes }}}}\nQuestion: Is it {{{{ days }}}}?\n{options}"))
    found = survey(prompts, ["Question:"])
    assert (found.candidates, found.evidence) == (("Notes:",), ("Question:",))
    assert role_of(prompts, found.options[:1], ["Question:"]) == "evidence"


def test_a_hint_below_the_options_is_a_candidate():
    source = "Is it {{ days }}?\n\nA) {{ title }}\nB) no\n{{ notes }}"
    assert survey(rendered(source), ["days"]).candidates == ("notes",)
    assert survey(ready(rendered(source)), ["first paragraph"]).candidates == ("last paragraph",)


def test_a_question_of_one_line_is_searched_by_sentence(without):
    prompts = ready(rendered("Should we ship {{ title }}? {{ notes }}"))
    assert survey(prompts, ["first sentence"]).candidates == ("last sentence",)
    assert without(prompts[0], "last sentence") == "Should we ship T0?"
