"""The three values that move through the pipeline."""

from bisect import bisect_right
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Literal, NamedTuple

Status = Literal["ok", "truncated", "unparsed", "refused", "failed"]
Offsets = tuple[tuple[int, int], ...]

OWN_STATUS, OWN_ERROR = "ende_status", "ende_error"


@dataclass(frozen=True, order=True, slots=True)
class Span:
    """A typed stretch with an exclusive end. Spans are equal when their offsets and types are."""

    start: int
    end: int
    type: str
    text: str | None = field(default=None, compare=False)
    score: float | None = field(default=None, compare=False)
    match: str | None = field(default=None, compare=False)  # the rule behind it, or how a reply was found in the text

    def shifted(self, by: int) -> Span:
        return replace(self, start=self.start + by, end=self.end + by)

    def moved(self, start: int, end: int, within: str) -> Span:
        """At other offsets, with the mention that the text `within` has there."""
        return Span(start, end, self.type, within[start:end], self.score, self.match)

    def overlaps(self, other: Span) -> bool:
        return self.start < other.end and other.start < self.end

    def contains(self, other: Span) -> bool:
        return self.start <= other.start and other.end <= self.end

    def crosses(self, other: Span) -> bool:
        return crosses(self.start, self.end, other.start, other.end)

    def to_dict(self) -> dict[str, Any]:
        """As an entity stands in a record. What is not known is left out."""
        values = {name: getattr(self, name) for name in ("start", "end", "text", "type", "score", "match")}
        return {name: value for name, value in values.items() if value is not None}


def crosses(start: Any, end: Any, other_start: Any, other_end: Any) -> Any:
    """Whether two spans overlap and neither holds the other. The offsets may be arrays."""
    reaches_right = (other_start < start) & (start < other_end) & (other_end < end)
    reaches_left = (start < other_start) & (other_start < end) & (end < other_end)
    return reaches_right | reaches_left


def in_reading_order(spans: Iterable[Span]) -> tuple[Span, ...]:
    """Left to right, an outer span before those inside it, without duplicates."""
    return tuple(sorted(dict.fromkeys(spans), key=lambda span: (span.start, -span.end, span.type)))


def nested_spans(spans: Iterable[Span]) -> set[Span]:
    """Those that hold another or lie inside one."""
    ordered = in_reading_order(spans)
    nested = set()
    furthest_end, nearest_end = -1, float("inf")
    for span in ordered:
        if span.end <= furthest_end:
            nested.add(span)
        furthest_end = max(furthest_end, span.end)
    for span in reversed(ordered):
        if span.end >= nearest_end:
            nested.add(span)
        nearest_end = min(nearest_end, span.end)
    return nested


def joined_offsets(tokens: Sequence[str]) -> Offsets:
    """Where each token lies once they are joined by single spaces."""
    offsets, start = [], 0
    for token in tokens:
        offsets.append((start, start + len(token)))
        start += len(token) + 1
    return tuple(offsets)


def origin_of(position: int, shifts: Offsets) -> int:
    """Where a character of a cleaned text stood before. Each shift is a position, and what to add from there on."""
    passed = bisect_right(shifts, position, key=lambda shift: shift[0])
    return position + (shifts[passed - 1][1] if passed else 0)


class Bridge(NamedTuple):
    """Marks a second reading of the words around a doubtful cut."""

    cut: int  # where the text after the cut begins in its document
    hides_break: bool  # the cut was at a line's end or a wide gap, which the models do not see


@dataclass(frozen=True)
class Sentence:
    """What the models see. Its `entities` and `constituents` count tokens."""

    text: str
    offsets: Offsets  # each token's characters in `text`
    entities: tuple[Span, ...] = ()
    start: int = 0  # where `text` begins in its document
    pos: tuple[str, ...] = ()
    constituents: tuple[Span, ...] = ()
    shifts: Offsets = ()  # if `text` was cleaned: see `origin_of`
    bridge: Bridge | None = None

    @classmethod
    def from_tokens(cls, tokens: Sequence[str], entities: Iterable[Span] = ()) -> Sentence:
        return cls(" ".join(tokens), joined_offsets(tokens), in_reading_order(entities))

    def __len__(self) -> int:
        return len(self.offsets)

    @cached_property
    def tokens(self) -> tuple[str, ...]:
        return tuple(self.text[start:end] for start, end in self.offsets)

    def in_characters(self, span: Span) -> Span:
        """A token span as characters of `text`, with its mention."""
        start, end = self.offsets[span.start][0], self.offsets[span.end - 1][1]
        return span.moved(start, end, self.text)

    def place(self, start: int, end: int) -> tuple[int, int]:
        """Where some characters of `text` stand in the document."""
        return self.start + origin_of(start, self.shifts), self.start + origin_of(end - 1, self.shifts) + 1

    def in_document(self, span: Span, text: str) -> Span:
        """A span of this sentence's characters as one of its document's `text`, with the user's own spelling."""
        start, end = self.place(span.start, span.end)
        return span.moved(start, end, text)

    def mention(self, span: Span) -> str:
        return self.text[self.offsets[span.start][0] : self.offsets[span.end - 1][1]]


@dataclass(frozen=True)
class Document:
    """One record of the user's. Its `entities` count characters (code points) of `text`."""

    text: str
    entities: tuple[Span, ...] = ()
    tokens: Offsets | None = None  # given by the file: they are kept, and the document is one sentence
    fields: Mapping[str, Any] = field(default_factory=dict)  # `id`, `pos`, `tree` and all else, passed through
    annotated: bool = True  # False: nobody labelled it, so no entities does not mean that it has none
    status: Status | None = None  # set on predictions
    error: str | None = None  # why the status is not ok
    source: str = field(default="", compare=False)  # "file:line", for messages

    @classmethod
    def from_tokens(cls, tokens: Sequence[str], entities: Iterable[Span] = (), **rest: Any) -> Document:
        """`entities` count tokens here."""
        sentence = Sentence.from_tokens(tokens, entities)
        return cls(sentence.text, tuple(map(sentence.in_characters, sentence.entities)), sentence.offsets, **rest)

    def to_dict(self) -> dict[str, Any]:
        """The record that `ende extract` writes. It has no `entities` if nobody looked for them."""
        record = {"id": self.fields["id"]} if "id" in self.fields else {}
        record |= {"text": self.text} | self.other_fields()
        if self.annotated or self.status or self.entities:
            quoted = (replace(entity, text=self.text[entity.start : entity.end]) for entity in self.entities)
            record["entities"] = [entity.to_dict() for entity in quoted]
        return record

    def other_fields(self, taken: Collection[str] | None = None) -> dict[str, Any]:
        """The record without text and entities. `taken` names the user's fields, where a file decides for all."""
        fields = {name: value for name, value in self.fields.items() if name not in ("text", "entities")}
        status_key, error_key = outcome_keys(fields if taken is None else taken)
        if self.tokens is not None:
            fields["tokens"] = [self.text[start:end] for start, end in self.tokens]
        if self.status:
            fields[status_key] = self.status
        if self.error:
            fields[error_key] = self.error
        return fields


def outcome_keys(taken: Collection[str]) -> tuple[str, str]:
    """The keys for a prediction's status and error. They give way to the user's own fields of those names."""
    if "status" in taken:
        return OWN_STATUS, OWN_ERROR
    return "status", OWN_ERROR if "error" in taken else "error"
