"""A script for the loopback server that bills as Anthropic's documentation of caching says."""

import json
import threading
import time

from loopback import Response, error

MODEL = "anthropic/claude-sonnet-4-6"
PROMPT, WRITE, READ, REPLY = 3e-6, 3.75e-6, 0.3e-6, 15e-6  # dollars a token
BLOCKS_LOOKED_BACK = 20


class Billing:
    def __init__(self, answer=lambda seen: "ok", shortest=1024, latency=0.02, remembers=True):
        self.answer, self.shortest, self.latency = answer, shortest, latency
        self.remembers = remembers
        self.bill = self.uncached_bill = 0.0
        self.writes = 0
        self._entries = set()
        self._lock = threading.Lock()

    def __call__(self, seen):
        blocks = list(blocks_of(seen.body))
        marks = [end for end, (_, block) in enumerate(blocks, 1) if "cache_control" in block]
        if len(marks) > 4 or not all(block["text"].strip() for _, block in blocks):
            return error(400, "At most 4 marks, and no blank text block.")
        if isinstance(text := self.answer(seen), Response):
            return text

        def tokens(end):
            return sum(len(block["text"]) for _, block in blocks[:end]) // 4

        def key(end):
            return json.dumps([(place, block["text"]) for place, block in blocks[:end]])

        marks = [end for end in marks if tokens(end) >= self.shortest]
        looked_at = {end for mark in marks for end in range(mark, 0, -1)[:BLOCKS_LOOKED_BACK]}
        hit = max((end for end in looked_at if key(end) in self._entries), default=0)
        read, whole, reply = tokens(hit), tokens(len(blocks)), len(text) // 4 + 1
        written = tokens(max(marks, default=0)) - read
        fresh = whole - read - written
        time.sleep(self.latency)  # until the response begins, no other call finds what it writes
        with self._lock:
            self._entries.update(key(end) for end in marks if end > hit and self.remembers)
            self.writes += written > 0
            self.bill += fresh * PROMPT + written * WRITE + read * READ + reply * REPLY
            self.uncached_bill += whole * PROMPT + reply * REPLY
        cached = {"cache_read_input_tokens": read, "cache_creation_input_tokens": written}
        return Response(text, usage={"input_tokens": fresh, **cached})


def blocks_of(body):
    system = [{"role": "system", "content": body["system"]}] if "system" in body else []
    for number, turn in enumerate(system + body["messages"]):
        content = turn["content"]
        for block in [{"text": content}] if isinstance(content, str) else content:
            yield (number, turn["role"]), block


def handbook(tokens, name="Rule"):
    lines = (f"{name} {n:03}: weigh each metric against its guardrail.\n" for n in range(tokens))
    return "".join(lines)[: tokens * 4].rpartition("\n")[0] + "\n"
