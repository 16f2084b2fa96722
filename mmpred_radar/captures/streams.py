"""Bytes that may be too many to hold at once."""

from collections.abc import Iterable, Iterator
from functools import partial
from pathlib import Path
from typing import IO

CHUNK_BYTES = 2**23


def chunks_of(file: IO[bytes], size: int | None = None) -> Iterator[bytes]:
    return iter(partial(file.read, size or CHUNK_BYTES), b"")


def chunks_in(paths: Iterable[Path], size: int | None = None) -> Iterator[bytes]:
    for path in paths:
        with path.open("rb") as file:
            yield from chunks_of(file, size)


class Stream:
    """It can be gone through once. Its `head` can be looked at before that."""

    def __init__(self, chunks: Iterable[bytes], size: int, source: str) -> None:
        self.size, self.source, self._rest = size, source, iter(chunks)
        self.head = next(self._rest, b"")

    def __iter__(self) -> Iterator[bytes]:
        yield self.head
        yield from self._rest
