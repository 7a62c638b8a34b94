"""Progress on standard error, and working through many images on all cores."""

import os
import sys
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor

from ddicoco_bench.errors import printable


def tell(message: str) -> None:
    from tqdm import tqdm  # Scoring seldom needs it.

    tqdm.write(printable(message), file=sys.stderr)


def progress[Item](
    items: Iterable[Item], total: int | None, title: str, *, hidden: bool = False
) -> Iterable[Item]:
    """A bar with the time left. Quick jobs show none, and a log file gets a line a minute."""
    from tqdm import tqdm

    delay, interval = (0.5, 0.1) if sys.stderr.isatty() else (10, 60)
    return tqdm(
        items, title, total, leave=False, delay=delay, mininterval=interval, maxinterval=60, disable=hidden
    )


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def map_ahead[Item, Outcome](
    work: Callable[[Item], Outcome], items: Iterable[Item], workers: int, ahead: int | None = None
) -> Iterator[Outcome]:
    """Outcomes in order, with only `ahead` of them in memory: by default, four for each worker.

    Threads suffice: image libraries release the GIL.
    """
    pending: deque[Future[Outcome]] = deque()
    with ThreadPoolExecutor(workers) as pool:
        for item in items:
            pending.append(pool.submit(work, item))
            if len(pending) > (ahead or 4 * workers):
                yield pending.popleft().result()
        yield from (future.result() for future in pending)


def map_on_cores[Item, Outcome](
    work: Callable[[Item], Outcome], items: Sequence[Item], title: str, *, ahead: int | None = None
) -> Iterable[Outcome]:
    return progress(map_ahead(work, items, cores(), ahead), len(items), title)
