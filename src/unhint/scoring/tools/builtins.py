"""The tools' built-in scorers that unhint redoes, by name."""

from pydantic import ValidationError

from unhint.errors import InputError
from unhint.scoring.spec import ToolScorer
from unhint.scoring.tools import inspect_scorers, lm_eval_metrics, promptfoo_assertions
from unhint.scoring.tools.base import Builtin

BUILTINS: dict[str, type[Builtin]] = {
    "inspect/match": inspect_scorers.Match,
    "inspect/includes": inspect_scorers.Includes,
    "inspect/exact": inspect_scorers.Exact,
    "inspect/pattern": inspect_scorers.Pattern,
    "inspect/answer": inspect_scorers.AnswerLine,
    "inspect/choice": inspect_scorers.Choice,
    "promptfoo/assert": promptfoo_assertions.Assertions,
    "lm-eval/exact_match": lm_eval_metrics.ExactMatch,
    "lm-eval/acc": lm_eval_metrics.Accuracy,
}


def builtin_for(scorer: ToolScorer) -> Builtin:
    if scorer.name not in BUILTINS:
        raise InputError(f"{scorer.name} is not among the scorers that unhint has built in")
    try:
        return BUILTINS[scorer.name].model_validate(scorer.options)
    except ValidationError as error:
        first = error.errors()[0]
        setting = f"{'.'.join(map(str, first['loc']))} = {first['input']!r}"
        raise InputError(f"{scorer.name} is not built in with {setting}") from None
