"""One input file, read once from start to end in bounded memory. It may be a pipe."""

import gzip
import io
import sys
import zlib
from collections import deque
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from types import SimpleNamespace
from typing import Any, BinaryIO, TextIO

from ende.data.formats.limits import ANY_GZIP_RATIO, MAX_BINARY, MAX_GZIP_RATIO, MAX_RECORD, MAX_RECORD_LINES
from ende.data.formats.place import Place

STDIN = Path("-")
PIECE = 1 << 20  # characters read at a time from a long line
Block = list[tuple[int, str]]  # numbered lines

_GZIP = b"\x1f\x8b"
_START_BYTES = 8192  # enough to know a file's kind by


def suffix_of(path: Path) -> str:
    """In lower case, and of what a .gz file holds."""
    return Path(path.name.lower().removesuffix(".gz")).suffix


class Source:
    def __init__(self, stream: TextIO, start: bytes, path: Path, id: str, place: Place) -> None:
        self.stream = stream
        self.start = start  # the first bytes, which reading still gives
        self.path = path
        self.suffix = suffix_of(path)
        self.id = id  # names the document of a file that holds just one
        self.place = place
        self._peeked: deque[str] = deque()
        self._lines_read = 0
        self._record_size = 0
        self._record_line = 0

    def _read(self) -> str:
        try:
            piece = self.stream.readline(PIECE)
        except UnicodeDecodeError as error:
            self.place.line = self._lines_read + error.object.count(b"\n", 0, error.start) + 1
            raise self.place.error("this is not UTF-8 text. Save the file as UTF-8.") from None
        self._lines_read += piece.endswith(("\n", "\r"))
        return piece

    def binary(self) -> BinaryIO:
        """The bytes, for a library that seeks in them."""
        return self.stream.buffer if self.stream.buffer.seekable() else io.BytesIO(self.content(MAX_BINARY))

    def content(self, limit: int) -> bytes:
        data = self.stream.buffer.read(limit + 1)
        if len(data) > limit:
            raise self.place.error(f"this file is over the limit of {limit:,} bytes. Split it.")
        return data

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

    def has_blank_lines(self) -> bool:
        """Whether any lie between the lines that `head` has looked at."""
        return any(not piece.strip() for piece in "".join(self._peeked).strip().splitlines())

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
        number, line = 1, ""
        for piece in self.pieces():
            self._record_line = self._record_line or number
            self._record_size += len(piece)
            if self._record_size > MAX_RECORD:
                raise self.too_large(self._record_line)
            line += piece
            if piece.endswith(("\n", "\r")):
                yield number, line
                number, line = number + 1, ""
        if line:
            yield number, line

    def end_record(self, next_line: int = 0) -> None:
        """A reader that looks ahead says on which line the next record starts."""
        self._record_size, self._record_line = 0, next_line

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


class _Unpacked(io.RawIOBase):
    """What a gzip stream holds, for as long as that is in proportion to the bytes that it took."""

    def __init__(self, packed: BinaryIO, place: Place) -> None:
        self._packed, self._place, self._taken = packed, place, 0
        self._file = gzip.GzipFile(fileobj=SimpleNamespace(read=self._take), mode="rb")  # type: ignore[call-overload]

    def _take(self, size: int) -> bytes:
        data = self._packed.read(size)
        self._taken += len(data)
        return data

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        try:
            size = self._file.readinto1(buffer)
        except (EOFError, gzip.BadGzipFile, zlib.error) as error:
            raise self._place.error(f"this gzip file is damaged or cut short ({error}). Copy it again.") from None
        if self._file.tell() > max(ANY_GZIP_RATIO, MAX_GZIP_RATIO * self._taken):
            raise self._place.error(
                f"this unpacks to over {MAX_GZIP_RATIO} times its size, which is the limit. Unpack it first."
            )
        return size


@contextmanager
def opened(path: Path, id: str, place: Place) -> Iterator[Source]:
    place.name, place.line, place.record = "standard input" if path == STDIN else str(path), 0, 0
    with ExitStack() as stack:
        raw: Any = sys.stdin.buffer if path == STDIN else stack.enter_context(path.open("rb", buffering=0))
        # The default buffer is 128 kB, and a slow pipe would have to fill it before any record is read.
        buffer = io.BufferedReader(raw, _START_BYTES)
        stack.callback(buffer.detach)  # or it would close standard input
        if buffer.peek(len(_GZIP)).startswith(_GZIP):
            buffer = io.BufferedReader(_Unpacked(buffer, place), _START_BYTES)
        start = buffer.peek(_START_BYTES)[:_START_BYTES]
        stream = io.TextIOWrapper(buffer, encoding="utf-8-sig", newline="")
        stack.callback(stream.detach)
        yield Source(stream, start, path, id, place)
