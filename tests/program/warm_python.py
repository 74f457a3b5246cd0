"""A `python` that has imported the OpenAI SDK already, which would take a second at each start.

With an address it serves. With a script and its arguments too, it has the server run those.
"""

import marshal
import os
import socket
import sys


def serve(address):
    import runpy
    import signal

    import openai

    _ = openai.OpenAI(api_key="unused").chat.completions
    signal.signal(signal.SIGCHLD, signal.SIG_IGN)
    listener = socket.create_server(address, family=socket.AF_UNIX)
    print("ready", flush=True)
    while True:
        with listener.accept()[0] as link:
            if os.fork():
                continue
            _, streams, *_ = socket.recv_fds(link, 1, 3)
            for number, stream in enumerate(streams):
                os.dup2(stream, number)
            folder, environment, sys.argv = marshal.load(link.makefile("rb"))
            os.chdir(folder)
            os.environ.clear()
            os.environ.update(environment)
            runpy.run_path(sys.argv[0], run_name="__main__")
            sys.stdout.flush()
            link.sendall(b".")
            os._exit(0)


def ask(address, *arguments):
    with socket.socket(socket.AF_UNIX) as link:
        link.connect(address)
        socket.send_fds(link, [b"."], [0, 1, 2])
        link.sendall(marshal.dumps((os.getcwd(), dict(os.environ), list(arguments))))  # noqa: PTH109
        sys.exit(not link.recv(1))


if __name__ == "__main__":
    (ask if sys.argv[2:] else serve)(*sys.argv[1:])
