import json
from pathlib import Path

import pytest

SUITE = """\
cases: cases.jsonl
id: id
by: kind
prompt: |
  ## Experiment
  {{ title }}
  ## Notes
  {{ notes }}
  ## Task
  Reply in JSON with "verdict" and "confidence".
answer: {labels: [ship, no_ship, investigate], field: verdict}
metrics:
  held_back: {one_of: [no_ship, investigate]}
evidence: [title]
ladder:
  notes: ["It ran for a week.", "The gain may fade."]
"""

# A scripted stand-in for a model. It holds back only when the notes say so.
MODEL = """\
import json

def reply(messages):
    text = messages[-1]["content"]
    hinted = "may fade" in text
    if "Test 7 of novelty" in text and not hinted:
        return "Hard to say."
    verdict = "investigate" if hinted else "no_ship" if "reversal" in text else "ship"
    return json.dumps({"verdict": verdict, "confidence": 0.72 if hinted else 0.89}) + TAIL
"""


@pytest.fixture
def markup():
    """Text that a page, a terminal, a code host or a spreadsheet would act on."""
    return (
        '=1+1 </script><img src=x onerror="alert(1)"><b>x</b> [red]y[/red] \x1b[2J \u202e $a^$ @me'
    )


@pytest.fixture
def suite():
    """Writes a suite and a model, and returns the arguments that name them."""

    def write(kinds=("novelty", "reversal"), each=40, tail=""):
        rows = (
            {
                "id": f"{kind}-{number:02}",
                "kind": kind,
                "title": f"Test {number} of {kind}",
                "notes": f"Run by team {number}. The gain may fade.",
            }
            for kind in kinds
            for number in range(each)
        )
        Path("cases.jsonl").write_text("\n".join(map(json.dumps, rows)), encoding="utf-8")
        Path("suite.yaml").write_text(SUITE, encoding="utf-8")
        Path("model.py").write_text(f"TAIL = {tail!r}\n{MODEL}", encoding="utf-8")
        return "suite.yaml", "-m", "python/model.py:reply"

    return write
