"""One input file, read once from start to end in bounded memory. It may be a pipe."""

import sys
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from io import TextIOWrapper
from pathlib import Path
from typing import TextIO

from ende.data.formats.limits import MAX_RECORD, MAX_RECORD_LINES
from ende.data.formats.place import Place

STDIN = Path("-")
PIECE = 1 << 20  # characters read at a time from a long line
Block = list[tuple[int, str]]  # numbered lines


class Source:
    def __init__(self, stream: TextIO, path: Path, id: str, place: Place, text_column: str | None = None) -> None:
        self.stream = stream
        self.path = path
        self.suffix = path.suffix.lower()
        self.id = id  # names the document of a file that holds just one
        self.place = place
        self.text_column = text_column
        self._peeked: deque[str] = deque()
        self._lines_read = 0
        self._record_size = 0

    def _read(self) -> str:
        try:
            piece = self.stream.readline(PIECE)
        except UnicodeDecodeError as error:
            self.place.line = self._lines_read + error.object.count(b"\n", 0, error.start) + 1
            raise self.place.error("this is not UTF-8 text. Save the file as UTF-8.") from None
        self._lines_read += piece.endswith(("\n", "\r"))
        return piece

    def head(self, lines: int = 1000) -> list[str]:
        """The first lines that are not blank, without using them up. Long ones cut the look short."""
        size = sum(map(len, self._peeked))
        found = [piece for piece in self._peeked if piece.strip()]
        while len(found) < lines and size < PIECE and (piece := self._read()):
            self._peeked.append(piece)
            size += len(piece)
            if piece.strip():
                found.append(piece)
        return [line.rstrip("\r\n") for line in found[:lines]]

    def pieces(self) -> Iterator[str]:
        """Lines with their ends; a long line comes in several pieces."""
        while piece := self._peeked.popleft() if self._peeked else self._read():
            yield piece

    def take(self, size: int) -> str:
        """The next piece, and more until there are `size` characters or the file ends."""
        taken = []
        for piece in self.pieces():
            taken.append(piece)
            size -= len(piece)
            if size <= 0:
                break
        return "".join(taken)

    def lines(self) -> Iterator[tuple[int, str]]:
        """Numbered lines with their ends. They count towards one record's size until `end_record`."""
        number, first, line = 1, 1, ""
        for piece in self.pieces():
            first = first if self._record_size else number
            self._record_size += len(piece)
            if self._record_size > MAX_RECORD:
                raise self.too_large(first)
            line += piece
            if piece.endswith(("\n", "\r")):
                yield number, line
                number, line = number + 1, ""
        if line:
            yield number, line

    def end_record(self) -> None:
        self._record_size = 0

    def blocks(self) -> Iterator[Block]:
        """Runs of lines between blank lines, without their ends."""
        block: Block = []
        for number, line in self.lines():
            if line.strip():
                block.append((number, line.rstrip("\r\n")))
                if len(block) > MAX_RECORD_LINES:
                    raise self.too_large(block[0][0])
                continue
            if block:
                yield block
                block = []
            self.end_record()
        if block:
            yield block

    def too_large(self, line: int) -> Exception:
        self.place.line = line
        return self.place.error(
            f"this record is over the limit of {MAX_RECORD:,} characters or {MAX_RECORD_LINES:,} lines. Split it."
        )


@contextmanager
def opened(path: Path, id: str, place: Place, text_column: str | None = None) -> Iterator[Source]:
    place.name, place.line, place.record = "standard input" if path == STDIN else str(path), 0, 0
    with nullcontext(sys.stdin.buffer) if path == STDIN else path.open("rb") as raw:
        stream = TextIOWrapper(raw, encoding="utf-8-sig", newline="")
        try:
            yield Source(stream, path, id, place, text_column)
        finally:
            stream.detach()  # or it would close standard input
