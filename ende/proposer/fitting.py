"""Training and calibrating the span model that suits a pool's size."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
import torch
from torch import nn

from ende.console import note
from ende.data.types import Sentence, Span, nested_spans
from ende.encoding.encoder import EncodedSentence
from ende.proposer.calibration import HeldOut, calibrate_entities
from ende.proposer.candidates import NO_ENTITY, Candidates, Enumerator
from ende.proposer.classes import labelled_spans
from ende.proposer.kernel import KernelFitter
from ende.proposer.network import train_network
from ende.proposer.proposals import survivors
from ende.proposer.softmax import log_softmax

KERNEL_WORDS = 15_000  # about 600 sentences; the network needs that many to catch up
SPARSE_KERNEL_WORDS, _FEW_MENTIONS = 100_000, 600
_RARE_TYPE = 20  # mentions; the network cannot spare any of these
_FOLDS = 6
_HELD_OUT_SHARE, _MOST_HELD_OUT = 1 / 8, 400  # sentences
_GUESS_WEIGHT = 0.03  # of a span labelled by the model itself, against one labelled by the user
_SURE, _DOUBTFUL = 0.5, 2.0  # times the number of mentions that the unlabelled text should hold

TypeLogits = Callable[[np.ndarray], np.ndarray]  # of some rows


@dataclass(frozen=True)
class SpanFit:
    model: nn.Module
    nested: bool
    weights: np.ndarray  # of the EVIDENCE
    held_out: HeldOut


def fit_span_model(
    pool: Sequence[EncodedSentence],
    unlabelled: Sequence[EncodedSentence],
    enumerator: Enumerator,
    rng: np.random.Generator,
    device: str,
    draft: bool = False,
) -> SpanFit:
    sentences = [item.sentence for item in pool]
    mentions = sum(len(sentence.entities) for sentence in sentences)
    nested_share = sum(map(_count_nested, sentences)) / mentions
    kernel_words = SPARSE_KERNEL_WORDS if mentions < _FEW_MENTIONS else KERNEL_WORDS
    model: nn.Module
    if sum(map(len, sentences)) <= kernel_words:
        tested = np.arange(len(pool))
        candidates = enumerator.candidates(pool, with_gold=True)
        learnt_from = enumerator.candidates([*pool, *unlabelled], with_gold=True) if unlabelled else candidates
        model, entity, type_logits = _cross_validate(learnt_from, len(pool), len(enumerator.classes), rng, draft)
    else:
        if unlabelled:
            note("The unlabelled text is not used: it helps only pools of up to a few hundred sentences.")
        tested, trained = _hold_out(sentences, rng)
        candidates = enumerator.candidates([pool[i] for i in tested.tolist()], with_gold=True)
        model = train_network([pool[i] for i in trained], enumerator, rng, device)
        with torch.no_grad():
            entity, every_type_logit = (logits.numpy() for logits in model(*map(torch.from_numpy, candidates.inputs)))
        type_logits = partial(np.take, every_type_logit, axis=0)
    weights, held_out = calibrate_entities(candidates, tested, entity, type_logits, nested_share)
    return SpanFit(model, nested_share > 0, weights, held_out)


def _count_nested(sentence: Sentence) -> int:
    """Two types on one span are no nesting."""
    return len(nested_spans(Span(start, end, "") for start, end in labelled_spans(sentence)))


def _hold_out(pool: Sequence[Sentence], rng: np.random.Generator) -> list[np.ndarray]:
    """The positions of the sentences to test on and to train on."""
    counts = Counter(entity.type for sentence in pool for entity in sentence.entities)

    def has_rare_type(position: int) -> bool:
        return any(counts[entity.type] < _RARE_TYPE for entity in pool[position].entities)

    order = sorted(rng.permutation(len(pool)).tolist(), key=has_rare_type)
    return np.split(np.array(order), [min(int(_HELD_OUT_SHARE * len(pool)), _MOST_HELD_OUT)])


def _cross_validate(
    candidates: Candidates, labelled_sentences: int, classes: int, rng: np.random.Generator, draft: bool
) -> tuple[nn.Module, np.ndarray, TypeLogits]:
    """The model of the whole pool, and each pool span's logits from the fold that left its sentence out.

    Sentences after the labelled ones are unlabelled text.
    """
    labelled = candidates.bounds[labelled_sentences]
    folds = min(_FOLDS, labelled_sentences)
    # Fit 0 leaves nothing out.
    fold = 1 + rng.permutation(labelled_sentences)[candidates.owner[:labelled]] % folds
    gold = np.repeat(candidates.gold[:, None], 1 + folds, axis=1)
    weight = np.zeros(gold.shape, np.float32)
    weight[:labelled] = fold[:, None] != np.arange(1 + folds)
    fitter = KernelFitter(candidates, classes, rng, draft)
    fits = fitter.fit(gold, weight)
    if labelled < len(gold):
        for fit in range(1 + folds):  # each fold teaches itself, so that its held-out sentences stay unseen
            own_types = partial(fits.type_logits, fit)
            _label_surest(candidates, labelled, fits.entity[:, fit], own_types, gold[:, fit], weight[:, fit])
        fits = fitter.fit(gold, weight)

    def type_logits(rows: np.ndarray) -> np.ndarray:
        logits = np.zeros((len(rows), classes), np.float32)
        for fit in range(1, 1 + folds):
            logits[fold[rows] == fit] = fits.type_logits(fit, rows[fold[rows] == fit])
        return logits

    return fits.model, fits.entity[np.arange(labelled), fold], type_logits


def _label_surest(
    candidates: Candidates, labelled: int, entity: np.ndarray, types: TypeLogits, gold: np.ndarray, weight: np.ndarray
) -> None:
    """Self-training on the spans after the `labelled`: the surest become mentions, and the doubtful are left out."""
    is_word = candidates.end - candidates.start == 1
    density = np.count_nonzero(candidates.gold != NO_ENTITY) / is_word[:labelled].sum()
    expected = density * is_word[labelled:].sum()
    found = np.concatenate([rows for rows, _ in survivors(candidates, entity, nested=False)])
    found = found[found >= labelled]
    type_logits = types(found)
    confidence = entity[found] + log_softmax(type_logits).max(axis=1)
    surest = np.argsort(-confidence)[: int(_SURE * expected)]
    doubtful = labelled + np.argsort(-entity[labelled:])[: int(_DOUBTFUL * expected)]
    weight[labelled:] = _GUESS_WEIGHT
    weight[doubtful] = 0
    weight[found[surest]] = _GUESS_WEIGHT
    gold[found[surest]] = type_logits[surest].argmax(axis=1)
