"""The retrievers that EnDe's is measured against."""

from collections.abc import Sequence
from typing import ClassVar
from zlib import crc32

import numpy as np

from ende.data.types import Sentence
from ende.index.contents import Index
from ende.proposer.proposals import Query
from ende.retriever.base import Choice, Needs


def _best(name: str, scores: np.ndarray, query: Query, k: int) -> list[Choice]:
    ranked = np.argsort(-scores, kind="stable")[: k + 1].tolist()
    return [Choice(i, {name: float(scores[i])}) for i in ranked if i != query.position][:k]


class RandomSelector:
    needs: ClassVar[Needs] = "tokens"

    def __init__(self, index: Index) -> None:
        self._size, self._seed = len(index.pool), index.manifest.settings.seed

    def choose(self, queries: Sequence[Query], k: int) -> list[list[Choice]]:
        # Seeded by the text, so that a sentence's result does not depend on its neighbours.
        seeds = ([self._seed, crc32(query.encoded.sentence.text.encode())] for query in queries)
        draws = (np.random.default_rng(seed).random(self._size) for seed in seeds)
        return [_best("random", scores, query, k) for scores, query in zip(draws, queries, strict=True)]


class Bm25Selector:
    needs: ClassVar[Needs] = "tokens"

    def __init__(self, index: Index) -> None:
        import bm25s

        self._bm25 = bm25s.BM25()
        self._bm25.index([self._terms(sentence) for sentence in index.pool], show_progress=False)

    def choose(self, queries: Sequence[Query], k: int) -> list[list[Choice]]:
        return [_best("bm25", self._bm25.get_scores(self._terms(q.encoded.sentence)), q, k) for q in queries]

    @staticmethod
    def _terms(sentence: Sentence) -> list[str]:
        return [token.lower() for token in sentence.tokens]


class SemanticSelector:
    """Nearest neighbours by the frozen sentence model."""

    needs: ClassVar[Needs] = "vector"

    def __init__(self, index: Index) -> None:
        self._vectors = np.concatenate([part.vectors for part in index.states()])

    def choose(self, queries: Sequence[Query], k: int) -> list[list[Choice]]:
        return [_best("semantic", self._vectors @ query.encoded.vector, query, k) for query in queries]
