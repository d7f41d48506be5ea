"""Our own records. SpERT's layout is the same, in an array."""

import json
import re
from collections.abc import Iterable, Iterator
from typing import Any, TextIO

from ende.data.formats.documents import extras, from_text, from_tokens, span, without
from ende.data.formats.place import Place
from ende.data.types import Document, Span

Record = dict[str, Any]

_UNSAFE = re.compile("[\x7f-\x9f\u2028\u2029]")  # JSON allows them, but they steer terminals or end lines in editors


def parse(record: Record, place: Place) -> Iterator[Document]:
    spans = None
    if record.get("entities") is not None:
        spans = [_entity(entity, place) for entity in place.get(record, "entities", list)]
    fields = without(record, "text", "entities")
    if record.get("text") is None and "tokens" in record:
        yield from_tokens(place, place.strings(record["tokens"], '"tokens"'), spans, fields)
    else:
        yield from_text(place, place.get(record, "text", str), spans, fields)


def _entity(entity: Any, place: Place) -> Span:
    if not isinstance(entity, dict):
        raise place.error('each entity must be an object such as {"start": 0, "end": 4, "type": "protein"}.')
    start, end, text, score, match = map(entity.get, ("start", "end", "text", "score", "match"))
    return span(place, start, end, entity.get("type", entity.get("label")), text, score, match)


def from_record(record: Record, source: str = "record") -> Document:
    """One record as a checked document. `source` names it in errors."""
    place = Place(source)
    if not isinstance(record, dict):
        raise place.error('expected a JSON object such as {"text": ...}.')
    return next(parse(record, place))


def to_record(document: Document) -> Record:
    """The output record: `text`, character offsets and the input's other fields. No `entities` if nobody looked."""
    fields = extras(document)
    record = ({"id": fields["id"]} if "id" in fields else {}) | {"text": document.text} | fields
    if document.annotated or document.status or document.entities:
        record["entities"] = [_entity_record(entity, document.text) for entity in document.entities]
    return record


def _entity_record(entity: Span, text: str) -> Record:
    record = {"start": entity.start, "end": entity.end, "text": text[entity.start : entity.end], "type": entity.type}
    return record | {key: value for key in ("score", "match") if (value := getattr(entity, key)) is not None}


def dumps(record: Record) -> str:
    return _UNSAFE.sub(lambda match: f"\\u{ord(match.group()):04x}", json.dumps(record, ensure_ascii=False))


def dump_array(records: Iterable[Record], out: TextIO) -> None:
    out.write("[")
    for i, record in enumerate(records):
        out.write(f"{',' if i else ''}\n{dumps(record)}")
    out.write("\n]\n")


def write(documents: Iterable[Document], out: TextIO, place: Place) -> None:
    out.writelines(dumps(to_record(document)) + "\n" for document in documents)


def write_array(documents: Iterable[Document], out: TextIO, place: Place) -> None:
    dump_array(map(to_record, documents), out)
