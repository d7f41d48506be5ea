"""A session and its learner, as the page sees them."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, replace
from itertools import islice
from pathlib import Path
from typing import Any

from ende.annotation.cards import Card, key_of
from ende.annotation.learner import Learner
from ende.annotation.lessons import Lesson, Trainer
from ende.annotation.progress import progress
from ende.annotation.review import Doubt
from ende.annotation.session import Session, revision_of
from ende.data.formats import to_record
from ende.data.types import Document

Record = dict[str, Any]

_LISTED = 50  # sentences in each of the page's lists


class Workbench:
    def __init__(self, session: Session, trainer: Trainer, cards: Iterator[Card], index: Path) -> None:
        self.index = index
        self._session, self._trainer = session, trainer
        self._learner = Learner(trainer, cards)
        self._lock = threading.RLock()
        self._current: Card | None = None  # stays until it is done, so that a reload shows it again
        self._saved: Lesson | None = None
        self._teach()

    def __enter__(self) -> Workbench:
        self._learner.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._learner.stop()

    @contextmanager
    def changing(self) -> Iterator[Session]:
        with self._lock:
            self._session.refresh()
            try:
                yield self._session
            finally:
                self._teach()

    def next_card(self) -> Record | None:
        with self._lock:
            if self._current is None or self._current.key in self._done:
                self._current = self._learner.next_card()
            if self._current is None:
                return None
            document = self._current.document
            record = to_record(replace(document, annotated=True, status=None, error=None))
            guess = record["entities"] if document.status == "ok" else None
            return self._in_context(self._current.key, record) | {"guess": guess, "failure": document.error}

    def earlier_card(self, key: str | None, position: int | None) -> Record | None:
        """An accepted sentence, by its key or its place in the pool, with the entities that a new type may add."""
        with self._lock:
            documents = self._session.pool.documents
            keys = list(documents)
            if position is not None and 0 <= position < len(keys):
                key = keys[position]
            if key is None or key not in documents:
                return None
            document = documents[key]
            added = [doubt.entity for doubt in self._doubts() if doubt.key == key]
            record = to_record(replace(document, entities=(*document.entities, *added)))
            return self._in_context(key, record) | {"revision": revision_of(document), "position": keys.index(key)}

    def state(self, search: str = "") -> Record:
        with self._lock:
            if self._session.refresh():
                self._teach()
            notes, documents, counts = self._session.notes, self._session.pool.documents, self._session.counts()
            return {
                "pool": str(self._session.pool.path.resolve()),
                "accepted": len(documents),
                "skipped": len(notes.skipped),
                "exhausted": self._learner.is_exhausted,
                "learning": asdict(self._learner.status),
                "score": asdict(progress(notes.guesses, documents)),
                "types": [
                    {"name": name, "description": text, "count": counts[name]} for name, text in notes.types.items()
                ],
                "renamed": dict(notes.renamed),
                "terms": [{"term": term, "type": type} for term, type in notes.terms.items()],
                "review": self._review(documents),
                "history": _history(documents, search),
            }

    @property
    def has_news(self) -> bool:
        """Whether the user has said anything that the saved index may lack."""
        lesson = self._lesson
        said = lesson.documents, lesson.terms, lesson.withdrawn, lesson.forgotten, lesson.renamed
        return lesson != self._saved and any(said)

    def save_index(self) -> None:
        lesson = self._lesson
        self._trainer.save(lesson, self.index)
        self._saved = lesson

    def _teach(self) -> None:
        self._lesson, self._done = Lesson.of(self._session), self._session.done()
        self._learner.teach(self._lesson, self._done)

    def _in_context(self, key: str, record: Record) -> Record:
        card = self._learner.context_of(key)
        return {"key": key, "record": record, "before": card and card.before, "after": card and card.after}

    def _doubts(self) -> list[Doubt]:
        """Without those that the user has settled since the learner found them."""
        documents = self._session.pool.documents
        unchecked = {type: set(keys) & documents.keys() for type, keys in self._session.notes.unchecked.items()}
        return [
            Doubt(key, entity)
            for key, entity in self._learner.doubts
            if key in unchecked.get(entity.type, ())
            and not any(other == entity or other.crosses(entity) for other in documents[key].entities)
        ]

    def _review(self, documents: dict[str, Document]) -> list[Record]:
        rows: dict[str, Record] = {}
        for key, entity in self._doubts():
            text = documents[key].text
            rows.setdefault(
                key, {"key": key, "text": text, "type": entity.type, "mention": text[entity.start : entity.end]}
            )
        return list(rows.values())[:_LISTED]


def _history(documents: dict[str, Document], search: str) -> list[Record]:
    """The latest sentences that hold every word of `search`, in their text or among their types."""
    words = search.casefold().split()

    def matches(document: Document) -> bool:
        searched = " ".join([document.text, *(entity.type for entity in document.entities)]).casefold()
        return all(word in searched for word in words)

    found = islice(filter(matches, reversed(documents.values())), _LISTED)
    return [to_record(Document(each.text, each.entities)) | {"key": key_of(each.text)} for each in found]
