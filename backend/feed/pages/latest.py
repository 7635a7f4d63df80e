"""Caches one result, for work that every visitor needs and that only changes with its inputs."""

import threading
from collections.abc import Callable
from functools import wraps
from typing import ParamSpec, TypeVar

Inputs = ParamSpec("Inputs")
Result = TypeVar("Result")


def latest(compute: Callable[Inputs, Result]) -> Callable[Inputs, Result]:
    """Cache the latest result. Unlike `lru_cache`, drop the old one first, and compute it once for many threads."""
    lock = threading.Lock()
    held: dict[object, Result] = {}

    @wraps(compute)
    def remembering(*args: Inputs.args, **kwargs: Inputs.kwargs) -> Result:
        key = args, *kwargs.items()
        with lock:
            if key not in held:
                held.clear()
                held[key] = compute(*args, **kwargs)
            return held[key]

    return remembering
