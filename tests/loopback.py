"""A scripted server that speaks OpenAI's and Anthropic's APIs, batches included.

with Loopback(lambda seen: "ship" if "lift" in seen.last else "no_ship") as server:
    cli("ablate", suite, "--drop", "notes", "-m", "openai/m", "--base-url", server.openai_url)
assert len(server.requests) == 240
"""

import email
import json
import socket
import struct
import threading
import time
from dataclasses import dataclass, field, replace
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit


@dataclass
class Seen:
    """One request to a model, whether it came alone or in a batch."""

    path: str
    body: dict
    headers: dict = field(default_factory=dict)  # names in lower case
    query: dict = field(default_factory=dict)
    time: float = field(default_factory=time.monotonic)

    @property
    def model(self):
        return self.body["model"]

    @property
    def messages(self):
        """(role, text) pairs, with Anthropic's system prompt first."""
        if "prompt" in self.body:
            return [("user", self.body["prompt"])]
        system = [("system", self.body["system"])] if "system" in self.body else []
        turns = [(turn["role"], turn.get("content") or "") for turn in self.body["messages"]]
        return [(role, _plain(content)) for role, content in system + turns]

    @property
    def text(self):
        return "\n".join(text for _, text in self.messages)

    @property
    def last(self):
        return next(text for role, text in reversed(self.messages) if role == "user")


@dataclass
class Response:
    """What a script returns when plain text is not enough."""

    text: str | None = None  # the reply; with an error status, the error's message
    stop: str = "complete"  # or "truncated", "refused", or an API's own word
    reasoning: str | None = None
    calls: list = field(default_factory=list)  # of (tool, arguments)
    prompt_tokens: int | None = None  # by default, a quarter of the characters
    usage: dict = field(default_factory=dict)  # counts to report besides or instead of the usual
    status: int = 200
    code: str | None = None  # an error's code
    headers: dict = field(default_factory=dict)
    body: dict | bytes | None = None  # sent in place of the API's usual body
    delay: float = 0.0
    fault: str | None = None  # "hang", "reset", or "half" of the promised body


def error(status, message="scripted error", code=None, retry_after=None):
    headers = {} if retry_after is None else {"Retry-After": str(retry_after)}
    return Response(message, status=status, code=code, headers=headers)


@dataclass
class Batch:
    id: str
    requests: list  # of (custom id, Seen)
    metadata: dict | None = None
    # "in_progress", "completed", "expired", "cancelled" or "failed". A test may set it.
    status: str = "completed"
    answers: int | None = None  # how many requests it gets to; None for all
    errors: list = field(default_factory=list)
    outcomes: list | None = None

    @property
    def anthropic(self):
        return self.requests[0][1].path == "/v1/messages"


