"""Who has a page open, and whose page is out of date."""

import asyncio
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

GRACE_SECONDS = 20  # time enough to reload, or to reconnect after a restart


class Presence:
    def __init__(self) -> None:
        self._pages: dict[int, set[asyncio.Event]] = {}
        self._left: dict[int, float] = {}
        self._started = time.monotonic()

    @contextmanager
    def watching(self, number: int) -> Iterator[asyncio.Event]:
        """Count a page as open. The event is set whenever its participant's view may have changed."""
        changed = asyncio.Event()
        self._pages.setdefault(number, set()).add(changed)
        try:
            yield changed
        finally:
            self._pages[number].remove(changed)
            if not self._pages[number]:
                del self._pages[number]
                self._left[number] = time.monotonic()

    def connected(self, number: int) -> bool:
        return number in self._pages

    def around(self, number: int) -> bool:
        """Connected, or so a moment ago."""
        return self.connected(number) or time.monotonic() - self._left.get(number, self._started) < GRACE_SECONDS

    def wake(self, numbers: Iterable[int] | None = None) -> None:
        """Refresh these participants' pages, or everyone's. They run only once the caller has committed and yields."""
        for number in self._pages if numbers is None else numbers:
            for changed in self._pages.get(number, ()):
                changed.set()
