"""What a chat model's list of a sentence's entities is worth, where it confirms, types or adds to the proposals.

It counts for as much as it proved to be worth on the pool, which may be nothing.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from ende.data.types import Sentence
from ende.method import Prediction
from ende.proposer.candidates import NO_ENTITY
from ende.proposer.classes import Classes, labelled_spans
from ende.proposer.proposals import LEAST_PROBABILITY, Proposals, Query, compatible
from ende.proposer.softmax import log_softmax, logit, sigmoid
from ende.text.splitting import in_tokens

_LEAST_SHOWN, _MOST_SHOWN = 0.15, 12  # candidates: their probability, and their number
_LEAST_ERRORS = 1.0  # a sentence in which fewer are expected is never asked about
_LEAST_TYPE = np.log(0.005)  # so that a good judge can overturn a type that the earlier stages are sure of
_UNPROPOSED = logit(LEAST_PROBABILITY)
_NOT_LISTED = -1

# Each weight is in log-odds. Its prior is centred on a judge that knows nothing.
_WEIGHTS = np.linspace(-4, 10, 141)
_PRIOR_SPREAD = 3.0
_CAUTION = 0.15  # the quantile of the posterior that is used: a few lucky answers earn no trust


class Listing(NamedTuple):
    """The judge's answer for one sentence, as classes."""

    of_proposals: np.ndarray  # [proposals]: the class that it gives each, or _NOT_LISTED
    added: dict[tuple[int, int], int]  # the spans that were not proposed

    @classmethod
    def of(cls, answer: Prediction, query: Query, classes: Classes) -> Listing:
        sentence = query.encoded.sentence
        listed = _classes_by_span(replace(sentence, entities=in_tokens(answer.entities, sentence.offsets)), classes)
        of_proposals = [listed.pop((start, end), _NOT_LISTED) for start, end in query.proposals.spans.tolist()]
        return cls(np.array(of_proposals, int), listed)


def candidates(proposals: Proposals) -> np.ndarray:
    """The proposals that the prompt names, from left to right."""
    likeliest = np.argsort(-proposals.probability, kind="stable")[:_MOST_SHOWN]
    rows = likeliest[proposals.probability[likeliest] >= _LEAST_SHOWN]
    return rows[np.argsort(proposals.spans[rows, 0], kind="stable")]


def expected_errors(proposals: Proposals, threshold: float) -> float:
    """How many entities would be wrong or missed, if the sentence were decided now."""
    scores = proposals.probability * np.exp(log_softmax(proposals.type_logits).max(axis=1))
    return float(np.where(scores >= threshold, 1 - scores, scores).sum())


def least_errors(held_out: Sequence[Query], threshold: float) -> float:
    """A sentence is asked about if it is more doubtful than half of the pool's."""
    usual = np.median([expected_errors(query.proposals, threshold) for query in held_out])
    return max(float(usual), _LEAST_ERRORS)


