"""Entities as labelled bars under the text, the inner ones nearest to it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from zlib import crc32

import regex
from rich.cells import cell_len
from rich.console import Console, ConsoleOptions, RenderableType
from rich.text import Text

from ende.data.types import Document, Span

# Mid tones, legible on dark and on light backgrounds.
_COLOURS = (33, 166, 35, 135, 37, 168, 136, 69, 70, 203, 170)
_BLANK = regex.compile(r"[\s--[\n]]", regex.VERSION1)
_UNSAFE = regex.compile(r"[[\p{Cc}\p{Cs}\p{Bidi_Control}]--[\n]]", regex.VERSION1)


def draw(document: Document) -> RenderableType:
    return _Drawing(document)


@dataclass(frozen=True)
class _Drawing:
    document: Document

    def __rich_console__(self, console: Console, options: ConsoleOptions) -> Iterator[Text]:
        entities = self.document.entities
        labels = [_label(entity, options.max_width // 2) for entity in entities]
        margin = max((label.cell_len + 1 for label in labels), default=0)  # so that a label fits after any bar
        text = Text(_printable(self.document.text))
        for number, entity in enumerate(entities):
            # Wrapping carries styles over to each line, which tells us where each entity went.
            text.stylize(str(number), entity.start, entity.end)
        for line in text.wrap(console, max(options.max_width - margin, 2)):
            yield Text(line.plain.rstrip())
            pieces = [(start, end, labels[int(str(number))]) for start, end, number in line.spans]
            yield from _lanes(line.plain.rstrip(), pieces)
        if self.document.status not in (None, "ok"):
            yield Text(_printable(f"{self.document.status}: {self.document.error or 'no full answer'}"), "bold red")
        elif not entities:
            yield Text("(no entities)", "dim")


def _printable(text: str) -> str:
    """One character for each, so that offsets hold."""
    return _UNSAFE.sub("\N{REPLACEMENT CHARACTER}", _BLANK.sub(" ", text))


def _label(entity: Span, width: int) -> Text:
    name = _printable(entity.type).replace("\n", " ")
    label = Text(name, f"color({_COLOURS[crc32(name.encode()) % len(_COLOURS)]})")
    if entity.score is not None:
        label.append(f" {entity.score:.2f}", "dim")
    label.truncate(width, overflow="ellipsis")
    return label


def _lanes(line: str, pieces: Sequence[tuple[int, int, Text]]) -> Iterator[Text]:
    """Short pieces go first, each to the first lane with room that lies below the entities inside it."""
    lanes: list[list[tuple[int, Text]]] = []
    floor = [0] * len(line)  # for each character, the first lane below its bars
    for start, end, label in sorted(pieces, key=lambda piece: (piece[1] - piece[0], piece[0])):
        if not line[start:end]:
            continue
        left = cell_len(line[:start])
        bar = Text.assemble("━" * max(cell_len(line[start:end]), 1), " ", label, style=label.style)
        depth = max(floor[start:end])
        while depth < len(lanes) and any(
            left <= column + other.cell_len and column <= left + bar.cell_len for column, other in lanes[depth]
        ):
            depth += 1
        if depth == len(lanes):
            lanes.append([])
        lanes[depth].append((left, bar))
        floor[start:end] = [depth + 1] * len(floor[start:end])
    for lane in lanes:
        row = Text()
        for column, bar in sorted(lane, key=lambda placed: placed[0]):
            row.pad_right(column - row.cell_len)
            row.append(bar)
        yield row
