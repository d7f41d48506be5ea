"""Probabilities from pool sentences that the span model did not train on.

A pool may hold ten sentences, so each estimate starts from a prior that was set on development corpora.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from ende.data.types import Sentence
from ende.encoding.encoder import EncodedSentence
from ende.proposer.candidates import NO_ENTITY, Candidates
from ende.proposer.proposals import LEAST_PROBABILITY, Proposals, Query, survivors
from ende.proposer.softmax import sigmoid

# The prior of the weights of the EVIDENCE. The less a pool nests, the more a rival counts against a span.
_BIAS, _SLOPE, _SAME_END = 0.9, 0.9, -0.5
_RIVAL_SLOPE, _LEAST_NESTED_SHARE = 0.7, 0.02
_SPREAD = 0.5, 0.15, 0.4, 0.4


@dataclass(frozen=True)
class HeldOut:
    """Proposals and gold mentions of pool sentences, scored by a model that had not seen them."""

    sentence: np.ndarray  # [rows]: its position in the pool
    spans: np.ndarray  # [rows, 2]
    gold: np.ndarray  # [rows]: its class, or NO_ENTITY
    probability: np.ndarray  # [rows]: of being an entity; 0 for a mention that was not proposed
    type_logits: np.ndarray  # [rows, classes]
    vectors: np.ndarray  # [rows, width]

    def rows(self, chosen: np.ndarray) -> HeldOut:
        return HeldOut(**{name: column[chosen] for name, column in vars(self).items()})

    @property
    def proposals(self) -> Proposals:
        return Proposals(self.spans, self.probability, self.type_logits, self.vectors, np.zeros(len(self.gold), bool))

    def queries(
        self, pool: Sequence[Sentence], encode: Callable[[Sequence[Sentence]], list[EncodedSentence]]
    ) -> list[Query]:
        """Its rows, in order, as if their sentences were new."""
        positions = list(dict.fromkeys(self.sentence.tolist()))
        encoded = encode([pool[position] for position in positions])
        proposals = [self.proposals.rows(self.sentence == position) for position in positions]
        return list(map(Query, encoded, proposals, positions, strict=True))


def most_probable(
    log_likelihood: Callable[[np.ndarray], float], prior: Sequence[float], spread: Sequence[float]
) -> np.ndarray:
    """The weights at the peak of the posterior, under a Gaussian prior."""
    from scipy.optimize import minimize

    def cost(steps: np.ndarray) -> float:
        return steps @ steps / 2 - log_likelihood(prior + steps * spread)

    return prior + minimize(cost, np.zeros(len(prior)), method="L-BFGS-B").x * spread


def calibrate_entities(
    candidates: Candidates,
    sentences: np.ndarray,
    entity: np.ndarray,
    type_logits: Callable[[np.ndarray], np.ndarray],
    nested_share: float,
) -> tuple[np.ndarray, HeldOut]:
    """The weights of the evidence, from held-out logits for the pool's `sentences`. `type_logits` takes rows."""
    rows, evidence = map(np.concatenate, zip(*survivors(candidates, entity, nested_share > 0), strict=True))
    sign = np.where(candidates.gold[rows] == NO_ENTITY, -1, 1)
    rival = _RIVAL_SLOPE * np.log(nested_share + _LEAST_NESTED_SHARE)
    prior = _BIAS, _SLOPE, rival + _SAME_END, rival
    weights = most_probable(lambda weights: -np.logaddexp(0, -sign * (evidence @ weights)).sum(), prior, _SPREAD)

    probability = np.zeros(len(entity))
    probability[rows] = sigmoid(evidence @ weights)
    kept = np.flatnonzero((probability >= LEAST_PROBABILITY) | (candidates.gold != NO_ENTITY))
    return weights, HeldOut(
        sentences[candidates.owner[kept]],
        candidates.in_words(kept),
        candidates.gold[kept],
        probability[kept],
        type_logits(kept),
        candidates.vectors[kept],
    )
