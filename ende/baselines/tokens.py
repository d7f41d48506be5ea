"""Proto, NNShot and StructShot: IO labels from distances between words. They find no nested entities."""

from abc import abstractmethod
from collections.abc import Sequence

import torch
from torch import Tensor, nn

from ende.baselines.encoder import Encoded
from ende.baselines.head import Head, closeness, members, tagged_spans
from ende.data.types import Span

FAR = -1e4  # the logit of a class that has no word in the support set
TRANSITION_POWER = 0.32  # StructShot's tau, which flattens the transitions

Words = tuple[Tensor, Tensor]  # vectors [words, width], and which class each is of [classes, words]


class WordHead(Head[Words]):
    def __init__(self) -> None:
        super().__init__()
        self.dropout = nn.Dropout(0.1)

    @abstractmethod
    def logits(self, memory: Words, words: Tensor) -> Tensor:
        """[words, classes]"""

    def remember(self, support: Encoded, types: Sequence[str]) -> Words:
        return self._words(support), members(support.labels(types), len(types) + 1)

    def loss(self, memory: Words, query: Encoded, types: Sequence[str]) -> Tensor:
        return nn.functional.cross_entropy(self.logits(memory, self._words(query)), query.labels(types))

    def predict(self, memory: Words, query: Encoded, types: Sequence[str]) -> list[list[Span]]:
        emissions = self.logits(memory, self._words(query)).log_softmax(-1).cpu()
        return [tagged_spans(self.decode(own), own.exp().tolist(), types) for own in emissions.split(query.lengths)]

    def decode(self, emissions: Tensor) -> list[int]:
        return emissions.argmax(-1).tolist()

    def _words(self, encoded: Encoded) -> Tensor:
        return self.dropout(encoded.states[encoded.first])


class Proto(WordHead):
    """Snell et al. (2017): a class is the mean of its words."""

    def logits(self, memory: Words, words: Tensor) -> Tensor:
        support, classes = memory
        means = classes.float() @ support / classes.sum(1, keepdim=True).clamp(min=1)
        return closeness(words, means[None]).masked_fill(~classes.any(1), FAR)


class NNShot(WordHead):
    """Yang and Katiyar (2020): a class is as near as its nearest word."""

    def logits(self, memory: Words, words: Tensor) -> Tensor:
        support, classes = memory
        near = 2 * words @ support.T - words.square().sum(1, keepdim=True) - support.square().sum(1)
        labels = classes.int().argmax(0).expand_as(near)
        return near.new_full((len(words), len(classes)), FAR).scatter_reduce(1, labels, near, "amax")


class StructShot(NNShot):
    """NNShot with Viterbi decoding, over abstract transitions counted in training."""

    counts: Tensor

    def __init__(self) -> None:
        super().__init__()
        # From the start, O and I; to O, I (from I: the same type) and another type. Add-one smoothed.
        self.register_buffer("counts", torch.tensor([[1.0, 1, 0], [1, 1, 0], [1, 1, 1]]))

    def loss(self, memory: Words, query: Encoded, types: Sequence[str]) -> Tensor:
        for labels in query.labels(types).split(query.lengths):
            before = nn.functional.pad(labels[:-1], (1, 0), value=-1)
            after = (labels > 0).long() + ((labels > 0) & (before > 0) & (labels != before))
            self.counts.index_put_((before.sign() + 1, after), self.counts.new_ones(()), accumulate=True)
        return super().loss(memory, query, types)

    def transitions(self, types: int) -> Tensor:
        """Log-probabilities [1 + classes, classes], the start's first. An abstract one is shared out evenly."""
        counts = self.counts.cpu()
        table = torch.empty(types + 2, types + 1)
        table[:2, 0], table[:2, 1:] = counts[:2, 0], counts[:2, 1:2] / types
        table[2:, 0], table[2:, 1:] = counts[2, 0], counts[2, 2] / max(types - 1, 1)
        table[2:, 1:].fill_diagonal_(counts[2, 1].item())
        return (table.log() * TRANSITION_POWER).log_softmax(1)

    def decode(self, emissions: Tensor) -> list[int]:
        return viterbi(emissions, self.transitions(emissions.shape[1] - 1))


def viterbi(emissions: Tensor, transitions: Tensor) -> list[int]:
    best, pointers = transitions[0] + emissions[0], []
    for emission in emissions[1:]:
        best, pointer = (best[:, None] + transitions[1:] + emission).max(0)
        pointers.append(pointer.tolist())
    path = [int(best.argmax())]
    for previous in reversed(pointers):
        path.append(previous[path[-1]])
    return path[::-1]
