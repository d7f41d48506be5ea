"""Blocking work for a request, which learns when its client has left."""

import asyncio
import threading
from collections.abc import Awaitable, Callable
from concurrent.futures import Future

from fastapi import HTTPException, Request

from ende.server.callers import Wanted

_CLIENT_LEFT = 499  # as nginx logs it; nobody receives it


async def in_thread[T](work: Callable[[Wanted], T]) -> T:
    """The thread is a daemon: an executor's would hold up Ctrl+C until an endpoint's last reply had timed out."""
    result: Future[T] = Future()
    result.set_running_or_notify_cancel()
    left = threading.Event()

    def run() -> None:
        try:
            result.set_result(work(lambda: not left.is_set()))
        except Exception as error:
            result.set_exception(error)

    threading.Thread(target=run, daemon=True).start()
    try:
        return await asyncio.wrap_future(result)
    finally:
        left.set()


async def while_connected[T](request: Request, work: Awaitable[T]) -> T:
    """Cancels the work if the client leaves. The body must have been read, so that only its leaving can come."""
    working, leaving = asyncio.ensure_future(work), asyncio.ensure_future(request.receive())
    try:
        await asyncio.wait([working, leaving], return_when=asyncio.FIRST_COMPLETED)
        if not working.done():
            raise HTTPException(_CLIENT_LEFT, "The client left.")
        return working.result()
    finally:
        working.cancel()
        leaving.cancel()