@dataclass(frozen=True)
class Trust:
    in_confirming: float = 0  # the log-odds between a proposal that it lists and one that it leaves out
    usual_share: float = 0  # of the doubtful proposals, that it lists
    in_typing: float = 0
    in_adding: float = 0

    def __bool__(self) -> bool:
        return bool(self.in_confirming or self.in_typing or self.in_adding)

    @classmethod
    def calibrate(cls, held_out: Sequence[Query], listings: Sequence[Listing], classes: Classes) -> Trust:
        """From its answers about pool sentences, beside proposals that were made without seeing them."""
        truths, is_added_right = [], []
        for query, listing in zip(held_out, listings, strict=True):
            truth = _classes_by_span(query.encoded.sentence, classes)
            truths += [truth.get((start, end), NO_ENTITY) for start, end in query.proposals.spans.tolist()]
            is_added_right += [truth.get(span) == class_ for span, class_ in listing.added.items()]
        proposals = Proposals.joined([query.proposals for query in held_out])
        listed = np.concatenate([listing.of_proposals for listing in listings])
        gold = np.array(truths, int)
        is_entity, is_listed = gold != NO_ENTITY, listed != _NOT_LISTED

        # Centred on this share, a judge that lists everything, or nothing, changes nothing.
        doubt = proposals.probability * (1 - proposals.probability)
        usual_share = float(doubt @ is_listed / max(doubt.sum(), LEAST_PROBABILITY))
        earlier = logit(proposals.probability)
        typed = np.flatnonzero(is_entity & is_listed)
        right = np.arange(len(typed)), gold[typed]

        def confirming(weight: float) -> float:
            return _log_likelihood(earlier + weight * (is_listed - usual_share), is_entity)

        def typing(weight: float) -> float:
            return log_softmax(_type_logits(proposals.type_logits[typed], listed[typed], weight))[right].sum()

        # To the judge, a proposal that the prompt did not name is as much its own find as any other span.
        unprompted = is_listed & (proposals.probability < _LEAST_SHOWN)
        is_find_right = np.concatenate([np.array(is_added_right, bool), (listed == gold)[unprompted]])

        def adding(weight: float) -> float:
            return _log_likelihood(_UNPROPOSED + weight, is_find_right)

        return cls(_cautious(confirming), usual_share, _cautious(typing), _cautious(adding))

    def apply(self, proposals: Proposals, listing: Listing, nested: bool) -> Proposals:
        is_listed = listing.of_proposals != _NOT_LISTED
        probability = sigmoid(logit(proposals.probability) + self.in_confirming * (is_listed - self.usual_share))
        type_logits = proposals.type_logits.copy()
        if self.in_typing:
            listed = listing.of_proposals[is_listed]
            type_logits[is_listed] = _type_logits(type_logits[is_listed], listed, self.in_typing)
        judged = replace(proposals, probability=probability, type_logits=type_logits)
        if not (self.in_adding and listing.added):
            return judged
        joined = Proposals.joined([judged, self._added(listing, proposals)])
        order = np.argsort(-joined.probability, kind="stable")
        return joined.rows([order[i] for i, _ in compatible(joined.spans[order].tolist(), nested)])

    def _added(self, listing: Listing, like: Proposals) -> Proposals:
        count, classes = len(listing.added), like.type_logits.shape[1]
        is_named = np.eye(classes, dtype=bool)[list(listing.added.values())]
        return Proposals(
            spans=np.array(list(listing.added)),
            probability=np.full(count, sigmoid(np.array(_UNPROPOSED + self.in_adding))),
            type_logits=np.where(is_named, 0, -np.inf),  # the probability is already that of span and type together
            vectors=np.zeros((count, like.vectors.shape[1])),
            by_name=np.zeros(count, bool),
        )


def _classes_by_span(sentence: Sentence, classes: Classes) -> dict[tuple[int, int], int]:
    """Of types that the pool never gives to one span, the first counts."""
    numbers = classes.numbers
    return {span: numbers.get(types, numbers[types[:1]]) for span, types in labelled_spans(sentence).items()}


def _type_logits(earlier: np.ndarray, listed: np.ndarray, weight: float) -> np.ndarray:
    logits = log_softmax(earlier)
    named = np.arange(len(listed)), listed
    logits[named] = np.maximum(logits[named], _LEAST_TYPE) + weight
    return logits


def _log_likelihood(logits: np.ndarray, outcomes: np.ndarray) -> float:
    return -np.logaddexp(0, np.where(outcomes, -logits, logits)).sum()


def _cautious(log_likelihood: Callable[[float], float]) -> float:
    """A weight that the judge most probably deserves, or none."""
    log_posterior = np.array([log_likelihood(weight) for weight in _WEIGHTS]) - (_WEIGHTS / _PRIOR_SPREAD) ** 2 / 2
    below = np.exp(log_softmax(log_posterior)).cumsum()
    return max(round(float(_WEIGHTS[np.searchsorted(below, _CAUTION)]), 1), 0)
