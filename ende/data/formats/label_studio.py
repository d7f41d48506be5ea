"""Label Studio: its JSON and JSON-MIN exports, and tasks with pre-annotations for it to import."""

from collections.abc import Iterable, Iterator
from typing import Any, TextIO

from ende.data.formats.documents import NOT_ENTITIES, corrected, extras, from_text, is_labelled, span, without
from ende.data.formats.jsonl import Record, dump_array
from ende.data.formats.place import Place
from ende.data.types import Document, Span


def _holds_regions(value: Any) -> bool:
    return isinstance(value, list) and any(isinstance(one, dict) and {"start", "labels"} <= set(one) for one in value)


def _is_task(record: Record) -> bool:
    return isinstance(record.get("data"), dict) and "text" not in record and "tokens" not in record


def recognises(record: Record) -> bool:
    if _is_task(record) or any(map(_holds_regions, record.values())):
        return "entities" not in record or _holds_regions(record["entities"])
    return {"annotation_id", "lead_time"} <= set(record) and "entities" not in record


def parse(record: Record, place: Place) -> Iterator[Document]:
    if not _is_task(record):
        keys = [key for key, value in record.items() if _holds_regions(value)]
        spans = [entity for key in keys for region in record[key] for entity in _region(region, None, place)]
        yield corrected(_document(without(record, *keys), spans, place))
        return
    data = ({"id": record["id"]} if "id" in record else {}) | record["data"]
    key = "completions" if "completions" in record else "annotations"
    if key in record:
        chosen = _agreed(place.get(record, key, list, []), place)
        yield _document(data, None, place) if chosen is None else corrected(_document(data, chosen, place))
    elif predictions := place.get(record, "predictions", list, []):  # a file for import, not yet seen by anybody
        place.count("tasks whose entities are pre-annotations that nobody has checked")
        yield _document(data, _results(predictions[-1], place), place)
    else:
        yield _document(data, None, place)


def _document(data: Record, spans: list[Span] | None, place: Place) -> Document:
    # The labelling configuration names the text but is not exported. Quoted mentions would show a wrong choice.
    strings = [key for key, value in data.items() if isinstance(value, str)]
    key = "text" if "text" in data else max(strings, key=lambda key: len(data[key]), default="text")
    return from_text(place, place.get(data, key, str), spans, without(data, key))


def _agreed(annotations: list[Any], place: Place) -> list[Span] | None:
    """The entities of the annotation marked as ground truth, else of the newest; None if there is none."""
    done = [one for one in annotations if not (isinstance(one, dict) and one.get("was_cancelled", one.get("skipped")))]
    if not done:
        place.count("tasks that were skipped" if annotations else "tasks that nobody annotated")
        return None
    versions = [_results(annotation, place) for annotation in done]
    place.count(
        "tasks whose annotators disagree, read from the ground truth or else the newest annotation",
        len(set(map(frozenset, versions))) > 1,
    )
    ranks = [(bool(one.get("ground_truth")), str(one.get("updated_at") or ""), i) for i, one in enumerate(done)]
    return versions[max(ranks)[-1]]


def _results(annotation: Any, place: Place) -> list[Span]:
    results = place.get(annotation, "result", list, [])
    return [s for one in results for s in _region(place.get(one, "value", dict, {}), one.get("score"), place)]


def _region(value: Any, score: Any, place: Place) -> list[Span]:
    labels = place.get(value, "labels", list, [])
    place.count(NOT_ENTITIES, not labels)
    return [span(place, value.get("start"), value.get("end"), label, value.get("text"), score) for label in labels]


def write(documents: Iterable[Document], out: TextIO, place: Place) -> None:
    dump_array(map(_task, documents), out)


def _task(document: Document) -> Record:
    task: Record = {"data": {"text": document.text} | extras(document)}
    if is_labelled(document) or document.entities:
        results = [_result(i, entity, document.text) for i, entity in enumerate(document.entities)]
        task["predictions"] = [{"model_version": "ende", "result": results}]
    return task


def _result(number: int, entity: Span, text: str) -> Record:
    value = {"start": entity.start, "end": entity.end, "text": text[entity.start : entity.end], "labels": [entity.type]}
    result = {"id": f"e{number}", "from_name": "label", "to_name": "text", "type": "labels", "value": value}
    return result if entity.score is None else result | {"score": entity.score}
