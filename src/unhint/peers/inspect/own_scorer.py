"""A custom Inspect scorer, from its task file or its package."""

import asyncio
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

from inspect_ai._util.registry import registry_find, registry_info, registry_lookup
from inspect_ai.util import registry_create

from unhint.core import Fields, Reply
from unhint.errors import InputError
from unhint.peers.inspect.verdicts import state_after
from unhint.peers.own_code import located, verdict
from unhint.scoring.builtin import OwnScorer
from unhint.scoring.user_code import run_file


def load(
    name: str,
    folder: Path,
    file: str | None,
    options: dict[str, Any],
    key: str | None,
    package: str | None = None,
) -> OwnScorer:

    if file:
        run_file(located(file, folder))  # its decorators register the scorer
    # The log names a scorer without its package: the task's own, or one that the task imports.
    names = [f"{package}/{name}", name] if package else [name]
    found = next(filter(None, (registry_lookup("scorer", each) for each in names)), None)
    others = (
        [found]
        if found
        else registry_find(lambda each: each.type == "scorer" and each.name.endswith(f"/{name}"))
    )
    if len(others) != 1:
        raise InputError(
            f"{'several packages have' if others else 'no installed package has'} the scorer "
            f"{name!r}; run unhint where {package or 'the eval'} is installed"
        )
    create: Callable[..., Any] = registry_create
    scorer = create("scorer", registry_info(others[0]).name, **options)

    def score(reply: Reply, fields: Fields) -> float | None:
        state = state_after(reply, fields)
        # A thread of its own, since a notebook's event loop may be running in this one.
        with ThreadPoolExecutor(1) as thread:
            given = thread.submit(asyncio.run, scorer(state, state.target)).result()
        return None if given is None else verdict(given.value[key] if key else given.value)

    return score
