"""An index at work: from sentences to their proposed spans and their demonstrations."""

from collections.abc import Mapping, Sequence

from ende.analysis import Analyser
from ende.data.types import Sentence
from ende.index.contents import Index
from ende.proposer.proposals import Proposer
from ende.retriever.base import Demonstration, Query, Selector
from ende.retriever.selection import CoveringSelector
from ende.retriever.simple import Bm25Selector, RandomSelector, SemanticSelector

SELECTORS = {"ende": CoveringSelector, "semantic": SemanticSelector, "bm25": Bm25Selector, "random": RandomSelector}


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
