"""What a suite file may add to the bill without --allow-code, since it may be someone else's."""

from collections.abc import Mapping, Sequence
from typing import Any

from unhint.calling.estimate import REPLY_TOKENS_WITHOUT_LIMIT, tokens
from unhint.calling.providers.endpoints import PROVIDERS, find_endpoint
from unhint.calling.providers.registry import base_url_for, open_model
from unhint.core import Call, as_text
from unhint.errors import InputError
from unhint.experiment.grading import Grader
from unhint.sources.names import loose
from unhint.sources.suite import Suite

JUDGE_TIMES = 2  # what the judges may cost, as a multiple of the replies that they read
JUDGE_DOLLARS = 0.002  # or for each reply, so that a small judge may read a free model's
# Settings that buy more replies, a dearer rate, another model or searches -> the harmless values.
COSTLY = {
    **dict.fromkeys(("n", "bestof", "candidatecount", "numreturnsequences"), ("1",)),
    **dict.fromkeys(("models", "fallbacks", "plugins", "websearchoptions"), ()),
    "servicetier": ("auto", "default", "flex", "standard_only"),
    "speed": ("standard",),
}
_WRAPPERS = ("extrabody", "generationconfig")
_ADVICE = "--dry-run shows the calls. If you trust the suite, add --allow-code."


def refuse_costly(suite: Suite, models: Sequence[str], base_url: str | None) -> None:
    cases = suite.cases
    judges = [metric.judge for metric in suite.scoring.metrics.values() if metric.judge]
    settings = [case.request.params for case in cases] + [judge.params for judge in judges]
    for params in {id(each): each for each in settings}.values():
        if name := _costly_setting(params):
            raise InputError(f"{suite.path}: params set {name}, which adds to the bill. {_ADVICE}")
    if not judges:
        return
    asked = [(Call(model, case.id, 0, case.request), case) for model in models for case in cases]
    grader = Grader(suite.scoring, suite.path.parent, allow_code=False)
    judged = grader.judge_calls([(call, case.fields, None) for call, case in asked])
    own = _prices([call for call, _ in asked], models, base_url)
    added = _prices(judged, models, base_url)
    for judge, price in added.items():
        if price is None and judge not in models and _is_at_vendor(judge, models, base_url):
            raise InputError(f"{suite.path}: the judge {judge} has no known price. {_ADVICE}")
    replies, judging = (sum(filter(None, each.values())) for each in (own, added))
    if judging > max(JUDGE_TIMES * replies, JUDGE_DOLLARS * len(asked)):
        raise InputError(
            f"{suite.path}: judging by {', '.join(added)} would cost about ${judging:,.2f} for "
            f"each ${replies:,.2f} of replies. {_ADVICE}"
        )


def _costly_setting(params: Mapping[str, Any]) -> str | None:
    for name, value in params.items():
        key = loose(name).replace("_", "")
        if key in _WRAPPERS and isinstance(value, Mapping) and (inner := _costly_setting(value)):
            return inner
        if key in COSTLY and value is not None and as_text(value) not in COSTLY[key]:
            return name
    return None


def _prices(
    calls: Sequence[Call], chosen: Sequence[str], base_url: str | None
) -> dict[str, float | None]:
    """By model. Replies count at a usual length, since their limit is the suite's word too."""
    prices: dict[str, float | None] = {}
    for name in dict.fromkeys(call.model for call in calls):
        sizes = [tokens(call.request)[0] for call in calls if call.model == name]
        if name.partition("/")[0] not in PROVIDERS:
            prices[name] = 0.0
            continue
        model = open_model(name, base_url_for(name, base_url, chosen))
        price = model.price(sum(sizes) // len(sizes), REPLY_TOKENS_WITHOUT_LIMIT)
        prices[name] = price and price * len(sizes)
    return prices


def _is_at_vendor(model: str, chosen: Sequence[str], base_url: str | None) -> bool:
    """As opposed to a server that the user named."""
    endpoint = find_endpoint(model.partition("/")[0], base_url_for(model, base_url, chosen))
    return endpoint.url == endpoint.provider.default_url
