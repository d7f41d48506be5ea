"""CSV: a text a row, or an entity a row if there are `start`, `end` and `type` columns."""

import csv
import re
from collections.abc import Iterable, Iterator
from typing import Any, TextIO

from ende.data.formats.csv_rows import rows
from ende.data.formats.documents import extras, from_text, span, without
from ende.data.formats.place import Place
from ende.data.formats.source import Source
from ende.data.types import Document, Span

_COLUMNS = ("record", "id", "status", "error", "text", "start", "end", "mention", "type", "score")
_ENTITY_COLUMNS = ("start", "end", "type", "mention", "score")
_UNANNOTATED = "unannotated"
_REPEATED_TEXT = 1000  # characters: a longer text stands only in its first row, or the file would grow quadratically
_SCORE = re.compile(r"\d(?:\.\d+)?(?:e-\d+)?")
_FORMULA = re.compile(r"'*(?:[\t\r]|\s*[=+\-@])")  # a spreadsheet would run it; a leading ' keeps it text


def read(source: Source) -> Iterator[Document]:
    place = source.place
    groups: dict[Any, tuple[int, dict[str, str], list[Span]]] = {}  # held to the end: people sort spreadsheets
    for row in rows(source):
        names = {name.lower() for name in row}
        if source.text_column or not ({"start", "end"} <= names and {"type", "label"} & names):
            yield from_text(place, row["text"], None, without(row, "text"))
            continue
        row = {name.lower() if name.lower() in (*_COLUMNS, "label") else name: cell for name, cell in row.items()}
        if "record" in row:
            row = {name: cell[1:] if cell[:1] == "'" and _FORMULA.match(cell) else cell for name, cell in row.items()}
        if "type" not in row:
            row["type"] = row.pop("label")
        _, fields, spans = groups.setdefault(row.get("record") or (row.get("id"), row["text"]), (place.line, {}, []))
        if row["text"] and fields.get("text", row["text"]) != row["text"]:
            raise place.error("this row's text differs from that of the same record's other rows. Make them alike.")
        fields |= {name: cell for name, cell in without(row, "record", *_ENTITY_COLUMNS).items() if cell}
        start, end, type, mention, score = (row.get(name, "") for name in _ENTITY_COLUMNS)
        if (start + end + type + mention).strip():
            spans.append(span(place, start, end, type, mention, float(score) if _SCORE.fullmatch(score) else None))
    for place.line, fields, spans in groups.values():
        unseen = fields.get("status") == _UNANNOTATED and fields.pop("status") and not spans
        yield from_text(place, fields.pop("text", ""), None if unseen else spans, fields)


def _as_text(value: Any) -> Any:
    return f"'{value}" if isinstance(value, str) and _FORMULA.match(value) else value


def write(documents: Iterable[Document], out: TextIO, place: Place) -> None:
    writer = csv.writer(out)
    others: list[str] | None = None  # the first document's other fields become columns
    for number, document in enumerate(documents, 1):
        fields = without(extras(document), "tokens")
        plain = {name: value for name, value in fields.items() if not isinstance(value, list | dict)}
        if others is None:
            names = {name.strip().lower(): name for name in plain}
            others = [name for key, name in names.items() if key and key not in _COLUMNS]
            writer.writerow(map(_as_text, [*_COLUMNS, *others]))
        left_out = set(fields) - (set(plain) & {"id", "status", "error", *others})
        place.count("fields left out because the table has no column for them", len(left_out))
        status = plain.get("status") if document.annotated or document.status else _UNANNOTATED
        text = document.text
        cells = [[e.start, e.end, text[e.start : e.end], e.type, e.score] for e in document.entities] or [[""] * 5]
        for i, entity in enumerate(cells):
            shared = [text, *map(plain.get, others)]
            text_cell, *rest = ["" if i and isinstance(v, str) and len(v) > _REPEATED_TEXT else v for v in shared]
            row = [number, plain.get("id"), status, plain.get("error"), text_cell, *entity, *rest]
            writer.writerow(map(_as_text, row))
    if others is None:
        writer.writerow(_COLUMNS)
