"""Which columns of a CoNLL file hold what. The files never say, so their first lines have to show it."""

import re
from collections import Counter
from dataclasses import dataclass
from itertools import zip_longest

from ende.data.formats import tags
from ende.data.formats.limits import MAX_CONLL_COLUMNS
from ende.data.formats.source import Source

SUFFIXES = (".conll", ".iob", ".iob2", ".bio", ".bioes", ".bmes")
DOCUMENT_START = "-DOCSTART-"

_CHUNKS = {"NP", "VP", "PP", "ADJP", "ADVP", "SBAR", "PRT", "CONJP", "INTJ", "LST", "UCP"}
_HEADER = re.compile(r"(?:token|word|text)s?\s+(?:pos\s+)?(?:tag|label|ner|ner_tag)s?\s*", re.IGNORECASE)


@dataclass(frozen=True)
class Layout:
    word: int
    tags: list[int]
    width: int
    prefixed: bool | None


def cells(line: str) -> list[str]:
    if "\t" in line:
        row = [cell.strip(" ") for cell in line.rstrip().split("\t", MAX_CONLL_COLUMNS)]
        # A token may be a quotation, but a tag is quoted only by a spreadsheet that quotes every cell.
        quoted = len(row) > 1 and all(len(cell) > 1 and cell[0] == cell[-1] == '"' for cell in row)
        return [cell[1:-1].replace('""', '"') for cell in row] if quoted else row
    return re.split(" +", line.strip(" "), maxsplit=MAX_CONLL_COLUMNS)


def is_heading(line: str) -> bool:
    return line.split(maxsplit=1)[0] == DOCUMENT_START or bool(_HEADER.fullmatch(line))


def _sample(source: Source) -> list[list[str]]:
    rows = [cells(line) for line in source.head() if not is_heading(line)]
    return [row for row in rows if not row[0].startswith("#") or any(map(tags.is_tag, row))]


def layout(source: Source) -> Layout:
    columns = [[cell for cell in column if cell] for column in zip_longest(*_sample(source))]
    found = [i for i, column in enumerate(columns) if i and 2 * sum(map(tags.is_tag, column)) > len(column)]
    if len(columns) > 1 and 1 not in found and "O" in columns[0] and all(map(tags.is_tag, columns[0])):
        return Layout(1, [0], len(columns), True)  # the tag comes first, as in the MIT corpora
    if len(columns) > 1 and "O" in columns[-1] and len(columns) - 1 not in found:
        found.append(len(columns) - 1)  # IO tags without prefixes
    if len(found) > 1 and found[0] > 1 and set() < {tag[2:] for tag in columns[found[0]] if tag != "O"} <= _CHUNKS:
        del found[0]  # CoNLL-2003 has phrase chunks, tagged alike, between its POS tags and its entities
    numbered = bool(found) and found[0] > 1 and all(map(str.isdigit, columns[0]))
    return Layout(int(numbered), found, len(columns), tags.has_prefixes(tag for i in found for tag in columns[i]))


def recognises(source: Source) -> bool:
    if source.suffix in SUFFIXES:
        return True
    if source.suffix == ".csv" or not layout(source).tags:
        return False
    rows, tabbed = _sample(source), [line for line in source.head() if "\t" in line]
    if 2 * sum(" " not in line.strip() for line in tabbed) > len(rows):
        return True
    # Prose may hold an "O" or an "e-mail" too, but not in a third of its lines, all of one length.
    widths = Counter(len(row) for row in rows if any(map(tags.is_tag, row)))
    return max(widths.values(), default=0) >= max(1 if tabbed else 3, len(rows) / 3)
