"""The plain layout of ACE and GENIA: a line of tokens, maybe a line of POS tags, then `0,2 PER|5,6 ORG`."""

import re
from collections.abc import Iterator
from itertools import pairwise

from ende.data.formats.documents import from_tokens, span
from ende.data.formats.place import quoted
from ende.data.formats.source import Source
from ende.data.types import Document, Span

_ENTITY = re.compile(r"\s*(\d+),([1-9]\d*)(?:,\d+,\d+)? +(\S+)\s*")  # the second pair is the head word


def _holds_entities(line: str) -> bool:
    return bool(_ENTITY.fullmatch(line.partition("|")[0]))


def recognises(source: Source) -> bool:
    head = source.head()
    # Prose may have a line like "10,000 people", but seldom, and its numbers do not count the words above it.
    found = sum(
        _holds_entities(line) and float(line.split(",")[0]) < len(above.split()) for above, line in pairwise(head)
    )
    return 10 * found >= len(head) > 0


def read(source: Source) -> Iterator[Document]:
    place = source.place
    for block in source.blocks():
        tokens = block[0][1].split()
        spans: list[Span] = []
        fields: dict[str, list[str]] = {}
        for place.line, line in block[1:]:
            if _holds_entities(line) and not spans:
                for part in line.rstrip("| ").split("|"):
                    if not (match := _ENTITY.fullmatch(part)):
                        raise place.error(f"expected an entity such as '0,2 PER', found {quoted(part)}. Mend it.")
                    spans.append(span(place, *match.groups()))
            elif len(line.split()) == len(tokens) and not fields and not spans:
                fields["pos"] = line.split()
            else:
                raise place.error(
                    f"expected a POS tag for each token, entities such as '0,2 PER|5,6 ORG', or the blank line "
                    f"that ends a sentence; found {quoted(line)}."
                )
        place.line = block[0][0]
        yield from_tokens(place, tokens, spans, fields)
