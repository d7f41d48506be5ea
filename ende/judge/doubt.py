"""Which spans are put to T5. Reading a sentence takes it twice as long as all the earlier stages."""

import numpy as np

from ende.proposer.proposals import Proposals
from ende.proposer.softmax import log_softmax

_CERTAIN, _CERTAIN_BESIDE_GENERAL = 0.98, 0.7
# A span's stake is the probability that it is an entity of its second likeliest type: what the judge could mend.
_LEAST_STAKE = 0.15
_LEAST_STAKE_A_WORD = 0.0073
_PROMPT_WORDS = 30  # the rest of the prompt costs about as much as this many words of the sentence


def in_doubt(proposals: Proposals) -> np.ndarray:
    """For each span, whether the earlier stages leave its type open."""
    certain = _CERTAIN_BESIDE_GENERAL if proposals.has_vectors else _CERTAIN
    return log_softmax(proposals.type_logits).max(axis=1) < np.log(certain)


def worth_asking(proposals: Proposals, words: int, threshold: float) -> np.ndarray:
    """The rows of a sentence's proposals to ask about, from left to right."""
    is_asked = (proposals.probability >= threshold) & in_doubt(proposals)
    # Without the general model the judge mends far more, and every doubt is worth its time.
    if proposals.has_vectors and is_asked.any():
        second_likeliest = np.sort(np.exp(log_softmax(proposals.type_logits)), axis=1)[:, -2]
        stakes = proposals.probability * second_likeliest
        is_asked &= stakes >= _LEAST_STAKE
        is_asked &= stakes[is_asked].sum() >= _LEAST_STAKE_A_WORD * (words + _PROMPT_WORDS)
    rows = np.flatnonzero(is_asked)
    return rows[np.argsort(proposals.spans[rows, 0], kind="stable")]
