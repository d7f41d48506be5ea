"""Every format by name, and how a file shows which one it is in."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import partial
from typing import TextIO

from ende.data.formats import (
    ace,
    brat,
    conll,
    conll_columns,
    conllu,
    csv_rows,
    docbin,
    doccano,
    gliner,
    json_stream,
    jsonl,
    label_studio,
    prodigy,
    pubtator,
    table,
    tagged,
    text,
    w2ner,
)
from ende.data.formats.place import Place, quoted
from ende.data.formats.source import Source
from ende.data.types import Document
from ende.errors import EndeError

Reader = Callable[[Source], Iterator[Document]]
Writer = Callable[[Iterable[Document], TextIO, Place], None]

# Layouts of JSON are known record by record, in this order. What none of them claims is ours.
_LAYOUTS = {
    "label-studio": label_studio,
    "doccano": doccano,
    "prodigy": prodigy,
    "gliner": gliner,
    "w2ner": w2ner,
    "tagged": tagged,
}


def _read_json(source: Source, layout: str | None = None) -> Iterator[Document]:
    for record in json_stream.objects(source):
        name = layout or next((name for name, module in _LAYOUTS.items() if module.recognises(record)), "jsonl")
        yield from _LAYOUTS.get(name, jsonl).parse(record, source.place)


READERS: dict[str, Reader] = {name: partial(_read_json, layout=name) for name in ("jsonl", "spert", *_LAYOUTS)} | {
    "json": _read_json,
    "brat": brat.read,
    "docbin": docbin.read,
    "conll": conll.read,
    "conllu": conllu.read,
    "pubtator": pubtator.read,
    "ace": ace.read,
    "csv": table.read,
    "text": text.read,
    "lines": text.read_lines,
}

# In the order asked. What none of them claims is plain text.
_SIGNS = {
    "brat": brat.recognises,
    "docbin": docbin.recognises,
    "json": json_stream.recognises,
    "pubtator": pubtator.recognises,
    "conllu": conllu.recognises,
    "conll": conll_columns.recognises,
    "csv": csv_rows.recognises,
    "ace": ace.recognises,
}

WRITERS: dict[str, Writer] = {
    "jsonl": jsonl.write,
    "json": jsonl.write_array,
    "label-studio": label_studio.write,
    "doccano": doccano.write,
    "docbin": docbin.write,
    "conll": conll.write,
    "csv": table.write,
}
FOLDER_WRITERS = {"brat": brat.write}

WRITTEN_SUFFIXES = {".jsonl": "jsonl", ".ndjson": "jsonl", ".json": "json", ".spacy": "docbin", ".csv": "csv"}
WRITTEN_SUFFIXES |= dict.fromkeys((".conll", ".iob", ".iob2", ".bio"), "conll")
READ_IN_FOLDERS = {*text.SUFFIXES, *json_stream.SUFFIXES, *conll_columns.SUFFIXES, *csv_rows.SUFFIXES}
READ_IN_FOLDERS |= {".ann", ".spacy", ".conllu", ".pubtator", ".data"}

_ALIASES = {"labelstudio": "label-studio", "spacy": "docbin", "conll-u": "conllu", "txt": "text"}


def detect(source: Source) -> str:
    return next((name for name, recognises in _SIGNS.items() if recognises(source)), "text")


def named(format: str, known: Mapping[str, object]) -> str:
    name = format.lower().replace("_", "-").replace(" ", "-")
    name = _ALIASES.get(name, name)
    if name not in known:
        raise EndeError(f"{quoted(format)} is not a format that can be used here. Choose one of: {', '.join(known)}.")
    return name
