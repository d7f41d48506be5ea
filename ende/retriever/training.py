"""Contrastive training of the four views."""

from collections.abc import Callable, Sequence

import numpy as np
import torch
from torch import Tensor, nn

from ende.console import track
from ende.encoding.encoder import EncodedSentence
from ende.encoding.general import GeneralModel
from ende.encoding.heads import STATE_SCALE
from ende.retriever.encoders import LabelEncoder, PosEncoder, SemanticEncoder, TreeEncoder
from ende.retriever.inputs import SENTENCE_INPUTS, label_inputs, mentions_of
from ende.retriever.positives import mention_pairs, sentence_positives
from ende.runtime.export import export
from ende.runtime.seeding import seeded

_BATCH = 48  # sentences
_TEMPERATURE = 0.1
_HARD_NEGATIVE_WEIGHT = 4.0
_LEARNING_RATE = {"semantic": 1e-3, "pos": 1e-2, "tree": 1e-2, "label": 1e-3}
_LEAST_STEPS, _MOST_STEPS = 20, 300


def info_nce(anchors: Tensor, keys: Tensor, positive: np.ndarray, hard: np.ndarray | None = None) -> Tensor:
    """Eqs. 1 to 3: each positive pair against the anchor's negatives, the `hard` ones counted several times."""
    positives = torch.from_numpy(positive)
    scores = anchors @ keys.T / _TEMPERATURE
    weighted = scores if hard is None else scores + torch.from_numpy(hard) * np.log(_HARD_NEGATIVE_WEIGHT)
    negatives = weighted.masked_fill(positives, -1e4).logsumexp(dim=1, keepdim=True)
    losses = torch.logaddexp(scores, negatives) - scores
    return ((losses * positives).sum(1) / positives.sum(1)).mean()


def new_encoder(view: str, pool: Sequence[EncodedSentence], pretrained: bool = False) -> nn.Module:
    if view == "label":
        sample = np.concatenate([item.words for item in pool[:: len(pool) // 500 + 1]])
        return LabelEncoder(torch.from_numpy(sample.mean(axis=0, dtype=np.float32) / STATE_SCALE), pretrained)
    if view == "semantic":
        return SemanticEncoder(len(pool[0].vector))
    return PosEncoder() if view == "pos" else TreeEncoder()


def example_inputs(view: str, batch: Sequence[EncodedSentence], general: GeneralModel | None = None) -> list[Tensor]:
    arrays = label_inputs(mentions_of(batch, general)) if view == "label" else SENTENCE_INPUTS[view](batch)
    return [torch.from_numpy(array) for array in arrays]


def train_view(view: str, encoder: nn.Module, pool: Sequence[EncodedSentence], rng: np.random.Generator) -> nn.Module:
    if isinstance(encoder, LabelEncoder) and encoder.pretrained:
        return encoder.eval()
    if view == "label":
        pool = [item for item in pool if item.sentence.entities]
    encode: Callable[..., Tensor] = encoder.of_type if isinstance(encoder, LabelEncoder) else encoder
    optimiser = torch.optim.AdamW(encoder.train().parameters(), _LEARNING_RATE[view], fused=True)
    steps = int(np.clip(len(pool) // 4, _LEAST_STEPS, _MOST_STEPS))
    for _ in track(range(steps), f"Training the {view} view", steps):
        batch = [pool[i] for i in rng.choice(len(pool), min(_BATCH, len(pool)), replace=False).tolist()]
        pairs = mention_pairs(batch) if view == "label" else (sentence_positives(view, batch), None)
        inputs = example_inputs(view, batch)
        optimiser.zero_grad()
        info_nce(encode(*inputs), encode(*inputs), *pairs).backward()
        optimiser.step()
    return encoder.eval()


def trained_graph(view: str, pool: Sequence[EncodedSentence], general: GeneralModel | None, seed: int) -> bytes:
    with seeded(seed) as rng:
        encoder = train_view(view, new_encoder(view, pool, pretrained=bool(general)), pool, rng)
    example = [next(item for item in pool if item.sentence.entities)] * 2
    return export(encoder, example_inputs(view, example, general))
