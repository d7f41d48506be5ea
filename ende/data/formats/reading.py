"""The way in: any file, folder or pipe as documents."""

import sys
from collections.abc import Iterable, Iterator
from os import PathLike
from pathlib import Path

from ende.data.formats import json_stream, jsonl
from ende.data.formats.documents import is_labelled
from ende.data.formats.place import Place
from ende.data.formats.source import Source
from ende.data.types import Document
from ende.errors import EndeError

AnyPath = str | PathLike[str]


def read_documents(path: AnyPath, format: str | None = None, text_column: str | None = None) -> Iterator[Document]:
    """Stream the documents of a file, a folder or standard input ("-"), annotated or not."""
    piped = str(path) == "-"
    place = Place(str(path))
    if not piped and not Path(path).exists():
        raise place.error("no such file or folder. Check the path.")
    with open(sys.stdin.fileno() if piped else path, encoding="utf-8-sig", newline="", closefd=not piped) as stream:
        for record in json_stream.objects(Source(stream, Path(path), Path(path).name, place)):
            yield from jsonl.parse(record, place)
    place.report()


def read_annotated(paths: AnyPath | Iterable[AnyPath], format: str | None = None) -> list[Document]:
    """The annotated documents of a pool or a gold file."""
    paths = [paths] if isinstance(paths, str | PathLike) else list(paths)
    documents = [document for path in paths for document in read_documents(path, format) if is_labelled(document)]
    if not documents:
        raise EndeError(f"{', '.join(map(str, paths))}: no annotated text.")
    return documents
