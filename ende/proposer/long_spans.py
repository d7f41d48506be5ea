"""Candidates for a pool's few long mentions, such as clauses. All spans of that width would be too many."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from ende.data.types import Sentence

_SPARE = 1.5  # times the pool's longest mention
_STOPS = ".!?…。！？"
_SENTENCE_EDGE = "edge"


@dataclass(frozen=True)
class LongSpans:
    """Those that begin and end as one of the pool's long mentions does: at the same mark, or with the same word."""

    beginnings: list[str] = field(default_factory=list)
    endings: list[str] = field(default_factory=list)
    widest: int = 0

    @classmethod
    def of(cls, pool: Sequence[Sentence], wider_than: int) -> LongSpans:
        mentions = [(s.tokens, e) for s in pool for e in s.entities if e.end - e.start > wider_than]
        return cls(
            sorted({_edge(tokens, entity.start, entity.start - 1) for tokens, entity in mentions}),
            sorted({_edge(tokens, entity.end - 1, entity.end) for tokens, entity in mentions}),
            int(_SPARE * max((entity.end - entity.start for _, entity in mentions), default=0)),
        )

    def spans(self, tokens: Sequence[str], wider_than: int) -> np.ndarray:
        """[2, spans]: starts and ends."""
        positions = range(len(tokens) if self.widest and len(tokens) > wider_than else 0)
        starts = [i for i in positions if not _edges(tokens, i, i - 1).isdisjoint(self.beginnings)]
        ends = [i + 1 for i in positions if not _edges(tokens, i, i + 1).isdisjoint(self.endings)]
        spans = [(start, end) for start in starts for end in ends if wider_than < end - start <= self.widest]
        return np.array(spans, np.int64).reshape(-1, 2).T


def _edge(tokens: Sequence[str], inner: int, outer: int) -> str:
    """What marks a span's edge best. `inner` and `outer` are the tokens on either side of it."""
    if not 0 <= outer < len(tokens) or tokens[min(inner, outer)] in _STOPS:
        return _SENTENCE_EDGE
    if not tokens[outer][:1].isalnum():
        return f"beside {tokens[outer]}"
    return f"with {tokens[inner].lower()}"


def _edges(tokens: Sequence[str], inner: int, outer: int) -> set[str]:
    """A pool's sentence may come back joined to its neighbour, after a full stop and its closing marks."""
    edges = {_edge(tokens, inner, outer), f"with {tokens[inner].lower()}"}
    left = min(inner, outer)
    if left >= 0 and not tokens[left][-1:].isalnum() and tokens[left] not in ",-/(":
        edges.add(_SENTENCE_EDGE)
    return edges