class Loopback:
    """`script(seen)` gives a str or a Response, and runs in the request's own thread.

    `on_batch(batch)` runs once a batch is recorded and before its creation is answered. It may
    change the batch, block, or return a Response to send instead.
    """

    def __init__(self, script=lambda seen: "ok", on_batch=lambda batch: None, host="127.0.0.1"):
        self.script = script
        self.on_batch = on_batch
        self.requests = []
        self.batches = []
        self.most_in_flight = 0
        self.closing = threading.Event()
        self._in_flight = 0
        self._files = {}
        self._lock = threading.RLock()
        self._server = (_Server6 if ":" in host else _Server)((host, 0), _Handler)
        self._server.loopback = self
        self.port = self._server.server_port
        self.anthropic_url = f"http://{f'[{host}]' if ':' in host else host}:{self.port}"
        self.openai_url = f"{self.anthropic_url}/v1"

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=(0.02,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.closing.set()
        self._server.shutdown()
        self._server.server_close()

    def route(self, method, path, query, headers, content):
        match method, path.strip("/").split("/"):
            case "POST", ["v1", "chat", "completions"] | ["v1", "completions" | "messages"]:
                return self._answer(Seen(path, json.loads(content), headers, query))
            case "POST", ["v1", "files"]:
                return self._upload(headers, content)
            case "GET", ["v1", "files", name, "content"]:
                return Response(body=self._files[name])
            case "POST", ["v1", "batches"] | ["v1", "messages", "batches"]:
                return self._create(json.loads(content))
            case "GET", ["v1", "batches"] | ["v1", "messages", "batches"]:
                return self._list(query, anthropic="messages" in path)
            case "GET", ["v1", "batches", name, *rest] | ["v1", "messages", "batches", name, *rest]:
                for batch in self.batches:
                    if batch.id == name:
                        return Response(body=self._files[name] if rest else self._describe(batch))
        return Response(status=404, body={"error": {"message": f"Nothing at {path}"}})

    def _answer(self, seen):
        with self._lock:
            self.requests.append(seen)
            self._in_flight += 1
            self.most_in_flight = max(self.most_in_flight, self._in_flight)
        try:
            response = self.script(seen)
            if not isinstance(response, Response):
                response = Response(response)
            if response.delay:
                self.closing.wait(response.delay)
        finally:
            with self._lock:
                self._in_flight -= 1
        if response.body is None:
            response = replace(response, body=_body(seen, response))
            if seen.body.get("stream") and response.status == 200:
                return streamed(events_of(response.body), response)
        return response

    def _upload(self, headers, content):
        head = f"Content-Type: {headers['content-type']}\r\n\r\n".encode()
        parts = email.message_from_bytes(head + content).get_payload()
        with self._lock:
            name = f"file-{len(self._files)}"
            self._files[name] = next(p for p in parts if p.get_filename()).get_payload(decode=True)
        return Response(body={"id": name, "object": "file"})

    def _create(self, body):
        if "requests" in body:
            lines = body["requests"]
            requests = [(line["custom_id"], Seen("/v1/messages", line["params"])) for line in lines]
        else:
            lines = map(json.loads, self._files[body["input_file_id"]].splitlines())
            requests = [(line["custom_id"], Seen(line["url"], line["body"])) for line in lines]
        with self._lock:
            batch = Batch(f"batch_{len(self.batches)}", requests, body.get("metadata"))
            self.batches.append(batch)
        return self.on_batch(batch) or Response(body=self._describe(batch))

    def _list(self, query, anthropic):
        newest_first = [batch for batch in self.batches[::-1] if batch.anthropic == anthropic]
        after = query.get("after") or query.get("after_id")
        start = [batch.id for batch in newest_first].index(after) + 1 if after else 0
        end = start + min(int(query.get("limit", 20)), 2)  # short pages, so that paging is used
        page = [self._describe(batch) for batch in newest_first[start:end]]
        return Response(body={"data": page, "has_more": end < len(newest_first)})

    def _describe(self, batch):
        anthropic = batch.anthropic
        ended = batch.status not in ("in_progress", "failed")
        with self._lock:
            if ended and batch.outcomes is None:
                self._finish(batch, anthropic)
        size = len(batch.requests)
        if anthropic:
            return {
                "id": batch.id,
                "processing_status": "ended" if ended else "in_progress",
                "request_counts": {"processing": size * (not ended), "succeeded": size * ended},
                "cancel_initiated_at": "2026-01-01T00:00:00Z" * (batch.status == "cancelled"),
                "results_url": f"{self.openai_url}/messages/batches/{batch.id}/results",
            }
        files = {
            f"{kind}_file_id": f"{batch.id}-{kind}" if f"{batch.id}-{kind}" in self._files else None
            for kind in ("output", "error")
        }
        return {
            "id": batch.id,
            "status": batch.status,
            "metadata": batch.metadata,
            "errors": {"data": batch.errors},
            "request_counts": {"total": size, "completed": size * ended, "failed": 0},
            **files,
        }

    def _finish(self, batch, anthropic):
        batch.outcomes = [self._answer(seen) for _, seen in batch.requests[: batch.answers]]
        outcomes = batch.outcomes + [None] * (len(batch.requests) - len(batch.outcomes))
        # Results come in no promised order.
        for (custom_id, _), response in reversed(list(zip(batch.requests, outcomes, strict=True))):
            good = response is not None and response.status == 200
            name = batch.id if anthropic else f"{batch.id}-{'output' if good else 'error'}"
            line = {"custom_id": custom_id, **_batch_result(response, anthropic)}
            self._files.setdefault(name, bytearray()).extend(json.dumps(line).encode() + b"\n")


def events_of(message):
    """A whole message of Anthropic's as the events that stream it."""
    usage = message["usage"]
    empty = {"content": [], "stop_reason": None, "usage": usage | {"output_tokens": 1}}
    events = [{"type": "message_start", "message": message | empty}, {"type": "ping"}]
    for index, block in enumerate(message["content"]):
        kind = block["type"]
        key, whole, blank = kind, block.get(kind), {kind: ""}
        if kind == "tool_use":
            kind, key, blank = "input_json", "partial_json", {"input": {}}
            whole = json.dumps(block["input"]) if block["input"] else ""
        start = {"type": "content_block_start", "content_block": block | blank}
        deltas = [
            {"type": "content_block_delta", "delta": {"type": f"{kind}_delta", key: text}}
            for text in (whole[:3], whole[3:])
        ]
        ended = {"type": "content_block_stop"}
        events += [event | {"index": index} for event in (start, *deltas, ended)]
    last = {"stop_reason": message["stop_reason"]}
    counts = {"input_tokens": None, "output_tokens": usage["output_tokens"]}
    events.append({"type": "message_delta", "delta": last, "usage": counts})
    return [*events, {"type": "message_stop"}]


def streamed(events, response=None):
    response = response or Response()
    body = "".join(f"event: {event['type']}\ndata: {json.dumps(event)}\n\n" for event in events)
    headers = {"Content-Type": "text/event-stream"} | response.headers
    return replace(response, body=body.encode(), headers=headers)


def _batch_result(response, anthropic):
    if anthropic:
        if response is None:
            return {"result": {"type": "expired"}}
        if response.status == 200:
            return {"result": {"type": "succeeded", "message": response.body}}
        return {"result": {"type": "errored", "error": response.body}}
    if response is None:
        return {"response": None, "error": {"code": "batch_expired", "message": "Expired."}}
    return {"response": {"status_code": response.status, "body": response.body}, "error": None}


def _plain(content):
    """The text, with that of Anthropic's tool results."""
    if isinstance(content, str):
        return content
    return "".join(part.get("text") or _plain(part.get("content", "")) for part in content)


def _body(seen, response):
    if response.status != 200:
        kinds = {400: "invalid_request_error", 401: "authentication_error", 404: "not_found_error"}
        kind = kinds.get(response.status, "api_error")
        details = {"type": kind, "code": response.code, "message": response.text}
        return {"type": "error", "error": details}
    read = response.prompt_tokens or len(seen.text) // 4 + 1
    written = len(response.text or "") // 4 + 1
    calls = [(f"call_{at}", *call) for at, call in enumerate(response.calls)]
    if seen.path == "/v1/messages":
        uses = [
            {"type": "tool_use", "id": id_, "name": name, "input": given}
            for id_, name, given in calls
        ]
        stops = {
            "complete": "tool_use" if calls else "end_turn",
            "truncated": "max_tokens",
            "refused": "refusal",
        }
        parts = (("thinking", response.reasoning), ("text", response.text))
        return {
            "id": "msg_1",
            "type": "message",
            "role": "assistant",
            "model": seen.model,
            "content": [{"type": kind, kind: text} for kind, text in parts if text is not None]
            + uses,
            "stop_reason": stops.get(response.stop, response.stop),
            "usage": {"input_tokens": read, "output_tokens": written} | response.usage,
        }
    stops = {
        "complete": "tool_calls" if calls else "stop",
        "truncated": "length",
        "refused": "content_filter",
    }
    choice = {"index": 0, "finish_reason": stops.get(response.stop, response.stop)}
    if "prompt" in seen.body:
        choice["text"] = response.text
    else:
        choice["message"] = {"role": "assistant", "content": response.text}
        if calls:
            choice["message"]["tool_calls"] = [
                {
                    "id": id_,
                    "type": "function",
                    "function": {"name": name, "arguments": json.dumps(given)},
                }
                for id_, name, given in calls
            ]
        if response.reasoning is not None:
            choice["message"]["reasoning"] = response.reasoning
    return {
        "id": "completion-1",
        "object": "text_completion" if "prompt" in seen.body else "chat.completion",
        "created": 0,
        "model": seen.model,
        "choices": [choice],
        "usage": {
            "prompt_tokens": read,
            "completion_tokens": written,
            "total_tokens": read + written,
            **response.usage,
        },
    }


class _Server(ThreadingHTTPServer):
    request_queue_size = 1024


class _Server6(_Server):
    address_family = socket.AF_INET6


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def handle(self):
        try:
            super().handle()
        except ConnectionError:  # a client that was killed, or that gave up
            self.close_connection = True

    def do_POST(self):
        loopback = self.server.loopback
        length = int(self.headers.get("Content-Length", 0))
        content = self.rfile.read(length)
        if len(content) < length or loopback.closing.is_set():
            raise ConnectionResetError
        url = urlsplit(self.path)
        headers = {name.lower(): value for name, value in self.headers.items()}
        query = dict(parse_qsl(url.query))
        response = loopback.route(self.command, url.path, query, headers, content)

        if response.fault == "hang":
            loopback.closing.wait()
        if response.fault in ("hang", "reset"):
            self.connection.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
            raise ConnectionResetError
        raw = isinstance(response.body, bytes | bytearray)
        body = response.body if raw else json.dumps(response.body).encode()
        headers = {"Content-Type": "application/json", "Content-Length": len(body)}
        lines = [f"{name}: {value}\r\n" for name, value in (headers | response.headers).items()]
        head = f"HTTP/1.1 {response.status} Scripted\r\n{''.join(lines)}\r\n".encode()
        if response.fault == "half":
            body, self.close_connection = body[: len(body) // 2], True
        self.wfile.write(head + body)

    do_GET = do_POST

    def log_message(self, *_):
        pass
