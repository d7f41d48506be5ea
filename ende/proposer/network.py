"""The span model for large pools: a small convolutional network over the word states."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import binary_cross_entropy_with_logits, cross_entropy, gelu

from ende.console import track
from ende.encoding.encoder import MAX_WIDTH, EncodedSentence, end_to_end
from ende.encoding.heads import STATE_SCALE
from ende.encoding.span_encoder import ENTITY_BIAS, span_sums, with_neighbours
from ende.proposer.candidates import NO_ENTITY, Enumerator
from ende.proposer.cues import PRIOR
from ende.runtime.batching import chunks
from ende.runtime.cores import in_parallel
from ende.runtime.devices import fast_dtype

_HIDDEN, _SPAN_HIDDEN = 256, 128
_BATCH_SENTENCES = 24
EPOCHS, _LEAST_STEPS, _MOST_STEPS = 8, 600, 12_000
_LEARNING_RATE = 2e-3
_DROPOUT, _NOISE_SHAPE = 0.25, (1 << 14, 1 << 8)
_HEAD_SCALE = 0.1  # brings the general model's logits to the size of the cues
_PLAIN_LOGIT, _PLAIN_SHARE = -6, 0.15


class SpanNetwork(nn.Module):
    def __init__(self, width: int, features: int, classes: int) -> None:
        super().__init__()
        self.from_state = nn.Linear(width, _HIDDEN)
        self.norms = nn.ModuleList(nn.LayerNorm(_HIDDEN) for _ in range(3))
        self.convolutions = nn.ModuleList(nn.Linear(3 * _HIDDEN, _HIDDEN) for _ in range(2))
        self.to_parts = nn.Linear(_HIDDEN, 3 * _SPAN_HIDDEN)
        self.from_width = nn.Embedding(MAX_WIDTH, _SPAN_HIDDEN, _weight=torch.zeros(MAX_WIDTH, _SPAN_HIDDEN))
        self.feature_scale = nn.Buffer(torch.tensor([1.0] * len(PRIOR) + [_HEAD_SCALE] * (features - len(PRIOR))))
        self.from_features = nn.Linear(features, _SPAN_HIDDEN, bias=False)
        self.to_logits = nn.Linear(_SPAN_HIDDEN, 1 + classes)
        # Drawing a fresh mask costs a CPU more than the layer that it feeds, so masks are cut from one long draw.
        self.noise = nn.Buffer((torch.rand(_NOISE_SHAPE) > _DROPOUT) / (1 - _DROPOUT), persistent=False)

    def _dropout(self, x: Tensor) -> Tensor:
        if not self.training:
            return x
        rows = torch.randint(len(self.noise), (x.numel() // self.noise.shape[1] + 1,), device=x.device)
        return x * self.noise.index_select(0, rows).flatten()[: x.numel()].view_as(x)

    def forward(self, words: Tensor, start: Tensor, end: Tensor, features: Tensor) -> tuple[Tensor, Tensor]:
        states = words.float() / STATE_SCALE
        hidden = self.from_state(self._dropout(states))
        for norm, convolution in zip(self.norms, self.convolutions, strict=False):
            hidden = hidden + self._dropout(gelu(convolution(with_neighbours(norm(hidden), states))))
        spans = span_sums(self.to_parts(self._dropout(self.norms[-1](hidden))), start, end)
        spans = (
            spans
            + self.from_width((end - start).clamp(max=MAX_WIDTH) - 1)
            + self.from_features(features * self.feature_scale)
        )
        logits = self.to_logits(gelu(spans)).float()
        return logits[:, 0] + ENTITY_BIAS, logits[:, 1:]


class _Group:
    """Sentences that are trained on together. Spans that were plainly no entity when last seen are only sampled."""

    def __init__(self, sentences: Sequence[EncodedSentence], enumerator: Enumerator) -> None:
        candidates = enumerator.candidates(sentences, with_gold=True)
        _, self._start, self._end, features = candidates.inputs
        # Keeping the joined word states too would double the build's memory.
        self._sentences, self._features, self._gold = sentences, features.astype(np.float16), candidates.gold
        self._is_plain = np.zeros(len(self._gold), bool)
        self.feature_count: int = features.shape[1]

    def loss(self, network: SpanNetwork, rng: np.random.Generator, device: str) -> Tensor:
        kept = np.flatnonzero(~self._is_plain | (rng.random(len(self._gold)) < _PLAIN_SHARE))
        weight = np.where(self._is_plain[kept], 1 / _PLAIN_SHARE, 1)
        spans = self._start[kept], self._end[kept], self._features[kept], self._gold[kept], weight
        arrays = end_to_end(self._sentences)[0], *spans
        words, start, end, features, gold, weights = (torch.from_numpy(array).to(device) for array in arrays)
        with torch.autocast(device.partition(":")[0], torch.bfloat16, fast_dtype(device) == torch.bfloat16):
            entity, type_logits = network(words, start, end, features.float())
        is_mention = gold != NO_ENTITY
        self._is_plain[kept] = ((entity < _PLAIN_LOGIT) & ~is_mention).cpu().numpy()
        of_entities = binary_cross_entropy_with_logits(entity, is_mention.float(), weights.float(), reduction="sum")
        return of_entities + cross_entropy(type_logits[is_mention], gold[is_mention].long(), reduction="sum")


def train_network(
    pool: Sequence[EncodedSentence], enumerator: Enumerator, rng: np.random.Generator, device: str
) -> SpanNetwork:
    batches = [[pool[i] for i in batch] for batch in chunks(rng.permutation(len(pool)).tolist(), _BATCH_SENTENCES)]
    prepared = in_parallel(lambda batch: _Group(batch, enumerator), batches, device)
    groups = list(track(prepared, "Listing spans", len(batches)))
    network = SpanNetwork(pool[0].words.shape[1], groups[0].feature_count, len(enumerator.classes)).to(device)
    steps = int(np.clip(EPOCHS * len(groups), _LEAST_STEPS, _MOST_STEPS))
    order = np.concatenate([rng.permutation(len(groups)) for _ in range(steps // len(groups) + 1)])[:steps]
    optimiser = torch.optim.AdamW(network.parameters(), weight_decay=0.1, fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, _LEARNING_RATE, total_steps=steps, pct_start=0.1)
    for group in track(order, "Training the span model", steps):
        optimiser.zero_grad()
        groups[group].loss(network, rng, device).backward()
        nn.utils.clip_grad_norm_(network.parameters(), 1.0)
        optimiser.step()
        schedule.step()
    return network.cpu().eval()
