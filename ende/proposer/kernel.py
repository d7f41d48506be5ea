"""The span model for small pools: kernel logistic regression, which is convex and has little to overfit with.

A word is described by its similarity to the pool's words. A span's log-odds of being an entity sum terms for its first
and last word, its inside, its two neighbours, its width, its syntax and the general model's view of it; all types share
them. Its type follows from its last word and its inside.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
import torch
from scipy.optimize import minimize
from torch import Tensor, nn
from torch.nn.functional import binary_cross_entropy_with_logits, cross_entropy, normalize
from torch.nn.utils import parameters_to_vector, vector_to_parameters

from ende.encoding.encoder import MAX_WIDTH
from ende.encoding.heads import ANY_DEPTH, NAMED, OUTERMOST, SHARED_HEADS
from ende.encoding.span_encoder import ENTITY_BIAS
from ende.proposer.candidates import NO_ENTITY, Candidates
from ende.proposer.cues import PRIOR
from ende.runtime.cores import without_blas_threads

_MAX_LANDMARKS, _MAX_DRAFT_LANDMARKS = 2000, 1000
_CURVATURE = 0.5
_JITTER = 1e-2  # keeps the landmarks' kernel matrix invertible
_MOST_ITERATIONS, _HISTORY = 80, 8
_USUAL_CUE = 0.3  # cues are centred on this

# Each weight has a Gaussian prior: a mean, which is zero unless it is given, and a standard deviation (its spread).
_EDGE_SPREAD = torch.tensor([3.2, 3.2, 3.2, 1.9, 1.9])  # first, last, inside, before, after
_TYPE_SPREAD, _CUE_SPREAD, _WIDTH_SPREAD, _BIAS_SPREAD = 6.3, 1.0, 1.0, 6.3
_HEAD_PRIOR = {OUTERMOST: 0.14, ANY_DEPTH: 0.06, NAMED: 0.16}
_SHARED_HEAD_SPREAD, _CORPUS_HEAD_SPREAD = 0.1, 0.05
_CUES_BESIDE_HEADS = 0.6  # with the general model, the cues' prior means are this much of their own
_USUAL_HEAD = -6.0


def _inside(terms: Tensor, start: Tensor, end: Tensor) -> Tensor:
    """The sum of each span's rows, scaled so that its variance does not grow with the width."""
    running = terms.cumsum(0)
    total = running.index_select(0, end - 1) - running.index_select(0, start - 1)
    return total / (end - start).sqrt()[:, None]


def _word_logits(terms: Tensor, start: Tensor, end: Tensor) -> Tensor:
    """terms [rows, 5, fits] give [spans, fits]."""
    at_first, at_last, inside, before, after = terms.unbind(1)
    edges = at_first.index_select(0, start) + at_last.index_select(0, end - 1)
    neighbours = before.index_select(0, start - 1) + after.index_select(0, end)
    return edges + _inside(inside, start, end) + neighbours


def _type_logits(terms: Tensor, start: Tensor, end: Tensor) -> Tensor:
    """terms [rows, 2, classes] give [spans, classes]."""
    return terms[:, 0].index_select(0, end - 1) + _inside(terms[:, 1], start, end)


class Similarity(nn.Module):
    def __init__(self, landmarks: Tensor, centre: Tensor) -> None:
        super().__init__()
        self.centre = nn.Buffer(centre)
        self.landmarks = nn.Buffer(normalize(landmarks - centre).T.contiguous())

    def forward(self, words: Tensor) -> Tensor:
        words = words.float()
        is_word = words.abs().amax(1, keepdim=True).sign()
        cosine = normalize(words - self.centre) @ self.landmarks * is_word
        return (torch.exp(_CURVATURE * cosine) - 1) / np.expm1(_CURVATURE)  # an RBF kernel on the sphere; gaps give 0


