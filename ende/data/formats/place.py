"""Where a reader or writer stands, for errors and for the count of what it could not keep."""

import reprlib
import sys
from collections import Counter
from typing import Any

from ende.console import note
from ende.data.formats.options import ReadOptions
from ende.errors import EndeError

_KINDS: dict[type, str] = {str: "a string", list: "a list", dict: "an object"}
_short = reprlib.Repr()
_short.maxstring, _short.maxlevel, _short.maxlist = 60, 2, 10
quoted = _short.repr  # users' values in messages: short, and with control characters escaped


class NoText(EndeError):
    """A file that holds no text to read. That stops a command if the file was named, but not if a folder was."""


class Place:
    def __init__(self, name: str, options: ReadOptions | None = None) -> None:
        self.name = name
        self.options = options or ReadOptions()
        self.line = 0
        self.record = 0  # where the line does not say enough
        self.counts: Counter[str] = Counter()
        self.first: dict[str, str] = {}
        self.fits: Counter[str] = Counter()  # how the file's offsets fit its words; `countings` keeps it

    def __str__(self) -> str:
        return self.name + (f":{self.line}" if self.line else "") + (f", record {self.record}" if self.record else "")

    def error(self, message: str) -> EndeError:
        return EndeError(f"{self}: {message}")

    def no_text(self, message: str) -> NoText:
        return NoText(f"{self}: {message}")

    def count(self, what: str, times: int = 1, where: str | None = None) -> None:
        """Record something that was mended or left out. `what` is plural and the same for all of its kind."""
        if times:
            self.counts[what] += times
            self.first.setdefault(what, where or str(self))

    def report(self) -> None:
        for what, times in self.counts.items():
            note(f"note: {what}: {times:,} (first at {self.first[what]})")

    def get[T](self, record: Any, key: str, kind: type[T], default: T | None = None) -> T:
        """`record[key]`, which must be a `kind`. With a default it may be missing or null."""
        if not isinstance(record, dict):
            raise self.error(f'expected an object with "{key}", found {quoted(record)}.')
        value = default if record.get(key) is None else record[key]
        if value is None:
            raise self.error(f'"{key}" is missing or null; the keys are {quoted(list(record))}. Add or rename it.')
        if not isinstance(value, kind):
            raise self.error(f'"{key}" must be {_KINDS[kind]}, found {quoted(value)}.')
        return value

    def strings(self, values: Any, what: str) -> list[str]:
        if not isinstance(values, list) or not all(isinstance(value, str) for value in values):
            raise self.error(f"{what} must be a list of strings, found {quoted(values)}.")
        return values

    def offset(self, value: Any) -> int:
        """A whole number, also as spreadsheets and data frames write it: "4" or 4.0."""
        try:
            if not isinstance(value, bool) and float(value).is_integer() and abs(float(value)) < sys.maxsize:
                return int(float(value))
        except TypeError, ValueError, OverflowError:
            pass
        raise self.error(f"an entity needs a start and an end that are whole numbers, found {quoted(value)}.")
