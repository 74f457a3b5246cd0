"""Our versions of the tools' scorers, against the tools' own verdicts."""

import json
from pathlib import Path
from types import SimpleNamespace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from unhint.core import Reply
from unhint.peers.promptfoo.scorers import CHECKS, passes_checks
from unhint.peers.registry import builtin_for, own_scorer
from unhint.scoring.spec import ToolScorer

TARGETS = ["ship", "B", "A", "12", "-1.5", "no ship", "N/A"]
PIECES = [
    *TARGETS,
    "ANSWER: ",
    "answer:",
    "The ",
    "b",
    "12.0",
    "$",
    ", ",
    " or ",
    "**",
    *" \n.!(-)",
]
# How models write an answer, with {} in its place.
FORMS = [
    *("**ANSWER:** {}", "**ANSWER: {}**", "ANSWER: **{}**", "ANSWER: ${}$", "ANSWER: {} "),
    *("ANSWER: ({})", "ANSWER: ({}) Paris", "ANSWER: {}) Paris", "ANSWER: {}; I think"),
    *("ANSWER: {}/C", "ANSWER: {} & C", "ANSWER: {}/C/E", "ANSWER: ({}), (C)", "ANSWER: {}C"),
    *("ANSWER: {} and C", "ANSWER: {}\n\n", "ANSWER: C\nANSWER: {}", "It is 1{}", "（{}）"),
    *("<think>{}</think>No", "<think>No</think> {}", "<reasoning>ANSWER: {}\n</reasoning> No"),
]


def completion(text):
    from inspect_ai.model._reasoning import parse_content_with_reasoning

    return parse_content_with_reasoning(text)[0]


@pytest.mark.parametrize(
    ("name", "options"),
    [
        *(
            ("match", {"location": location, "numeric": numeric})
            for location in ("begin", "end", "any", "exact")
            for numeric in (False, True)
        ),
        ("includes", {"ignore_case": False}),
        ("exact", {}),
        ("pattern", {"pattern": r"(\w+)\W+(\w+)?", "match_all": True}),
        *(("answer", {"pattern": kind}) for kind in ("letter", "word", "line")),
    ],
)
def test_inspects_scorers(name, options):
    pytest.importorskip("inspect_ai")
    ours = builtin_for(ToolScorer(name=f"inspect/{name}", options=options))
    own = {"file": None, "options": options, "key": None}
    theirs = own_scorer(ToolScorer(name=f"inspect/inspect_ai/{name}", options=own), Path())
    around = st.lists(st.sampled_from(PIECES), max_size=3).map("".join)

    def compare(text, target):
        fields = {"id": 1, "input": "", "metadata": {}, "target": target}
        assert ours.passes(Reply(text), fields) == theirs(Reply(completion(text)), fields), text

    @settings(max_examples=60)
    @given(st.sampled_from(["", "ANSWER: "]), around, st.sampled_from(TARGETS), around)
    def check(lead, before, target, after):
        compare(f"{lead}{before}{target}{after}".strip(), target)

    check()
    for form in FORMS:
        for target in ("B", "12", "60%"):
            compare(form.format(target), target)


@pytest.mark.parametrize("several", [False, True])
@pytest.mark.parametrize("target", [["B"], ["B", "C"]])
def test_inspects_choice(several, target):
    solver = pytest.importorskip("inspect_ai.solver._multiple_choice")
    ours = builtin_for(ToolScorer(name="inspect/choice", options={"multiple_correct": several}))
    fields = {"target": target, "choices": ["one", "two", "three", "four"]}
    for text in (form.format("B") for form in FORMS):
        output = SimpleNamespace(completion=completion(text))
        picked = solver.parse_answers(SimpleNamespace(output=output, **fields), several)
        assert ours.passes(Reply(text), fields) == (picked == set(target)), text


def test_each_of_promptfoos_assertions(log):
    rows = json.loads(log("promptfoo-scorers.json").read_text())["results"]["results"]
    for row in rows:
        for result in row["gradingResult"]["componentResults"]:
            written = json.dumps(result["assertion"].get("value"))
            value = json.loads(written.replace("{{verdict}}", row["vars"]["verdict"]))
            test = {"threshold": None, "checks": [[result["assertion"]["type"], value, 1]]}
            passed = passes_checks(row["response"]["output"], {"assertions": test}, CHECKS)
            assert passed == result["pass"]
