"""The Python API. `pipeline.py` finds the entities, and `building/` makes the index."""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import nullcontext
from dataclasses import replace
from pathlib import Path
from typing import Any

from ende.building.build import build_index
from ende.building.migration import is_outdated, open_index
from ende.building.models import check_models
from ende.data.formats.in_memory import Text, as_documents, items_of
from ende.data.formats.options import Format, ReadOptions
from ende.data.formats.reading import AnyPath
from ende.data.retyping import Retyping
from ende.data.types import Document, Sentence, Span
from ende.encoding.encoder import Encoder
from ende.errors import EndeError
from ende.index import folder
from ende.index.contents import Index
from ende.pipeline import Pipeline
from ende.pools import LabelSource, PoolSource, gather, read_pool
from ende.prompting.render import Prompt
from ende.rules.lists import ListSource
from ende.rules.stated import PatternSource, Stated, TermSource
from ende.runtime.devices import pick_device
from ende.settings import DEFAULT_INDEX, BuildSettings, RunSettings, split_keywords

_AS_TEXTS = ReadOptions(empty="keep")  # all are labelled anew, whether read before or not
_BUILD_KEYWORDS = (
    "pool",
    "index",
    "labels",
    "unlabelled",
    "terms",
    "patterns",
    "never",
    "format",
    "add",
    "rename",
    "drop",
)


class Extractor:
    """Finds entities like those of a pool. Keyword settings are the command line's flags, with underscores."""

    def __init__(self, index: Index, settings: RunSettings, encoder: Encoder | None = None) -> None:
        self.index, self.settings = index, settings
        self.encoder = encoder or Encoder(
            index.manifest.settings, pick_device(settings.device), pinned=index.manifest.revisions
        )
        self.pipeline = Pipeline(index, settings, self.encoder)

    def __reduce__(self) -> tuple[Any, ...]:
        """The index travels with it, and the models are opened again where it arrives."""
        return Extractor, (self.index, self.settings)

    @classmethod
    def build(
        cls,
        pool: PoolSource = (),
        index: AnyPath | None = None,
        *,
        labels: LabelSource | None = None,
        unlabelled: PoolSource | None = None,
        terms: TermSource | None = None,
        patterns: PatternSource | None = None,
        never: ListSource | None = None,
        format: Format = None,
        add: bool = False,
        rename: Mapping[str, str] | None = None,
        drop: str | Collection[str] = (),
        **settings: Any,
    ) -> Extractor:
        """Learn from annotated files or documents, from the types that `labels` names, or from both.

        `terms` and `patterns`, by type, are always found, and what `never` lists is never reported.
        With `index` the result is saved there, and `add` keeps what that index holds.
        """
        given, run = split_keywords(settings, _BUILD_KEYWORDS)
        build, documents = BuildSettings(**given).resolved(), read_pool(pool, format)
        rules = Stated.read(terms, patterns, never)
        retyping = Retyping(rename or {}, [drop] if isinstance(drop, str) else drop)
        if add and not (index and folder.is_index(Path(index))):
            raise EndeError(f"{index}: there is no ende index to add to. Build one without --add first.")
        with folder.reserved(Path(index)) if index else nullcontext():
            earlier = folder.load(Path(index)) if index and add else None
            if earlier:
                build = earlier.manifest.settings.resolved()
                build.check_unchanged(given)
            encoder = Encoder(build, pick_device(run.device), pinned=earlier.manifest.revisions if earlier else None)
            material = gather(documents, labels, unlabelled, build, earlier, rules, encoder.is_word, retyping)
            usable = earlier if earlier and not is_outdated(earlier) else None
            if usable:
                check_models(usable, encoder)
                encoder.remember(usable.encoded())
            built = build_index(material, encoder, run, earlier=usable)
            if index:
                folder.save(built, Path(index))
        return cls(built, run, encoder)

    @classmethod
    def load(cls, index: AnyPath = DEFAULT_INDEX, **settings: Any) -> Extractor:
        run = RunSettings.of(**settings)
        extractor = cls(open_index(Path(index), run), run)
        check_models(extractor.index, extractor.encoder)
        return extractor

    def using(self, **settings: Any) -> Extractor:
        """The same index with other settings, such as another back end."""
        encoder = None if "device" in settings else self.encoder
        return Extractor(self.index, self.settings.changed(**settings), encoder)

    def extract(self, text: str) -> list[Span]:
        """The entities of a text of any length. A failure raises `EndeError`, and never looks like no entities."""
        [document] = self.extract_all([text])
        if document.status != "ok":
            raise EndeError(f"The back end's answer is {document.status}. {document.error or ''}".strip())
        return list(document.entities)

    def extract_all(self, documents: Iterable[Text]) -> Iterator[Document]:
        """One document for each, in order, with `entities` and a `status`. Much quicker than one by one.

        A data frame gives a record for each row.
        """
        if isinstance(documents, str):
            raise EndeError("extract_all takes a list of texts. For one text, call extract.")
        return self.pipeline.extract_all(as_documents(items_of(documents), _AS_TEXTS))

    def prompts(self, text: Text) -> list[Prompt]:
        """What the back end would put to its model, sentence by sentence."""
        [document] = as_documents([text], _AS_TEXTS)
        sentences = self.split(replace(document, entities=()))
        return [prompt for prompts in self.pipeline.prompts(sentences) for prompt in prompts]

    def split(self, document: Document) -> list[Sentence]:
        return self.pipeline.segment(document)

    @property
    def fingerprint(self) -> str:
        return self.index.fingerprint

    @property
    def counts(self) -> Counter[str]:
        """The back end's running totals, such as tokens spent."""
        return self.pipeline.counts
