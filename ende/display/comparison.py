"""What became of each gold and predicted entity."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal

from ende.data.types import Span, in_reading_order

Kind = Literal["correct", "wrong type", "wrong edges", "spurious", "missed"]


@dataclass(frozen=True)
class Outcome:
    kind: Kind
    gold: Span | None
    predicted: Span | None


def compare(gold: Iterable[Span], predicted: Iterable[Span]) -> list[Outcome]:
    """Each entity once: paired with its equal, else by its edges, else with an overlapping one of its type."""
    wanted, given = set(gold), set(predicted)
    outcomes = [Outcome("correct", span, span) for span in in_reading_order(s for s in given if s in wanted)]
    unfound: dict[tuple[int, int], list[Span]] = {}
    for span in in_reading_order(wanted - given):
        unfound.setdefault((span.start, span.end), []).append(span)
    misplaced = []
    for span in in_reading_order(given - wanted):
        if twins := unfound.get((span.start, span.end)):
            outcomes.append(Outcome("wrong type", twins.pop(), span))
        else:
            misplaced.append(span)
    missed = [span for twins in unfound.values() for span in twins]
    for span in misplaced:
        near = (other for other in missed if other.type == span.type and other.overlaps(span))
        nearest = min(near, key=lambda other: abs(other.start - span.start) + abs(other.end - span.end), default=None)
        if nearest:
            missed.remove(nearest)
        outcomes.append(Outcome("wrong edges" if nearest else "spurious", nearest, span))
    return outcomes + [Outcome("missed", span, None) for span in missed]
