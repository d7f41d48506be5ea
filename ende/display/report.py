"""One self-contained HTML file of predictions, beside the gold entities if there are any."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, get_args

from ende.data.formats.documents import is_labelled
from ende.data.splitting import split
from ende.data.types import Document, Span, in_reading_order
from ende.display.comparison import Kind, Outcome, compare
from ende.display.pages import render_page
from ende.evaluation.metrics import check_aligned, score

LONGEST_WHOLE_RECORD = 500  # characters; a longer record is shown, and filtered, a sentence at a time


def write_report(predicted: Sequence[Document], gold: Sequence[Document] | None, path: Path | str) -> None:
    """`gold` lines up with `predicted`, record for record. Records that it does not annotate are left out."""
    pairs = _pairs(predicted, gold)
    predicted = [guess for guess, _ in pairs.values()]
    scores = None if gold is None else score([truth for _, truth in pairs.values() if truth], predicted)
    rows = []
    outcomes: list[Outcome] = []
    for number, (guess, truth) in pairs.items():
        about = {"name": str(guess.fields.get("id", number))}
        if guess.status not in (None, "ok"):
            about["failure"] = f"{guess.status}: {guess.error}" if guess.error else str(guess.status)
        for text, wanted, given in _passages(guess, truth.entities if truth else ()):
            compared = compare(wanted, given) if truth else []
            kinds = {span: each.kind for each in compared for span in (each.gold, each.predicted)}
            rows.append({**about, "text": text, "gold": _marks(wanted, kinds), "predicted": _marks(given, kinds)})
            outcomes += compared
    counts = Counter(entity.type for document in predicted for entity in document.entities)
    page = render_page(
        "report",
        rows=rows,
        records=len(predicted),
        left_out=0 if gold is None else len(gold) - len(predicted),
        failed=sum(document.status not in (None, "ok") for document in predicted),
        types=list(scores.by_type) if scores else sorted(counts),
        counts=counts,
        scores=scores,
        kinds=dict.fromkeys(get_args(Kind), 0) | Counter(outcome.kind for outcome in outcomes),
        confusion=_confusion(outcomes),
    )
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Path(path).write_bytes(page)


def _pairs(
    predicted: Sequence[Document], gold: Sequence[Document] | None
) -> dict[int, tuple[Document, Document | None]]:
    """By record number."""
    if gold is None:
        return {number: (guess, None) for number, guess in enumerate(predicted, 1)}
    check_aligned(gold, predicted)
    numbered = enumerate(zip(predicted, gold, strict=True), 1)
    return {number: (guess, truth) for number, (guess, truth) in numbered if is_labelled(truth)}


def _passages(document: Document, gold: Sequence[Span]) -> Iterator[tuple[str, list[Span], list[Span]]]:
    """Stretches of text, each with its gold and predicted entities. No entity is cut."""
    ends = [len(document.text)]
    if len(document.text) > LONGEST_WHOLE_RECORD:
        both = replace(document, entities=(*gold, *document.entities))
        ends[:0] = [sentence.start for sentence in split(both)[1:]]
    waiting = [list(reversed(in_reading_order(spans))) for spans in (gold, document.entities)]
    start = reach = 0
    taken: tuple[list[Span], list[Span]] = ([], [])
    for end in ends:
        for spans, own in zip(waiting, taken, strict=True):
            while spans and spans[-1].start < end:
                reach = max(reach, spans[-1].end)
                own.append(spans.pop().shifted(-start))
        if reach <= end:  # else an entity holds the white space between two sentences
            yield document.text[start:end], *taken
            start, taken = end, ([], [])


def _marks(spans: Iterable[Span], kinds: dict[Span | None, Kind]) -> list[dict[str, Any]]:
    return [{"start": s.start, "end": s.end, "type": s.type, "score": s.score, "kind": kinds.get(s)} for s in spans]


def _confusion(outcomes: Iterable[Outcome]) -> Counter[tuple[str | None, str | None]]:
    """Gold type against predicted type at the same edges. None stands for no entity there."""
    table: Counter[tuple[str | None, str | None]] = Counter()
    for outcome in outcomes:
        wanted, given = (span.type if span else None for span in (outcome.gold, outcome.predicted))
        table.update([(wanted, None), (None, given)] if outcome.kind == "wrong edges" else [(wanted, given)])
    return table
