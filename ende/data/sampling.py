"""Seeded draws of labelled sentences from an annotated corpus."""

import random
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence

from ende.data.splitting import MAX_SENTENCE_TOKENS, split
from ende.data.types import Document
from ende.errors import EndeError


def as_sentences(documents: Iterable[Document]) -> Iterator[Document]:
    """A document for each sentence, so that drawing one mention never brings a whole article along."""
    for document in documents:
        short = document.tokens is not None and len(document.tokens) <= MAX_SENTENCE_TOKENS
        analysed = "pos" in document.fields or "tree" in document.fields  # these describe the whole record
        if short or analysed or len(sentences := split(document)) == 1:
            yield document
            continue
        for sentence in sentences:
            yield Document(
                sentence.text,
                tuple(map(sentence.in_characters, sentence.entities)),
                None if document.tokens is None else sentence.offsets,
                document.fields,
                source=document.source,
            )


def holders_by_type(sentences: Sequence[Document]) -> dict[str, list[int]]:
    """For each type, from the one with the fewest mentions, the positions of the sentences that mention it."""
    mentions = Counter(entity.type for sentence in sentences for entity in sentence.entities)
    holders = defaultdict(list)
    for position, sentence in enumerate(sentences):
        for type_ in {entity.type for entity in sentence.entities}:
            holders[type_].append(position)
    return {type_: holders[type_] for type_ in sorted(mentions, key=lambda type_: (mentions[type_], type_))}


def draw_shots(documents: Iterable[Document], k: int, seed: int) -> list[Document]:
    """Sentences, rarest type first, until every type has `k` mentions. A type with fewer gives all that it has."""
    if k < 1:
        raise EndeError(f"a draw needs at least 1 shot, not {k}")
    sentences = list(as_sentences(documents))
    generator = random.Random(seed)
    drawn: dict[int, Document] = {}
    mentions: Counter[str] = Counter()
    for type_, holders in holders_by_type(sentences).items():
        for position in generator.sample(holders, len(holders)):
            if mentions[type_] >= k:
                break
            if position not in drawn:
                drawn[position] = sentences[position]
                mentions.update(entity.type for entity in sentences[position].entities)
    return list(drawn.values())
