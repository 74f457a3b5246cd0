"""Our versions of the tools' scorers, against the tools' own verdicts."""

import json
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from unhint.core import Reply
from unhint.scoring.spec import ToolScorer
from unhint.scoring.tools.builtins import builtin_for
from unhint.scoring.tools.own_scorers import own_scorer
from unhint.scoring.tools.promptfoo_assertions import CHECKS, passes_checks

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

    @settings(max_examples=60)
    @given(st.sampled_from(["", "ANSWER: "]), around, st.sampled_from(TARGETS), around)
    def check(lead, before, target, after):
        text = f"{lead}{before}{target}{after}".strip()
        fields = {"id": 1, "input": "", "metadata": {}, "target": target}
        assert ours.passes(Reply(text), fields) == theirs(text, fields)

    check()


def test_each_of_promptfoos_assertions(log):
    rows = json.loads(log("promptfoo-scorers.json").read_text())["results"]["results"]
    for row in rows:
        for result in row["gradingResult"]["componentResults"]:
            written = json.dumps(result["assertion"].get("value"))
            value = json.loads(written.replace("{{verdict}}", row["vars"]["verdict"]))
            test = {"threshold": None, "checks": [[result["assertion"]["type"], value, 1]]}
            passed = passes_checks(row["response"]["output"], {"assertions": test}, CHECKS)
            assert passed == result["pass"]
