"""doccano: `"label": [[start, end, type]]`, or `entities` with `start_offset` in projects with relations."""

from collections.abc import Iterable, Iterator
from typing import Any, TextIO

from ende.data.formats.documents import (
    MAYBE_UNSEEN,
    NOT_ENTITIES,
    corrected,
    extras,
    from_text,
    is_labelled,
    span,
    without,
)
from ende.data.formats.jsonl import Record, dumps
from ende.data.formats.place import Place, quoted
from ende.data.types import Document, Span

_KEYS = ("entities", "label", "labels", "annotations")  # the last two are from older versions


def _key(record: Record) -> str:
    return next((key for key in _KEYS if isinstance(record.get(key), list)), "")


def _text_key(record: Record) -> str:
    return "data" if "data" in record and "text" not in record else "text"


def recognises(record: Record) -> bool:
    if not (key := _key(record)) or not isinstance(record.get(_text_key(record)), str):
        return False
    if not record[key]:
        ours = {"tokens", "status"} & set(record)
        return key in ("label", "labels") or (key == "entities" and record.get("relations") == [] and not ours)
    first = record[key][0]
    return isinstance(first, list) or (isinstance(first, dict) and "start_offset" in first)


def parse(record: Record, place: Place) -> Iterator[Document]:
    key, text_key = _key(record), _text_key(record)
    spans = [_entity(entity, place) for entity in record[key]] if key else None
    place.count(NOT_ENTITIES, len(place.get(record, "relations", list, [])) if key == "entities" else 0)
    fields = without(record, key, text_key, "relations" if key == "entities" else key)
    document = from_text(place, place.get(record, text_key, str), spans, fields)
    place.count(MAYBE_UNSEEN, spans == [])
    yield corrected(document) if spans else document


def _entity(entity: Any, place: Place) -> Span:
    if isinstance(entity, dict):
        return span(place, entity.get("start_offset"), entity.get("end_offset"), entity.get("label"))
    if not isinstance(entity, list) or len(entity) != 3:
        raise place.error(f'expected an entity such as [0, 5, "PER"], found {quoted(entity)}. Mend it.')
    return span(place, *entity)


def write(documents: Iterable[Document], out: TextIO, place: Place) -> None:
    for document in documents:
        fields = extras(document)
        place.count(f"fields left out because doccano keeps its labels there {_KEYS}", len(set(_KEYS) & set(fields)))
        record = {"text": document.text} | without(fields, *_KEYS)
        if is_labelled(document):
            record["label"] = [[entity.start, entity.end, entity.type] for entity in document.entities]
        out.write(dumps(record) + "\n")
