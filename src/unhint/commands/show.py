"""`unhint show`."""

from unhint.commands import pipeline
from unhint.commands.options import Names, PathName, names
from unhint.errors import InputError
from unhint.experiment.operations import dropping, edit
from unhint.prompt.blocks.find import list_blocks
from unhint.prompt.blocks.names import resolve_name
from unhint.prompt.blocks.roles import survey
from unhint.prompt.edit.proof import unified_diff
from unhint.results.effects import Role
from unhint.results.show import ShownBlock, ShownMessage, ShowResult
from unhint.sources.names import suggestion


def show(
    source: PathName,
    *,
    drop: Names | None = None,
    case: str | None = None,
    evidence: Names | None = None,
    allow_code: bool = False,
) -> ShowResult:
    """One case's prompt and blocks and, with `drop`, the diff. It makes no call."""
    suite = pipeline.load(source, {"evidence": evidence, "allow_code": allow_code})
    cases = {each.id: each for each in suite.cases}
    if case is not None and case not in cases:
        raise InputError(f"{suite.path}: no case {case!r}; {suggestion(case, list(cases)[:1000])}")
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
            ShownMessage(role=each.role, content=each.content) for each in shown.request.messages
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
