"""Word states and sentence vectors from a frozen model."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np
from tokenizers import Encoding

from ende.data.types import Sentence
from ende.runtime.batching import by_length, padded
from ende.runtime.hub import load_frozen

BATCH_PIECES = {"cpu": 384, "cuda": 16384}  # on a CPU, small batches stay in its cache and pad little
_MAX_WORD_CHARACTERS = 100  # the rest of a longer "word" (a hash, a gene sequence) tells a model nothing more


@dataclass(frozen=True)
class States:
    words: np.ndarray  # [words, layers * width]: the mean of each word's pieces, normalised by layer
    sentence: np.ndarray | None = None


class Encoder:
    def __init__(self, name: str, kind: Literal["word", "sentence"], device: str = "cpu") -> None:
        self.name = name
        self._model = load_frozen(f"ende.runtime.pretrained:{kind}_model", name, device)
        self._tokenizer = self._model.tokenizer()
        self._tokenizer.enable_truncation(self._model.facts["window"])  # what overflows is encoded in further windows
        self._budget = BATCH_PIECES[device.partition(":")[0]]

    def encode(self, sentences: Sequence[Sentence]) -> list[States]:
        encodings = self._pieces([sentence.tokens for sentence in sentences])
        windows = [(i, window) for i, first in enumerate(encodings) for window in (first, *first.overflowing)]
        sums: dict[int, np.ndarray] = {}
        vectors: dict[int, np.ndarray] = {}
        for batch in by_length([len(window) for _, window in windows], self._budget):
            states, *pooled = self._model.run(*padded([windows[w][1].ids for w in batch]))
            for row, w in enumerate(batch):
                i, window = windows[w]
                owner = np.array([-1 if word is None else word for word in window.word_ids])
                total = np.zeros((len(sentences[i]), *states.shape[2:]), np.float32)
                starts = np.flatnonzero(np.diff(owner, prepend=-2))
                words = owner[starts]
                total[words[words >= 0]] = np.add.reduceat(states[row, : len(owner)], starts)[words >= 0]
                sums[i] = sums.get(i, 0) + total
                if pooled:
                    vectors[i] = vectors.get(i, 0) + pooled[0][row] * len(owner)
        return [
            States(_normalised(sums[i]), vectors[i] / np.linalg.norm(vectors[i]) if vectors else None)
            for i in range(len(sentences))
        ]

    def unreadable_share(self, words: Sequence[str]) -> float:
        """The share of `words` in which the model meets a letter that it does not know."""
        pieces = self._tokenizer.encode_batch([word[:_MAX_WORD_CHARACTERS] for word in words])
        return sum(self._model.facts["unknown"] in word.ids for word in pieces) / max(len(words), 1)

    def _pieces(self, sentences: Sequence[Sequence[str]]) -> list[Encoding]:
        words = [[word[:_MAX_WORD_CHARACTERS] for word in sentence] for sentence in sentences]
        return self._tokenizer.encode_batch(words, is_pretokenized=True)


def _normalised(states: np.ndarray) -> np.ndarray:
    """Layer normalisation, after which a sum of pieces equals their mean."""
    states -= states.mean(axis=-1, keepdims=True)
    states /= np.sqrt(np.square(states).mean(axis=-1, keepdims=True)) + 1e-6
    return states.reshape(len(states), -1)
