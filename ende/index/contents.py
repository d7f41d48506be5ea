"""The parts of an index, each parsed from its file when first used."""

import hashlib
from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import cached_property
from itertools import islice
from typing import TYPE_CHECKING, Any

from safetensors import numpy as safetensors

from ende.encoding.encoder import EncodedSentence
from ende.encoding.general import GeneralModel
from ende.errors import EndeError
from ende.index.manifest import Manifest
from ende.index.tables import STATES, TAUGHT, Mentions, States, StoredSentences
from ende.proposer.candidates import Enumerator
from ende.proposer.classes import Classes
from ende.proposer.decision import Decision
from ende.proposer.names import TypeNames
from ende.proposer.non_words import NonWords
from ende.proposer.proposer import Proposer
from ende.runtime.graphs import Graph, open_graph
from ende.text.conventions import Conventions

if TYPE_CHECKING:
    from ende.index.search import Search


class Index:
    """The same whether its `files` were just built or lie in a folder."""

    def __init__(self, manifest: Manifest, files: Mapping[str, bytes], device: str = "cpu") -> None:
        self.manifest, self.files, self._device = manifest, files, device
        self._graphs: dict[str, Graph] = {}

    def __reduce__(self) -> tuple[Any, ...]:
        """Without what was opened from the files, which pickle cannot hold."""
        return Index, (self.manifest, self.files, self._device)

    def with_files(self, files: Mapping[str, bytes], **changes: Any) -> Index:
        digests = {name: hashlib.sha256(content).hexdigest() for name, content in files.items()}
        manifest = replace(self.manifest, files=self.manifest.files | digests, **changes)
        return Index(manifest, {**self.files, **files}, self._device)

    @cached_property
    def fingerprint(self) -> str:
        return self.manifest.fingerprint

    @property
    def has_examples(self) -> bool:
        """Whether its pool has any mention."""
        return bool(self.manifest.views)

    @property
    def has_span_model(self) -> bool:
        """If not, its types are found by their names."""
        return "spans.onnx" in self.manifest.files

    @property
    def is_student(self) -> bool:
        return TAUGHT in self.manifest.files

    @cached_property
    def classes(self) -> Classes:
        return Classes(list(self.manifest.labels), self.manifest.combinations, self.manifest.without_examples)

    @cached_property
    def decision(self) -> Decision:
        return self.table("decision", Decision) if self.has_span_model else Decision.from_prior()

    def names(self, general: GeneralModel | None) -> TypeNames | None:
        if "names.safetensors" in self.files:
            return self.table("names", TypeNames)
        return TypeNames.of(self.manifest.labels, general) if general else None

    def open_proposer(self, general: GeneralModel | None) -> Proposer:
        if not (self.has_span_model or general):
            raise EndeError(
                "Types without examples are found by the general model, which needs English and the default word "
                "model. Annotate a few sentences, or use --backend openai."
            )
        max_width, long_spans = self.manifest.max_width, self.manifest.long_spans
        enumerator = Enumerator(self.classes, max_width, general, self.names(general), long_spans)
        model = self.graph("spans") if self.has_span_model else None
        return Proposer(enumerator, model, self.manifest.nested, self.manifest.evidence_weights)

    @cached_property
    def pool(self) -> StoredSentences:
        return StoredSentences(self.files["pool.jsonl"])

    @cached_property
    def taught(self) -> StoredSentences:
        return StoredSentences(self.files.get(TAUGHT, b""))

    @cached_property
    def non_words(self) -> NonWords:
        return NonWords([self.pool, self.taught], self.manifest.without_examples)

    @cached_property
    def conventions(self) -> Conventions:
        return Conventions.parse(self.files["conventions.json"])

    @cached_property
    def mentions(self) -> Mentions:
        return self.table("mentions", Mentions)

    @cached_property
    def search(self) -> dict[str, Search]:
        from ende.index.search import Search  # a run that retrieves nothing need not wait for FAISS

        return {view: Search(self.files[f"{view}.faiss"], self._device) for view in self.manifest.views}

    def states(self) -> Iterator[States]:
        names = sorted(name.removesuffix(".safetensors") for name in self.files if name.startswith(STATES))
        return (self.table(name, States) for name in names)

    def encoded(self) -> Iterator[EncodedSentence]:
        """The pool as the frozen models saw it."""
        sentences = iter(self.pool)
        for part in self.states():
            yield from part.encoded(list(islice(sentences, len(part.vectors))))

    def table[T](self, name: str, kind: type[T]) -> T:
        return kind(**safetensors.load(self.files[f"{name}.safetensors"]))

    def graph(self, name: str) -> Graph:
        if name not in self._graphs:
            self._graphs[name] = open_graph(self.files[f"{name}.onnx"])
        return self._graphs[name]
