"""An index at work: from sentences to their proposed spans and their demonstrations."""

from collections.abc import Callable, Mapping, Sequence

import numpy as np
from onnxruntime.capi.onnxruntime_pybind11_state import Fail, InvalidArgument

from ende.analysis import Analyser
from ende.data.types import Sentence
from ende.errors import EndeError
from ende.index.contents import Index
from ende.proposer.proposals import Proposer
from ende.retriever.base import Demonstration, Query, Selector
from ende.retriever.inputs import Mention, embed_mentions, embed_sentences
from ende.retriever.selection import CoveringSelector
from ende.retriever.simple import Bm25Selector, RandomSelector, SemanticSelector
from ende.runtime.graphs import Graph

_SAME_MODEL = 0.95  # a cosine, with room for another machine's rounding
SELECTORS = {"ende": CoveringSelector, "semantic": SemanticSelector, "bm25": Bm25Selector, "random": RandomSelector}


def check_models(index: Index, analyser: Analyser) -> None:
    """A model can change under its name. Then a pool sentence no longer gives the vectors that were stored for it."""
    position = int(index.mentions.sentence[0])
    [item] = analyser.analyse([index.pool[position]])
    entity, settings = item.sentence.entities[0], index.manifest.settings

    def changed(view: str, row: int, embed: Callable[[Graph], np.ndarray]) -> bool:
        try:
            return (embed(index.graph(view)) @ index.search[view].vectors(np.array([row])).T).item() < _SAME_MODEL
        except (Fail, InvalidArgument):  # another width
            return True

    for model, differs in (
        (
            settings.word_model,
            changed("label", 0, lambda g: embed_mentions(g, [Mention(item, entity.start, entity.end)])),
        ),
        (settings.sentence_model, changed("semantic", position, lambda g: embed_sentences("semantic", g, [item]))),
    ):
        if differs:
            raise EndeError(f"{model} is not the model that this index was built with. Restore it, or build again.")


class PoolRetriever:
    def __init__(self, index: Index, analyser: Analyser, selector: Selector) -> None:
        self.index, self.analyser, self._selector = index, analyser, selector
        manifest = index.manifest
        self._proposer = Proposer(index.graph("spans"), manifest.max_width, manifest.nested, manifest.evidence_weights)

    @property
    def labels(self) -> Mapping[str, str]:
        return self.index.manifest.labels

    def queries(self, sentences: Sequence[Sentence]) -> list[Query]:
        analysed = self.analyser.analyse(sentences)
        return [Query(*pair) for pair in zip(analysed, self._proposer.propose(analysed), strict=True)]

    def demonstrations(self, queries: Sequence[Query], k: int) -> list[list[Demonstration]]:
        if not (queries and k):
            return [[] for _ in queries]
        chosen = self._selector.choose(queries, k)
        return [[Demonstration(self.index.pool[i], scores) for i, scores in choices] for choices in chosen]

    def retrieve(self, sentences: Sequence[Sentence], k: int) -> list[list[Demonstration]]:
        return self.demonstrations(self.queries(sentences), k) if k else [[] for _ in sentences]
