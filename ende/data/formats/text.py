"""Plain text: a file is one document, or each line is."""

from collections.abc import Iterator

from ende.data.formats.documents import from_text
from ende.data.formats.limits import MAX_TEXT
from ende.data.formats.source import Source
from ende.data.types import Document

SUFFIXES = (".txt", ".text", ".md")


def whole(source: Source) -> str:
    text = source.take(MAX_TEXT + 1)
    if "\0" in text:
        raise source.place.error("this is not UTF-8 text: it holds NUL bytes. Save it as plain text in UTF-8.")
    if len(text) > MAX_TEXT:
        raise source.place.error(
            f"this text is over the limit of {MAX_TEXT:,} characters. Split it, or read it with --format lines."
        )
    return text


def read(source: Source) -> Iterator[Document]:
    yield from_text(source.place, whole(source), None, {"id": source.id})


def read_lines(source: Source) -> Iterator[Document]:
    place = source.place
    for place.line, line in source.lines():
        source.end_record()
        if line.strip():
            yield from_text(place, line.rstrip("\r\n"), None, {"id": f"{source.id}:{place.line}"})
