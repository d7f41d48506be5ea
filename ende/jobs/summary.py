"""What a run tells its user while it goes on, and at its end."""

import time
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from datetime import timedelta

from ende.console import console, note, track
from ende.data.types import Document
from ende.prompting.render import one_line

_LOG_EVERY = 30  # seconds


@dataclass
class Summary:
    statuses: Counter[str] = field(default_factory=Counter)
    entities: int = 0

    @property
    def failures(self) -> int:
        return self.statuses.total() - self.statuses["ok"]

    def add(self, status: str, entities: int) -> None:
        self.statuses[status] += 1
        self.entities += entities

    def watch(self, results: Iterable[Document], total: int | None, bar: bool = True) -> Iterator[Document]:
        """Count `results` as they pass, and show the time left and the first failure of each kind."""
        started = logged = time.monotonic()
        told = {"ok"}
        for done, document in enumerate(track(results, "Extracting", total) if bar else results, 1):
            status = document.status or "ok"
            self.add(status, len(document.entities))
            if status not in told:
                told.add(status)
                note(one_line(f"First {status} text, {document.text[:40]!r}: {document.error}"))
            if not console.is_terminal and (now := time.monotonic()) - logged > _LOG_EVERY:
                logged = now
                note(progress_line(done, total, now - started))
            yield document

    def line(self, counts: Mapping[str, int]) -> str:
        """`counts` are the back end's, of this run alone."""
        kinds = ", ".join(f"{count:,} {status}" for status, count in self.statuses.items() if status != "ok")
        parts = [
            f"texts: {self.statuses.total():,}",
            f"entities: {self.entities:,}",
            f"failures: {self.failures:,}{f' ({kinds})' if kinds else ''}",
            *(f"{name}: {count:,}" for name, count in {"dropped mentions": 0, **counts}.items()),
        ]
        return ", ".join(parts).capitalize()


def progress_line(done: int, total: int | None, seconds: float) -> str:
    """For logs, where no bar is drawn."""
    if total is None:
        return f"{done:,} texts done"
    return f"{done:,} of {total:,} texts done, {timedelta(seconds=round(seconds / done * (total - done)))} left"
