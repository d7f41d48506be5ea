"""GLiNER: `tokenized_text`, and `ner` as [first token, last token, type]."""

from collections.abc import Iterator

from ende.data.formats.documents import from_tokens, span, without
from ende.data.formats.jsonl import Record
from ende.data.formats.place import Place, quoted
from ende.data.types import Document


def recognises(record: Record) -> bool:
    return "tokenized_text" in record and "entities" not in record


def parse(record: Record, place: Place) -> Iterator[Document]:
    tokens = place.strings(record.get("tokenized_text"), '"tokenized_text"')
    spans = []
    for entity in place.get(record, "ner", list, []):
        if not isinstance(entity, list) or len(entity) != 3:
            raise place.error(f'expected an entity such as [0, 1, "PER"], found {quoted(entity)}. Mend it.')
        spans.append(span(place, entity[0], place.offset(entity[1]) + 1, entity[2]))
    annotated = record.get("ner") is not None
    yield from_tokens(place, tokens, spans if annotated else None, without(record, "tokenized_text", "ner"))
