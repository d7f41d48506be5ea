"""Checked documents from what a reader found. Every format ends here, so each rule holds for all."""

import re
import unicodedata
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, get_args

from ende.data.formats.limits import MAX_TEXT, MAX_TYPE
from ende.data.formats.offsets import check_range, checked
from ende.data.formats.place import Place, quoted
from ende.data.types import Document, Offsets, Span, Status, joined_offsets

DISCONTINUOUS = "discontinuous entities left out"
NOT_ENTITIES = "relations, events, notes and other annotations that are not entities, left out"
MAYBE_UNSEEN = "documents without entities, taken as checked (the format cannot say; remove any that nobody looked at)"

_HALF_CHARACTER = re.compile("[\ud800-\udfff]")  # left where a program cut an emoji in two
_NOT_IN_TYPES = re.compile("[\x00-\x1f\x7f-\x9f\u2028\u2029\ud800-\udfff]")


def span(place: Place, start: Any, end: Any, type: Any, text: Any = None, score: Any = None, match: Any = None) -> Span:
    """A span from a file's raw values."""
    name = unicodedata.normalize("NFC", str(type).strip()) if isinstance(type, str | int) else ""
    if not name or len(name) > MAX_TYPE or _NOT_IN_TYPES.search(name):
        raise place.error(f"an entity needs a type of 1 to {MAX_TYPE} printable characters, found {quoted(type)}.")
    return Span(
        place.offset(start),
        place.offset(end),
        name,
        _HALF_CHARACTER.sub("\ufffd", text) if isinstance(text, str) and text else None,
        score if isinstance(score, int | float) else None,
        match if isinstance(match, str) else None,
    )


def from_text(place: Place, text: str, spans: Sequence[Span] | None, fields: Mapping[str, Any]) -> Document:
    """`spans` count characters, and are None if nobody annotated the text. `fields` may hold what `extras` gives."""
    if len(text) > MAX_TEXT:
        raise place.error(f"this text is over the limit of {MAX_TEXT:,} characters. Split it into several records.")
    fields = dict(fields)
    if (tokens := _aligned(text, fields.get("tokens"))) is not None:
        del fields["tokens"]
    text, halves = _HALF_CHARACTER.subn("\ufffd", text)
    place.count("halves of characters (lone surrogates) replaced by U+FFFD", halves)
    # Any other `status` is the user's own field, as is "ok" on a record that has no entities to vouch for.
    ours = fields.get("status") in get_args(Status) and (spans is not None or fields["status"] != "ok")
    status = fields.pop("status") if ours else None
    error = fields.pop("error") if status and isinstance(fields.get("error"), str) else None
    entities = checked(text, spans or (), place)
    return Document(text, entities, tokens, fields, spans is not None, status, error, str(place))


def from_tokens(
    place: Place, tokens: Sequence[str], spans: Sequence[Span] | None, fields: Mapping[str, Any], text: str = ""
) -> Document:
    """`spans` count tokens. The text is `text` if the tokens spell it, else the tokens joined by spaces."""
    offsets = _aligned(text, list(tokens)) if text else None
    if offsets is None:
        text, offsets = " ".join(tokens), joined_offsets(tokens)
    for entity in spans or ():
        check_range(entity, len(tokens), "tokens", place)
    in_characters = spans and [replace(s, start=offsets[s.start][0], end=offsets[s.end - 1][1]) for s in spans]
    return from_text(place, text, in_characters, {**fields, "tokens": list(tokens)})


def _aligned(text: str, tokens: Any) -> Offsets | None:
    """Where `tokens` lie in `text`, if they are strings that spell it."""
    if not isinstance(tokens, list) or not all(isinstance(token, str) for token in tokens):
        return None
    if " ".join(tokens) == text:
        return joined_offsets(tokens)
    offsets, end = [], 0
    for token in tokens:
        start = text.find(token, end)
        if start < 0 or text[end:start].strip():
            return None
        end = start + len(token)
        offsets.append((start, end))
    return None if text[end:].strip() else tuple(offsets)


def without(record: Mapping[str, Any], *keys: str) -> dict[str, Any]:
    return {key: value for key, value in record.items() if key not in keys}


def extras(document: Document) -> dict[str, Any]:
    """All but the text and the entities, for formats that pass other fields through."""
    fields = without(document.fields, "text", "entities")
    if document.tokens is not None:
        fields["tokens"] = [document.text[start:end] for start, end in document.tokens]
    if document.status:
        fields["status"] = document.status
    if document.error:
        fields["error"] = document.error
    return fields


def is_labelled(document: Document) -> bool:
    """Whether the entities are all that the text holds: somebody annotated it, or a prediction succeeded."""
    return document.status == "ok" if document.status else document.annotated


def corrected(document: Document) -> Document:
    """Once a person has annotated a document, how its prediction went no longer matters."""
    return replace(document, status=None, error=None)
