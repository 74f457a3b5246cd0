"""An eval's own scoring code, as its log names it. Nothing here is reached without --allow-code."""

import asyncio
import collections
import json
import math
import re
import shutil
import string
import subprocess
import textwrap
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import cache, partial
from pathlib import Path
from typing import Any

from unhint.core import Fields, Reply
from unhint.errors import InputError
from unhint.scoring.spec import ToolScorer
from unhint.scoring.tools.base import TARGET, targets_of
from unhint.scoring.tools.inspect_scorers import completion_of
from unhint.scoring.tools.lm_eval_metrics import Filter
from unhint.scoring.tools.promptfoo_assertions import (
    CHECKS,
    as_given_to_code,
    output_of,
    passes_checks,
)
from unhint.scoring.user_code import load_function, run_file

Function = Callable[[Reply, Fields], Any]

CODE_CHECKS = ("python", "javascript")

_NODE_SECONDS = 60
_NODE_SCRIPT = """
const {source, file, name, output, context} = JSON.parse(require("fs").readFileSync(0, "utf8"));
const write = process.stdout.write.bind(process.stdout);
process.stdout.write = process.stderr.write.bind(process.stderr);
(async () => {
  const module = file && await import(require("url").pathToFileURL(file));
  const check = !file ? new Function("output", "context", source)
    : name ? module[name] ?? module.default[name] : module.default;
  let result = null;
  try { result = await check(output, context) ?? null; } catch {}
  write(JSON.stringify(result), () => process.exit());
})();
"""


def own_scorer(scorer: ToolScorer, folder: Path) -> Function:
    makers: dict[str, Callable[..., Function]] = {
        "inspect": _inspect,
        "promptfoo": _promptfoo,
        "lm-eval": _lm_eval,
    }
    tool, _, name = scorer.name.partition("/")
    try:
        return makers[tool](name, folder, **scorer.options)
    except InputError:
        raise
    except Exception as error:
        raise InputError(f"{scorer.name} cannot be loaded: {error!r}") from error


def as_pass(score: Any) -> bool | None:
    """A tool's score as a pass or a fail; None where it is neither, as with partial credit."""
    if isinstance(score, str):
        words = {"c": 1, "yes": 1, "true": 1, "1": 1, "i": 0, "n": 0, "no": 0, "false": 0, "0": 0}
        score = words.get(score.lower())
    return bool(score) if not isinstance(score, list | dict) and score in (0, 1) else None


def _verdict(score: Any) -> bool | None:
    if (passed := as_pass(score)) is None and score is not None and score == score:
        raise InputError(f"it gave partial credit ({score!r}), not a pass or a fail")
    return passed


def _located(file: str, folder: Path) -> Path:
    """A log names files from where its eval was run, which is rarely where the log lies."""
    places = (folder, folder.resolve().parent, Path())
    found = next((place / file for place in places if (place / file).is_file()), None)
    if found is None:
        raise InputError(f"{file} was not found; run unhint in the folder where the eval was run")
    return found


def _inspect(
    name: str,
    folder: Path,
    file: str | None,
    options: dict[str, Any],
    key: str | None,
    package: str | None = None,
) -> Function:
    from inspect_ai._util.registry import registry_find, registry_info, registry_lookup
    from inspect_ai.model import ModelName, ModelOutput
    from inspect_ai.scorer import Target
    from inspect_ai.solver import TaskState
    from inspect_ai.util import registry_create

    if file:
        run_file(_located(file, folder))  # its decorators register the scorer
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

    def score(reply: Reply, fields: Fields) -> bool | None:
        output = ModelOutput.from_content("unhint", completion_of(reply))
        target = Target(targets_of(fields))
        state = TaskState(
            model=ModelName("mockllm/model"),
            sample_id=fields["id"],
            epoch=1,
            input=fields["input"],
            messages=[output.message],
            target=target,
            choices=fields.get("choices"),
            output=output,
            metadata=fields["metadata"],
        )
        # A thread of its own, since a notebook's event loop may be running in this one.
        with ThreadPoolExecutor(1) as thread:
            given = thread.submit(asyncio.run, scorer(state, target)).result()
        return None if given is None else _verdict(given.value[key] if key else given.value)

    return score


