"""`unhint scan`: cues and suspects, with no model call."""

from dataclasses import replace

from unhint.commands.options import Names, PathName
from unhint.commands.outputs import check_outputs, inputs_of, write_outputs
from unhint.commands.pipeline import load
from unhint.errors import InputError
from unhint.experiment.order import shuffled
from unhint.results.scan import ScanResult
from unhint.sources.suite import DIRECT, Suite
from unhint.store.run_folder import read_run


def scan(
    source: PathName,
    *,
    by: str | None = None,
    cluster: str | None = None,
    evidence: Names | None = None,
    needs: Names | None = None,
    seed: int | None = None,
    limit: int | None = None,
    allow_code: bool = False,
    html: PathName | None = None,
    markdown: PathName | None = None,
    details: bool = False,
) -> ScanResult:
    """Finds simple rules that predict the gold answer, and weak cases and metrics."""
    options = {"by": by, "cluster": cluster, "evidence": evidence, "allow_code": allow_code}
    suite = load(source, options | {"needs": needs, "seed": seed, "limit": limit})
    if not suite.cases[0].prompt.messages:
        raise InputError(
            f"{suite.path}: only a run makes these prompts. Give `scan` the folder of a run."
        )
    files = {"html": html, "markdown": markdown}
    check_outputs(files, inputs_of(suite))
    if limit is not None:
        cases = sorted(shuffled(suite, seed or 0, limit), key=lambda case: case.id)
        suite = replace(suite, cases=tuple(cases))

    from unhint.scanning.summary import scan_suite  # brings in NumPy

    result = scan_suite(suite, seed or 0, _runnable(suite)).model_copy(update={"details": details})
    write_outputs(result, None, files)
    return result


def _runnable(suite: Suite) -> list[str]:
    """How to name this suite to a command that calls a model. A program's run is no source."""
    if suite.runner == DIRECT:
        return [str(suite.path)]
    return [read_run(suite.path).manifest.source, "--allow-code"]
