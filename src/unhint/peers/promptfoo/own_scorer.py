"""promptfoo's `python` and `javascript` assertions."""

import json
import re
import shutil
import subprocess
import textwrap
from collections.abc import Callable
from functools import cache, partial
from pathlib import Path
from typing import Any

from unhint.core import Fields, Reply
from unhint.errors import InputError
from unhint.peers.own_code import execute, located
from unhint.peers.promptfoo.scorers import (
    CHECKS,
    CODE_CHECKS,
    Result,
    as_given_to_code,
    output_of,
    result_of,
)
from unhint.scoring.builtin import TARGET, OwnScorer
from unhint.scoring.user_code import load_function

_IN_FILE = re.compile(r"file://([^:]*):?(.*)", re.S)  # the file, and the function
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


def load(_: str, folder: Path, weighted: bool = False) -> OwnScorer:
    python = cache(partial(_python_check, folder))

    def run_python(source: str, *arguments: Any) -> Any:
        function = python(source)
        try:
            return function(*arguments)
        except Exception:  # promptfoo fails an assertion that raises, as on a malformed reply
            return None

    def check(kind: str, fields: Fields, output: str, code: dict[str, Any]) -> Result | bool | None:
        run = run_python if kind == "python" else partial(_run_javascript, folder)
        variables = {**fields, TARGET: fields.get(f"vars.{TARGET}")}
        context = {"vars": variables, "config": code["config"]}
        result = run(code["source"], as_given_to_code(output, fields), context)
        least = code["threshold"]
        if isinstance(result, dict):
            passed = bool(result.get("pass", result.get("pass_")))
            score = result.get("score", passed)
            too_low = kind == "python" and least is not None and score < least
            return Result(passed and not too_low, score)
        if isinstance(result, bool):
            return result
        if not isinstance(result, int | float):
            return None
        return Result(result > 0 if least is None else result >= least, result)

    def score(reply: Reply, fields: Fields) -> float:
        checks = CHECKS | {kind: partial(check, kind, fields) for kind in CODE_CHECKS}
        result = result_of(output_of(reply, fields), fields, checks)
        return result.score if weighted else result.passed

    return score


def _python_check(folder: Path, source: str) -> Callable[..., Any]:
    if named := _IN_FILE.fullmatch(source):
        return load_function(f"{located(named[1], folder)}:{named[2] or 'get_assert'}")
    body = textwrap.indent(_as_body(source), "    ")
    function: Callable[..., Any] = execute(f"def check(output, context):\n{body}")["check"]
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
    if named := _IN_FILE.fullmatch(source):
        job |= {"file": str(located(named[1], folder).resolve()), "name": named[2]}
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
