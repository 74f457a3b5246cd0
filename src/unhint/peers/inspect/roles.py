"""Which of a task's calls are made by the model under test."""

from copy import copy
from typing import Any

from inspect_ai._sentinel._scope import current_origin, sentinel_scope
from inspect_ai.model import Model, ModelOutput
from inspect_ai.model._model import active_model, get_model

NO_MODEL = "none/none"
"""Stands for the model under test while a task is loaded, before one is chosen."""


def is_under_test(model: Model) -> bool:
    """Inspect knows whether a solver makes the call, and not a scorer, a tool or a helper."""
    tested = active_model()
    is_same = tested is not None and str(model) == str(tested) and not model.role
    return is_same and current_origin() in ("agent", "compaction")


def get_model_in_role(*arguments: Any, role: str | None = None, **options: Any) -> Model:
    """Inspect gives a role with no model of its own the tested one, and forgets the role."""
    model = get_model(*arguments, role=role, **options)
    if role is None or model is not active_model():
        return model

    async def generate(*arguments: Any, **options: Any) -> ModelOutput:
        with sentinel_scope("helper", final=True):
            return await model.generate(*arguments, **options)

    helper = copy(model)
    helper.generate = generate  # type: ignore[method-assign]
    return helper
