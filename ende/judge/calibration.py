"""How far a judge is to be trusted, from its answers about the pool."""

from collections.abc import Callable, Sequence

import numpy as np

from ende.data.types import Sentence
from ende.encoding.encoder import EncodedSentence
from ende.index.contents import Index
from ende.judge.fusion import Fusion, Verdict
from ende.judge.judge import Case, Judge
from ende.proposer.calibration import HeldOut
from ende.proposer.candidates import NO_ENTITY
from ende.proposer.proposals import Query
from ende.retriever.base import Demonstration

_MOST_MENTIONS = 400
_LEAST_PROBABILITY = 0.15  # a less likely proposal cannot move the threshold


def calibrate_judge(
    judge: Judge,
    index: Index,
    encode: Callable[[Sequence[Sentence]], list[EncodedSentence]],
    retrieve: Callable[[Sequence[Query], int], list[list[Demonstration]]],
) -> Fusion:
    """Puts pool sentences to the judge as if they were new, each without itself among its demonstrations."""
    if not index.has_examples:
        return Fusion.from_prior(index.classes)
    held_out = index.table("held_out", HeldOut)
    held_out = held_out.rows((held_out.gold != NO_ENTITY) | (held_out.probability >= _LEAST_PROBABILITY))
    held_out = sample_sentences(held_out)
    queries = held_out.queries(index.pool, encode)
    cases = [
        Case.of(query, np.arange(len(query.proposals)), demonstrations, index.classes)
        for query, demonstrations in zip(queries, retrieve(queries, judge.k), strict=True)
    ]
    answers, states = zip(*judge.ask(cases), strict=True)
    verdict = Verdict(np.concatenate(answers), np.concatenate(states))
    return Fusion.calibrate(held_out, verdict, index.classes)


def sample_sentences(held_out: HeldOut) -> HeldOut:
    """The rows of as many sentences as hold `_MOST_MENTIONS`."""
    positions, owner = np.unique(held_out.sentence, return_inverse=True)
    shuffled = np.random.default_rng(0).permutation(len(positions))
    mentions = np.bincount(owner, held_out.gold != NO_ENTITY)[shuffled]
    mentions_before = mentions.cumsum() - mentions
    chosen = shuffled[mentions_before < _MOST_MENTIONS]
    return held_out.rows(np.isin(owner, chosen))
