"""A real server on loopback."""

import socket
import threading
from contextlib import contextmanager

import requests
import uvicorn

from ende.server.app import create_app

MAX_BYTES = 20_000


@contextmanager
def serving(extractor, token=None):
    server = uvicorn.Server(uvicorn.Config(create_app(extractor, MAX_BYTES, token), log_level="warning"))
    with socket.create_server(("127.0.0.1", 0)) as listener:
        thread = threading.Thread(target=server.run, args=([listener],))
        thread.start()
        try:
            yield f"http://127.0.0.1:{listener.getsockname()[1]}"
        finally:
            server.should_exit = True
            thread.join()


def post(url, **options):
    with requests.Session() as session:
        session.trust_env = False  # no proxy
        return session.post(url, timeout=120, **options)
