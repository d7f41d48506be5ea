"""The four views of the EnDe retriever. Each gives unit vectors, so that an inner product is a cosine."""

import warnings

import torch
from torch import Tensor, nn
from torch.nn.functional import normalize

from ende.retriever.inputs import SYMBOLS

_SYMBOL_WIDTH, _HIDDEN = 16, 64
_TYPE_SHARE, _PRETRAINED_TYPE_SHARE = 0.25, 0.75  # of the label view's cosine
_DROPOUT = 0.1  # makes two passes over one item differ, so that each has a positive even in a tiny pool


def _pooled(states: Tensor, mask: Tensor) -> Tensor:
    """[batch, items, width] to its mean and maximum over the real items: [batch, 2 * width]."""
    real = mask.float()[:, :, None]
    return torch.cat([(states * real).sum(1) / real.sum(1), (states - 1e4 * (1 - real)).amax(1)], dim=-1)


class SemanticEncoder(nn.Module):
    """Eq. 1: a projection of the frozen sentence-transformers vector."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.dropout = nn.Dropout(_DROPOUT)
        self.projection = nn.Linear(width, 2 * _HIDDEN, bias=False)
        nn.init.orthogonal_(self.projection.weight)

    def forward(self, vectors: Tensor) -> Tensor:
        return normalize(self.projection(self.dropout(vectors)))


class PosEncoder(nn.Module):
    """Eq. 2: an LSTM over the tag sequence."""

    def __init__(self) -> None:
        super().__init__()
        self.embedding = nn.Sequential(nn.Embedding(SYMBOLS, _SYMBOL_WIDTH), nn.Dropout(_DROPOUT))
        self.lstm = nn.LSTM(_SYMBOL_WIDTH, _HIDDEN, batch_first=True)
        self.projection = nn.Linear(2 * _HIDDEN, _HIDDEN)

    def forward(self, tags: Tensor, mask: Tensor) -> Tensor:
        return normalize(self.projection(_pooled(self.lstm(self.embedding(tags))[0], mask)))


class TreeEncoder(nn.Module):
    """Eq. 2: a graph convolutional network over the constituency tree."""

    def __init__(self) -> None:
        # It takes seconds, and many builds train no tree view. It warns of TorchScript, in layers that we do not use.
        with warnings.catch_warnings(action="ignore", category=FutureWarning):
            from torch_geometric.nn import DenseGCNConv

        super().__init__()
        self.embedding = nn.Sequential(nn.Embedding(SYMBOLS, _SYMBOL_WIDTH), nn.Dropout(_DROPOUT))
        self.lower, self.upper = DenseGCNConv(_SYMBOL_WIDTH, _HIDDEN), DenseGCNConv(_HIDDEN, _HIDDEN)
        self.projection = nn.Linear(2 * _HIDDEN, _HIDDEN)

    def forward(self, nodes: Tensor, mask: Tensor, edges: Tensor) -> Tensor:
        states = self.lower(self.embedding(nodes), edges, add_loop=False).relu()
        states = states + self.upper(states, edges, add_loop=False).relu()
        return normalize(self.projection(_pooled(states, mask)))


class LabelEncoder(nn.Module):
    """Eq. 3: a span encoder. It is the general model's where there is one, and is otherwise trained on the pool.

    Training gathers all mentions of a type at one point. So the vector also holds an untrained projection of the word
    states, which keeps mentions with like wording closest of all.
    """

    def __init__(self, centre: Tensor, pretrained: bool) -> None:
        super().__init__()
        self.pretrained = pretrained
        self.type_share = _PRETRAINED_TYPE_SHARE if pretrained else _TYPE_SHARE
        self.centre = nn.Buffer(centre)
        self.wording = nn.Buffer(nn.init.orthogonal_(torch.empty(len(centre), _HIDDEN)))
        self.dropout = nn.Dropout(_DROPOUT)
        self.projection = nn.Linear(len(centre), _HIDDEN // 2, bias=False)

    def of_type(self, spans: Tensor, general: Tensor) -> Tensor:
        if self.pretrained:
            return general
        return normalize(self.projection(self.dropout(spans[:, 1] + spans[:, 2] - 2 * self.centre)))

    def forward(self, spans: Tensor, general: Tensor) -> Tensor:
        wording = normalize(((spans - self.centre) @ self.wording).flatten(1))
        parts = self.of_type(spans, general) * self.type_share**0.5, wording * (1 - self.type_share) ** 0.5
        return torch.cat(parts, dim=1)
