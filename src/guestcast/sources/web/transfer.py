"""What every remote route shares: one deadline, retries, the size limit, and errors free of credentials."""

import logging
import re
import tempfile
import threading
import time
from collections.abc import Callable, Iterable
from concurrent.futures import Future, wait
from contextvars import copy_context
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO, TypeVar, cast

from tenacity import RetryCallState, Retrying, retry_if_exception_type

from guestcast.errors import SourceError, explain
from guestcast.settings.source import Source
from guestcast.sources import limits
from guestcast.sources.web.address import address_of
from guestcast.sources.web.masking import mask_secrets

BLOCK_BYTES = 1 << 22
FIRST_PAUSE_SECONDS = 1.0
LONGEST_PAUSE_SECONDS = 60
LONGEST_NAME_BYTES = 200
NO_CONNECTION = "no connection could be made or kept; check the address and the network"

Outcome = TypeVar("Outcome")

log = logging.getLogger(__name__)


class TransientError(SourceError):
    """A failure that may pass. It is tried again `retries` times."""


class NotReadyError(SourceError):
    """The server says to ask again later, after `seconds` if it says when. It is asked until the deadline."""

    def __init__(self, cause: str, seconds: float = 0) -> None:
        super().__init__(cause)
        self.seconds = seconds


@dataclass(frozen=True)
class Received:
    """New files, by the names under which they are recorded, and what marks them as seen next time."""

    files: dict[str, Path]
    validators: dict[str, str]


class Transfer:
    """One source's fetch in one run. The deadline starts when it is made."""

    def __init__(self, source: Source, workspace_folder: Path, downloads: Path) -> None:
        self.source, self.address = source, address_of(source)
        self.workspace_folder, self._downloads = workspace_folder, downloads
        self._deadline = time.monotonic() + source.deadline_seconds

    def run(self, route: Callable[[], Received]) -> Received:
        """The route's files with their secrets masked, or a SourceError, by the deadline.

        A socket's time-out starts again with every byte, so a trickle would never trip it. The route runs
        in a thread, which is left to notice the deadline at its next block.
        """
        outcome: Future[Received] = Future()

        def work() -> None:
            try:
                received = route()
                for path in received.files.values():
                    mask_secrets(path, self.address.secrets.in_files)
                outcome.set_result(received)
            except Exception as error:
                outcome.set_exception(error)

        threading.Thread(target=copy_context().run, args=[work], name="transfer", daemon=True).start()
        finished, _ = wait([outcome], self._seconds_left())
        if not (error := outcome.exception() if finished else self._overdue()):
            return outcome.result()
        # A new error, so that none that quotes the real address is chained to it.
        raise SourceError(
            f"{self.address.shown} could not be fetched: {self.address.secrets.redact(_cause(error))}"
        )

    def retrying(self, attempt: Callable[[], Outcome]) -> Outcome:
        """The attempt's result, after growing pauses for each TransientError or NotReadyError."""
        failures: list[BaseException] = []

        def is_last(state: RetryCallState) -> bool:
            failures.append(_failure(state))
            spent = sum(isinstance(failure, TransientError) for failure in failures) > self.source.retries
            return spent or self._seconds_left() < max(state.upcoming_sleep, FIRST_PAUSE_SECONDS / 2)

        return Retrying(
            retry=retry_if_exception_type((TransientError, NotReadyError)),
            wait=self._pause,
            stop=is_last,
            before_sleep=self._log_pause,
            retry_error_callback=self._give_up,
        )(attempt)

    def save(self, blocks: Iterable[bytes], name: str) -> Path:
        """Write the blocks to a new file of that name, within the size limit and the deadline."""
        path, size = self._new_path(name), 0
        try:
            with path.open("wb") as file:
                for block in blocks:
                    self._enforce_deadline()
                    enforce_size(size := size + len(block))
                    _write(file, block)
        except BaseException:
            path.unlink(missing_ok=True)  # or each retry would cost the disk as much again
            raise
        return path

    def _new_path(self, name: str) -> Path:
        """A place for a file, under as much of a server's name for it as is safe on any file system."""
        name = re.sub(r'[<>:"|?*\x00-\x1f]', "_", re.split(r"[/\\]", name)[-1]).strip(". ")
        for secret in self.address.secrets.in_files:
            name = name.replace(secret, "_")
        name = name.encode(errors="replace")[-LONGEST_NAME_BYTES:].decode(errors="ignore")
        return Path(tempfile.mkdtemp(dir=self._downloads), name or "download")

    def _enforce_deadline(self) -> None:
        if not self._seconds_left():
            raise self._overdue()

    def _seconds_left(self) -> float:
        return max(self._deadline - time.monotonic(), 0)

    def _overdue(self) -> SourceError:
        return SourceError(
            f"it did not arrive within {self.source.deadline_seconds:g} s. If it is that slow, raise "
            "deadline_seconds."
        )

    def _pause(self, state: RetryCallState) -> float:
        """Pauses double, and shorten again near the deadline so that the last try falls just before it."""
        doubled = FIRST_PAUSE_SECONDS * 2 ** min(state.attempt_number - 1, 30)
        failure = _failure(state)
        asked = failure.seconds if isinstance(failure, NotReadyError) else 0
        return max(asked, min(doubled, LONGEST_PAUSE_SECONDS, self._seconds_left() / 2))

    def _log_pause(self, state: RetryCallState) -> None:
        cause = self.address.secrets.redact(str(_failure(state)))
        log.info("%s: %s; trying again in %.0f s", self.address.shown, cause, state.upcoming_sleep)

    def _give_up(self, state: RetryCallState) -> None:
        failure = _failure(state)
        overdue = ", and a longer wait would pass the deadline" if isinstance(failure, NotReadyError) else ""
        raise SourceError(f"{failure}{overdue}. The next run will try again.")


def enforce_size(size: int, what: str = "it") -> None:
    """Raise a SourceError if a file of this many bytes is too large to read."""
    if size > limits.BYTES.most:
        raise SourceError(f"{what} is over the limit of {limits.BYTES.most:,} bytes. Ask for less of it.")


def _write(file: BinaryIO, block: bytes) -> None:
    """A full disk must not pass for a lost connection, which is an OSError too."""
    try:
        file.write(block)
        file.flush()
    except OSError as error:
        raise SourceError(f"it could not be saved: {explain(error)}") from None


def _failure(state: RetryCallState) -> BaseException:
    return cast(BaseException, state.outcome and state.outcome.exception())


def _cause(error: BaseException) -> str:
    # Requests raises a bare OSError, with no number, where REQUESTS_CA_BUNDLE names no file.
    return f"{error}." if isinstance(error, OSError) and not error.errno else explain(error)
