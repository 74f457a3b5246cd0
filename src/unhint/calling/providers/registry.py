"""From the name given to `-m` to a model."""

from collections.abc import Mapping, Sequence
from typing import Any

from unhint.calling.providers.base import Blocking, Model, plain_request
from unhint.calling.providers.endpoints import PROVIDERS, find_endpoint
from unhint.calling.providers.function import FunctionModel
from unhint.calling.providers.hosted import HostedModel
from unhint.core import Call, Image, Request
from unhint.errors import InputError


def open_model(model: str, base_url: str | None = None, batch: bool = False) -> Model:
    provider, _, name = model.partition("/")
    if name and provider in PROVIDERS:
        return HostedModel(name, find_endpoint(provider, base_url), batch)
    if name and provider == "python":
        return FunctionModel(name)
    if name and provider == "local":
        return _OnThisMachine(name)
    forms = ", ".join(f"{known}/NAME" for known in (*PROVIDERS, "local"))
    raise InputError(f"Cannot tell who serves {model!r}. Write {forms} or python/FILE.py:FUNCTION.")


def base_url_for(model: str, base_url: str | None, chosen: Sequence[str]) -> str | None:
    """`--base-url` is for the providers that the user chose.

    A suite file may name a judge at another provider, whose key must not follow it there.
    """
    hosted = {name.partition("/")[0] for name in chosen} & PROVIDERS.keys()
    return base_url if not hosted or model.partition("/")[0] in hosted else None


class _OnThisMachine(Model):
    def __init__(self, name: str) -> None:
        from unhint.calling.local import LocalModel

        self._model = LocalModel(name)
        self.endpoint = self._model.endpoint

    def identity(self, request: Request) -> object:
        if other := next((each for each in request.messages if not each.is_prose), None):
            kind = "an image" if isinstance(other.part, Image) else f"tools ({other.title})"
            raise InputError(
                f"A local/ model takes only text, and these cases have {kind}. "
                "Serve it with vLLM or Ollama, and use -m vllm/NAME or -m ollama/NAME."
            )
        return *plain_request(request), request.labels, request.answer_field, request.choices

    def is_deterministic(self, params: Mapping[str, Any]) -> bool:
        return self._model.is_deterministic(params)

    def price(self, prompt_tokens: int, reply_tokens: int) -> float:
        return 0.0

    def start(self, calls: Sequence[Call]) -> Blocking:
        self._model.check([call.request for call in calls])
        return self._model
