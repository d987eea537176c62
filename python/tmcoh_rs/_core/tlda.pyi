from collections.abc import Callable

from .chain import Job, State

__all__ = ["fit"]

def fit(job: Job, progress: Callable[[int], object] | None = None) -> State: ...
