"""What to do about a verdict, with each command ready to paste."""

import shlex
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

from unhint.analysis import phrases
from unhint.results.effects import EXPORT, Analysis, Effect, NextStep
from unhint.store.run import Manifest

_REPAIRED = "repaired"
_AUDITS_OWN = ("accept", "all_cases", "needs")


def next_steps(manifest: Manifest, result: Analysis) -> Iterator[NextStep]:
    effects = result.leading_effects
    if manifest.stopped:
        why = "Resume the run. No call is paid for twice"
        yield NextStep(why=why, command=_again(manifest))
        return
    hints, suspects = ([e for e in effects if e.reading == each] for each in ("hint", "suspect"))
    unread = [
        each
        for each in effects
        if (each.finding, each.role, each.reading) == ("carries", "candidate", None)
        and manifest.command == "ablate"
        and each.edit == "drop"
    ]
    shuffled = [each for each in effects if each.carrier == "position"]
    if (hints or shuffled) and _can_export(manifest):
        them = "hints" if len(_parts(hints)) > 1 else "hint"
        why = f"Write the suite without the {them}" if hints else "Deal the right places evenly"
        yield NextStep(why=why, command=_exporting(()))
    if result.next_command:
        why = "Change one thing at a time" if manifest.confounded else "Name only the real evidence"
        yield NextStep(why=why, command=result.next_command)
    for name in dict.fromkeys((e.parts if e.role == "evidence" else e.blocks)[0] for e in suspects):
        accept = [*manifest.flags.get("accept", ()), name]
        why = f"If {name} belongs in the task, accept it"
        yield NextStep(why=why, command=_again(manifest, accept=accept))
        command = _exporting([name]) if _can_export(manifest) else None
        yield NextStep(why="If not, remove it", command=command)
    if unread:
        why = "If the task does not need it, it is a hint. Confirm that"
        yield NextStep(why=why, command=_again(manifest, controls=True))
    handled = [*unread, *(hints + shuffled) * _can_export(manifest)]
    handled += (each for each in suspects if each.role == "evidence")
    advice = (e.advice for e in effects if e not in handled and e.reading != "undeclared")
    yield from (NextStep(why=why) for why in [*filter(None, advice)][:1])
    is_sample = manifest.left_out or any(each.cases_run < each.cases for each in effects)
    if is_sample and result.verdict != "inconclusive" and manifest.command != "compare":
        why = "These figures are from a sample. For one to publish, run every case"
        yield NextStep(why=why, command=_in_full(manifest, hints))


def declaring(manifest: Manifest, effects: Sequence[Effect]) -> str | None:
    """The audit again, with what carries the score declared as its evidence."""
    blocks = {block: None for e in effects if e.reading == "undeclared" for block in e.blocks}
    return _again(manifest, evidence=list(blocks)) if blocks and manifest.audit else None


def _in_full(manifest: Manifest, hints: Sequence[Effect]) -> str | None:
    """Two arms are enough for the score with and without the hints, if `--drop` can name them."""
    if not phrases.is_audit(manifest):
        return _again(manifest, limit=None, stop_early=False)
    names = _parts(hints)
    if names and all(e.role == "candidate" and "other text" not in e.parts for e in hints):
        changes = dict.fromkeys((*_AUDITS_OWN, "limit"))
        return _again(manifest, "ablate", drop=names, **changes)
    return _again(manifest, "audit", limit=None, all_cases=True)


def _parts(effects: Iterable[Effect]) -> list[str]:
    return list(dict.fromkeys(part for effect in effects for part in effect.parts))


def _can_export(manifest: Manifest) -> bool:
    return not (manifest.differences or "runner" in manifest.extra)


def _exporting(names: Sequence[str]) -> str:
    return f"{EXPORT} {shlex.join(_words({'drop': names, 'out': _REPAIRED}))}"


def _again(manifest: Manifest, command: str | None = None, **changes: Any) -> str | None:
    """The run's own command with these flags changed. Earlier releases did not record it."""
    if not manifest.flags:
        return None
    command = command or manifest.command
    source = [manifest.source] * (command != "demo")
    return shlex.join(["unhint", command, *source, *_words(manifest.flags | changes)])


def _words(flags: Mapping[str, Any]) -> Iterator[str]:
    for name, value in flags.items():
        flag = "-m" if name == "model" else f"--{name.replace('_', '-')}"
        for each in value if isinstance(value, list | tuple) else [value]:
            if each is True:
                yield flag
            elif each is not None and each is not False:
                yield from (flag, str(each))
