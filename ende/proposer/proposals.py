"""From a span model's logits to spans that can stand together, each with the probability that it is an entity."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from ende.analysis import Analysed
from ende.proposer.candidates import Candidates
from ende.runtime.batching import chunks
from ende.runtime.cores import in_parallel
from ende.runtime.graphs import Graph

LEAST_CHANCE = 0.02  # no span below this is proposed, whatever the threshold
_LEAST_LOGIT = -5.5
# What the chance of being an entity is a logistic function of. A rival is a likelier span around or inside this one.
EVIDENCE = "bias", "logit", "a rival with the same last word", "another rival"


@dataclass(frozen=True)
class Proposals:
    """One sentence's, the likeliest first. No two of them cross."""

    spans: np.ndarray  # [proposals, 2]: start and exclusive end, in words
    chance: np.ndarray  # [proposals]
    typing: np.ndarray  # [proposals, types]: logits


def sigmoid(logits: np.ndarray) -> np.ndarray:
    return np.exp(-np.logaddexp(0, -logits))


def log_softmax(logits: np.ndarray) -> np.ndarray:
    return logits - np.logaddexp.reduce(logits, axis=-1, keepdims=True)


def survivors(candidates: Candidates, entity: np.ndarray, nested: bool) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """For each sentence, the positions of the spans that no likelier one rules out, and their `EVIDENCE`."""
    for low, high in pairwise(candidates.bounds):
        likely = low + np.flatnonzero(entity[low:high] > _LEAST_LOGIT)
        kept: list[tuple[int, int]] = []
        positions, evidence = [], []
        for position in likely[np.argsort(-entity[likely], kind="stable")]:
            first, last = int(candidates.first[position]), int(candidates.last[position])
            rivals = [(a, b) for a, b in kept if a <= last and first <= b]
            if any(not nested or (a - first) * (b - last) > 0 for a, b in rivals):  # flat data, or a crossing
                continue
            kept.append((first, last))
            positions.append(position)
            evidence.append([1, entity[position], any(b == last for _, b in rivals), any(b != last for _, b in rivals)])
        yield np.array(positions, np.int64), np.array(evidence, np.float64).reshape(-1, len(EVIDENCE))


@dataclass(frozen=True)
class Proposer:
    model: Graph
    max_width: int
    nested: bool
    weights: Sequence[float]  # of the EVIDENCE

    def propose(self, sentences: Sequence[Analysed]) -> list[Proposals]:
        return [own for batch in in_parallel(self._propose, list(chunks(sentences, 16))) for own in batch]

    def _propose(self, batch: Sequence[Analysed]) -> list[Proposals]:
        candidates = Candidates.of(batch, self.max_width)
        entity, typing = self.model(*candidates.inputs)
        proposals = []
        for origin, (positions, evidence) in zip(
            candidates.origins, survivors(candidates, entity, self.nested), strict=True
        ):
            chance = sigmoid(evidence @ self.weights)
            order = np.argsort(-chance, kind="stable")[: np.count_nonzero(chance >= LEAST_CHANCE)]
            kept = positions[order]
            spans = np.stack([candidates.first[kept], candidates.last[kept] + 1], axis=1) - origin
            proposals.append(Proposals(spans, chance[order], typing[kept]))
        return proposals
