"""The general model at work: what it makes of spans, and of the names of types, before any pool is seen."""

import hashlib
import json
from collections.abc import Callable, Mapping, Sequence
from functools import cached_property
from pathlib import Path

import numpy as np
from safetensors import SafetensorError, safe_open

from ende.data.names import spoken
from ende.data.types import Sentence
from ende.encoding.heads import NAME_MODEL
from ende.errors import EndeError
from ende.runtime.encoder import SENTENCE_MODEL, FrozenEncoder
from ende.runtime.hub import FrozenModel, load_frozen
from ende.settings import BuildSettings

WEIGHTS = Path(__file__).with_name("general.safetensors")
REFERENCE = "reference_mentions"


def general_weights(settings: BuildSettings) -> Path | None:
    """The file of the general model that resolved `settings` ask for, if any."""
    if settings.general_model in (None, "none"):
        return None
    weights = WEIGHTS if settings.general_model == "builtin" else Path(str(settings.general_model))
    try:
        with safe_open(weights, "np") as file:
            adapted = json.loads(file.metadata()["run"])["word_model"]
    except OSError, SafetensorError, KeyError, TypeError:
        raise EndeError(
            f"{weights} is not a general model. Give --general-model builtin, none, or a file from ende.pretraining."
        ) from None
    if adapted != settings.word_model:
        raise EndeError(f"The general model needs --word-model {adapted}. For another, give --general-model none.")
    return weights


def general_digest(settings: BuildSettings) -> str | None:
    weights = general_weights(settings)
    return hashlib.sha256(weights.read_bytes()).hexdigest()[:16] if weights else None


class GeneralModel:
    def __init__(self, weights: Path, device: str, open_sentence_model: Callable[[str], FrozenEncoder]) -> None:
        self._weights, self._device, self._open_sentence_model = weights, device, open_sentence_model

    def encode_spans(self, words: np.ndarray, start: np.ndarray, end: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Entity logits [spans, heads] and unit vectors, for rows of the word states `end_to_end`."""
        heads, vectors = self._spans.run(words, start, end)
        return heads, vectors

    @cached_property
    def _spans(self) -> FrozenModel:
        return load_frozen("ende.encoding.general_network:span_encoder", str(self._weights), self._device)

    def encode_names(self, labels: Mapping[str, str]) -> np.ndarray:
        """A unit vector for each type, among those of its mentions. A description counts as much as the name."""
        encoder = self._open_sentence_model(NAME_MODEL)
        names = [spoken(type_, encoder.tokenizer.is_word) for type_ in labels]
        described = [f"{name}: {text}" if text else name for name, text in zip(names, labels.values(), strict=True)]
        meanings = sentence_vectors(names, encoder) + sentence_vectors(described, encoder)
        vectors = meanings @ self._tensor("spans.from_name.weight").T
        return vectors / np.linalg.norm(vectors, axis=1, keepdims=True)

    def reference_mentions(self) -> np.ndarray:
        """The vectors of a sample of the mentions that it was trained on."""
        return self._tensor(REFERENCE)

    def _tensor(self, name: str) -> np.ndarray:
        with safe_open(self._weights, "np") as file:
            return file.get_tensor(name).astype(np.float32)


def sentence_vectors(texts: Sequence[str], encoder: FrozenEncoder | None = None) -> np.ndarray:
    sentences = [Sentence.from_tokens(text.split() or ["entity"]) for text in texts]
    encoded = (encoder or FrozenEncoder(NAME_MODEL, SENTENCE_MODEL)).encode(sentences)
    return np.stack([np.asarray(item.sentence) for item in encoded])
