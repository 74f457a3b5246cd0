"""`unhint show`."""

from dataclasses import replace

from unhint.commands import pipeline
from unhint.commands.options import Names, PathName, names
from unhint.errors import InputError
from unhint.experiment.operations import dropping, edit
from unhint.experiment.order import shuffled
from unhint.prompt.blocks.find import list_blocks
from unhint.prompt.blocks.names import resolve_name
from unhint.prompt.blocks.roles import survey
from unhint.prompt.edit.proof import unified_diff
from unhint.results.base import Calls
from unhint.results.effects import Role
from unhint.results.show import ShownBlock, ShownMessage, ShowResult
from unhint.sources.names import suggestion
from unhint.sources.suite import Suite

NEVER_CALLED = "openai/unnamed"  # a run needs a model, even to reach its first request
CASES_RUN = 12  # where only a run shows a prompt: enough to tell the template from the cases


def show(
    source: PathName,
    *,
    drop: Names | None = None,
    case: str | None = None,
    evidence: Names | None = None,
    allow_code: bool = False,
    model: Names | None = None,
    base_url: str | None = None,
    max_calls: int | None = None,
) -> ShowResult:
    """One case's prompt and blocks and, with `drop`, the diff. It makes no call unasked.

    Where only a run shows the prompts, `model` and `base_url` say whose stored replies to use,
    and `max_calls` allows some new ones.
    """
    suite = pipeline.load(source, {"evidence": evidence, "allow_code": allow_code})
    if case is not None and case not in suite.by_id:
        close = suggestion(case, list(suite.by_id)[:1000])
        raise InputError(f"{suite.path}: no case {case!r}; {close}")
    if suite.cases[0].prompt.messages:
        return _shown(suite, drop, case)
    if not (model or max_calls or suite.recorded_model):
        model = NEVER_CALLED
    options = {"allow_code": allow_code, "model": model, "base_url": base_url}
    first = [each.id for each in shuffled(suite, 0, CASES_RUN)]
    wanted = dict.fromkeys([case or first[0], *first])
    suite = replace(suite, cases=tuple(suite.by_id[each] for each in wanted))
    calls = Calls()
    if max_calls:
        with pipeline.experiment_on(suite, "show", options | {"max_calls": max_calls}) as paying:
            paying.learn(wanted)
            calls = paying.caller.calls
    with pipeline.experiment_on(suite, "show", options | {"dry_run": True}) as experiment:
        experiment.learn(wanted, peek=True)
        seen = replace(experiment.suite, warnings=experiment.run().manifest.warnings)
    if not seen.cases or (case and case not in seen.by_id):
        return ShowResult(
            case=case or first[0], cases=0, messages=(), blocks=(), warnings=seen.warnings
        )
    return _shown(seen, drop, case).model_copy(update={"calls": calls})


def _shown(suite: Suite, drop: Names | None, case: str | None) -> ShowResult:
    cases = suite.by_id
    prompts = [each.prompt for each in suite.cases]
    dropped = tuple(resolve_name(prompts, name) for name in names(drop))
    arm = dropping(dropped)
    edited = {each.id: made for each in suite.cases if dropped and (made := edit(arm, each, suite))}
    shown = cases[case or next(iter(edited or cases))]

    found = survey(prompts, suite.evidence)
    roles: dict[str, Role] = dict.fromkeys(found.candidates, "candidate")
    roles |= dict.fromkeys(found.instructions, "instruction")
    roles |= dict.fromkeys((*found.evidence, *found.options), "evidence")
    made = edited.get(shown.id)
    return ShowResult(
        case=shown.id,
        cases=len(cases),
        messages=tuple(
            ShownMessage(role=each.title, content=each.content) for each in shown.request.messages
        ),
        blocks=tuple(
            ShownBlock(
                name=block.name, kind=block.kind, role=roles.get(block.name), text=block.text
            )
            for block in list_blocks(shown.prompt)
        ),
        dropped=dropped,
        diff=unified_diff(shown.request.messages, made.request().messages) if made else None,
        proven=len(edited) if dropped else None,
        warnings=suite.warnings,
    )
