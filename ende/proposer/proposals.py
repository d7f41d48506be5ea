"""Spans that can stand together, each with the probability that it is an entity."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, fields
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from ende.data.types import crosses
from ende.encoding.encoder import EncodedSentence
from ende.proposer.candidates import Candidates

LEAST_PROBABILITY = 0.02  # no span below this is proposed, whatever the threshold
_LEAST_LOGIT = -5.5
# The inputs of the logistic function that gives a span's probability. A rival is a likelier span around or inside it.
EVIDENCE = "bias", "logit", "a rival with the same last word", "another rival"


@dataclass(frozen=True)
class Proposals:
    """One sentence's, the likeliest first. No two of them cross."""

    spans: np.ndarray  # [proposals, 2]: start and exclusive end, in words
    probability: np.ndarray  # [proposals]: of being an entity
    type_logits: np.ndarray  # [proposals, classes]: the span model's, and then each later stage's
    vectors: np.ndarray  # [proposals, width]: the general model's unit vectors; without one, no columns
    by_name: np.ndarray  # [proposals]: whether it is proposed for the types that have no example

    def __len__(self) -> int:
        return len(self.spans)

    @property
    def has_vectors(self) -> bool:
        """Whether the general model has seen them."""
        return self.vectors.shape[1] > 0

    def rows(self, chosen: np.ndarray | list[int]) -> Proposals:
        return Proposals(**{name: column[chosen] for name, column in vars(self).items()})

    @classmethod
    def none(cls) -> Proposals:
        return cls(np.zeros((0, 2), np.int64), np.zeros(0), np.zeros((0, 0)), np.zeros((0, 0)), np.zeros(0, bool))

    @classmethod
    def joined(cls, parts: Sequence[Proposals]) -> Proposals:
        return cls(*(np.concatenate([getattr(part, column.name) for part in parts]) for column in fields(cls)))


class Query(NamedTuple):
    """A sentence on its way through the later stages."""

    encoded: EncodedSentence
    proposals: Proposals
    position: int = -1  # in the pool, if it is a pool sentence: it is not its own demonstration
    error: str | None = None  # why a stage could not do its work


def compatible(spans: Sequence[Sequence[int]], nested: bool) -> Iterator[tuple[int, list[Sequence[int]]]]:
    """Of `spans`, the likeliest first: the position of each that no earlier one rules out, and its rivals."""
    kept: list[Sequence[int]] = []
    for position, span in enumerate(spans):
        start, end = span
        rivals = [other for other in kept if other[0] < end and start < other[1]]
        if rivals and (not nested or any(rival == span or crosses(start, end, *rival) for rival in rivals)):
            continue
        kept.append(span)
        yield position, rivals


def survivors(candidates: Candidates, entity: np.ndarray, nested: bool) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """For each sentence, the rows of the spans that no likelier one rules out, and their `EVIDENCE`."""
    for low, high in pairwise(candidates.bounds):
        likely = low + np.flatnonzero(entity[low:high] > _LEAST_LOGIT)
        likely = likely[np.argsort(-entity[likely], kind="stable")]
        spans = np.stack([candidates.start[likely], candidates.end[likely]], axis=1).tolist()
        rows, evidence = [], []
        for position, rivals in compatible(spans, nested):
            same_end = [rival[1] == spans[position][1] for rival in rivals]
            rows.append(likely[position])
            evidence.append([1, entity[likely[position]], any(same_end), not all(same_end)])
        yield np.array(rows, np.int64), np.array(evidence, np.float64).reshape(-1, len(EVIDENCE))
