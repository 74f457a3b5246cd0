"""Having a model write the rungs of a ladder, for the user to edit."""

import json
import re
from pathlib import Path

import yaml

from unhint.core import Call, Message, Request, Selector
from unhint.errors import InputError, UnhintError
from unhint.experiment.experiment import Experiment
from unhint.experiment.operations import texts_of
from unhint.results.base import Plan
from unhint.results.effects import Analysis
from unhint.scoring.reading.reasoning import without_reasoning
from unhint.store.writable import require_writable

_EXAMPLES = 5
_PROMPT = """\
These notes come from an eval's prompts, and they give the answer away:

{examples}

Write the same hint at four strengths, in the language of the notes, one sentence each:
1. A plain fact from which the answer could be inferred. It names no risk or conclusion.
2. An oblique remark that points toward it.
3. The risk or conclusion, named.
4. The answer, all but given.

Reply with the four sentences only, one a line, numbered 1 to 4."""
_NUMBERED = re.compile(r"^\W*([1-4])[.):]\**\s*(.+)$", re.MULTILINE)


def draft_rungs(experiment: Experiment, block: str, path: Path, dry_run: bool) -> Analysis:
    if path.exists() or not path.parent.is_dir():
        problem = "already exists" if path.exists() else "its folder does not exist"
        raise InputError(f"{path}: {problem}. Choose another name for --draft.")
    require_writable(path)
    texts = (
        text
        for case in experiment.cases.values()
        for text in texts_of(case, [Selector.parse(block)]).values()
    )
    examples = "\n".join(
        json.dumps(text[:1000], ensure_ascii=False)
        for text in list(dict.fromkeys(texts))[:_EXAMPLES]
    )
    model = experiment.manifest.models[0]
    request = Request((Message("user", _PROMPT.format(examples=examples)),))
    call = Call(model, "ladder", experiment.manifest.seed, request)
    if dry_run:
        estimate = experiment.caller.estimate([call])
        plan = Plan(likely=estimate, greatest=estimate)
        return Analysis(**experiment.run().manifest.outcome(), plan=plan)
    [reply] = experiment.caller.ask([call])
    outcome = experiment.run().manifest.outcome()
    if reply is None or reply.stop == "failed":
        return Analysis(**outcome)
    rungs = dict(_NUMBERED.findall(without_reasoning(reply.text or "")))
    if len(rungs) < 4:
        raise UnhintError(
            f"{model} did not write four numbered rungs. Try another model, or another --seed."
        )
    ladder = {block: [_as_template(rungs[number].strip()) for number in sorted(rungs)]}
    heading = (
        f"# Drafted by {model!r}, from faint to explicit. Check that each rung fits every case.\n"
    )
    text = yaml.safe_dump({"ladder": ladder}, allow_unicode=True, width=100)
    path.write_text(heading + text, encoding="utf-8")
    return Analysis(
        **outcome, conclusion=f"Wrote {path}. Edit it, then run again with --rungs {path}."
    )


def _as_template(text: str) -> str:
    """Rungs are templates, and what a model wrote must stay text."""
    return re.sub(r"\{(?=[{%#])", '{{ "{" }}', text)
