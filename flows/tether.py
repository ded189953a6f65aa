"""Child processes that cannot outlive their parent, however it ends.

A child watches a pipe that only its parent holds open. The system closes it even after `kill -9`.
"""

import gc
import os
import runpy
import subprocess
import sys
import threading
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from typing import IO

import psutil

GRACE_SECONDS = 8


@contextmanager
def tethered(
    module: str, arguments: Sequence[str], environment: Mapping[str, str], output: IO[bytes] | None = None
) -> Iterator[subprocess.Popen[bytes]]:
    """Run `python -m module` for as long as the block lasts."""
    child = subprocess.Popen(
        [sys.executable, "-P", "-m", __name__, module, *arguments],
        stdin=subprocess.PIPE,
        stdout=output,
        stderr=output,
        env=environment,
        start_new_session=True,  # so that Ctrl+C reaches the parent alone, which stops its children in order
    )
    try:
        yield child
    finally:
        with suppress(subprocess.TimeoutExpired):
            child.communicate(timeout=2 * GRACE_SECONDS)
        child.kill()
        child.wait()


def _stop_with_parent(pipe: int) -> None:
    os.read(pipe, 1)
    this = psutil.Process()
    _kill_descendants(this)
    this.terminate()
    deadline = time.monotonic() + GRACE_SECONDS
    while time.monotonic() < deadline:
        _kill_descendants(this)
        time.sleep(0.05)
    this.kill()


def _kill_descendants(process: psutil.Process) -> None:
    """A worker gives each run a process group of its own, and waits for it. A killed run loses nothing."""
    for descendant in process.children(recursive=True):
        with suppress(psutil.NoSuchProcess):
            descendant.kill()


if __name__ == "__main__":
    threading.Thread(target=_stop_with_parent, args=[sys.stdin.fileno()], daemon=True).start()
    gc.set_threshold(100_000)  # as in guestcast.__main__, and for the same reason
    sys.argv.pop(0)
    runpy.run_module(sys.argv[0], run_name="__main__", alter_sys=True)
