"""Types as the general model knows them: by their names."""

from dataclasses import dataclass, replace

import numpy as np

from ende.encoding.general import GeneralModel
from ende.encoding.heads import NAME_SCALE
from ende.proposer.softmax import log_softmax

# Of a name's mean logit and its soft maximum over the reference mentions, this much is its generality.
_MEAN_WEIGHT, _PEAK_WEIGHT = 0.6, 0.5
_ADAPTATION, _ADAPTATION_MENTIONS = 0.3, 10  # how far a name moves at most, and with how many mentions half as far


@dataclass(frozen=True)
class TypeNames:
    """A writer is also a person, and "person" fits far more mentions. Less its generality, the narrower name wins."""

    vectors: np.ndarray  # [types, width]
    generality: np.ndarray  # [types]: in logits
    plain_vectors: np.ndarray  # before any adapting

    @classmethod
    def of(cls, labels: dict[str, str], general: GeneralModel) -> TypeNames:
        vectors = general.encode_names(labels)
        logits = NAME_SCALE * general.reference_mentions() @ vectors.T
        generality = _MEAN_WEIGHT * logits.mean(axis=0) + _PEAK_WEIGHT * np.logaddexp.reduce(logits, axis=0)
        return cls(vectors, generality - generality.mean(), vectors)

    def logits(self, spans: np.ndarray) -> np.ndarray:
        """[spans, types], from the spans' vectors."""
        return NAME_SCALE * spans @ self.vectors.T

    def best_logit(self, spans: np.ndarray) -> np.ndarray:
        """[spans]: how well any name fits. Adapted names lie nearer to every mention, and would overrate that."""
        return NAME_SCALE * (spans @ self.plain_vectors.T).max(axis=1)

    def adapted(self, spans: np.ndarray, probability: np.ndarray) -> TypeNames:
        """Each name moved towards the spans of the user's text that probably have its type."""
        membership = probability[:, None] * np.exp(log_softmax(self.logits(spans) - self.generality))
        pull = membership.T @ spans / (membership.sum(axis=0)[:, None] + _ADAPTATION_MENTIONS)
        moved = self.vectors + _ADAPTATION * pull
        return replace(self, vectors=(moved / np.linalg.norm(moved, axis=1, keepdims=True)).astype(np.float32))
