"""Paths into a JSON document, such as `data.buses` or `geometry.coordinates[1]`."""

import re
from collections.abc import Iterator
from functools import lru_cache

DEEPEST_LISTED = 4


def find(document: object, path: str) -> object:
    """Return the value at the path, or None. A blank path is the document itself."""
    if isinstance(document, dict) and path in document:
        return document[path]  # a name may hold a dot
    for step in _steps(path):
        if isinstance(document, dict):
            document = document.get(step)
        elif isinstance(document, list) and step.isdecimal() and int(step) < len(document):
            document = document[int(step)]
        else:
            return None
    return document


@lru_cache
def _steps(path: str) -> list[str]:
    return re.findall(r"[^.\[\]]+", path.removeprefix("$"))


def paths_within(document: object, path: str = "", depth: int = 0) -> Iterator[str]:
    """Yield the paths in a document that someone could choose from. A list of records is one path."""
    if isinstance(document, dict) and depth < DEEPEST_LISTED:
        for name, inner in document.items():
            yield from paths_within(inner, f"{path}.{name}" if path else name, depth + 1)
    elif isinstance(document, list) and document and not isinstance(document[0], dict | list):
        yield from (f"{path}[{index}]" for index in range(len(document)))
    elif path:
        yield path
