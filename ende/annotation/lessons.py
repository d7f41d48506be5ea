"""From what the user has said so far to an extractor."""

import threading
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from ende.annotation.session import Session
from ende.building.build import build_index
from ende.building.migration import is_outdated
from ende.building.models import check_models
from ende.data.retyping import Retyping
from ende.data.types import Document
from ende.encoding.encoder import Encoder
from ende.extractor import Extractor
from ende.index import folder
from ende.index.contents import Index
from ende.index.tables import StoredSentences
from ende.pools import gather
from ende.rules.corrections import without_corrected
from ende.rules.stated import Stated
from ende.runtime.devices import pick_device
from ende.settings import BuildSettings, RunSettings
from ende.text.reading import Reader

_REMEMBERED_SENTENCES = 20_000  # about 400 MB


@dataclass(frozen=True)
class Lesson:
    """A snapshot of the session, so that a fit can go on while the user does."""

    documents: Mapping[str, Document]  # by key
    labels: Mapping[str, str]
    terms: Mapping[str, str | None]
    unchecked: Mapping[str, Sequence[str]]
    renamed: Mapping[str, str]
    forgotten: Sequence[str]
    withdrawn: Sequence[str]

    @classmethod
    def of(cls, session: Session) -> Lesson:
        notes = session.notes
        return cls(
            session.pool.documents,
            dict(notes.types),
            dict(notes.terms),
            {type: list(keys) for type, keys in notes.unchecked.items()},
            dict(notes.renamed),
            list(notes.forgotten),
            list(notes.withdrawn.values()),
        )

    def rules(self, inherited: Stated) -> Stated:
        """An earlier index's rules, with the user's latest word on each term."""
        inherited = inherited.retyped(Retyping(self.renamed))
        restated = {*self.terms, *self.forgotten}
        terms = [(term, type) for term, type in inherited.terms if term not in restated]
        never = [term for term in inherited.never if term not in restated]
        terms += [(term, type) for term, type in self.terms.items() if type is not None]
        never += [term for term, type in self.terms.items() if type is None]
        return Stated(terms, inherited.patterns, never)


class Trainer:
    """Builds from lessons, on top of what an earlier index knows. Each sentence is encoded once."""

    def __init__(self, settings: BuildSettings, device: str, earlier: Index | None) -> None:
        self._settings = settings
        pinned = earlier.manifest.revisions if earlier else None
        self._encoder = Encoder(settings, pick_device(device), _REMEMBERED_SENTENCES, pinned=pinned)
        self._quick = RunSettings.of(backend="spans", device=device)  # a judge would take longer than the user does
        self._lock = threading.RLock()  # a build seeds torch's one generator
        self._earlier = earlier
        self.first: Extractor | None = None  # guesses until the first fit is done
        if earlier and not is_outdated(earlier):
            check_models(earlier, self._encoder)
            self._encoder.remember(earlier.encoded())
            self.first = self._usable(earlier)

    def fit(self, lesson: Lesson) -> Extractor | None:
        """None while there is nothing to guess from."""
        return self._usable(self._build(lesson, list(lesson.documents.values()), self._inherited(lesson), draft=True))

    def fit_names(self, lesson: Lesson) -> Extractor | None:
        """From the types' names and the terms alone, which takes no time."""
        return self._usable(self._build(lesson, [], None, draft=True))

    def fit_since(self, lesson: Lesson, type: str) -> Extractor | None:
        """Only from sentences that were checked for this type: the others would teach that they hold none of it."""
        unchecked = set(lesson.unchecked[type])
        checked = [document for key, document in lesson.documents.items() if key not in unchecked]
        return self._usable(self._build(lesson, checked, None, draft=True))

    def save(self, lesson: Lesson, path: Path) -> None:
        """The index that `ende build-index` would make."""
        with self._lock, folder.reserved(path):
            index = self._build(lesson, list(lesson.documents.values()), self._inherited(lesson), draft=False)
            folder.save(index, path)

    def _inherited(self, lesson: Lesson) -> Index | None:
        """The earlier index, less what the user has withdrawn or changed since."""
        if not self._earlier:
            return None
        retyping = Retyping(lesson.renamed)
        reader = Reader(is_word=self._encoder.is_word)
        withdrawn = [reader.read_annotated(Document(text)) for text in lesson.withdrawn]
        kept = list(map(retyping.apply, without_corrected(list(self._earlier.pool), withdrawn)))
        return self._earlier.with_files({"pool.jsonl": StoredSentences.serialise(kept)}, labels={})

    def _usable(self, index: Index) -> Extractor | None:
        return Extractor(index, self._quick, self._encoder) if index.has_span_model or self._encoder.general else None

    def _build(self, lesson: Lesson, documents: Sequence[Document], earlier: Index | None, draft: bool) -> Index:
        run = self._quick if draft else RunSettings.of(device=self._quick.device)
        with self._lock:
            material = gather(documents, lesson.labels, None, self._settings, earlier, is_word=self._encoder.is_word)
            return build_index(replace(material, rules=lesson.rules(material.rules)), self._encoder, run, draft)
