"""`unhint export`."""

from collections import Counter
from dataclasses import replace
from pathlib import Path

from unhint.analysis.analyse import analyse
from unhint.analysis.counting.scores import ScoredRun
from unhint.authoring.repairing import findings, measured
from unhint.authoring.repairing.pictures import with_image_files
from unhint.authoring.repairing.repair import Repaired, repair
from unhint.authoring.repairing.suites import keys_for, suite_behind
from unhint.commands.options import Names, PathName, names
from unhint.errors import InputError
from unhint.loading import load_suite
from unhint.results.export import ExportResult
from unhint.sources.suite import DIRECT
from unhint.sources.suite_files.writing import write_rows, write_suite
from unhint.store.run import Run
from unhint.store.run_folder import is_run, read_run

SET_ASIDE_FILE = "set_aside.jsonl"


def export(
    run: PathName,
    *,
    out: PathName,
    drop: Names | None = None,
    evidence: Names | None = None,
    needs: Names | None = None,
    allow_code: bool = False,
) -> ExportResult:
    """Writes the suite without what a run found or, given a suite, a scan. It makes no call."""
    source, folder = Path(run), Path(out)
    if folder.is_file() or (folder.is_dir() and any(folder.iterdir())):
        raise InputError(f"{folder}: is not empty. Choose a new folder for --out.")
    stored = _finished_run(source) if is_run(source) else None
    suite = suite_behind(source, stored) if stored else load_suite(source, allow_code=allow_code)
    suite = replace(
        suite, evidence=names(evidence) or suite.evidence, needs=names(needs) or suite.needs
    )
    if not all(case.prompt.messages for case in suite.cases) or suite.runner != DIRECT:
        raise InputError(f"{source}: a program writes these prompts, so the repair belongs in it.")
    if not stored:
        found = findings.of_scan(suite, 0)
        done = repair(suite, found, names(drop), 0, allow_code)
        return _written(source, folder, found, done, {}, "`unhint audit` may find more.")

    scored = ScoredRun(stored)
    analysis = analyse(stored, scored)
    found = findings.of_run(suite, scored, analysis)
    done = repair(suite, found, names(drop), stored.manifest.seed, allow_code)
    done = replace(done, warnings=(*done.warnings, *measured.cautions(scored, done)))
    flags = measured.relabel_flags(scored, analysis, done)
    result = _written(source, folder, found, done, flags, analysis.conclusion)
    return result.model_copy(update={"scores": tuple(measured.scores(scored, done.suite))})


def _finished_run(folder: Path) -> Run:
    run = read_run(folder)
    if run.manifest.command not in ("ablate", "audit", "demo") or run.manifest.differences:
        raise InputError(f"{folder}: only a run of `audit` or `ablate --drop` can be exported.")
    if run.manifest.stopped:
        raise InputError(f"{folder}: the run is unfinished. Run its command again first.")
    return run


def _written(
    source: Path,
    folder: Path,
    found: findings.Findings,
    done: Repaired,
    relabel: dict[str, bool | None],
    conclusion: str,
) -> ExportResult:
    stays = [
        f"{name} stays: {why}. --drop can name a sentence in it." for name, why in done.kept.items()
    ]
    if not done.is_changed:
        cues = ["These cues need other cases or new wording:"] if done.cues else []
        cues += [f"\n  {cue.rule}" for cue in done.cues]
        reasons = " ".join([*stays, *done.warnings, *cues]) or conclusion
        raise InputError(f"{source}: there is no hint or group of free points to repair. {reasons}")
    chat = (done.suite.document or {}).get("messages")
    rows = (
        {
            **with_image_files(case, chat, folder),
            measured.RELABEL: relabel.get(case.id, case.fields.get(measured.RELABEL, False)),
        }
        for case in done.suite.cases
    )
    path = write_suite(folder, "export.", keys_for(done.suite, folder), rows)
    if done.aside:
        write_rows(folder / SET_ASIDE_FILE, done.aside)
    return ExportResult(
        suite=str(path),
        cases=len(done.suite.cases),
        removed=done.removed,
        marks=done.marks,
        dealt=done.dealt,
        kept=done.kept,
        unrepaired=done.unrepaired,
        cues=done.cues,
        set_aside=dict(Counter(found.aside.values())),
        relabel=tuple(case for case in relabel if relabel[case]),
        warnings=(*stays, *done.warnings),
    )
