"""Rows of a CSV file as spreadsheets save it: any usual delimiter, titles above the header, empty rows."""

import csv
from collections.abc import Iterator
from itertools import chain

from ende.data.formats.limits import MAX_RECORD
from ende.data.formats.place import Place, quoted
from ende.data.formats.source import STDIN, Source

SUFFIXES = (".csv", ".tsv")

_TEXT_COLUMNS = ("text", "sentence", "content", "body")
_TITLE_LINES = 10  # that may stand above the header


def _header(source: Source, lines: int) -> tuple[int, str, str] | None:
    """How many lines stand above the header, its delimiter, and the name of the text column."""
    csv.field_size_limit(MAX_RECORD)
    names = (source.text_column.strip().lower(),) if source.text_column else _TEXT_COLUMNS
    marks = "\t,;|" if source.suffix == ".tsv" else ",;\t|"  # the first serves a table of one column
    for above, line in enumerate(source.head(lines)):
        cells = {mark: next(csv.reader([line], delimiter=mark)) for mark in marks}
        for mark in sorted(cells, key=lambda mark: -len(cells[mark])):
            if name := next((name for name in names if name in [cell.strip().lower() for cell in cells[mark]]), None):
                return above, mark, name
    return None


def recognises(source: Source) -> bool:
    if source.path == STDIN and (header := _header(source, 1)):
        return header[1] in source.head(1)[0] and " " not in source.head(1)[0]
    return source.suffix in SUFFIXES or source.text_column is not None


def rows(source: Source) -> Iterator[dict[str, str]]:
    """Rows that are not empty, by column name. The text's column is named `text`."""
    place = source.place
    if not (header := _header(source, _TITLE_LINES)):
        raise place.error(
            f"no column is named {quoted(source.text_column or 'text')}; the first line is "
            f"{quoted(''.join(source.head(1)))}. Rename the column, or name it with --text-column."
        )
    above, delimiter, text_column = header
    lines, skipped = source.lines(), 0
    place.count("lines above the header left out", above)
    while above:
        skipped, line = next(lines)
        above -= bool(line.strip())
    reader = csv.reader((line for _, line in lines), delimiter=delimiter, strict=True)
    names: list[str] = []
    while True:
        place.line = skipped + reader.line_num + 1
        source.end_record()
        try:
            row = next(reader, None)
        except csv.Error as error:
            raise place.error(f'broken CSV ({error}). Close the cell\'s quotes, and write a " inside as "".') from None
        if row is None:
            return
        if not "".join(row).strip():
            continue
        if not names:
            names = _names(row, text_column, place)
        elif "".join(row[len(names) :]).strip():
            raise place.error(f"this row has {len(row)} cells, the header {len(names)}. Put its text in quotes.")
        else:
            yield {name: cell for name, cell in zip(names, chain(row, [""] * len(names)), strict=False) if name or cell}


def _names(header: list[str], text_column: str, place: Place) -> list[str]:
    known = {"id": "id", "text": "text (not read)"} | {text_column: "text"}
    names = [known.get(cell.strip().lower(), cell.strip()) for cell in header]
    if len(set(names) - {""}) < len(names) - names.count(""):
        raise place.error(f"two columns have one name in {quoted(header)}. Rename one.")
    return names
