"""What the training loop and the evaluator ask of a head, and what all heads share."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from itertools import groupby
from statistics import fmean

import torch
from torch import Tensor, nn

from ende.baselines.encoder import Encoded
from ende.data.types import Span


class Head[Memory](nn.Module, ABC):
    """Class 0 is O and class i + 1 is `types[i]`, in every head."""

    @abstractmethod
    def remember(self, support: Encoded, types: Sequence[str]) -> Memory:
        """All that can be computed from the support set alone."""

    @abstractmethod
    def loss(self, memory: Memory, query: Encoded, types: Sequence[str]) -> Tensor: ...

    @abstractmethod
    def predict(self, memory: Memory, query: Encoded, types: Sequence[str]) -> list[list[Span]]:
        """Each sentence's entities, counting words. The query's own entities are not read."""


def members(classes: Tensor, count: int) -> Tensor:
    """[count, items]: whether each item is of each class."""
    return classes == torch.arange(count, device=classes.device)[:, None]


def closeness(queries: Tensor, prototypes: Tensor) -> Tensor:
    """Minus the squared distance: [queries, width] and [queries or 1, classes, width] to [queries, classes]."""
    return -(queries[:, None] - prototypes).square().sum(-1)


def tagged_spans(labels: Sequence[int], probabilities: Sequence[Sequence[float]], types: Sequence[str]) -> list[Span]:
    """Each run of one IO label is an entity, scored by the mean over its words of `probabilities` [words, classes]."""
    spans = []
    for label, run in groupby(range(len(labels)), key=labels.__getitem__):
        words = list(run)
        if label:
            score = fmean(probabilities[word][label] for word in words)
            spans.append(Span(words[0], words[-1] + 1, types[label - 1], score=score))
    return spans
