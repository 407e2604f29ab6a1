"""A stream is judged whole before any of it is shown, since a secret can be split over two chunks."""

from collections.abc import AsyncIterator, Iterator
from typing import Any

MAX_ITEMS = 1_000_000
MAX_CHARACTERS = 64 << 20


class Stream:
    """All that an iterator gave."""

    def __init__(self) -> None:
        self.items: list[Any] = []
        self._characters = 0

    @classmethod
    def drain(cls, source: Iterator[Any]) -> "Stream":
        stream = cls()
        for item in source:
            stream._add(item)
        return stream

    @classmethod
    async def adrain(cls, source: AsyncIterator[Any]) -> "Stream":
        stream = cls()
        async for item in source:
            stream._add(item)
        return stream

    def _add(self, item: object) -> None:
        self.items.append(item)
        self._characters += len(item) if isinstance(item, str | bytes) else 0
        if len(self.items) > MAX_ITEMS or self._characters > MAX_CHARACTERS:
            raise OverflowError(f"the stream is past the limit of {MAX_ITEMS:,} items or {MAX_CHARACTERS >> 20} MiB")

    def whole(self) -> object:
        if self.items and all(isinstance(item, str) for item in self.items):
            return "".join(self.items)
        if self.items and all(isinstance(item, bytes) for item in self.items):
            return b"".join(self.items)
        return self.items

    def replay(self, whole: object, shown: object) -> Iterator[Any]:
        if shown is whole:
            return iter(self.items)
        return iter(shown if isinstance(shown, list) else [shown])


async def as_async(items: Iterator[Any]) -> AsyncIterator[Any]:
    for item in items:
        yield item
