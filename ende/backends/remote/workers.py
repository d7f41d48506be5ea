"""A concurrent map that keeps the order and reads a bounded way ahead."""

import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future
from queue import SimpleQueue


def map_in_order[T, R](function: Callable[[T], R], items: Iterable[T], workers: int, ahead: int) -> Iterator[R]:
    """`items` is drawn on while the workers wait for replies. After the first exception no further call starts.

    The threads are daemons: an executor's would hold up Ctrl-C until the last request had timed out.
    """
    tasks: SimpleQueue[tuple[T, Future[R]] | None] = SimpleQueue()
    pending: deque[Future[R]] = deque()
    errors: list[Exception] = []

    def work() -> None:
        for item, future in iter(tasks.get, None):
            if not future.set_running_or_notify_cancel():
                continue
            try:
                if errors:
                    raise errors[0]
                future.set_result(function(item))
            except Exception as error:
                errors.append(error)
                future.set_exception(error)

    started = 0
    try:
        for item in items:
            pending.append(Future())
            tasks.put((item, pending[-1]))
            if started < workers:
                threading.Thread(target=work, daemon=True).start()
                started += 1
            while pending and (errors or len(pending) >= ahead or pending[0].done()):
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
    finally:
        for future in pending:
            future.cancel()
        for _ in range(started):
            tasks.put(None)
