"""PubTator: `id|t|title`, `id|a|abstract`, then an entity a line. Offsets run over title and abstract."""

import re
from collections.abc import Iterator

from ende.data.formats.documents import MAYBE_UNSEEN, NOT_ENTITIES, from_text, span
from ende.data.formats.place import Place, quoted
from ende.data.formats.source import Source
from ende.data.types import Document, Span

_PASSAGE = re.compile(r"([^\s|]+)\|([ta])\|(.*)")


def recognises(source: Source) -> bool:
    return bool(_PASSAGE.match("".join(source.head(1))))


def read(source: Source) -> Iterator[Document]:
    place, id, first_line = source.place, "", 0
    passages: list[str] = []
    spans: list[Span] = []
    for number, line in source.lines():
        line = line.rstrip("\r\n")
        passage = _PASSAGE.match(line)
        if passage and (passage[2] == "t" or passage[1] != id):
            if passages:
                yield _document(place, first_line, id, passages, spans)
            id, first_line, passages, spans = passage[1], number, [], []
            source.end_record()
        place.line, cells = number, line.rstrip().split("\t")
        if passage:
            passages.append(passage[3])
        elif not line.strip():
            continue
        elif cells[0] != id or len(cells) < (5 if "".join(cells[1:2]).isdigit() else 4):
            raise place.error(
                f"expected the document's id ({quoted(id)}), a start, an end, a mention and a type, parted by tabs; "
                f"found {quoted(line)}."
            )
        elif cells[1].isdigit():
            spans.append(span(place, cells[1], cells[2], cells[4], cells[3]))
        else:
            place.count(NOT_ENTITIES)
    if passages:
        yield _document(place, first_line, id, passages, spans)


def _document(place: Place, line: int, id: str, passages: list[str], spans: list[Span]) -> Document:
    place.line = line
    place.count(MAYBE_UNSEEN, not spans)
    return from_text(place, " ".join(passages), spans, {"id": id})
