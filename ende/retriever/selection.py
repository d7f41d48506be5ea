"""The EnDe retriever: a set of demonstrations that covers a query's likely mentions."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import ClassVar, NamedTuple

import numpy as np

from ende.index.contents import Index
from ende.index.tables import wording_key
from ende.proposer.proposals import Query
from ende.retriever.base import Choice, Needs
from ende.retriever.inputs import embed_mentions, embed_sentences, proposed_spans

_NEIGHBOURS = 12  # candidates from each view, and for each likely mention
_MOST_TARGETS = 16
_LEAST_TARGET_PROBABILITY = 0.05
_KNOWN_WORDING_PROBABILITY = 0.1  # for words that are a mention somewhere in the pool, if the span model says less
_SAME_WORDING_DISTANCE = 0.25  # a mention with the same words counts as this much of its distance away
_LONGEST_WORDING = 6  # words
_SHARPNESS = 5.0  # how quickly a mention's worth as a demonstration falls with its cosine


class Targets(NamedTuple):
    """The mentions that a query's demonstrations should cover."""

    vectors: np.ndarray  # in the label view
    keys: np.ndarray  # of their wordings
    probability: np.ndarray


@dataclass(frozen=True)
class CoveringSelector:
    index: Index
    weights: Mapping[str, float] = field(
        default_factory=lambda: {"label": 1.0, "semantic": 0.1, "pos": 0.02, "tree": 0.02}
    )
    match_wording: bool = True
    needs: ClassVar[Needs] = "proposals"

    def choose(self, queries: Sequence[Query], k: int) -> list[list[Choice]]:
        search, mentions = self.index.search, self.index.mentions
        sentences = [query.encoded for query in queries]
        views = [view for view in search if view != "label" and self.weights.get(view)]
        vectors = {view: embed_sentences(view, self.index.graph(view), sentences) for view in views}
        near_sentences = [search[view].nearest(vectors[view], _NEIGHBOURS + k) for view in views]
        targets = [self._targets(query) for query in queries]
        near_mentions = search["label"].nearest(np.concatenate([own.vectors for own in targets]), _NEIGHBOURS)
        bounds = np.cumsum([len(own.keys) for own in targets[:-1]], dtype=int)
        chosen = []
        for i, (query, own, near) in enumerate(zip(queries, targets, np.split(near_mentions, bounds), strict=True)):
            same_words = mentions.worded(own.keys if self.match_wording else own.keys[:0], _NEIGHBOURS)
            owners = mentions.sentence[np.concatenate([near.ravel(), same_words])]
            candidates = np.unique(np.concatenate([owners, *(found[i] for found in near_sentences)]))
            candidates = candidates[candidates != query.position]
            scores = {view: search[view].vectors(candidates) @ vectors[view][i] for view in views}
            cosines = self._closest_mentions(candidates, own.vectors, own.keys)
            chosen.append(self._greedy(candidates, scores, cosines, own.probability, k))
        return chosen

    def _targets(self, query: Query) -> Targets:
        """The query's likely proposals, and any words of it that are a mention somewhere in the pool."""
        tokens, search = query.encoded.sentence.tokens, self.index.search["label"]
        proposed = {(span.start, span.end): span for span in proposed_spans(query)}
        probabilities = dict(zip(proposed, query.proposals.probability.tolist(), strict=True))
        likely = {span: p for span, p in probabilities.items() if p >= _LEAST_TARGET_PROBABILITY}
        for span in self._known_wordings(tokens) if self.match_wording else ():
            likely[span] = max(likely.get(span, 0), _KNOWN_WORDING_PROBABILITY)
        spans = sorted(likely, key=lambda span: -likely[span])[: _MOST_TARGETS if self.weights.get("label") else 0]
        keys = np.array([wording_key(tokens[start:end]) for start, end in spans], np.int64)
        is_proposed = np.array([span in proposed for span in spans], bool)
        vectors = np.zeros((len(spans), search.width), np.float32)
        if is_proposed.any():
            own = [proposed[span] for span in spans if span in proposed]
            vectors[is_proposed] = embed_mentions(self.index.graph("label"), own)
        # The others have no vector, so each borrows that of a mention with its words.
        vectors[~is_proposed] = search.vectors(self.index.mentions.worded(keys[~is_proposed], 1))
        return Targets(vectors, keys, np.array([likely[span] for span in spans]))

    def _known_wordings(self, tokens: Sequence[str]) -> list[tuple[int, int]]:
        """The spans whose words are a mention somewhere in the pool."""
        spans = [
            (start, end)
            for start in range(len(tokens))
            for end in range(start + 1, min(start + _LONGEST_WORDING, len(tokens)) + 1)
        ]
        known = self.index.mentions.knows(np.array([wording_key(tokens[start:end]) for start, end in spans]))
        return [spans[i] for i in np.flatnonzero(known)]

    def _closest_mentions(self, candidates: np.ndarray, wanted: np.ndarray, keys: np.ndarray) -> np.ndarray:
        """[candidates, targets]: the cosine of each candidate's best mention for each target."""
        rows, holder = self.index.mentions.within(candidates)
        cosines = self.index.search["label"].vectors(rows) @ wanted.T
        if self.match_wording:
            cosines = np.where(
                self.index.mentions.wording[rows, None] == keys, 1 - _SAME_WORDING_DISTANCE * (1 - cosines), cosines
            )
        closest = np.full((len(candidates), len(wanted)), -1, np.float32)
        np.maximum.at(closest, holder, cosines)
        return closest

    def _greedy(
        self,
        candidates: np.ndarray,
        scores: Mapping[str, np.ndarray],
        cosines: np.ndarray,
        probabilities: np.ndarray,
        k: int,
    ) -> list[Choice]:
        """Each pick adds most to the cover of the targets; the sentence views break ties."""
        worth = np.exp(_SHARPNESS * (cosines - 1)) * probabilities * self.weights.get("label", 0)
        likeness = sum((self.weights[view] * score for view, score in scores.items()), np.zeros(len(candidates)))
        shown = {**scores, "label": cosines.max(axis=1)} if len(probabilities) else scores
        covered = np.zeros(len(probabilities))
        chosen = []
        for _ in range(min(k, len(candidates))):
            best = np.argmax(likeness + np.maximum(worth - covered, 0).sum(axis=1))
            chosen.append(Choice(int(candidates[best]), {view: float(score[best]) for view, score in shown.items()}))
            covered = np.maximum(covered, worth[best])
            likeness[best] = -np.inf
        return chosen
