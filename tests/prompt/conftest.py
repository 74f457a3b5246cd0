import pytest

from unhint.core import Request, Selector
from unhint.prompt.edit import operations
from unhint.prompt.edit.proof import prove


@pytest.fixture(scope="session")
def edited():
    """The last message once the edits are made. Every edit must also pass the proof."""

    def make(prompt, changes, names):
        request = Request(prompt.messages, {"temperature": 0})
        result = operations.apply(request, changes)
        prove(request, result, prompt, map(Selector.parse, names))
        return result.messages[-1].content

    return make


@pytest.fixture(scope="session")
def without(edited):
    return lambda prompt, *names: edited(
        prompt, operations.drop(prompt, map(Selector.parse, names)), names
    )
