"""Progress and messages, always on standard error."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from rich.console import Console
from rich.progress import MofNCompleteColumn, Progress

# Markup is off because messages quote users' text.
console = Console(stderr=True, markup=False, highlight=False, emoji=False, soft_wrap=True)
_bars = Progress(
    *Progress.get_default_columns(), MofNCompleteColumn(), console=console, transient=True, redirect_stdout=False
)
_is_quiet = ContextVar("quiet", default=False)


@contextmanager
def quiet() -> Iterator[None]:
    """No notes or bars from this thread."""
    token = _is_quiet.set(True)
    try:
        yield
    finally:
        _is_quiet.reset(token)


def note(message: str) -> None:
    if not _is_quiet.get():
        console.print(message)


def track[T](items: Iterable[T], description: str, total: int | None = None) -> Iterator[T]:
    """Yield `items`, with a bar and the time left when standard error is a terminal. Bars may nest."""
    if _is_quiet.get() or not console.is_terminal:
        yield from items
        return
    task = _bars.add_task(description, total=total)
    _bars.start()
    try:
        yield from _bars.track(items, total=total, task_id=task)
    finally:
        _bars.remove_task(task)
        if not _bars.tasks:
            _bars.stop()
