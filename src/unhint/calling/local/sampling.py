"""A request's `params`, as a local model understands them."""

from collections.abc import Mapping
from typing import Any

from pydantic import AliasChoices, BaseModel, ConfigDict, Field, ValidationError, field_validator

from unhint.errors import InputError


class Sampling(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, defer_build=True)

    temperature: float = Field(default=0, ge=0)
    do_sample: bool = True
    top_p: float = Field(default=1, gt=0, le=1)
    top_k: int = Field(default=0, ge=0)
    seed: int = 0
    # The other spellings are those of OpenAI, Anthropic, transformers and lm-eval.
    max_tokens: int = Field(
        default=512,
        gt=0,
        validation_alias=AliasChoices(
            "max_tokens", "max_completion_tokens", "max_new_tokens", "max_gen_toks"
        ),
    )
    stop: tuple[str, ...] = Field(
        default=(), validation_alias=AliasChoices("stop", "stop_sequences", "until")
    )

    @field_validator("stop", mode="before")
    @classmethod
    def _as_list(cls, value: Any) -> Any:
        return [value] if isinstance(value, str) else value

    @property
    def greedy(self) -> bool:
        return self.temperature == 0 or not self.do_sample


def read_sampling(params: Mapping[str, Any]) -> Sampling:
    try:
        return Sampling.model_validate({k: v for k, v in params.items() if v is not None})
    except ValidationError as error:
        fault = error.errors()[0]
        name = fault["loc"][0]
        if fault["type"] == "extra_forbidden":
            known = ", ".join(Sampling.model_fields)
            raise InputError(
                f"params: a local model does not support `{name}`. It takes {known}."
            ) from None
        raise InputError(f"params: `{name}` is {fault['input']!r}. {fault['msg']}.") from None
