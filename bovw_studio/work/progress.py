"""The object through which long work reports, and learns that it should stop."""

import threading
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, replace

from bovw_studio.errors import CancelledError

_SECONDS_BEFORE_GUESSING = 1.0


@dataclass(frozen=True)
class Status:
    """Where the work stands. `fraction` and `seconds_left` are None while unknown."""

    stage: str
    fraction: float | None
    seconds_left: float | None
    found: tuple[str, ...] = ()
    """A sentence for each check that has finished so far."""


class Progress:
    """Passes each `Status` to a listener, on the working thread. Any thread may `cancel`."""

    def __init__(self, listener: Callable[[Status], None] | None = None) -> None:
        self._listener = listener
        self._cancelled = threading.Event()
        self._stage = self._title = ""
        self._done = self._total = 0
        self._found: tuple[str, ...] = ()
        self._stage_began = time.monotonic()
        self.plan({})

    def cancel(self) -> None:
        self._cancelled.set()

    def check(self) -> None:
        """Raise CancelledError if the work should stop."""
        if self._cancelled.is_set():
            raise CancelledError

    def plan(self, seconds: Mapping[str, float]) -> None:
        """Name the coming stages, in order, with a guess of each one's length.

        During them, the fraction and the time left are those of the whole plan.
        """
        self._plan = dict(seconds)
        self._guessed = self._taken = 0.0

    @contextmanager
    def titled(self, title: str) -> Iterator[None]:
        """Put a title before the stages within, for work that repeats them."""
        self._title = f"{title} · "
        try:
            yield
        finally:
            self._title = ""

    def begin(self, stage: str, total: int = 0) -> None:
        """Start a stage of `total` steps."""
        now = time.monotonic()
        guess, taken = self._plan.get(self._stage, 0.0), now - self._stage_began
        if taken > guess / 10 > 0:  # A stage that came from the cache says nothing about speed.
            self._guessed += guess
            self._taken += taken
        self._stage, self._total, self._done, self._stage_began = stage, total, 0, now
        self.advance(0)

    def advance(self, steps: int = 1) -> None:
        self.check()
        self._done += steps
        if self._listener:
            self._listener(replace(self._status(), found=self._found))

    def announce(self, sentence: str) -> None:
        """Tell of a result ahead of the rest."""
        self._found += (sentence,)
        self.advance(0)

    def relay(self, status: Status) -> None:
        """Pass on a status that work in another process has reported."""
        if self._listener:
            self._listener(status)

    def _status(self) -> Status:
        part = min(1.0, self._done / self._total) if self._total else 0.0
        elapsed = time.monotonic() - self._stage_began
        measured = part > 0 and elapsed > _SECONDS_BEFORE_GUESSING
        left = elapsed * (1 - part) / part if measured else None
        if self._stage not in self._plan:
            return Status(self._title + self._stage, part if self._total else None, left)
        guesses = list(self._plan.values())
        position = list(self._plan).index(self._stage)
        guess, later = guesses[position], sum(guesses[position + 1 :])
        # The prior of five seconds keeps one short stage from setting the pace for all.
        pace = (self._taken + 5) / (self._guessed + 5)
        left = pace * guess * (1 - part) if left is None else left
        fraction = 1 - (guess * (1 - part) + later) / sum(guesses)
        return Status(self._title + self._stage, fraction, left + pace * later)

    def __reduce__(self) -> tuple[type["Progress"], tuple[()]]:
        # On another machine nobody listens, and Dask does the cancelling.
        return Progress, ()