def _lm_eval(name: str, _: Path, source: str, filters: list[dict[str, Any]]) -> Function:
    steps = [Filter.model_validate(step) for step in filters]
    defined = _execute(textwrap.dedent(source))
    process_results = next(value for value in reversed(defined.values()) if callable(value))

    def score(reply: Reply, fields: Fields) -> bool | None:
        text = reply.text or ""
        for step in steps:
            text = step.apply(text)
        doc = {**fields, TARGET: fields.get(f"doc.{TARGET}")}
        try:
            return _verdict(process_results(doc, [text])[name])
        except NameError as error:
            raise InputError(
                f"lm-eval logs process_results without the rest of its module, such as "
                f"{error.name!r}. Score it with `python:` in a suite file"
            ) from None

    return score


def _promptfoo(_: str, folder: Path) -> Function:
    python = cache(partial(_python_check, folder))

    def run_python(source: str, *arguments: Any) -> Any:
        function = python(source)
        try:
            return function(*arguments)
        except Exception:  # promptfoo fails an assertion that raises, as on a malformed reply
            return None

    def check(kind: str, fields: Fields, output: str, code: dict[str, Any]) -> bool | None:
        run = run_python if kind == "python" else partial(_run_javascript, folder)
        variables = {**fields, TARGET: fields.get(f"vars.{TARGET}")}
        context = {"vars": variables, "config": code["config"]}
        result = run(code["source"], as_given_to_code(output, fields), context)
        if isinstance(result, dict):
            return bool(result.get("pass", result.get("pass_")))
        if not isinstance(result, int | float):
            return None
        if isinstance(result, bool) or code["threshold"] is None:
            return result > 0
        return bool(result >= code["threshold"])

    return lambda reply, fields: passes_checks(
        output_of(reply, fields),
        fields,
        CHECKS | {kind: partial(check, kind, fields) for kind in CODE_CHECKS},
    )


def _python_check(folder: Path, source: str) -> Callable[..., Any]:
    if source.startswith("file://"):
        file, _, name = source.removeprefix("file://").partition(":")
        return load_function(f"{_located(file, folder)}:{name or 'get_assert'}")
    body = textwrap.indent(_as_body(source), "    ")
    function: Callable[..., Any] = _execute(f"def check(output, context):\n{body}")["check"]
    return function


def _run_javascript(folder: Path, source: str, output: Any, context: dict[str, Any]) -> Any:
    if (node := shutil.which("node")) is None:
        raise InputError("a javascript assertion needs `node` on PATH")
    body = _as_body(source)
    if re.match(r"return (?:const|let|var)\s", body):  # statements, of which the last is the result
        body = (
            source if re.search(r";\s*return\b", source) else f"return eval({json.dumps(source)})"
        )
    job = {"source": body, "output": output, "context": context}
    if source.startswith("file://"):
        file, _, name = source.removeprefix("file://").partition(":")
        job |= {"file": str(_located(file, folder).resolve()), "name": name}
    done = subprocess.run(
        [node, "-e", _NODE_SCRIPT],
        input=json.dumps(job),
        capture_output=True,
        encoding="utf-8",
        timeout=_NODE_SECONDS,
        check=False,
    )
    if done.returncode:
        raise InputError(done.stderr.strip())
    return json.loads(done.stdout)


def _as_body(source: str) -> str:
    """promptfoo takes one line as an expression, and several as a function's body."""
    return source if "\n" in source.strip() else f"return {source.strip()}"


def _execute(source: str) -> dict[str, Any]:
    names: dict[str, Any] = {m.__name__: m for m in (collections, json, math, re, string)}
    exec(source, names)
    return names
