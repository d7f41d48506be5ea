"""`ende convert`: annotations from one format to another."""

from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated

import typer

from ende.console import note
from ende.data.formats import conflicts, read_documents, write_documents
from ende.data.formats.registry import FOLDER_WRITERS, READERS, WRITERS
from ende.data.types import Document
from ende.errors import EndeError


def convert(
    source: Annotated[Path, typer.Argument(metavar="IN", help="A file, a folder, or - for standard input.")],
    out: Annotated[Path, typer.Argument(metavar="OUT", help="A file, a folder for brat, or - for standard output.")],
    to: Annotated[
        str | None, typer.Option(help=f"One of {', '.join([*WRITERS, *FOLDER_WRITERS])}. Default: by OUT's suffix.")
    ] = None,
    format: Annotated[str | None, typer.Option(help=f"One of {', '.join(READERS)}. Default: known from IN.")] = None,
    text_column: Annotated[str | None, typer.Option(help="The column of a CSV file that holds the text.")] = None,
) -> None:
    """Convert annotations or predictions to another tool's format."""
    documents = read_documents(source, format, text_column)
    if source.is_file() and out.is_file() and source.samefile(out):
        raise EndeError(f"{out}: this is the input too, and what the new format cannot hold would be lost. Rename OUT.")
    types: Counter[str] = Counter()

    def counted() -> Iterator[Document]:
        document = None
        for document in documents:
            types.update(entity.type for entity in document.entities)
            yield document
        if document is None:
            raise EndeError(f"{source}: there is nothing in it to convert. Check the path.")

    count = write_documents(counted(), out, to)
    for warning in conflicts.warnings(conflicts.case_variants(types), []):
        note(f"warning: {warning}")
    note(f"Converted. Documents: {count:,}; entities: {types.total():,}.")


def register(app: typer.Typer) -> None:
    app.command()(convert)
