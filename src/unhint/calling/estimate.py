"""What calls would cost, worked out with no key, tokenizer or network."""

import base64
import io
from collections.abc import Iterable, Sequence

from unhint.calling.providers.base import Concurrent, Model
from unhint.calling.providers.echo import prompts_of
from unhint.core import Call, Image, Message, Request, ToolDescription
from unhint.results.base import Estimate

BYTES_A_TOKEN = 4
TOKENS_AROUND_A_MESSAGE = 4
REPLY_TOKENS_WITHOUT_LIMIT = 256
# Anthropic's rule for an image, which OpenAI's models come near. A larger one is scaled down.
PIXELS_A_TOKEN = 750
FEWEST_IMAGE_TOKENS, MOST_IMAGE_TOKENS = 85, 1600
_IMAGE_HEADER = 200_000  # characters of base64, in which a file gives its size


def estimate(unpaid: Iterable[tuple[Model, Sequence[Call]]], reused: int) -> Estimate:
    count = prompt_tokens = reply_tokens = 0
    cost: float | None = 0.0
    for model, calls in unpaid:
        sizes = (tokens(call.request, isinstance(model, Concurrent)) for call in calls)
        prompts, replies = map(sum, zip(*sizes, strict=True))
        # Rates rise with the length of one prompt, so it is the average call that is priced.
        price = model.price(round(prompts / len(calls)), round(replies / len(calls)))
        cost = None if cost is None or price is None else cost + price * len(calls)
        count += len(calls)
        prompt_tokens += prompts
        reply_tokens += replies
    return Estimate(
        calls=count,
        reused=reused,
        prompt_tokens=prompt_tokens,
        reply_tokens=reply_tokens,
        cost=cost,
    )


def tokens(request: Request, is_served: bool = True) -> tuple[int, int]:
    if request.choices and is_served:
        texts = prompts_of(request)
        return sum(len(text.encode()) for text in texts) // BYTES_A_TOKEN, len(texts)
    size = sum(map(_bytes, request.messages))
    limit = request.params.get("max_tokens") or request.params.get("max_completion_tokens")
    return (
        size // BYTES_A_TOKEN + TOKENS_AROUND_A_MESSAGE * len(request.messages),
        limit if isinstance(limit, int) else REPLY_TOKENS_WITHOUT_LIMIT,
    )


def _bytes(message: Message) -> int:
    _, text, part = message
    if isinstance(part, Image):
        return BYTES_A_TOKEN * _image_tokens(part)
    return len(text.encode()) + (len(part.definition) if isinstance(part, ToolDescription) else 0)


def _image_tokens(image: Image) -> int:
    """An image at a URL is never fetched, so it counts as a large one."""
    import imagesize  # type: ignore[import-untyped]

    if image.detail == "low":
        return FEWEST_IMAGE_TOKENS
    try:
        header = base64.b64decode(
            image.url[: 2 * _IMAGE_HEADER].partition(";base64,")[2][:_IMAGE_HEADER]
        )
        width, height = imagesize.get(io.BytesIO(header))
    except ValueError:
        return MOST_IMAGE_TOKENS
    size: int = width * height // PIXELS_A_TOKEN if width > 0 else MOST_IMAGE_TOKENS
    return min(max(size, FEWEST_IMAGE_TOKENS), MOST_IMAGE_TOKENS)
