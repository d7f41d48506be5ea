"""How several scorers' logits for a span's type are weighed, and which spans are reported."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ende.data.types import Span
from ende.proposer.calibration import HeldOut, most_probable
from ende.proposer.candidates import NO_ENTITY
from ende.proposer.classes import Classes
from ende.proposer.names import TypeNames
from ende.proposer.proposals import Proposals
from ende.proposer.softmax import log_softmax

# Each scorer's weight before a pool is seen, and the spread of that prior.
SCORERS = {"span model": (0.5, 0.12), "name": (0.38, 0.08), "narrowness of the name": (0.12, 0.06), "vote": (2.0, 0.5)}
_SPAN_MODEL_ALONE = 1.0, 0.2  # without the general model
_NAME_ALONE = np.array([0, 0.7, 0.7, 0])  # the weights for a type that has no example
_IMPOSSIBLE = -1e4

_PRIOR_F1, _PRIOR_MENTIONS = 0.5, 20
# With true probabilities, a span raises F1 exactly when its probability exceeds half of that F1. A little less
# than half did better on the development corpora.
_THRESHOLD_SHARE = 0.45


def scorer_logits(proposals: Proposals, votes: np.ndarray, classes: Classes, names: TypeNames | None) -> np.ndarray:
    """[proposals, classes, scorers], in the order of `SCORERS`."""
    if not names:
        return proposals.type_logits[:, :, None]
    by_name = classes.from_types(names.logits(proposals.vectors))
    narrowness = np.broadcast_to(classes.from_types(-names.generality), by_name.shape)
    return np.stack([proposals.type_logits, by_name, narrowness, votes], axis=2)


@dataclass(frozen=True)
class Decision:
    weights: np.ndarray  # [scorers]
    threshold: np.ndarray  # [1]

    @classmethod
    def from_prior(cls) -> Decision:
        """For an index without examples."""
        return cls(np.array([weight for weight, _ in SCORERS.values()]), np.array([_PRIOR_F1 * _THRESHOLD_SHARE]))

    @classmethod
    def fit(cls, held_out: HeldOut, logits: np.ndarray, classes: Classes) -> Decision:
        """From the `scorer_logits` of held-out spans."""
        prior, spread = zip(*(SCORERS.values() if logits.shape[2] > 1 else [_SPAN_MODEL_ALONE]), strict=True)
        ruled_out = np.where(classes.is_named_only, _IMPOSSIBLE, 0)
        weights = fit_weights(held_out, logits, prior, spread, ruled_out)
        return cls(weights, best_threshold(held_out, logits @ weights + ruled_out))

    def type_logits(self, proposals: Proposals, logits: np.ndarray, classes: Classes) -> np.ndarray:
        """[proposals, classes]. Each proposal is for the types that have examples, or for those that have none."""
        weighed = logits @ self.weights
        if proposals.by_name.any():
            weighed[proposals.by_name] = logits[proposals.by_name] @ _NAME_ALONE
        return np.where(proposals.by_name[:, None] == classes.is_named_only, weighed, _IMPOSSIBLE)


def fit_weights(
    held_out: HeldOut,
    logits: np.ndarray,
    prior: Sequence[float],
    spread: Sequence[float],
    offsets: np.ndarray | int = 0,
) -> np.ndarray:
    """The weights of `logits` [rows, classes, scorers] that best tell the held-out mentions' classes."""
    mentions = _with_other_examples(held_out)
    own, right = logits[mentions], (np.arange(len(mentions)), held_out.gold[mentions])
    return most_probable(lambda weights: log_softmax(own @ weights + offsets)[right].sum(), prior, spread)


def _with_other_examples(held_out: HeldOut) -> np.ndarray:
    """The mentions whose class another sentence has too. The others would say that examples are of no use."""
    mentions = np.flatnonzero(held_out.gold != NO_ENTITY)
    gold = held_out.gold[mentions]
    holders = np.unique(np.stack([gold, held_out.sentence[mentions]]), axis=1)[0]
    return mentions[np.bincount(holders)[gold] > 1]


def best_threshold(held_out: HeldOut, type_logits: np.ndarray) -> np.ndarray:
    log_probabilities = log_softmax(type_logits)
    scores = held_out.probability * np.exp(log_probabilities.max(axis=1))
    right = (log_probabilities.argmax(axis=1) == held_out.gold)[np.argsort(-scores)]
    mentions = np.count_nonzero(held_out.gold != NO_ENTITY)
    f1_at_each_cut = 2 * right.cumsum() / (np.arange(1, len(right) + 1) + mentions)
    expected = (f1_at_each_cut.max(initial=0) * mentions + _PRIOR_F1 * _PRIOR_MENTIONS) / (mentions + _PRIOR_MENTIONS)
    return np.array([expected * _THRESHOLD_SHARE])


def entities(proposals: Proposals, classes: Classes) -> list[Span]:
    """Each proposal with the types of its likeliest class. A score is the probability that span and type are right."""
    return _scored(proposals, classes, classes.membership[proposals.type_logits.argmax(axis=1)] > 0, least=0)


def readings(proposals: Proposals, classes: Classes, least: float) -> list[Span]:
    """Each proposal with every type that scores at `least` this much."""
    return _scored(proposals, classes, np.ones((len(proposals), len(classes.types)), bool), least)


def _scored(proposals: Proposals, classes: Classes, wanted: np.ndarray, least: float) -> list[Span]:
    probabilities = np.exp(log_softmax(proposals.type_logits))
    scores = proposals.probability[:, None] * (probabilities @ classes.membership)
    rows, types = np.nonzero(wanted & (scores >= least))
    return [
        Span(start, end, classes.types[type_], score=round(score, 4))
        for (start, end), type_, score in zip(
            proposals.spans[rows].tolist(), types.tolist(), scores[rows, types].tolist(), strict=True
        )
    ]