class FeatureTerms(nn.Module):
    """The part of the entity logit that is linear in a span's own features, for several fits at once."""

    def __init__(self, heads: int, fits: int) -> None:
        super().__init__()
        cue_prior = torch.tensor(list(PRIOR.values())) * (_CUES_BESIDE_HEADS if heads else 1)
        head_prior = torch.tensor([_HEAD_PRIOR.get(head, 0.0) for head in range(heads)])
        head_spread = [_SHARED_HEAD_SPREAD if head in SHARED_HEADS else _CORPUS_HEAD_SPREAD for head in range(heads)]
        self.centre = nn.Buffer(torch.tensor([_USUAL_CUE] * len(PRIOR) + [_USUAL_HEAD] * heads))
        self.prior = nn.Buffer(torch.cat([cue_prior, head_prior])[:, None])
        self.spread = nn.Buffer(torch.tensor([_CUE_SPREAD] * len(PRIOR) + head_spread)[:, None])
        # In standard deviations from the prior.
        self.of_feature = nn.Parameter(torch.zeros(len(self.prior), fits))
        self.of_width = nn.Parameter(torch.zeros(MAX_WIDTH, fits))
        self.bias = nn.Parameter(torch.zeros(fits))

    def forward(self, start: Tensor, end: Tensor, features: Tensor) -> Tensor:
        weights = self.prior + self.spread * self.of_feature
        bias = ENTITY_BIAS + _BIAS_SPREAD * self.bias - self.centre @ weights
        widths = (end - start).clamp(max=MAX_WIDTH)
        return features @ weights + _WIDTH_SPREAD * self.of_width.index_select(0, widths - 1) + bias


