"""Progress on standard error, so that standard output holds results alone."""

import logging
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

# A step that is silent for this long gets a line that counts its seconds.
QUIET_SECONDS = 5.0
TICK_SECONDS = 1.0


class ProgressHandler(logging.StreamHandler):
    """Prints each message, and can keep a line under the last that says for how long its step has run."""

    def __init__(self) -> None:
        super().__init__()
        self._since, self._width = time.monotonic(), 0

    def emit(self, record: logging.LogRecord) -> None:
        # Tracebacks are for the dashboard's log; the summary names each failure in a sentence.
        if not record.exc_info:
            self.clear()
            super().emit(record)

    def tick(self) -> None:
        """Write the counting line again, if the step has been silent for long enough."""
        with self.lock or threading.Lock():
            if (seconds := time.monotonic() - self._since) >= QUIET_SECONDS:
                line = f"  working, {seconds:.0f} s"
                self._write(f"{line}\r")
                self._width = len(line)

    def clear(self) -> None:
        """Erase the counting line, and count from now."""
        if self._width:
            self._write(f"{' ' * self._width}\r")
        self._since, self._width = time.monotonic(), 0

    def _write(self, text: str) -> None:
        self.stream.write(text)
        self.flush()


@contextmanager
def showing_progress(counting: bool) -> Iterator[None]:
    """Print guestcast's log. With `counting`, a terminal also sees the seconds of each long step."""
    handler, done = ProgressHandler(), threading.Event()
    logger = logging.getLogger("guestcast")
    logger.handlers, logger.propagate = [handler], False
    logger.setLevel(logging.INFO)

    def count() -> None:
        while not done.wait(TICK_SECONDS):
            handler.tick()

    if counting and sys.stderr.isatty():
        threading.Thread(target=count, daemon=True).start()
    try:
        yield
    finally:
        done.set()
        handler.clear()
