"""What lm-eval's results file says about how one task was run and scored."""

from collections.abc import Mapping
from typing import Any

from unhint.peers.lm_eval.scorers import BUILTINS
from unhint.peers.log import Unscorable, builtin_metric, model_name, settings_of
from unhint.scoring.spec import MetricSpec, ToolScorer

_CHAT_APIS = ("local-chat-completions", "openai-chat-completions")
_PROVIDERS = {
    **dict.fromkeys((*_CHAT_APIS, "local-completions", "openai-completions"), "openai"),
    **dict.fromkeys(("anthropic-chat", "anthropic-chat-completions"), "anthropic"),
    **dict.fromkeys(("huggingface", "hf-auto"), "hf"),
}
_ACCURACIES = {"acc": "choice", "acc_norm": "character", "acc_bytes": "byte"}
_NOT_OPTIONS = ("metric", "aggregation", "higher_is_better")
_LIMIT_NAMES = ("max_tokens", "max_gen_toks", "max_new_tokens")
# lm-eval's own defaults, which its log does not repeat.
_MAX_TOKENS = 256
_SEED = 1234
_MAX_CHAT_STOPS = 4
# These take `think_end_token` as the chat APIs do, and also cut what follows it at a stop.
_ENGINES = ("hf", "vllm", "sglang", "trtllm")


class Setup:
    def __init__(self, results: Mapping[str, Any], task: str) -> None:
        self.task = task
        self.config: Mapping[str, Any] = results.get("configs", {}).get(task, {})
        run = results.get("config", {})
        self._backend: str = run.get("model") or "local-chat-completions"
        arguments = run.get("model_args") or {}
        if isinstance(arguments, str):
            arguments = dict(pair.split("=", 1) for pair in arguments.split(",") if "=" in pair)
        self._arguments: Mapping[str, Any] = arguments
        self._name = str(arguments.get("model") or arguments.get("pretrained") or "")
        self._provider = _PROVIDERS.get(self._backend, self._backend)
        self.model = model_name(f"{self._provider}/{self._name}")
        takes_mark = self._provider in _ENGINES or self._backend in _CHAT_APIS
        self._think_end = str(arguments.get("think_end_token") or "") if takes_mark else ""
        self.documents: int = results.get("n-samples", {}).get(task, {}).get("effective", 0)
        self._options = {each["metric"]: each for each in self.config.get("metric_list") or ()}
        self.metric_names = list(self._options)
        choices = self.config.get("doc_to_choice")
        self.listed_choices: list[str] = choices if isinstance(choices, list) else []
        templated = results.get("chat_template") and not self.config.get("gen_prefix")
        self.delimiter: str = "" if templated else self.config.get("target_delimiter", " ")

    def settings(self, generation: Mapping[str, Any]) -> dict[str, Any]:
        """A request's `generation_kwargs` as the backend sent them."""
        rest = dict(generation)
        limits = [rest.pop(name) for name in _LIMIT_NAMES if name in rest]
        stop = _stops(rest.pop("until", None))
        if self._think_end and self._provider == "vllm":
            stop = []  # one inside the thinking would end the reply
        greedy = rest.pop("do_sample", None) is False
        limit = int(limits[0] if limits else self._arguments.get("max_gen_toks", _MAX_TOKENS))
        body = {"max_tokens": limit, "temperature": 0, "stop": stop, **rest}
        if self._provider == "anthropic":
            body["stop"] = [each for each in stop if each.strip()] or None
        elif self._provider != "openai":
            body["temperature"] = 0 if greedy else body["temperature"]
        else:
            body |= self._openai_settings(stop, limit)
        return settings_of(body)

    def _openai_settings(self, stop: list[str], limit: int) -> dict[str, Any]:
        end = self._arguments.get("eos_string")
        stop = [*stop, end] if end and end not in stop else stop
        added: dict[str, Any] = {
            "stop": stop[:_MAX_CHAT_STOPS] if "chat" in self._backend else stop,
            "seed": int(self._arguments.get("seed", _SEED)),
        }
        if self._backend == "openai-chat-completions":
            added |= {"max_tokens": None, "max_completion_tokens": limit}
            if any(part in self._name for part in ("o1", "o3", "o4", "5")):
                added |= {"stop": None, "temperature": 1}
        return added

    def lower_is_better(self, metric: str) -> bool:
        return self._options.get(metric, {}).get("higher_is_better") is False

    def metric(self, name: str, filter_name: str, *, choices: bool) -> MetricSpec | Unscorable:
        pipelines = {each["name"]: each["filter"] for each in self.config.get("filter_list") or ()}
        filters = pipelines.get(filter_name, [])
        if self._think_end and not choices:
            if self._think_end.isdigit():
                return Unscorable(
                    f"its think_end_token is the token number {self._think_end}, not a text"
                )
            until = (self.config.get("generation_kwargs") or {}).get("until")
            stops = _stops(until) if self._provider in _ENGINES else []
            cut = {"function": "think_end", "think_end_token": self._think_end, "until": stops}
            filters = [cut, *filters]
        if isinstance(source := self.config.get("process_results"), str):
            own = ToolScorer(name=f"lm-eval/{name}", options={"source": source, "filters": filters})
            cause = "the task has its own process_results"
            return Unscorable(cause, None if choices else MetricSpec(own_scorer=own))
        options: dict[str, Any]
        if choices and name in _ACCURACIES:
            name, options = "acc", {"per": _ACCURACIES[name], "delimiter": self.delimiter}
        elif not choices and name == "exact_match":
            given = self._options.get(name, {})
            options = {key: value for key, value in given.items() if key not in _NOT_OPTIONS}
            options["filters"] = filters
        else:
            return Unscorable(f"the metric {name!r} is not built in for this kind of task")
        return builtin_metric(BUILTINS, ToolScorer(name=f"lm-eval/{name}", options=options), None)


def _stops(until: str | list[str] | None) -> list[str]:
    return [until] if isinstance(until, str) else list(until or ())
