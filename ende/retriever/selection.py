"""The EnDe retriever: a set of demonstrations that covers a query's likely mentions."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from ende.index.contents import Index
from ende.index.tables import wording_key
from ende.retriever.base import Choice, Query
from ende.retriever.inputs import Mention, embed_mentions, embed_sentences

_NEIGHBOURS = 12  # candidates from each view, and for each likely mention
_MOST_TARGETS = 16
_LEAST_TARGET_CHANCE = 0.05
_KNOWN_WORDING_CHANCE = 0.1  # for words that are a mention somewhere in the pool, if the span model says less
_SHARPNESS = 5.0  # how quickly a mention's worth as a demonstration falls with its cosine


@dataclass(frozen=True)
class CoveringSelector:
    index: Index
    weights: Mapping[str, float] = field(
        default_factory=lambda: {"label": 1.0, "semantic": 0.1, "pos": 0.02, "tree": 0.02}
    )
    match_wording: bool = True

    def choose(self, queries: Sequence[Query], k: int) -> list[list[Choice]]:
        search = self.index.search
        sentences = [query.analysed for query in queries]
        views = [view for view in search if view != "label" and self.weights.get(view)]
        vectors = {view: embed_sentences(view, self.index.graph(view), sentences) for view in views}
        near = [search[view].nearest(vectors[view], _NEIGHBOURS + k) for view in views]
        targets = [self._targets(query) if self.weights.get("label") else {} for query in queries]
        mentions = [Mention(item, *span) for item, spans in zip(sentences, targets, strict=True) for span in spans]
        wanted = np.zeros((0, search["label"].width), np.float32)
        if mentions:
            wanted = embed_mentions(self.index.graph("label"), mentions)
        near_mentions = search["label"].nearest(wanted, _NEIGHBOURS)
        bounds = np.cumsum([0, *map(len, targets)])
        chosen = []
        for i, query in enumerate(queries):
            own = slice(bounds[i], bounds[i + 1])
            keys = np.array([wording_key(query.analysed.sentence.tokens[a:b]) for a, b in targets[i]], np.int64)
            same = self.index.mentions.worded(keys, _NEIGHBOURS) if self.match_wording else keys[:0]
            owners = self.index.mentions.sentence[np.concatenate([near_mentions[own].ravel(), same])]
            candidates = np.unique(np.concatenate([owners, *(found[i] for found in near)]))
            candidates = candidates[candidates != query.position]
            scores = {view: search[view].vectors(candidates) @ vectors[view][i] for view in views}
            cosines = self._closest_mentions(candidates, wanted[own], keys)
            chosen.append(self._greedy(candidates, scores, cosines, np.array(list(targets[i].values())), k))
        return chosen

    def _targets(self, query: Query) -> dict[tuple[int, int], float]:
        """The query's likely mentions, with their chances."""
        proposals = zip(query.proposals.spans.tolist(), query.proposals.chance.tolist(), strict=True)
        chances = {(start, end): chance for (start, end), chance in proposals if chance >= _LEAST_TARGET_CHANCE}
        if self.match_wording:
            tokens = query.analysed.sentence.tokens
            spans = [(a, b) for a in range(len(tokens)) for b in range(a + 1, min(a + 6, len(tokens)) + 1)]
            known = self.index.mentions.knows(np.array([wording_key(tokens[a:b]) for a, b in spans]))
            for i in np.flatnonzero(known):
                chances[spans[i]] = max(chances.get(spans[i], 0), _KNOWN_WORDING_CHANCE)
        return dict(sorted(chances.items(), key=lambda target: -target[1])[:_MOST_TARGETS])

    def _closest_mentions(self, candidates: np.ndarray, wanted: np.ndarray, keys: np.ndarray) -> np.ndarray:
        """[candidates, targets]: the cosine of each candidate's best mention for each target."""
        rows, holder = self.index.mentions.within(candidates)
        cosines = self.index.search["label"].vectors(rows) @ wanted.T
        if self.match_wording:
            cosines = np.where(self.index.mentions.wording[rows, None] == keys, (3 + cosines) / 4, cosines)
        closest = np.full((len(candidates), len(wanted)), -1, np.float32)
        np.maximum.at(closest, holder, cosines)
        return closest

    def _greedy(
        self, candidates: np.ndarray, scores: Mapping[str, np.ndarray], cosines: np.ndarray, chances: np.ndarray, k: int
    ) -> list[Choice]:
        """Each pick adds most to the cover of the targets; the sentence views settle what that leaves open."""
        worth = np.exp(_SHARPNESS * (cosines - 1)) * chances * self.weights.get("label", 0)
        likeness = sum((self.weights[view] * score for view, score in scores.items()), np.zeros(len(candidates)))
        shown = {**scores, "label": cosines.max(axis=1)} if len(chances) else scores
        covered = np.zeros(len(chances))
        chosen = []
        for _ in range(min(k, len(candidates))):
            best = np.argmax(likeness + np.maximum(worth - covered, 0).sum(axis=1))
            chosen.append(Choice(int(candidates[best]), {view: float(score[best]) for view, score in shown.items()}))
            covered = np.maximum(covered, worth[best])
            likeness[best] = -np.inf
        return chosen
