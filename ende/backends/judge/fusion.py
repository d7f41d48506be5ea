"""Joining the judge's opinion on a span's type to the span model's."""

from dataclasses import dataclass

import numpy as np

from ende.proposer.calibration import Decision, HeldOut
from ende.proposer.proposals import log_softmax

# Weights before the pool is seen: of the span model, the answer's likelihood, and the probe of the decoder's state.
_PRIOR, _SPREAD = [1.0, 0.6, 3.0], [0.2, 0.15, 1.0]
_FOLDS = 8
_CERTAIN = 0.98


def in_doubt(typing: np.ndarray) -> np.ndarray:
    """The spans whose type the span model leaves open. The judge is asked about these alone."""
    return log_softmax(typing).max(axis=1) < np.log(_CERTAIN)


@dataclass(frozen=True)
class Fusion(Decision):
    usual: np.ndarray  # [types]: the log-probability that the judge gives each answer whatever the span
    centre: np.ndarray  # [width]: of the decoder's states
    probe: np.ndarray  # [width, types]

    @classmethod
    def calibrate(cls, held_out: HeldOut, answers: np.ndarray, states: np.ndarray) -> "Fusion":
        mentions = held_out.gold >= 0
        usual = np.mean(
            [answers[held_out.gold == type_].mean(axis=0) for type_ in np.unique(held_out.gold[mentions])], axis=0
        )
        centre = states[mentions].mean(axis=0)
        directions, targets = _directions(states, centre), np.eye(answers.shape[1])[held_out.gold]

        def ridge(rows: np.ndarray) -> np.ndarray:
            seen = directions[rows]
            return seen.T @ np.linalg.solve(seen @ seen.T + np.eye(len(seen)), targets[rows])

        fold = np.unique(held_out.sentence, return_inverse=True)[1] % _FOLDS
        probed = np.zeros_like(answers)
        for left_out in np.unique(fold):
            probed[fold == left_out] = directions[fold == left_out] @ ridge(mentions & (fold != left_out))
        asked = in_doubt(held_out.typing)
        opinions = _stacked(held_out.typing, asked, (answers - usual)[asked], probed[asked])
        decision = Decision.fit(held_out, opinions, _PRIOR, _SPREAD)
        return cls(decision.weights, decision.threshold, usual, centre, ridge(mentions))

    def opinions(self, typing: np.ndarray, answers: np.ndarray, states: np.ndarray) -> np.ndarray:
        """`answers` and `states` are those of the spans `in_doubt`."""
        states, answers = states.reshape(-1, len(self.centre)), answers.reshape(-1, len(self.usual))
        return _stacked(typing, in_doubt(typing), answers - self.usual, _directions(states, self.centre) @ self.probe)


def _stacked(typing: np.ndarray, asked: np.ndarray, answers: np.ndarray, probed: np.ndarray) -> np.ndarray:
    opinions = np.zeros((*typing.shape, 3))
    opinions[:, :, 0], opinions[asked, :, 1], opinions[asked, :, 2] = typing, answers, probed
    return opinions


def _directions(states: np.ndarray, centre: np.ndarray) -> np.ndarray:
    return (states - centre) / (np.linalg.norm(states - centre, axis=1, keepdims=True) + 1e-6)
