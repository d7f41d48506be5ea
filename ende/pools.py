"""What a build learns from: the user's files as sentences, joined with what an index already holds."""

import os
import random
import re
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path
from typing import Any

from ende.console import note
from ende.data.formats import read_annotated, read_documents
from ende.data.formats.documents import is_labelled
from ende.data.formats.in_memory import as_documents, items_of
from ende.data.formats.options import Format, ReadOptions
from ende.data.formats.reading import AnyPath
from ende.data.labels import describe
from ende.data.retyping import Retyping, typo_notes
from ende.data.types import Document, Sentence
from ende.errors import EndeError
from ende.index.contents import Index
from ende.index.manifest import Manifest
from ende.index.tables import StoredSentences
from ende.rules.corrections import without_corrected
from ende.rules.stated import Stated
from ende.settings import BuildSettings
from ende.syntax.trees import with_given_syntax
from ende.text.cleaning import IsWord, knows_no_word
from ende.text.conventions import Conventions
from ende.text.learning import learn_conventions
from ende.text.reach import out_of_reach
from ende.text.reading import Reader

PoolSource = AnyPath | Iterable[AnyPath | Document | Mapping[str, Any]]
LabelSource = Mapping[str, str] | Iterable[str] | str | Path

SAMPLE_POOL = Path(__file__).parent / "data" / "sample_pool.jsonl"
_HALF_CHARACTER = re.compile("[\ud800-\udfff]")
_MOST_UNCUT_TOKENS = 600  # a sentence is never cut inside an entity, and parsing it is quadratic
_MOST_UNLABELLED = 200  # sentences, drawn from the first 20,000 records


def sentences_of(
    document: Document, settings: BuildSettings, read: Callable[[Document], list[Sentence]]
) -> list[Sentence]:
    _check_characters(document)
    sentences = read(document)
    if (longest := max(map(len, sentences), default=0)) > _MOST_UNCUT_TOKENS:
        raise EndeError(
            f"{_place(document)}: entities run on for about {longest:,} tokens, and the limit is {_MOST_UNCUT_TOKENS}. "
            "Remove labels that cover whole passages."
        )
    return with_given_syntax(document, sentences) if settings.syntax == "given" else sentences


def _check_characters(document: Document) -> None:
    if _HALF_CHARACTER.search(document.text):
        raise EndeError(f"{_place(document)}: the text holds bytes that are not characters. Save or type it as UTF-8.")


def _place(document: Document) -> str:
    return document.source or ascii(document.text[:40])


def read_pool(source: PoolSource, format: Format = None) -> list[Document]:
    paths, given = _paths_and_documents(source, format)
    documents = [document for document in given if is_labelled(document)]
    if left_out := len(given) - len(documents):
        note(f"note: records left out because they are not annotated, or their status is not ok: {left_out:,}")
    for document in documents:
        if outside := [e for e in document.entities if not 0 <= e.start < e.end <= len(document.text)]:
            raise EndeError(f"{document.text[:40]!r}: the span {outside[0].start}-{outside[0].end} is not in the text.")
    return documents + (read_annotated(paths, format) if paths else [])


def _paths_and_documents(source: PoolSource, format: Format) -> tuple[list[AnyPath], list[Document]]:
    items = [source] if isinstance(source, str | os.PathLike) else list(items_of(source))
    paths = [item for item in items if isinstance(item, str | os.PathLike)]
    return paths, list(as_documents((item for item in items if not isinstance(item, str | os.PathLike)), format))


@dataclass(frozen=True)
class Material:
    settings: BuildSettings
    pool: Sequence[Sentence]
    unlabelled: Sequence[Sentence]
    labels: dict[str, str]
    conventions: Conventions
    rules: Stated
    taught: Sequence[Sentence] = ()  # labelled by a teacher. They train the span model, and are no part of the pool


