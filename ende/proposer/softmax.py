"""From logits to probabilities, in numpy: a query should not wait for scipy's import."""

import numpy as np


def sigmoid(logits: np.ndarray) -> np.ndarray:
    return np.exp(-np.logaddexp(0, -logits))


def logit(probability: np.ndarray | float) -> np.ndarray:
    bounded = np.clip(probability, 1e-9, 1 - 1e-9)
    return np.log(bounded) - np.log1p(-bounded)


def log_softmax(logits: np.ndarray) -> np.ndarray:
    return logits - np.logaddexp.reduce(logits, axis=-1, keepdims=True)
