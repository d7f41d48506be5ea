"""CoNLL-U, with entities in the MISC column: `Entity=` brackets (GUM, CorefUD) or BIO tags (`NER=`, `NE=`, `name=`)."""

import re
from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from conllu.exceptions import ParseException
from conllu.parser import parse_token_and_metadata

from ende.data.formats import tags
from ende.data.formats.documents import DISCONTINUOUS, from_tokens, span
from ende.data.formats.place import Place
from ende.data.formats.source import Source
from ende.data.types import Document, Span

_WORD_LINE = re.compile(r"\d+(?:[-.]\d+)?(?:\t[^\t]*){9}$")
_TAG_KEYS = ("NER", "ner", "NE", "name")
_ANNOTATED = re.compile(rf"^# *global\.Entity|[\t|](?:Entity|{'|'.join(_TAG_KEYS)})=")
_BRACKET = re.compile(r"(\(?)([^()]+)(\)?)")
_UNREAD = dict.fromkeys(("feats", "head", "deps"), lambda line, i: None)


def recognises(source: Source) -> bool:
    first = next((line for line in source.head() if not line.startswith("#")), "")
    return source.suffix == ".conllu" or bool(_WORD_LINE.match(first) and not tags.is_tag(first.split("\t")[2]))


def read(source: Source) -> Iterator[Document]:
    place, layout = source.place, ["eid", "etype"]
    annotated = any(map(_ANNOTATED.search, source.head()))
    for block in source.blocks():
        for place.line, line in block:
            if not line.startswith("#") and not _WORD_LINE.match(line.rstrip()):
                raise place.error("expected a word's number and nine more columns, parted by tabs. Mend this line.")
        place.line = block[0][0]
        try:
            sentence = parse_token_and_metadata("\n".join(line for _, line in block), field_parsers=_UNREAD)
        except (ParseException, ValueError) as error:
            raise place.error(f"broken CoNLL-U: {error}") from None
        if declared := sentence.metadata.get("global.Entity"):
            layout = declared.split("-")
        words = [token for token in sentence if isinstance(token["id"], int)]
        spans = _bracketed(sentence, layout, place)
        for key in _TAG_KEYS:
            spans += tags.decode([(word["misc"] or {}).get(key) or "O" for word in words], place)
        annotated = annotated or bool(spans)
        fields: dict[str, Any] = {"id": id} if (id := sentence.metadata.get("sent_id")) else {}
        fields["pos"] = [word["xpos"] or word["upos"] for word in words]
        text = sentence.metadata.get("text") or ""
        if words:
            yield from_tokens(place, [word["form"] for word in words], spans if annotated else None, fields, text)


def _bracketed(sentence: list[Any], layout: list[str], place: Place) -> list[Span]:
    spans, words = [], 0
    opened: defaultdict[str, list[tuple[int, str | None]]] = defaultdict(list)
    for token in sentence:
        start = words
        words += isinstance(token["id"], int)  # contractions and empty nodes are not words
        for opens, body, closes in _BRACKET.findall((token["misc"] or {}).get("Entity") or ""):
            values = dict(zip(layout, body.split("-"), strict=False))
            id = values.get("eid") or values.get("GRP") or body
            if opens:
                opened[id].append((start, values.get("etype") or values.get("entity")))
            if closes and opened[id]:
                first, type = opened[id].pop()
                if "[" in id:  # e5[1/2] is the first of two parts
                    place.count(DISCONTINUOUS, "[1/" in id)
                elif type and first < words:
                    spans.append(span(place, first, words, type))
                else:
                    place.count("mentions left out because they have no type or no words")
    place.count("mentions left out because they run past the end of a sentence", sum(map(len, opened.values())))
    return spans