def gather(
    documents: Sequence[Document],
    labels: LabelSource | None,
    unlabelled: PoolSource | None,
    settings: BuildSettings,
    earlier: Index | None = None,
    rules: Stated | None = None,
    is_word: IsWord = knows_no_word,
    retyping: Retyping | None = None,
) -> Material:
    """The text of `documents` replaces the same text in the `earlier` index, and `rules` join that index's."""
    for document in documents:
        _check_characters(document)
    reader = Reader(learn_conventions(documents, is_word, _conventions_of(earlier) if earlier else None), is_word)
    segmented = [sentences_of(document, settings, reader.read_annotated) for document in documents]
    _name_unreachable(documents, segmented)
    pool = [sentence for sentences in segmented for sentence in sentences]
    rules = rules or Stated()
    texts: list[Sentence] = []
    taught: list[Sentence] = []
    if earlier:
        taught = without_corrected(list(earlier.taught), segmented)
        pool = [*without_corrected(list(earlier.pool), segmented), *pool]
        texts = list(StoredSentences(earlier.files.get("unlabelled.jsonl", b"")))  # only format 1 kept any
    manifest = earlier.manifest if earlier else None
    kept_rules = Stated.stored(earlier.files) if earlier else Stated()
    if retyping and (retyping.rename or retyping.drop):
        types = {entity.type for sentence in pool for entity in sentence.entities}
        retyping.check({*types, *rules.types, *kept_rules.types, *(manifest.labels if manifest else ())})
        pool = list(map(retyping.apply, pool))
        taught = list(map(retyping.apply, taught))
        rules, kept_rules = rules.retyped(retyping), kept_rules.retyped(retyping)
        manifest = manifest and _retyped(manifest, retyping)
    if labels is None and not earlier and not any(sentence.entities for sentence in pool):
        labels = rules.types or None
    described = _labels([*pool, *taught], labels, manifest, settings)
    rules = _rules(rules, described, kept_rules)
    if unlabelled is not None:
        hidden = (replace(document, entities=()) for document in islice(_texts(unlabelled), 20_000))
        texts = [sentence for text in hidden for sentence in sentences_of(text, settings, reader.read_annotated)]
        texts = random.Random(settings.seed).sample(texts, min(len(texts), _MOST_UNLABELLED))
    return Material(settings, pool, texts, described, reader.conventions, rules, taught)


def _conventions_of(index: Index) -> Conventions:
    """Format 1 stored none, but its sentences show them."""
    if index.manifest.version > 1:
        return index.conventions
    return learn_conventions([Document(s.text, tuple(map(s.in_characters, s.entities)), s.offsets) for s in index.pool])


def _name_unreachable(documents: Sequence[Document], segmented: Sequence[Sequence[Sentence]]) -> None:
    for document, sentences in zip(documents, segmented, strict=True):
        for entity, cause in out_of_reach(document, sentences):
            mention = document.text[entity.start : entity.end]
            note(f"warning: {_place(document)}: {mention[:60]!r} can never be proposed: {cause}.")


def _rules(given: Stated, types: Collection[str], kept: Stated) -> Stated:
    given = given.respelled([*kept.types, *types])
    if unknown := [type_ for type_ in given.types if type_ not in types]:
        note(f"The pool has no mention of {', '.join(map(repr, unknown))}. Such a type is found only by its rules.")
    return kept.joined_with(given).respelled(types)


def _retyped(manifest: Manifest, retyping: Retyping) -> Manifest:
    named = retyping.apply_to_descriptions(dict.fromkeys(manifest.without_examples, ""))
    return replace(manifest, labels=retyping.apply_to_descriptions(manifest.labels), without_examples=list(named))


def _labels(
    pool: Sequence[Sentence], given: LabelSource | None, earlier: Manifest | None, settings: BuildSettings
) -> dict[str, str]:
    """The pool's types and those that were only named, each with its description."""
    seen = {entity.type for sentence in pool for entity in sentence.entities}
    labels = dict.fromkeys(seen, "")
    if earlier:
        for message in typo_notes(seen, earlier.labels.keys() - earlier.without_examples):
            note(message)
        for type_, description in earlier.labels.items():
            if type_ in seen:
                labels[type_] = description
            elif type_ in earlier.without_examples:  # its first examples may spell it in other letter case
                labels |= describe(seen, {type_: description})
    named = describe(labels, given) if given is not None else {}
    new = [type_ for type_ in named if type_ not in labels]
    labels |= {type_: description or labels.get(type_, "") for type_, description in named.items()}
    if not labels:
        raise EndeError("The pool has no entities to learn from. Annotate at least one, or name types with --types.")
    if new and seen:
        how = "by its name" if settings.general_model != "none" else "only by --backend openai or generate"
        note(f"The pool has no mention of {', '.join(map(repr, new))}. Such a type is found {how}.")
    return dict(sorted(labels.items()))


def _texts(source: PoolSource) -> Iterable[Document]:
    reading = ReadOptions(empty="keep")
    for item in [source] if isinstance(source, str | os.PathLike) else items_of(source):
        is_path = isinstance(item, str | os.PathLike)
        yield from read_documents(item, reading) if is_path else as_documents([item], reading)
