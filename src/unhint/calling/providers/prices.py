"""List prices, from the table that ships inside genai-prices. Nothing is fetched."""

import re
from functools import cache, lru_cache
from typing import TYPE_CHECKING

from unhint.calling.providers.endpoints import Endpoint
from unhint.calling.providers.importing import collector_paused

if TYPE_CHECKING:
    from genai_prices.types import ModelInfo, Provider

BATCH_SHARE = 0.5

_THIS_MACHINE = ("localhost", "127.0.0.1", "::1")
VENDORS_NAME = re.compile(r"(ft:)?(gpt|chatgpt|claude|o\d)", re.IGNORECASE)


@lru_cache(maxsize=4096)
def list_price(
    endpoint: Endpoint,
    name: str,
    prompt_tokens: int,
    reply_tokens: int,
    cache_read: int = 0,
    cache_written: int = 0,
    cache_written_for_an_hour: int = 0,
) -> float | None:
    if endpoint.provider.self_hosted:
        return 0.0
    if (listing := _listing(endpoint, name)) is None:
        return None
    from genai_prices import Usage

    provider, model = listing
    try:
        usage = Usage(
            input_tokens=prompt_tokens,
            output_tokens=reply_tokens,
            cache_read_tokens=cache_read or None,
            cache_write_tokens=cache_written or None,
            cache_write_1h_tokens=cache_written_for_an_hour or None,
        )
        return float(model.calc_price(usage, provider).total_price)
    except ValueError:  # counts that contradict each other must not cost the reply
        return None


@cache
def _listing(endpoint: Endpoint, name: str) -> tuple[Provider, ModelInfo] | None:
    # The table is slow to load, and a server on this machine has no list price unless it is a
    # gateway to a vendor's model.
    if endpoint.host in _THIS_MACHINE and not VENDORS_NAME.match(name):
        return None
    with collector_paused():
        from genai_prices.data_snapshot import get_snapshot

        table = get_snapshot()
    for provider_id, url in ((None, endpoint.url), (endpoint.provider.name, None)):
        try:
            return table.find_provider_model(name, None, provider_id, url)
        except LookupError:
            continue
    return None
