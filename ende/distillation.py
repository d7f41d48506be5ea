"""A small, quick student, taught by any extractor on a sample of the user's own text."""

import heapq
import random
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

from ende.building.build import build_index
from ende.console import note, track
from ende.data.formats.in_memory import Text, as_documents, items_of
from ende.data.formats.options import ReadOptions
from ende.data.formats.reading import AnyPath
from ende.data.types import Document, Sentence
from ende.encoding.encoder import Encoder
from ende.errors import EndeError
from ende.evaluation.metrics import Scores, score
from ende.extractor import Extractor
from ende.index import folder
from ende.pools import gather
from ende.settings import DEFAULT_DISTILLED_SENTENCES, RunSettings
from ende.text.splitting import in_tokens

LEAST_SENTENCES = 50
_TESTED_SHARE, _MOST_TESTED = 0.1, 300
_SENTENCES_TO_DRAW_FROM = 10  # for each one that is wanted, so that long documents do not crowd out the others


class Distilled(NamedTuple):
    student: Extractor
    agreement: Scores  # with the teacher's entities as gold, on sentences that the student did not train on


def distil(
    teacher: Extractor, texts: Iterable[Text], out: AnyPath, sentences: int = DEFAULT_DISTILLED_SENTENCES, **model: Any
) -> Distilled:
    """The teacher labels that many `sentences`. `model` may give the student's `word_model` and `word_layers`."""
    out = Path(out)
    if sentences < LEAST_SENTENCES:
        raise EndeError(f"A student needs at least {LEAST_SENTENCES} sentences, and thousands to do well.")
    if folder.is_index(out) and not folder.load(out).is_student:
        raise EndeError(f"{out} is an index with a pool of its own, so it is left alone. Choose another --out.")
    settings = teacher.index.manifest.settings.for_student(**model)
    encoder = Encoder(settings, teacher.encoder.device)
    with folder.reserved(out, "--out"):
        sample = _sample(teacher, as_documents(items_of(texts), ReadOptions(empty="keep")), sentences)
        encoder.check_script(sample)  # before any endpoint is paid
        labelled = _labelled(teacher, sample)
        cut = min(int(_TESTED_SHARE * len(labelled)), _MOST_TESTED)
        tested, taught = labelled[:cut], labelled[cut:]
        if not any(sentence.entities for sentence in taught):
            raise EndeError("The teacher found no entity in this text, so there is nothing to learn. Give other text.")
        material = gather([], None, None, teacher.index.manifest.settings, teacher.index, is_word=encoder.is_word)
        material = replace(material, settings=settings, pool=list(map(_without_syntax, material.pool)), taught=taught)
        run = RunSettings(device=teacher.settings.device)
        student = Extractor(build_index(material, encoder, run), run, encoder)
        folder.save(student.index, out)
    if unseen := student.index.classes.without_examples:
        note(f"The teacher found no {', '.join(map(repr, unseen))} here, so the student finds none but by its rules.")
    return Distilled(student, _agreement(student, tested))


def _sample(teacher: Extractor, documents: Iterable[Document], count: int) -> list[Sentence]:
    """Different sentences from all over the text, in random order. The pool's own are left out."""
    generator = random.Random(teacher.index.manifest.settings.seed)
    known = {sentence.tokens for sentence in teacher.index.pool}
    found: dict[tuple[str, ...], Sentence] = {}
    # Some documents will be empty or repeated. This draw holds only those that it keeps.
    for document in heapq.nsmallest(2 * count, track(documents, "Reading"), key=lambda _: generator.random()):
        for sentence in teacher.split(replace(document, entities=())):
            if not sentence.bridge and sentence.tokens not in known:
                found.setdefault(sentence.tokens, sentence)
        if len(found) >= _SENTENCES_TO_DRAW_FROM * count:
            break
    if len(found) < LEAST_SENTENCES:
        raise EndeError(
            f"The text has {len(found)} different sentences outside the pool. "
            f"A student needs at least {LEAST_SENTENCES}, and thousands to do well. For so little, use `ende extract`."
        )
    return generator.sample(list(found.values()), min(count, len(found)))


def _labelled(teacher: Extractor, sample: Sequence[Sentence]) -> list[Sentence]:
    """By the teacher's models alone: the student gets its rules as they are. A failure teaches nothing."""
    if not teacher.pipeline.writer:
        sample = [sentence for sentence in sample if teacher.encoder.can_read([sentence])]
    note(f"The teacher labels {len(sample):,} sentences.")
    labelled, errors = [], []
    predictions = track(teacher.pipeline.predict(sample), "Labelling", len(sample))
    for sentence, prediction in zip(sample, predictions, strict=True):
        if prediction.status == "ok":
            entities = in_tokens(prediction.entities, sentence.offsets)
            labelled.append(Sentence(sentence.text, sentence.offsets, entities))
        else:
            errors.append(prediction.error)
    if errors:
        message = f"The teacher gave no whole answer for {len(errors):,} sentences. The first: {errors[0]}"
        if len(errors) > len(labelled):
            raise EndeError(message)
        note(f"{message} They are left out.")
    return labelled


def _without_syntax(sentence: Sentence) -> Sentence:
    return replace(sentence, pos=(), constituents=())


def _agreement(student: Extractor, tested: Sequence[Sentence]) -> Scores:
    predictions = student.pipeline.predict(replace(sentence, entities=()) for sentence in tested)
    of_teacher = [Document(s.text, tuple(map(s.in_characters, s.entities))) for s in tested]
    of_student = [Document(s.text, own.entities) for s, own in zip(tested, predictions, strict=True)]
    return score(of_teacher, of_student)
