"""The way in: any file, folder or pipe as documents."""

from collections.abc import Iterable, Iterator
from os import PathLike
from pathlib import Path

from ende.console import note
from ende.data.formats import brat, conflicts, registry
from ende.data.formats.documents import is_labelled
from ende.data.formats.place import Place
from ende.data.formats.source import STDIN, opened
from ende.data.types import Document
from ende.errors import EndeError

AnyPath = str | PathLike[str]


def read_documents(path: AnyPath, format: str | None = None, text_column: str | None = None) -> Iterator[Document]:
    """Stream the documents of a file, a folder or standard input ("-"), annotated or not.

    A wrong path or format fails at once. What was mended or left out is reported when the documents run out.
    """
    path, place = Path(path), Place(str(path))
    format = format and registry.named(format, registry.READERS)
    if path != STDIN and not path.exists():
        raise place.error("no such file or folder. Check the path.")
    if path != STDIN and path.is_dir():
        files = {file: file.relative_to(path).as_posix() for file in _files(path, format, place)}
    else:
        files = {path: "stdin" if path == STDIN else path.name}

    def documents() -> Iterator[Document]:
        for file, id in files.items():
            with opened(file, id, place, text_column) as source:
                yield from registry.READERS[format or registry.detect(source)](source)
        place.report()

    return documents()


def _files(folder: Path, format: str | None, place: Place) -> list[Path]:
    files = []
    wanted = {None: registry.READ_IN_FOLDERS, "brat": {".txt", ".ann"}}.get(format)  # another format takes every file
    for file in sorted(folder.rglob("*")):
        suffix = file.suffix.lower()
        if not file.is_file() or any(part.startswith(".") for part in file.relative_to(folder).parts):
            continue
        if suffix == ".conf" or (suffix == ".ann" and brat.beside(file, ".txt")):
            continue  # brat's settings hold no text, and its annotations are read with their text
        if wanted is None or suffix in wanted:
            files.append(file)
        else:
            place.name = str(file)
            place.count("files left out because their suffix is not one of text or annotations")
    if not files:
        raise EndeError(f"{folder}: this folder has no text or annotation files. Check the path, or set --format.")
    return files


def read_annotated(paths: AnyPath | Iterable[AnyPath], format: str | None = None) -> list[Document]:
    """The documents of a pool or a gold file, without those that nobody annotated or whose prediction failed."""
    paths = [paths] if isinstance(paths, str | PathLike) else list(paths)
    documents, left_out = [], Place("")
    for document in (document for path in paths for document in read_documents(path, format)):
        left_out.name = document.source
        if is_labelled(document):
            documents.append(document)
        elif document.status:
            left_out.count("predictions left out because their status is not ok")
        else:
            left_out.count("documents left out because they are not annotated")
    if not documents:
        found = "; ".join(f"{what}: {times:,}" for what, times in left_out.counts.items()) or "it is empty"
        raise EndeError(
            f"{', '.join(map(str, paths))}: no annotated text ({found}). Give records such as "
            '{"text": "Ada wrote", "entities": [{"start": 0, "end": 3, "type": "person"}]}, or set --format.'
        )
    left_out.report()
    types = {entity.type for document in documents for entity in document.entities}
    for warning in conflicts.warnings(conflicts.case_variants(types), conflicts.disagreements(documents)):
        note(f"warning: {warning}")
    return documents
