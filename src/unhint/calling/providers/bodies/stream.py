"""From the events of an Anthropic stream to the message that they spell out."""

from collections import defaultdict
from collections.abc import Iterable

from unhint.calling.providers.bodies.wire import Json
from unhint.calling.providers.failures import Cause, Failure, anthropic_failure


def message_of(events: Iterable[Json]) -> Json:
    try:
        return _assembled(events)
    except (LookupError, TypeError, AttributeError) as error:
        raise Failure(Cause.TRANSIENT, f"the stream holds no reply: {error!r}") from None


def _assembled(events: Iterable[Json]) -> Json:
    message: Json = {}
    usage: Json = {}
    texts: defaultdict[str, list[str]] = defaultdict(list)
    calls: dict[int, Json] = {}
    arguments: defaultdict[int, str] = defaultdict(str)
    for event in events:
        match event.get("type"):
            case "error":
                raise anthropic_failure(event)
            case "message_start":
                usage |= event["message"].get("usage") or {}
            case "content_block_start" | "content_block_delta":
                piece = event.get("content_block") or event["delta"]
                if (kind := piece["type"].removesuffix("_delta")) in ("text", "thinking"):
                    texts[kind].append(piece.get(kind, ""))
                elif kind == "tool_use":
                    calls[event["index"]] = piece
                elif kind == "input_json":
                    arguments[event["index"]] += piece["partial_json"]
            case "message_delta":
                message |= event["delta"]
                # These are running totals, and null where they have not changed.
                usage |= {name: n for name, n in (event.get("usage") or {}).items() if n}
            case "message_stop":
                content = [{"type": kind, kind: "".join(parts)} for kind, parts in texts.items()]
                content += [c | {"input": arguments[at] or c["input"]} for at, c in calls.items()]
                return message | {"content": content, "usage": usage}
    raise Failure(Cause.TRANSIENT, "the stream ended before its reply did")
