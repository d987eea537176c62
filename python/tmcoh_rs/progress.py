"""Progress bars with time left, on standard error."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from datetime import timedelta

Report = Callable[[float], None]

LOG_INTERVAL_SECONDS = 10.0

_listener: ContextVar[Report | None] = ContextVar("listener", default=None)
_logged: ContextVar[bool] = ContextVar("logged", default=False)


@contextmanager
def redirected(listener: Report) -> Iterator[None]:
    """Send the finished share (0 to 1) of this thread's tasks to `listener`, and draw no bars.

    An exception from `listener` stops the task, which is how work on a thread is cancelled.
    """
    token = _listener.set(listener)
    try:
        yield
    finally:
        _listener.reset(token)


@contextmanager
def logged() -> Iterator[None]:
    """Where standard error is a file, as on a cluster, write a line of progress now and then."""
    token = _logged.set(True)
    try:
        yield
    finally:
        _logged.reset(token)


@contextmanager
def task(description: str, total: float | None) -> Iterator[Report]:
    """Yield a function to call with how much of `total` is done. Tasks inside it stay quiet."""
    listener = _listener.get()
    if listener is not None:
        yield lambda done: listener(done / total if total else 0.0)
        return
    with redirected(lambda _: None):
        if (sys.stderr and sys.stderr.isatty()) or "ipykernel" in sys.modules:
            with _bar(description, total) as report:
                yield report
        else:
            yield _log_lines(description, total) if _logged.get() else lambda _: None


@contextmanager
def _bar(description: str, total: float | None) -> Iterator[Report]:
    from rich.console import Console
    from rich.markup import escape
    from rich.progress import Progress

    console = Console(stderr=True, force_jupyter=False, force_terminal=True)
    with Progress(console=console, transient=True, redirect_stdout=False) as bars:
        bar = bars.add_task(escape(description), total=total)
        yield lambda done: bars.update(bar, completed=done)


def _log_lines(description: str, total: float | None) -> Report:
    started = last_line = time.monotonic()

    def report(done: float) -> None:
        nonlocal last_line
        now = time.monotonic()
        if total and done and now - last_line >= LOG_INTERVAL_SECONDS:
            last_line = now
            left = timedelta(seconds=round((now - started) * max(total - done, 0) / done))
            print(f"{description}: {done / total:.0%}, {left} left", file=sys.stderr)

    return report
