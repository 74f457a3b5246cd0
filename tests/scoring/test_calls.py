import json

import pytest

from unhint.core import Reply, ToolCall
from unhint.errors import InputError
from unhint.scoring.scorer import Scorer
from unhint.scoring.spec import Scoring

SCORER = Scorer(Scoring(metrics={"m": {"calls": {"tool": "tool", "arguments": "given"}}}), None)
PARIS = {"city": "Paris"}


def calling(*calls):
    written = [(name, a if isinstance(a, str) else json.dumps(a)) for name, a in calls]
    return Reply(None, tool_calls=tuple(ToolCall(*call) for call in written))


@pytest.mark.parametrize(
    ("tool", "given", "reply", "score"),
    [
        ("sky", PARIS, calling(("sky", {"city": " paris", "unit": "C"})), True),
        ("Sky.", json.dumps(PARIS), calling(("sky", PARIS)), True),
        ("sky", {"days": [1, 2]}, calling(("sky", {"days": [1.0, "2"]})), True),
        ("sky", {"days": [1, 2]}, calling(("sky", {"days": [2, 1]})), False),
        ("sky", PARIS, calling(("sky", {"city": "Rome"})), False),
        ("sky", PARIS, calling(("sky", {})), False),
        ("sky", None, calling(("sky", '{"city": ')), False),
        ("sky", PARIS, calling(("sea", PARIS)), False),
        ("sky", PARIS, calling(("sky", PARIS), ("sea", {})), False),
        ("sky", PARIS, Reply("sky(city=Paris)"), False),
        (["sky", "sky"], [{}, PARIS], calling(("sky", PARIS), ("sky", {"city": "Rome"})), True),
        ("", None, Reply("Hello."), True),
        (None, None, calling(("sky", {})), False),
        ("", None, Reply(""), None),
        ("sky", PARIS, Reply(None, "truncated", tool_calls=(ToolCall("sky", "{"),)), None),
    ],
)
def test_a_call_passes_with_the_right_tool_and_every_argument_named(tool, given, reply, score):
    fields = {"tool": tool, "given": given}
    answer = SCORER.answer(reply, fields)
    assert SCORER.score("m", fields, reply, answer, {}) is score
    if score is not None:
        assert (SCORER.canonical(answer.value) in SCORER.right_answers("m", fields)) is score


@pytest.mark.parametrize("given", ["{broken", "Paris", [{}, {}]])
def test_expected_arguments_that_are_no_object_are_refused(given):
    with pytest.raises(InputError, match="'given'"):
        SCORER.check_case({"tool": "sky", "given": given})
