"""Threads for the faces of one frame."""

from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from numbers import Integral

from edge.errors import UsageError
from edge.limits import MAX_THREADS
from edge.spares import Item, Result


class Workers:
    """The caller's thread counts as one, so with `threads=1` none is started."""

    def __init__(self, threads: int) -> None:
        if not (isinstance(threads, Integral) and 1 <= threads <= MAX_THREADS):
            raise UsageError(f"threads must be from 1 to {MAX_THREADS}, not {threads!r}")
        self._threads: int = int(threads)
        self._pool: ThreadPoolExecutor = ThreadPoolExecutor(max(self._threads - 1, 1), "faces")

    def spread(self, job: Callable[[Item], Result], items: Iterable[Item], /) -> list[Result]:
        """Like `map`. Each thread gets one run of items, since a hand-over costs as much as one."""
        items = list(items)
        runs = min(self._threads, len(items))

        def run(number: int) -> list[Result]:
            start, end = (len(items) * n // runs for n in (number, number + 1))
            return [job(item) for item in items[start:end]]

        if runs < 2:
            return [job(item) for item in items]
        others = [self._pool.submit(run, number) for number in range(1, runs)]
        return run(0) + [result for other in others for result in other.result()]

    def close(self) -> None:
        self._threads = 1
        self._pool.shutdown()
