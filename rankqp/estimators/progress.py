"""A progress bar on standard error."""

import sys
from collections.abc import Iterable, Iterator
from typing import TypeVar

T = TypeVar("T")
WIDTH = 30


def with_progress(items: Iterable[T], total: int, unit: str) -> Iterator[T]:
    def draw(done: int) -> None:
        bar = "#" * (WIDTH * done // total)
        print(f"\r[{bar:{WIDTH}}] {done}/{total} {unit}", end="", file=sys.stderr, flush=True)

    draw(0)
    try:
        for done, item in enumerate(items, 1):
            draw(done)
            yield item
    finally:
        print(file=sys.stderr)
