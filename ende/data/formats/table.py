"""A table's rows as documents. A row is a text, an entity or a token, as the columns show."""

import ast
import re
from collections.abc import Iterable, Iterator
from itertools import chain, dropwhile
from typing import Any

from ende.data.formats import csv_rows, entities, entity_table, header, label_studio, layouts, tagged, tags, token_table
from ende.data.formats.documents import from_text
from ende.data.formats.header import Cells, Row
from ende.data.formats.json_stream import DECODER
from ende.data.formats.jsonl import OTHER_ENTITY_KEYS, Record
from ende.data.formats.limits import MAX_TEXT
from ende.data.formats.place import Place, quoted
from ende.data.formats.source import Source
from ende.data.formats.values import as_json
from ende.data.types import Document

_LIST_COLUMNS = {"entities", *OTHER_ENTITY_KEYS, *tagged.TOKEN_KEYS, *tagged.TAG_KEYS}
_ITEM = r"""'(?:\\.|[^\\'])*+'|"(?:\\.|[^\\"])*+"|-?\d++"""
_NUMPY_LIST = re.compile(rf"\[(?:\s*+(?:{_ITEM}))++\s*\]")  # as pandas writes an array: ['a' 'b'], with no commas
_REGIONS = re.compile(r'"(?:paragraph|hypertext)?labels"\s*:\s*\[|^\s*\[\{"')
_NOT_ENTITIES = "tables read as plain texts, as their start, end or mention columns do not fit the text (see --offsets)"


def read(source: Source) -> Iterator[Document]:
    return from_rows(csv_rows.rows(source), source.place)


def from_rows(rows: Iterator[Row], place: Place) -> Iterator[Document]:
    names, cells = header.named(rows, place)
    cells = dropwhile(lambda row: not row, cells)
    if (first := next(cells, None)) is None:
        return
    cells = chain([first], cells)
    text_column, token_columns = header.text_column(names, place), header.token_columns(names, place)
    if label_studio.is_flat_export(names):
        yield from layouts.parse((_decoded(row, place) for row in cells if row), place)
    elif token_columns and isinstance(_value(first[token_columns[0]]), list):
        word, tag = token_columns
        for row in filter(None, cells):
            tokens, column = _value(row.pop(word)), _value(row.pop(tag))
            yield tagged.document(tokens, column, row, place)
    elif token_columns and (text_column is None or _is_tagged(first, token_columns[1], place)):
        yield from token_table.read(names, cells, *token_columns, place)
    elif text_column is None:
        raise header.no_header(",".join(names), place)
    else:
        renamed = {name: "text (not read)" for name in names if header.plain(name) == "text"} | {text_column: "text"}
        texts = (_renamed(row, renamed) for row in cells if row)
        yield from _texts(texts, {} if place.options.text_column else entity_table.roles(names), place)


def _is_tagged(row: Cells, column: str, place: Place) -> bool:
    """A table of texts may have a `word` and a `label` too."""
    return tags.is_tag(row[column].strip()) or bool(place.options.tags)


def _renamed(row: Cells, names: dict[str, str]) -> Cells:
    return {names.get(name, name): cell for name, cell in row.items()}


def _texts(rows: Iterable[Cells], roles: dict[str, str], place: Place) -> Iterator[Document]:
    numbered: Iterable[tuple[int, Cells]] = ((place.line, row) for row in rows)
    if roles:
        numbered = list(numbered)
        as_entities = [(line, _renamed(row, roles)) for line, row in numbered]
        if entity_table.holds_entities([row for _, row in as_entities], place):
            yield from entity_table.read(as_entities, place)
            return
        place.line = 0
        place.count(_NOT_ENTITIES)
    for place.line, row in numbered:
        lists = {key: _value(cell) for name, cell in row.items() if (key := name.lower()) in _LIST_COLUMNS}
        if isinstance(broken := lists.get("entities"), str) and broken.lstrip().startswith(("[", "{")):
            raise place.error(f"the entities are neither JSON nor a Python list: {quoted(broken)}. Mend them.")
        annotations = {key: value for key, value in lists.items() if _holds_entities(key, value)}
        fields = {name: cell for name, cell in row.items() if name.lower() not in annotations}
        if annotations:
            yield from layouts.parse([fields | annotations], place)
        else:
            yield from_text(place, fields.pop("text"), None, fields)


def _holds_entities(key: str, value: Any) -> bool:
    if key == "entities" or (key in ("label", "labels") and value == []):
        return isinstance(value, list | dict)
    return isinstance(value, list) and any(entities.is_entity(one) or label_studio.is_region(one) for one in value)


def _decoded(row: Cells, place: Place) -> Record:
    """A row of Label Studio's, which has lists as JSON in their cells."""
    record: Record = {}
    for name, cell in row.items():
        holds_regions = bool(_REGIONS.search(cell))
        value = _value(cell) if holds_regions or name == "tokens" else cell
        if holds_regions and isinstance(value, str):
            raise place.error(f"the entities in {quoted(name)} are broken JSON. Export the project again.")
        record[label_studio.own_column(name) or name] = value
    return record


def _value(cell: str) -> Any:
    """The list or object that a cell spells in JSON or Python, or else the cell."""
    spelled = cell.strip()
    if not spelled.startswith(("[", "{")) or len(spelled) > MAX_TEXT:
        return cell
    if _NUMPY_LIST.fullmatch(spelled):
        spelled = f"[{','.join(re.findall(_ITEM, spelled))}]"
    for parse in (DECODER.decode, ast.literal_eval):
        try:
            return as_json(parse(spelled))
        except ValueError, SyntaxError, TypeError, RecursionError, MemoryError:
            continue
    return cell
