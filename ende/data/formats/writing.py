"""The way out: documents to a file that is replaced whole or not at all, or to standard output."""

import os
import sys
from collections.abc import Iterable, Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

from ende.data.formats import jsonl
from ende.data.formats.place import Place
from ende.data.types import Document


def write_documents(documents: Iterable[Document], path: str | os.PathLike[str], format: str | None = None) -> int:
    """Write to `path` ("-" is standard output) in `format`, or else the one that its suffix names. Gives the count."""
    place = Place(str(path))

    def numbered() -> Iterator[Document]:
        for place.line, document in enumerate(documents, 1):
            yield document

    if str(path) == "-":
        jsonl.write(numbered(), sys.stdout, place)
        return place.line
    target = Path(path).resolve()
    target.parent.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(dir=target.parent, prefix=".ende-") as folder:
        with (Path(folder) / "new").open("w", encoding="utf-8", errors="backslashreplace", newline="") as out:
            jsonl.write(numbered(), out, place)
        (Path(folder) / "new").replace(target)
    return place.line
