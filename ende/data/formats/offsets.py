"""Entities' offsets, checked against the text and against the mentions that the file quotes."""

import re
import unicodedata
from bisect import bisect_right
from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import accumulate

from ende.data.formats.limits import MAX_ENTITY_DEPTH
from ende.data.formats.place import Place, quoted
from ende.data.types import Span, in_reading_order

# Other ways to count: what counts differently, and by how much. One is used only where a quoted mention proves it.
_COUNTINGS = {
    "UTF-16 units": ("[\U00010000-\U0010ffff]", 1),
    "CRLF as one character": ("\r\n", -1),
    "line ends as two characters": ("(?<!\r)\n", 1),
    "a letter and its accent as one": ("[\u0300-\u036f]", -1),
    "a byte-order mark": (r"\A", 1),
}
_SHIFTS_OFFSETS = re.compile("[\u0300-\u036f\U00010000-\U0010ffff]")
_IN_WORD = re.compile("(?<=[A-Za-z\u0300-\u036f])[A-Za-z\u0300-\u036f]")
# Tools quote a line break as a space or as \n, and PubTator blanks quotation marks.
_IGNORED_IN_MENTIONS = re.compile(r'\\[nrt]|[\s"]')


def checked(text: str, spans: Sequence[Span], place: Place) -> tuple[Span, ...]:
    """`spans` in code points and reading order, without white space at their edges, each once, with its mention."""
    unique = in_reading_order(spans)
    check_depth(unique, place)
    if not all(_proven(text, span) for span in unique):
        unique = _recounted(text, unique, place)
    if shifting := _SHIFTS_OFFSETS.search(text):
        doubtful = (span for span in unique if span.text is None and shifting.start() < span.end <= len(text))
        place.count(
            "entities kept as they are, though they cut a word after an emoji or a separate accent (check the offsets)",
            sum(any(_IN_WORD.match(text, edge) for edge in (span.start, span.end)) for span in doubtful),
        )
    trimmed = []
    for span in unique:
        check_range(span, len(text), "characters", place)
        selection = text[span.start : span.end]
        if mention := selection.strip():
            start = span.end - len(selection.lstrip())
            trimmed.append(Span(start, start + len(mention), span.type, mention, span.score, span.match))
            place.count("entities trimmed of white space at an edge", mention != selection)
    entities = in_reading_order(trimmed)
    place.count("entities left out because they hold only white space", len(unique) - len(trimmed))
    place.count("duplicate entities merged", len(spans) - len(unique) + len(trimmed) - len(entities))
    return entities


def check_range(span: Span, length: int, unit: str, place: Place) -> None:
    if not 0 <= span.start < span.end <= length:
        problem = "is empty or reversed" if 0 <= span.end <= span.start else f"lies outside the text's {length} {unit}"
        raise place.error(
            f"the {quoted(span.type)} entity from {span.start} to {span.end} {problem}. "
            f"Offsets here count {unit} from 0, and the end is exclusive."
        )


def check_depth(spans: Sequence[Span], place: Place) -> None:
    if len(spans) > MAX_ENTITY_DEPTH:
        edges = sorted(edge for span in spans for edge in ((span.start, 1), (span.end, -1)))
        depth = max(accumulate(step for _, step in edges))
        if depth > MAX_ENTITY_DEPTH:
            raise place.error(f"entities nest {depth} deep, and the limit is {MAX_ENTITY_DEPTH}. Remove some.")


def _essence(mention: str) -> str:
    return unicodedata.normalize("NFC", _IGNORED_IN_MENTIONS.sub("", mention))


def _proven(text: str, span: Span) -> bool:
    if span.text is None:
        return True
    found = text[span.start : span.end]
    alike = found == span.text or _essence(found) == _essence(span.text)
    return alike and span.start >= 0 and span.end <= len(text)


def _converter(text: str, pattern: str, extra: int) -> Callable[[Span], Span]:
    passed = [match.end() + extra * i for i, match in enumerate(re.finditer(pattern, text), 1)]
    return lambda span: replace(
        span,
        start=span.start - extra * bisect_right(passed, span.start),
        end=span.end - extra * bisect_right(passed, span.end),
    )


def _recounted(text: str, spans: Sequence[Span], place: Place) -> tuple[Span, ...]:
    readings = {"": list(spans)} | {name: [*map(_converter(text, *how), spans)] for name, how in _COUNTINGS.items()}
    # The counting that proves most mentions goes first: a repeated word can match under a wrong one by chance.
    ranked = sorted(readings, key=lambda name: -sum(_proven(text, span) for span in readings[name]))
    result = []
    for i, span in enumerate(spans):
        name = next((name for name in ranked if _proven(text, readings[name][i])), None)
        if name is None:
            check_range(span, len(text), "characters", place)
            raise place.error(
                f"the entity from {span.start} to {span.end} should read {quoted(span.text)}, but the text there is "
                f"{quoted(text[span.start : span.end])}. Correct the offsets, or restore the text that was annotated."
            )
        result.append(readings[name][i])
        place.count(f"entities whose offsets counted {name}, converted", result[-1] != span)
    return tuple(result)
