"""The Python API."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import nullcontext
from dataclasses import dataclass, fields, replace
from functools import cached_property
from pathlib import Path
from typing import Any

from ende.analysis import Analyser, shared_analyser
from ende.backends.base import Backend, Prompt
from ende.backends.choice import open_backend
from ende.backends.settings import RunSettings
from ende.backends.t5 import T5Backend
from ende.data.types import Document, Sentence, Span
from ende.errors import EndeError
from ende.index import folder
from ende.index.contents import Index
from ende.index.tables import pack
from ende.method import predict_documents
from ende.pools import AnyPath, LabelSource, PoolSource, gather, read_pool, sentences_of
from ende.retriever.pool import SELECTORS, PoolRetriever, check_models
from ende.runtime.devices import pick_device
from ende.settings import DEFAULT_INDEX, BuildSettings


class Extractor:
    """Finds entities like those of a pool. Keyword settings are the command line's flags, with underscores."""

    def __init__(self, index: Index, settings: RunSettings, analyser: Analyser | None = None) -> None:
        self.index, self.settings = index, settings
        self.analyser = analyser or Analyser(index.manifest.settings, pick_device(settings.device))

    @classmethod
    def build(
        cls,
        pool: PoolSource,
        index: AnyPath | None = None,
        *,
        labels: LabelSource | None = None,
        unlabelled: PoolSource | None = None,
        format: str | None = None,
        add: bool = False,
        analysers: Callable[[BuildSettings, str], Analyser] = Analyser,
        **settings: Any,
    ) -> "Extractor":
        """Train on annotated files or documents. With `index` the result is saved there, and `add` keeps its pool."""
        chosen = {field.name: settings.pop(field.name) for field in fields(BuildSettings) if field.name in settings}
        run, documents = RunSettings(**settings), read_pool(pool, format)
        build, device = BuildSettings(**chosen).resolved(), pick_device(run.device)
        if add and not (index and folder.is_index(Path(index))):
            raise EndeError(f"{index}: there is no ende index to add to. Build one without --add first.")
        with folder.reserved(Path(index)) if index else nullcontext():
            earlier = folder.load(Path(index)) if index and add else None
            if earlier:
                build = earlier.manifest.settings.kept_by(BuildSettings(**chosen))
            material = gather(documents, labels, unlabelled, build, earlier)
            analyser = analysers(build, device)
            analyser.check_script(material.pool)
            if earlier:
                check_models(earlier, analyser)
                analyser.remember(earlier.analysed())
            from ende.building import train_index  # only a build waits for torch

            extractor = cls(train_index(material, analyser, build, device), run, analyser)
            if index:
                extractor._save(Path(index))
        return extractor

    @classmethod
    def load(cls, index: AnyPath = DEFAULT_INDEX, **settings: Any) -> "Extractor":
        run = RunSettings(**settings)
        extractor = cls(folder.load(Path(index), pick_device(run.device)), run)
        check_models(extractor.index, extractor.analyser)
        return extractor

    def using(self, **settings: Any) -> "Extractor":
        """The same index with other settings, such as another back end."""
        return Extractor(
            self.index, replace(self.settings, **settings), None if "device" in settings else self.analyser
        )

    def extract(self, text: str) -> list[Span]:
        """The entities of a text of any length. A failure raises `EndeError`, and never looks like no entities."""
        [document] = self.extract_all([text])
        if document.status != "ok":
            raise EndeError(f"The back end's answer is {document.status}. {document.error or ''}".strip())
        return list(document.entities)

    def extract_all(self, documents: Iterable[str | Document]) -> Iterator[Document]:
        """One document for each, in order, with `entities` and a `status`. Much quicker than one by one."""
        if isinstance(documents, str):
            raise EndeError("extract_all takes a list of texts. For one text, call extract.")
        return predict_documents(map(_as_document, documents), self.split, self.backend.predict)

    def prompts(self, text: str | Document) -> list[Prompt]:
        """What the back end would put to its model, sentence by sentence."""
        sentences = self.split(replace(_as_document(text), entities=()))
        return [prompt for prompts in self.backend.prompts(sentences) for prompt in prompts]

    def split(self, document: Document) -> list[Sentence]:
        return sentences_of(document, self.index.manifest.settings, self.index.manifest.split_hyphens)

    @property
    def fingerprint(self) -> str:
        return self.index.fingerprint

    @property
    def counts(self) -> Counter[str]:
        """The back end's running totals, such as tokens spent."""
        return self.backend.counts

    @cached_property
    def retriever(self) -> PoolRetriever:
        return PoolRetriever(self.index, self.analyser, SELECTORS[self.settings.retriever](self.index))

    @cached_property
    def backend(self) -> Backend:
        return open_backend(self.retriever, self.settings)

    def _save(self, path: Path) -> None:
        if self.settings.backend == "t5" and isinstance(judge := self.backend, T5Backend):
            self.index = self.index.with_files({"judge.safetensors": pack(judge.fusion)}, judge=judge.identity)
        folder.save(self.index, path)


def _as_document(item: str | Document) -> Document:
    if not isinstance(item, str | Document):
        raise EndeError(f"Expected a text or a Document, and got {type(item).__name__}.")
    return Document(item, annotated=False) if isinstance(item, str) else item


@dataclass(frozen=True)
class EndeMethod:
    """EnDe as the evaluator sees any method."""

    build: BuildSettings
    run: RunSettings
    labels: LabelSource | None = None
    unlabelled: PoolSource | None = None

    def fit(self, support: Sequence[Document], seed: int) -> Extractor:
        settings = vars(replace(self.build, seed=seed)) | vars(self.run)
        return Extractor.build(
            support, labels=self.labels, unlabelled=self.unlabelled, analysers=shared_analyser, **settings
        )
