"""spaCy's DocBin. Nested entities are in `doc.spans["sc"]`, the outermost also in `doc.ents`."""

import json
import zlib
from collections.abc import Iterable, Iterator
from types import ModuleType
from typing import Any, TextIO

from ende.data.formats.documents import from_text, is_labelled, span
from ende.data.formats.limits import MAX_DOCBIN
from ende.data.formats.place import Place
from ende.data.formats.source import PIECE, Source
from ende.data.types import Document
from ende.text.splitting import split

_SPANS = "sc"  # the default key of spaCy's span categoriser
_FIELDS = "ende"  # in user_data


def _spacy(place: Place) -> ModuleType:
    try:
        import spacy
    except ImportError:
        raise place.error("DocBin files need spaCy. In ende's folder, run: pip install '.[spacy]'") from None
    return spacy


def recognises(source: Source) -> bool:
    return source.suffix == ".spacy"


def _docs(source: Source) -> Iterator[Any]:
    packed = source.stream.buffer.read(MAX_DOCBIN)
    try:
        unpacker, rest, size = zlib.decompressobj(), packed, 0
        while size <= MAX_DOCBIN and (piece := unpacker.decompress(rest, 16 * PIECE)):
            rest, size = unpacker.unconsumed_tail, size + len(piece)
        if size <= MAX_DOCBIN:
            spacy = _spacy(source.place)
            yield from spacy.tokens.DocBin().from_bytes(packed).get_docs(spacy.vocab.Vocab())
            return
    except zlib.error, ValueError, LookupError, TypeError:
        raise source.place.error("this is not a DocBin, or it is damaged. Save it again with spaCy.") from None
    raise source.place.error(f"this DocBin unpacks to over the limit of {MAX_DOCBIN:,} bytes. Split it.")


def read(source: Source) -> Iterator[Document]:
    place = source.place
    for place.record, doc in enumerate(_docs(source), 1):
        key = next(iter(doc.spans)) if len(doc.spans) == 1 else _SPANS
        found = {(one.start_char, one.end_char, one.label_, one.text) for one in (*doc.ents, *doc.spans.get(key, ()))}
        spans = [span(place, *one) for one in found if one[2]]
        others = sum(len(group) for name, group in doc.spans.items() if name != key)
        place.count(f'spans left out because they are not in doc.spans["{_SPANS}"]', others)
        place.count("spans left out because they have no label", len(found) - len(spans))
        annotated = key in doc.spans or (len(doc) and doc.has_annotation("ENT_IOB"))
        yield from_text(place, doc.text, spans if annotated else None, json.loads(doc.user_data.get(_FIELDS, "{}")))


def _words(document: Document) -> tuple[list[str], list[bool]]:
    """Tokens as spaCy holds them: one space may follow each, and other white space is a token."""
    text, end = document.text, 0
    words: list[str] = []
    spaces: list[bool] = []
    tokens = [(part.start + a, part.start + b) for part in split(document) for a, b in part.offsets if a < b]
    for start, stop in [*tokens, (len(text), len(text))]:
        if words and end < start and text[end] == " ":
            spaces[-1], end = True, end + 1
        found = [word for word in (text[end:start], text[start:stop]) if word]
        words += found
        spaces += [False] * len(found)
        end = stop
    return words, spaces


def write(documents: Iterable[Document], out: TextIO, place: Place) -> None:
    spacy = _spacy(place)
    vocab, docs = spacy.vocab.Vocab(), spacy.tokens.DocBin(attrs=["ENT_IOB", "ENT_TYPE"], store_user_data=True)
    for document in documents:
        doc = spacy.tokens.Doc(vocab, *_words(document))
        doc.user_data[_FIELDS] = json.dumps(document.other_fields())
        if is_labelled(document):
            doc.spans[_SPANS] = [doc.char_span(entity.start, entity.end, entity.type) for entity in document.entities]
            doc.ents = spacy.util.filter_spans(doc.spans[_SPANS])
        docs.add(doc)
    out.buffer.write(docs.to_bytes())
