"""Joining the judge's verdict on a span's type to what the earlier stages say."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ende.judge.doubt import in_doubt
from ende.proposer.calibration import HeldOut
from ende.proposer.candidates import NO_ENTITY
from ende.proposer.classes import Classes
from ende.proposer.decision import Decision, best_threshold, fit_weights

# The weights, before the pool is seen, of the earlier stages, the answer's likelihood, and the probe of the decoder's
# state. Beside the general model the judge has less to add.
_PRIOR, _SPREAD = [1.0, 0.6, 3.0], [0.2, 0.15, 1.0]
_PRIOR_BESIDE_GENERAL, _SPREAD_BESIDE_GENERAL = [0.82, 0.18, 1.6], [0.1, 0.06, 0.5]
_FOLDS = 8


class Verdict(NamedTuple):
    answers: np.ndarray  # [spans, classes]: log-probabilities
    states: np.ndarray  # [spans, width]: the decoder's, just before the answer


@dataclass(frozen=True)
class Fusion:
    weights: np.ndarray  # [3]
    threshold: np.ndarray  # [1]
    answer_bias: np.ndarray  # [classes]: the log-probability that the judge gives each answer whatever the span
    centre: np.ndarray  # [width]: of the decoder's states
    probe: np.ndarray  # [width, classes]: a ridge regression from those states

    @classmethod
    def from_prior(cls, classes: Classes) -> Fusion:
        """For an index without examples: there is nothing to fit a probe to."""
        weights, threshold = np.array(_PRIOR_BESIDE_GENERAL), Decision.from_prior().threshold
        return cls(weights, threshold, np.zeros(len(classes)), np.zeros(0), np.zeros((0, len(classes))))

    @classmethod
    def calibrate(cls, held_out: HeldOut, verdict: Verdict, classes: Classes) -> Fusion:
        is_mention = held_out.gold != NO_ENTITY
        answer_bias = _answer_bias(held_out.gold, verdict.answers) * ~classes.is_named_only
        centre = verdict.states[is_mention].mean(axis=0)
        directions = _directions(verdict.states, centre)
        targets = np.eye(len(classes))[held_out.gold]

        # The probe's weight is judged on sentences that it was not fitted to.
        fold = np.unique(held_out.sentence, return_inverse=True)[1] % _FOLDS
        probed = np.zeros_like(verdict.answers)
        for left_out in np.unique(fold):
            seen = is_mention & (fold != left_out)
            probed[fold == left_out] = directions[fold == left_out] @ _ridge(directions[seen], targets[seen])

        logits = np.stack([held_out.type_logits, verdict.answers - answer_bias, probed], axis=2)
        asked = in_doubt(held_out.proposals)
        prior = (_PRIOR_BESIDE_GENERAL, _SPREAD_BESIDE_GENERAL) if held_out.proposals.has_vectors else (_PRIOR, _SPREAD)
        weights = fit_weights(held_out.rows(asked), logits[asked], *prior)
        threshold = best_threshold(held_out, np.where(asked[:, None], logits @ weights, held_out.type_logits))
        return cls(weights, threshold, answer_bias, centre, _ridge(directions[is_mention], targets[is_mention]))

    def type_logits(self, earlier: np.ndarray, verdict: Verdict) -> np.ndarray:
        """[spans, classes], for the spans that the judge was asked about."""
        of_earlier, of_answers, of_probe = self.weights
        logits = of_earlier * earlier + of_answers * (verdict.answers - self.answer_bias)
        return logits + of_probe * _directions(verdict.states, self.centre) @ self.probe if len(self.probe) else logits


def _answer_bias(gold: np.ndarray, answers: np.ndarray) -> np.ndarray:
    """The mean answer, with each class of mention counted alike."""
    present = np.unique(gold[gold != NO_ENTITY])
    return np.mean([answers[gold == class_].mean(axis=0) for class_ in present], axis=0)


def _ridge(inputs: np.ndarray, targets: np.ndarray) -> np.ndarray:
    return inputs.T @ np.linalg.solve(inputs @ inputs.T + np.eye(len(inputs)), targets)


def _directions(states: np.ndarray, centre: np.ndarray) -> np.ndarray:
    return (states - centre) / (np.linalg.norm(states - centre, axis=1, keepdims=True) + 1e-6)
