"""Our versions of promptfoo's scorers, against its own verdicts."""

import json

from unhint.peers.promptfoo.scorers import CHECKS, result_of


def test_each_of_promptfoos_assertions(log):
    rows = json.loads(log("promptfoo-scorers.json").read_text())["results"]["results"]
    for row in rows:
        for result in row["gradingResult"]["componentResults"]:
            written = json.dumps(result["assertion"].get("value"))
            value = json.loads(written.replace("{{verdict}}", row["vars"]["verdict"]))
            test = {"threshold": None, "checks": [[result["assertion"]["type"], value, 1]]}
            given = result_of(row["response"]["output"], {"assertions": test}, CHECKS)
            assert given == (result["pass"], result["score"])
