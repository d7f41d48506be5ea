"""W2NER: `sentence` is the tokens, and each of `ner` lists the index of every token that it has."""

from collections.abc import Iterator

from ende.data.formats.documents import DISCONTINUOUS, from_tokens, span, without
from ende.data.formats.jsonl import Record
from ende.data.formats.place import Place
from ende.data.types import Document


def recognises(record: Record) -> bool:
    return isinstance(record.get("sentence"), list) and not {"text", "tokens", "entities"} & set(record)


def parse(record: Record, place: Place) -> Iterator[Document]:
    tokens = place.strings(record.get("sentence"), '"sentence"')
    spans = []
    for entity in place.get(record, "ner", list, []):
        indexes = set(map(place.offset, place.get(entity, "index", list)))
        start, end = min(indexes, default=0), max(indexes, default=-1) + 1
        if len(indexes) < end - start:
            place.count(DISCONTINUOUS)
        else:
            spans.append(span(place, start, end, entity.get("type")))
    annotated = record.get("ner") is not None
    yield from_tokens(place, tokens, spans if annotated else None, without(record, "sentence", "ner"))
