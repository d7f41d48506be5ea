"""CoNLL columns: a token a line, then one tag column or one for each depth of nesting."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import zip_longest
from typing import TextIO

from ende.data.formats import tags
from ende.data.formats.documents import from_tokens, is_labelled
from ende.data.formats.limits import MAX_CONLL_COLUMNS
from ende.data.formats.place import Place, quoted
from ende.data.formats.source import Source
from ende.data.splitting import split
from ende.data.types import Document, Sentence

SUFFIXES = (".conll", ".iob", ".iob2", ".bio", ".bioes", ".bmes")

_CHUNKS = {"", "NP", "VP", "PP", "ADJP", "ADVP", "SBAR", "PRT", "CONJP", "INTJ", "LST", "UCP"}
_DOCUMENT_START = "-DOCSTART-"
_UNWRITABLE = re.compile(rf"[\t\r\n]|^{_DOCUMENT_START}$")


def _cells(line: str) -> list[str]:
    if "\t" in line:
        return [cell.strip(" ") for cell in line.rstrip().split("\t", MAX_CONLL_COLUMNS)]
    return re.split(" +", line.strip(" "), maxsplit=MAX_CONLL_COLUMNS)


def _sample(source: Source) -> list[list[str]]:
    rows = [row for row in map(_cells, source.head()) if row[0] != _DOCUMENT_START]
    return [row for row in rows if not row[0].startswith("#") or any(map(tags.is_tag, row))]


def _tag_columns(rows: Sequence[list[str]]) -> list[int]:
    columns = [[cell for cell in column if cell] for column in zip_longest(*rows)]
    found = [i for i, cells in enumerate(columns) if i and 2 * sum(map(tags.is_tag, cells)) > len(cells)]
    if len(columns) > 1 and "O" in columns[-1] and len(columns) - 1 not in found:
        found.append(len(columns) - 1)  # IO tags without prefixes
    # CoNLL-2003 has phrase chunks, tagged alike, before the entities.
    return [i for i in found if i == found[-1] or not {""} < {cell[2:] for cell in columns[i]} | {""} <= _CHUNKS]


def recognises(source: Source) -> bool:
    if source.suffix in SUFFIXES:
        return True
    rows = _sample(source)
    tagged = [len(row) for row in rows if any(map(tags.is_tag, row[1:]))]
    if len(tagged) < 3 and not any("\t" in line for line in source.head()):
        return False
    return bool(_tag_columns(rows)) and 3 * max(Counter(tagged).values(), default=0) >= len(rows)


def read(source: Source) -> Iterator[Document]:
    place, sample = source.place, _sample(source)
    columns = _tag_columns(sample)
    if not columns and any(len(row) > 1 for row in sample):
        raise place.error("no column holds tags such as O and B-PER. Check the file, or set --format.")
    first, width = columns[0] if columns else 0, max(map(len, sample), default=1)
    word = 1 if first > 1 and all(row[0].isdigit() for row in sample) else 0  # tokens may be numbered
    prefixed = tags.has_prefixes(row[i] for row in sample for i in columns if i < len(row))
    for block in source.blocks():
        rows = []
        for place.line, line in block:
            row = _cells(line)
            has_tag = len(row) > first and (tags.is_tag(row[first]) or ("\t" in line and not prefixed and not word))
            if row[0] == _DOCUMENT_START or (line.startswith("#") and columns and not has_tag):
                continue
            if len(row) <= first:
                raise place.error(f"expected a token and its tag, found {quoted(line)}. Add the tag.")
            if len(row) > MAX_CONLL_COLUMNS:
                raise place.error(f"this line has over {MAX_CONLL_COLUMNS} columns, which is the limit. Remove some.")
            rows.append(row)
        if not rows:
            continue
        place.line = block[0][0]
        table = list(zip_longest(*rows, fillvalue="O"))
        # A file may write a deeper column only where it needs one.
        own = [i for i in columns if i < len(table)] + list(range(width, len(table)))
        line_of_first = block[-1][0] - len(rows) + 1
        spans = [s for i in own for s in tags.decode([tag or "O" for tag in table[i]], place, prefixed, line_of_first)]
        yield from_tokens(place, table[word], spans if columns else None, {})


def _sentences(document: Document) -> list[Sentence]:
    """As the models would see them, but a sentence whose tokens were given stays whole however long it is."""
    parts = split(document)
    if document.tokens is None or len(parts) < 2:
        return parts
    tokens: list[str] = []
    entities = []
    for part in parts:
        entities += [entity.shifted(len(tokens)) for entity in part.entities]
        tokens += part.tokens
    return [Sentence.from_tokens(tokens, entities)]


def write(documents: Iterable[Document], out: TextIO, place: Place) -> None:
    tables = []  # held to the end, because every line needs as many columns as the deepest sentence
    for document in documents:
        sentences = _sentences(document) if is_labelled(document) else []
        place.count("documents left out, as CoNLL cannot mark them as empty, failed or not annotated", not sentences)
        respaced = [" ".join(sentence.tokens) for sentence in sentences] not in ([], [document.text])
        place.count("documents written as sentences of tokens, which changes their spacing and offsets", respaced)
        for entity in document.entities:
            if tags.STACKED.search(entity.type):
                raise place.error(f"CoNLL cannot hold the type {quoted(entity.type)}. Rename it, or write JSON Lines.")
        for sentence in sentences:
            if token := next(filter(_UNWRITABLE.search, sentence.tokens), None):
                raise place.error(f"CoNLL cannot hold the token {quoted(token)}. Remove it, or write JSON Lines.")
            tables.append([list(sentence.tokens), *tags.encode(sentence.entities, len(sentence))])
    width = max(2, max(map(len, tables), default=0))
    for table in tables:
        rows = zip_longest(*table, *[()] * (width - len(table)), fillvalue="O")
        out.write("".join("\t".join(row) + "\n" for row in rows) + "\n")
