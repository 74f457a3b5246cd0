"""The ways in which a case is run. Each is imported only by a suite that needs it."""

from pkgutil import resolve_name

from unhint.calling.caller import Caller
from unhint.core import Runner
from unhint.sources.suite import Suite
from unhint.store.run import Manifest

RUNNERS = {
    "direct": "direct:DirectRunner",
    "program": "program.runner:ProgramRunner",
    "inspect": "inspect:InspectRunner",
}


def open_runner(suite: Suite, manifest: Manifest, caller: Caller, allow_code: bool) -> Runner:
    runner: Runner = resolve_name(f"{__name__}.{RUNNERS[suite.runner]}")(
        suite, manifest, caller, allow_code
    )
    return runner