class KernelSpanModel(nn.Module):
    def __init__(self, similarity: Similarity, edges: Tensor, types: Tensor, feature_terms: FeatureTerms) -> None:
        """Of the fits in `feature_terms`, the first is this model's."""
        super().__init__()
        self.similarity, self.feature_terms = similarity, feature_terms
        self.edges, self.types = nn.Buffer(edges), nn.Buffer(types)

    def forward(self, words: Tensor, start: Tensor, end: Tensor, features: Tensor) -> tuple[Tensor, Tensor]:
        similar = self.similarity(words)
        of_words = _word_logits((similar @ self.edges)[:, :, None], start, end)
        entity = of_words[:, 0] + self.feature_terms(start, end, features)[:, 0]
        type_terms = (similar @ self.types).reshape(-1, 2, self.types.shape[1] // 2)
        return entity, _type_logits(type_terms, start, end)


@dataclass(frozen=True)
class KernelFits:
    model: KernelSpanModel  # of the first fit
    entity: np.ndarray  # [spans, fits]: logits
    type_logits: Callable[[int, np.ndarray], np.ndarray]  # of one fit, for some spans; all of them would fill memory


class KernelFitter:
    """Fits several models on the same spans at once, which makes cross-validation nearly free."""

    def __init__(self, candidates: Candidates, classes: int, rng: np.random.Generator, draft: bool = False) -> None:
        self._classes, self._heads = classes, candidates.heads.shape[1]
        words, self._start, self._end, self._features = map(torch.from_numpy, candidates.inputs)
        rows = np.flatnonzero(candidates.words.any(axis=1))
        is_mention = candidates.gold != NO_ENTITY
        at_edge = np.isin(rows, [candidates.start[is_mention], candidates.end[is_mention] - 1])
        most = _MAX_DRAFT_LANDMARKS if draft else _MAX_LANDMARKS
        landmarks = rows[np.argsort(rng.random(len(rows)) - at_edge)[:most]]  # mentions' edges first
        self._similarity = Similarity(words[landmarks.tolist()].float(), words[rows.tolist()].float().mean(0))
        similar = self._similarity(words)
        # Nyström features, in which the kernel's norm is the plain norm of the weights.
        self._root = torch.linalg.cholesky(similar[landmarks] + _JITTER * torch.eye(len(landmarks)))
        self._words = torch.linalg.solve_triangular(self._root.T, similar, upper=True, left=False)

    def fit(self, gold: np.ndarray, weight: np.ndarray) -> KernelFits:
        """From each fit's classes and weights: [spans, fits]."""
        labels, weights = torch.from_numpy(gold).long(), torch.from_numpy(weight).float()
        edges, feature_terms, entity = self._fit_entities(labels, weights)
        types = self._fit_types(labels, weights)

        def type_logits(fit: int, rows: np.ndarray) -> np.ndarray:
            terms = torch.tensordot(self._words, types[:, :, fit], 1)
            return _type_logits(terms, self._start[rows], self._end[rows]).numpy()

        own_edges, own_types = self._over_landmarks(edges[:, :, 0]), self._over_landmarks(types[:, :, 0].flatten(1))
        return KernelFits(KernelSpanModel(self._similarity, own_edges, own_types, feature_terms), entity, type_logits)

    def _fit_entities(self, labels: Tensor, weights: Tensor) -> tuple[Tensor, FeatureTerms, np.ndarray]:
        fits = labels.shape[1]
        edges = torch.zeros(self._words.shape[1], len(_EDGE_SPREAD), fits)
        feature_terms = FeatureTerms(self._heads, fits)
        is_entity = (labels != NO_ENTITY).float()

        def logits() -> Tensor:
            terms = torch.tensordot(self._words, edges * _EDGE_SPREAD[:, None], 1)
            of_features = feature_terms(self._start, self._end, self._features)
            return _word_logits(terms, self._start, self._end) + of_features

        def loss() -> Tensor:
            return binary_cross_entropy_with_logits(logits(), is_entity, weights, reduction="sum")

        _minimise(loss, [edges, *feature_terms.parameters()])
        return edges * _EDGE_SPREAD[:, None], feature_terms, logits().numpy()

    def _fit_types(self, labels: Tensor, weights: Tensor) -> Tensor:
        """[features, 2, fits, classes]. Typing sees only mentions, so their features are summed once."""
        mentions = (labels != NO_ENTITY).any(1)
        start, end = self._start[mentions], self._end[mentions]
        described = torch.cat([self._words[end - 1], _inside(self._words, start, end)], dim=1)
        # The best weights lie in the span of the mentions' features, which is far smaller with few mentions.
        basis, reduced = torch.linalg.qr(described.T)
        types = torch.zeros(len(reduced), labels.shape[1] * self._classes)
        answers = labels[mentions].flatten()

        def loss() -> Tensor:
            logits = (_TYPE_SPREAD * reduced.T @ types).view(-1, self._classes)
            return (
                cross_entropy(logits, answers, ignore_index=NO_ENTITY, reduction="none") @ weights[mentions].flatten()
            )

        _minimise(loss, [types])
        return (_TYPE_SPREAD * basis @ types).view(2, -1, labels.shape[1], self._classes).transpose(0, 1)

    def _over_landmarks(self, weights: Tensor) -> Tensor:
        return torch.linalg.solve_triangular(self._root.T, weights, upper=True).contiguous()


def _minimise(loss: Callable[[], Tensor], weights: Sequence[Tensor]) -> None:
    """`loss` plus a unit Gaussian prior on `weights`. torch's own L-BFGS would import its compiler, for a second."""

    def cost_and_gradient(point: np.ndarray) -> tuple[float, np.ndarray]:
        vector_to_parameters(torch.from_numpy(point).float(), weights)
        total = loss()
        gradient = parameters_to_vector(torch.autograd.grad(total, weights))
        return total.item() + np.square(point).sum() / 2, gradient.numpy() + point

    for weight in weights:
        weight.requires_grad_()
    start = np.zeros(sum(weight.numel() for weight in weights))
    options = {"maxiter": _MOST_ITERATIONS, "maxcor": _HISTORY}
    with without_blas_threads():
        best = minimize(cost_and_gradient, start, jac=True, method="L-BFGS-B", options=options).x
    vector_to_parameters(torch.from_numpy(best).float(), weights)
    for weight in weights:
        weight.requires_grad_(False)
