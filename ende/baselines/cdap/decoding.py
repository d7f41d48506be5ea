"""Consistent greedy inference (Algorithm 2) for flat and nested data, and the other rules of Table 8."""

from collections.abc import Sequence
from dataclasses import replace

from ende.baselines.settings import Inference
from ende.data.types import Span


def penalised(spans: Sequence[Span], tagged: Sequence[Span], penalty: float, nested: bool) -> list[Span]:
    """Eq. 19. In nested data a span does not answer for the words of a span inside it."""
    tags = {word: run.type for run in tagged for word in range(run.start, run.end)}
    adjusted = []
    for span in spans:
        inner = [other for other in spans if other != span and span.contains(other)] if nested else []
        own = set(range(span.start, span.end)).difference(*(range(other.start, other.end) for other in inner))
        inconsistent = sum(tags.get(word) != span.type for word in own)
        adjusted.append(replace(span, score=(span.score or 0) - penalty * inconsistent))
    return adjusted


def greedy(spans: Sequence[Span], nested: bool) -> list[Span]:
    """The best span, then the best that conflicts with none before it, and so on. Ties go by position."""
    conflict = Span.crosses if nested else Span.overlaps
    kept: list[Span] = []
    for span in sorted(spans, key=lambda span: (-(span.score or 0), span)):
        if not any(conflict(span, other) for other in kept):
            kept.append(span)
    return [replace(span, score=max(span.score or 0, 0)) for span in kept]


def decode(spans: Sequence[Span], tagged: Sequence[Span], rule: Inference, penalty: float, nested: bool) -> list[Span]:
    """One sentence's entities from the span network's `spans` and the token network's, `tagged`."""
    if rule == "none":
        return list(spans)
    if rule == "token":
        return list(tagged)
    if rule == "consistent":
        return greedy(penalised(spans, tagged, penalty, nested), nested)
    chosen = greedy(spans, nested)
    if rule == "intersection":
        return [span for span in chosen if span in tagged]
    return chosen if rule == "span" else list(dict.fromkeys([*chosen, *tagged]))
