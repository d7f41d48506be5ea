"""JSON with a tag for each token: Hugging Face's `tokens` and `ner_tags`, and Few-NERD's episodes as a plain corpus."""

from collections.abc import Iterator
from typing import Any

from ende.data.formats import tags
from ende.data.formats.documents import from_tokens, without
from ende.data.formats.jsonl import Record
from ende.data.formats.place import Place
from ende.data.types import Document


def recognises(record: Record) -> bool:
    episode = isinstance(record.get("support"), dict) and "word" in record["support"]
    return episode or ({"tokens", "ner_tags"} <= set(record) and "entities" not in record)


def parse(record: Record, place: Place) -> Iterator[Document]:
    if "support" not in record:
        yield _document(record.get("tokens"), record.get("ner_tags"), without(record, "ner_tags"), place)
        return
    for part in (place.get(record, key, dict) for key in ("support", "query")):
        sentences, labels = place.get(part, "word", list), place.get(part, "label", list)
        if len(sentences) != len(labels):
            raise place.error(f"{len(sentences)} sentences have {len(labels)} lists of labels. Give one to each.")
        for tokens, column in zip(sentences, labels, strict=True):
            yield _document(tokens, column, {}, place)


def _document(tokens: Any, column: Any, fields: Record, place: Place) -> Document:
    tokens, column = place.strings(tokens, "the tokens"), place.strings(column, "the tags (names, not numbers)")
    if len(tokens) != len(column):
        raise place.error(f"{len(tokens)} tokens have {len(column)} tags. Give one to each.")
    return from_tokens(place, tokens, tags.decode(column, place), fields)
