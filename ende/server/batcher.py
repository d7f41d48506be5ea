"""Documents that arrive together reach the models as one batch."""

import asyncio
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import NamedTuple

from ende.data.types import Document
from ende.server.callers import AbandonedError, Wanted
from ende.server.threads import in_thread

MAX_BATCH = 64
_LULL = 0.002  # seconds without an arrival that close a batch
_PATIENCE = 0.05  # the same while clients just answered have yet to ask again; without it they fall into small groups


class _Call(NamedTuple):
    document: Document
    answer: asyncio.Future[Document]  # cancelled if the client leaves


class Batcher:
    def __init__(self, extract: Callable[[Sequence[Document], Wanted], Sequence[Document]]) -> None:
        self._extract = extract
        self._waiting: asyncio.Queue[_Call] = asyncio.Queue()

    async def extract(self, document: Document) -> Document:
        call = _Call(document, asyncio.get_running_loop().create_future())
        self._waiting.put_nowait(call)
        return await call.answer

    async def run(self) -> None:
        clients = 0
        while True:
            batch = [await self._waiting.get()]
            with suppress(TimeoutError):
                while len(batch) < MAX_BATCH:
                    async with asyncio.timeout(_PATIENCE if len(batch) < clients else _LULL):
                        batch.append(await self._waiting.get())
            await self._answer(batch)
            clients = len(batch) + self._waiting.qsize()

    async def _answer(self, calls: Sequence[_Call]) -> None:
        calls = [call for call in calls if not call.answer.cancelled()]
        if not calls:
            return

        def wanted() -> bool:
            return not all(call.answer.cancelled() for call in calls)

        try:
            results = await in_thread(lambda _: self._extract([call.document for call in calls], wanted))
        except AbandonedError:
            return
        except Exception as error:
            if len(calls) > 1:  # one client's bad document must not fail the others'
                for call in calls:
                    await self._answer([call])
            elif wanted():
                calls[0].answer.set_exception(error)
            return
        for call, result in zip(calls, results, strict=True):
            if not call.answer.cancelled():
                call.answer.set_result(result)
