"""What the evaluator asks of a few-shot method, and the one way from documents to sentences and back."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Protocol, get_args

from ende.data.types import Document, Sentence, Span, Status, in_reading_order


class Predictor(Protocol):
    def extract_all(self, documents: Iterable[Document]) -> Iterator[Document]:
        """One document for each, in order, with predicted `entities` and a `status`. Gold entities are not read."""


class Method(Protocol):
    def fit(self, support: Sequence[Document], seed: int) -> Predictor:
        """`support` is all the labelled data that the predictor may have seen of this corpus."""


@dataclass(frozen=True)
class Prediction:
    """One sentence's result. `entities` count characters of the sentence's text."""

    entities: tuple[Span, ...] = ()
    status: Status = "ok"
    error: str | None = None  # why the status is not ok


def predict_documents(
    documents: Iterable[Document],
    split: Callable[[Document], list[Sentence]],
    predict: Callable[[Iterable[Sentence]], Iterator[Prediction]],
) -> Iterator[Document]:
    """Stream `documents` through a sentence-level `predict`, which may read ahead but answers in order."""
    waiting: deque[tuple[Document, list[Sentence]]] = deque()

    def sentences() -> Iterator[Sentence]:
        for document in documents:
            parts = split(replace(document, entities=()))
            waiting.append((document, parts))
            yield from parts

    answers: list[Prediction] = []

    def finished() -> Iterator[Document]:
        while waiting and len(waiting[0][1]) <= len(answers):
            document, parts = waiting.popleft()
            yield _assemble(document, parts, answers[: len(parts)])
            del answers[: len(parts)]

    for answer in predict(sentences()):
        answers.append(answer)
        yield from finished()
    yield from finished()


def _assemble(document: Document, sentences: Sequence[Sentence], answers: Sequence[Prediction]) -> Document:
    entities = in_reading_order(
        entity.shifted(sentence.start)
        for sentence, answer in zip(sentences, answers, strict=True)
        for entity in answer.entities
    )
    worst = max(answers, key=lambda answer: get_args(Status).index(answer.status), default=Prediction())
    return replace(document, entities=entities, annotated=True, status=worst.status, error=worst.error)
