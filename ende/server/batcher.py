"""One thread runs the models, and documents that arrive together reach it as one batch."""

import asyncio
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from typing import TypeVar

from ende.data.types import Document
from ende.method import Predictor

T = TypeVar("T")

MAX_BATCH = 64
_LULL = 0.002  # seconds without an arrival that close a batch
_PATIENCE = 0.05  # the same while clients just answered have yet to ask again; without it they fall into small groups


class Batcher:
    def __init__(self, predictor: Predictor) -> None:
        self._predictor = predictor
        self._waiting: asyncio.Queue[tuple[Document, asyncio.Future[Document]]] = asyncio.Queue()
        self.thread = ThreadPoolExecutor(1, "ende-model")

    async def extract(self, document: Document) -> Document:
        answer: asyncio.Future[Document] = asyncio.get_running_loop().create_future()
        self._waiting.put_nowait((document, answer))
        return await answer

    async def call(self, work: Callable[[], T]) -> T:
        """Other work for the models, between two batches."""
        return await asyncio.wrap_future(self.thread.submit(work))

    async def run(self) -> None:
        clients = 0
        while True:
            batch = [await self._waiting.get()]
            with suppress(TimeoutError):
                while len(batch) < MAX_BATCH:
                    async with asyncio.timeout(_PATIENCE if len(batch) < clients else _LULL):
                        batch.append(await self._waiting.get())
            results = await asyncio.wrap_future(self.thread.submit(self._answer, [document for document, _ in batch]))
            clients = len(batch) + self._waiting.qsize()
            for (_, answer), result in zip(batch, results, strict=True):
                if answer.cancelled():
                    continue
                if isinstance(result, Exception):
                    answer.set_exception(result)
                else:
                    answer.set_result(result)

    def _answer(self, documents: Sequence[Document]) -> Sequence[Document | Exception]:
        try:
            return list(self._predictor.extract_all(documents))
        except Exception as error:
            if len(documents) == 1:
                return [error]
        # One client's bad document must not fail the others'.
        return [result for document in documents for result in self._answer([document])]
