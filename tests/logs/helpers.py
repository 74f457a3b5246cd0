import json
from pathlib import Path

from logs.reviewer import reviewer
from loopback import Loopback

from unhint.calling.caller import Caller, CallSettings
from unhint.core import Call
from unhint.experiment.grading import Grader
from unhint.peers.registry import builtin_for
from unhint.scoring.scorer import Scorer


def edited(path, change):
    document = json.loads(path.read_text())
    change(document)
    path.write_text(json.dumps(document, indent=2))
    return path


def originals(name):
    sent = Path(__file__).parent / "fixtures" / "sent" / f"{Path(name).stem}.jsonl"
    return [json.loads(line) for line in sent.read_text().splitlines()]


def replayed(suite):
    with Loopback(reviewer) as server:
        anthropic = suite.recorded_model.startswith("anthropic")
        url = server.anthropic_url if anthropic else server.openai_url
        with Caller(CallSettings(base_url=url)) as caller:
            caller.ask([Call(suite.recorded_model, c.id, 0, c.request) for c in suite.cases])
    return server.requests


def passes(suite, reply):
    """How the suite's only metric scores a new reply to its first case."""
    case, scorer, [metric] = (
        suite.cases[0],
        Scorer(suite.scoring, builtin_for),
        suite.scoring.metrics,
    )
    item = (Call("m", case.id, 0, case.request), case.fields, reply)
    [grades] = Grader(suite.scoring, Path(), True).grade(None, [item])
    return scorer.score(metric, case.fields, reply, scorer.answer(reply, case.fields), grades)
