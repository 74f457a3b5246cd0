"""What a failed attempt means: whether to try again, give up on the case, or stop the run."""

import json
import re
from collections.abc import Collection
from enum import Enum, auto
from typing import Any


class Cause(Enum):
    RATE_LIMIT = auto()
    OVERLOAD = auto()  # the server is busy, or the attempt timed out
    TRANSIENT = auto()  # an error of the server's, a dropped connection, a garbled body
    UNREACHABLE = auto()  # no connection could be made
    CASE = auto()  # this call is at fault, as when its prompt is too long
    REFUSED = auto()  # a content filter's verdict on this prompt, which counts as its reply
    UNCLEAR = auto()  # rejected, in words that blame neither the prompt nor the settings
    SETTINGS = auto()  # the key, the model, the URL or a parameter: every call would fail
    QUOTA = auto()


class Failure(Exception):
    """One attempt that brought no reply. Its message may hold a secret until it is scrubbed."""

    def __init__(
        self,
        cause: Cause,
        message: str,
        retry_after: float | None = None,
        status: int | None = None,
    ) -> None:
        super().__init__(message)
        self.cause = cause
        self.retry_after = retry_after
        self.status = status


_QUOTA = re.compile(
    r"insufficient_quota|billing_error|billing_hard_limit|billing_not_active|credit.balance"
    r"|api usage limits|spend_limit|(?<!request_)(?<!token_)quota_exceeded"
)
# A refusal is stored for good, so these are the providers' own codes and phrases and no more.
_REFUSED = re.compile(
    r"\bcontent_filter\b|content_policy_violation|responsibleaipolicyviolation|data_inspection_failed"
    r"|content (management|filtering) policy|content exists risk|(prompt|input) was flagged"
)
_DELAY = re.compile(r"(?:retrydelay\W+|(?:retry|try again) (?:in|after) )(\d[\w. ]{0,30})")
_DURATION = re.compile(r"(\d+(?:\.\d+)?) ?(ms|milli|h|m|s)")
_SECONDS = {"ms": 0.001, "milli": 0.001, "s": 1, "m": 60, "h": 3600}
_CASE = re.compile(
    r"context.(length|window|size|limit)|maximum (context|model length)|too long|request.too.large"
    r"|too many tokens|string_above_max_length|content.(policy|filter|management)|usage polic"
    r"|invalid_prompt|flagged|moderation"
)
_SETTINGS = re.compile(
    r"(unknown|unsupported|unrecognized).(request )?(parameter|argument|value|model)"
    r"|model_not_found|(invalid|valid|such) model|api.key|extra inputs are not permitted"
)


def classify(
    status: int, body: object, params: Collection[str] = (), retry_after: float | None = None
) -> Failure:
    """Reads an error response. `params` are the names of the settings that were sent."""
    if isinstance(body, list) and body:  # as Gemini wraps it
        body = body[0]
    error: Any = body.get("error", body) if isinstance(body, dict) else body
    if isinstance(error, dict):
        message = str(error.get("message") or error.get("detail") or json.dumps(error))
        codes = [error.get(name) for name in ("type", "code", "param", "details")]
    else:
        message, codes = str(error or "no message"), []
    words = " ".join(map(str, filter(None, [*codes, message]))).lower()
    if retry_after is None:
        retry_after = _delay_in(words)
    cause = _cause(status, words, params, retry_after)
    return Failure(cause, f"HTTP {status}: {message}", retry_after, status)


def anthropic_failure(body: dict[str, Any]) -> Failure:
    """An error inside a stream or a batch, where it has a type and no status."""
    error = body.get("error", body)
    kind = error.get("type") if isinstance(error, dict) else None
    return classify(_ANTHROPIC_STATUSES.get(str(kind), 500), body)


_ANTHROPIC_STATUSES = {
    "invalid_request_error": 400,
    "authentication_error": 401,
    "billing_error": 402,
    "permission_error": 403,
    "not_found_error": 404,
    "request_too_large": 413,
    "rate_limit_error": 429,
    "overloaded_error": 529,
}


def _delay_in(words: str) -> float | None:
    """Seconds to wait, where the body says so and no header does."""
    if (said := _DELAY.search(words)) and (parts := _DURATION.findall(said[1])):
        return sum(float(number) * _SECONDS[unit] for number, unit in parts)
    return None


def _cause(status: int, words: str, params: Collection[str], wait: float | None) -> Cause:
    if status == 402 or _QUOTA.search(words):
        return Cause.QUOTA
    if status == 429:
        # A day's allowance may refill bit by bit. Gemini's does not, whatever delay it names.
        if "perday" in words or ("per day" in words and wait is None):
            return Cause.QUOTA
        # One request above the tokens-a-minute limit can never pass, however long it waits.
        return Cause.CASE if "request too large" in words else Cause.RATE_LIMIT
    if status in (400, 403, 422) and _REFUSED.search(words):
        return Cause.REFUSED
    if status in (503, 529):
        return Cause.OVERLOAD
    if status in (408, 409) or status >= 500:
        return Cause.TRANSIENT
    if status == 413 or (status in (400, 403, 422) and _CASE.search(words)):
        return Cause.CASE
    if status not in (400, 422) or _SETTINGS.search(words):
        return Cause.SETTINGS
    named = set(re.findall(r"\w+", words))
    return Cause.SETTINGS if any(name in named for name in params) else Cause.UNCLEAR
