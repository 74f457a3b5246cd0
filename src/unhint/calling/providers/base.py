"""What the caller needs from a model, whoever serves it."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, Protocol

from unhint.core import Call, Image, Message, Reply, Request
from unhint.errors import InputError


class Blocking(Protocol):
    """Answers a whole wave in this process, giving (position, reply) as each is ready."""

    def answer_all(self, calls: Sequence[Call]) -> Iterator[tuple[int, Reply]]: ...


class Concurrent(ABC):
    """Answers many requests at once, each in a task of its own."""

    default_concurrency = 64

    async def wait_for_turn(self, request: Request) -> None:  # noqa: B027 - most never wait
        """Holds a call back while that makes it cheaper. `answer` must follow at once."""

    @abstractmethod
    async def answer(self, request: Request) -> Reply:
        """Makes one attempt. Raises `Failure`, which says whether another may help."""

    async def close(self) -> None:  # noqa: B027 - only a connection has anything to close
        """Releases what was opened on the event loop."""


class Model(ABC):
    """A model as `-m` names it. Until `start`, nothing is imported, loaded or sent."""

    endpoint: str
    """Tells this model's replies from any other's in the store. It holds no credential."""

    secrets: tuple[str, ...] = ()

    def identity(self, request: Request) -> object:
        """The parts of a request that the reply depends on. Refuses one that cannot be sent."""
        if request.choices:
            raise InputError(
                "These cases are multiple choice, scored by the probability of each choice. "
                "Use -m local/NAME, or a server that gives log-probabilities, as in -m vllm/NAME."
            )
        return plain_request(request)

    def is_deterministic(self, params: Mapping[str, Any]) -> bool:
        return False

    def price(self, prompt_tokens: int, reply_tokens: int) -> float | None:
        """US dollars for one call of this size, where that is known."""
        return None

    @abstractmethod
    def start(self, calls: Sequence[Call]) -> Blocking | Concurrent:
        """Gets ready to answer these calls, and raises what can be known before the first."""


def plain_request(request: Request) -> tuple[object, ...]:
    # Only the top level is sorted: the order inside a JSON schema changes what a model writes.
    return list(map(_keyed, request.messages)), sorted(request.params.items())


def _keyed(message: Message) -> tuple[object, ...]:
    """Text alone has no third member, and an image's name stands for its bytes."""
    if message.part is None:
        return message[:2]
    part = None if isinstance(message.part, Image) else message.part
    return *message[:2], type(message.part).__name__, part
