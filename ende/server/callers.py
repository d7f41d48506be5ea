"""A warm pipeline shared among callers, which does no more for those who have left."""

import threading
from collections.abc import Callable, Iterable, Iterator
from copy import copy
from typing import Any, cast

from ende.backends.remote.workers import map_in_order
from ende.backends.writing import Request, WritingBackend
from ende.data.types import Document, Sentence
from ende.method import Prediction
from ende.pipeline import Pipeline

Wanted = Callable[[], bool]  # whether anybody still waits for the answer


class AbandonedError(Exception):
    """Nobody waits for this work any more."""


class SharedPipeline:
    """One caller at a time runs the models. A caller who waits for an endpoint leaves them to the others."""

    def __init__(self, pipeline: Pipeline) -> None:
        self.pipeline = pipeline
        self.is_remote = pipeline.settings.backend == "openai"
        self.models = threading.Lock()
        self.concurrency = pipeline.settings.endpoint.concurrency
        self.connections = threading.Semaphore(self.concurrency)  # for all callers together

    def extract(self, documents: Iterable[Document], wanted: Wanted) -> list[Document]:
        return self.use(lambda pipeline: list(pipeline.extract_all(documents)), wanted)

    def use(self, work: Callable[[Pipeline], Any], wanted: Wanted) -> Any:
        with self.models:
            _check(wanted)
            return work(_CallersPipeline(self, wanted))


class _CallersPipeline(Pipeline):
    def __init__(self, shared: SharedPipeline, wanted: Wanted) -> None:
        vars(self).update(vars(shared.pipeline))  # the stages that it has opened
        self._wanted = wanted
        if shared.is_remote:
            self.backend = cast(WritingBackend, _CallersEndpoint(shared, wanted))
            if self.chat_judge:
                self.chat_judge = copy(self.chat_judge)
                self.chat_judge.model = self.backend

    def predict(self, sentences: Iterable[Sentence]) -> Iterator[Prediction]:
        for prediction in super().predict(sentences):
            _check(self._wanted)
            yield prediction


class _CallersEndpoint:
    """The shared back end, but each paid call first waits for a connection and checks that it is still wanted."""

    def __init__(self, shared: SharedPipeline, wanted: Wanted) -> None:
        self._shared, self._wanted = shared, wanted
        self._backend = cast(WritingBackend, shared.pipeline.backend)

    def __getattr__(self, name: str) -> Any:
        return getattr(self._backend, name)

    def predict(self, requests: Iterable[Request]) -> Iterator[Prediction]:
        retrieved = list(requests)
        self._shared.models.release()
        try:
            predictions = list(map_in_order(self._ask, retrieved, self._shared.concurrency, len(retrieved)))
        finally:
            self._shared.models.acquire()
        yield from predictions

    def _ask(self, request: Request) -> Prediction:
        with self._shared.connections:
            _check(self._wanted)
            [prediction] = self._backend.predict([request])
        return prediction


def _check(wanted: Wanted) -> None:
    if not wanted():
        raise AbandonedError
