"""Word states and sentence vectors from a frozen model."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from ende.data.types import Sentence
from ende.runtime.batching import by_length, padded
from ende.runtime.hub import load_frozen

WORD_MODEL, SENTENCE_MODEL = "ende.runtime.pretrained:word_model", "ende.runtime.pretrained:sentence_model"
BATCH_PIECES = {"cpu": 384, "cuda": 16384}  # on a CPU, small batches stay in its cache and pad little


@dataclass(frozen=True)
class Encoding:
    words: np.ndarray  # [words, layers * width]: the mean of each word's pieces, normalised by layer
    sentence: np.ndarray | None = None


class FrozenEncoder:
    def __init__(
        self, name: str, definer: str, device: str = "cpu", revision: str | None = None, **options: Any
    ) -> None:
        """These are as `load_frozen` takes them."""
        self._model = load_frozen(definer, name, device, revision, **options)
        self.tokenizer = self._model.tokenizer
        self._budget = BATCH_PIECES[device.partition(":")[0]]

    def encode(self, sentences: Sequence[Sentence]) -> list[Encoding]:
        windows = self.tokenizer.windows(sentences)
        sums: dict[int, np.ndarray] = {}
        vectors: dict[int, np.ndarray] = {}
        batches = by_length([len(window.ids) for window in windows], self._budget)
        for batch, (states, *pooled) in self._model.run_all(batches, lambda b: padded([windows[w].ids for w in b])):
            for row, w in enumerate(batch):
                i, ids, words = windows[w]
                own = _word_sums(states[row, : len(ids)], words, len(sentences[i]))
                sums[i] = sums[i] + own if i in sums else own
                if pooled:
                    vectors[i] = vectors.get(i, 0) + pooled[0][row] * len(ids)
        return [
            Encoding(_normalised(sums[i]), vectors[i] / np.linalg.norm(vectors[i]) if vectors else None)
            for i in range(len(sentences))
        ]


def _word_sums(states: np.ndarray, owners: Sequence[int | None], words: int) -> np.ndarray:
    """From [pieces, layers, width] to [words, layers, width]. A special piece has no owner."""
    sums = np.zeros((words, *states.shape[1:]), np.float32)
    for piece, word in zip(states, owners, strict=True):
        if word is not None:
            sums[word] += piece
    return sums


def _normalised(states: np.ndarray) -> np.ndarray:
    """Layer normalisation, after which a sum of pieces equals their mean."""
    states -= states.mean(axis=-1, keepdims=True)
    states /= np.sqrt(np.vecdot(states, states) / states.shape[-1])[..., None] + 1e-6
    return states.reshape(len(states), -1)
