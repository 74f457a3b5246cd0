"""A loopback server that costs as little as it can, so that the clients are what is measured."""

import asyncio
import contextlib
import json
import subprocess
import sys
import urllib.request


def serve():
    from aiohttp import web

    answered = 0

    async def chat(request):
        nonlocal answered
        answered += 1
        body = await request.read()
        if delay := int(request.match_info["milliseconds"]):
            await asyncio.sleep(delay / 1000)
        message = {"role": "assistant", "content": "investigate" if b"novelty" in body else "ship"}
        tokens = len(body) // 4
        reply = {
            "id": "1",
            "object": "chat.completion",
            "created": 0,
            "model": "m",
            "choices": [{"index": 0, "message": message, "finish_reason": "stop"}],
            "usage": {"prompt_tokens": tokens, "completion_tokens": 1, "total_tokens": tokens + 1},
        }
        return web.json_response(reply)

    async def count(_):
        return web.json_response(answered)

    async def listen():
        app = web.Application(client_max_size=2**24)
        app.add_routes([web.post("/{milliseconds}/v1/chat/completions", chat), web.get("/", count)])
        runner = web.AppRunner(app, access_log=None)
        await runner.setup()
        await web.TCPSite(runner, "127.0.0.1", 0, backlog=1024).start()
        print(runner.addresses[0][1], flush=True)
        await asyncio.Event().wait()

    asyncio.run(listen())


class Server(contextlib.AbstractContextManager):
    def __enter__(self):
        self._process = subprocess.Popen([sys.executable, __file__], stdout=subprocess.PIPE)
        self._root = f"http://127.0.0.1:{int(self._process.stdout.readline())}"
        return self

    def __exit__(self, *_):
        self._process.kill()

    def url(self, milliseconds=0):
        return f"{self._root}/{milliseconds}/v1"

    def answered(self):
        return json.load(urllib.request.urlopen(self._root))


if __name__ == "__main__":
    serve()
