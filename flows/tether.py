"""Child processes that cannot outlive their parent, however it ends.

A child watches a pipe that only its parent holds open. The system closes it even after `kill -9`.
"""

import gc
import os
import runpy
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from typing import IO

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
        start_new_session=True,
    )
    try:
        yield child
    finally:
        with suppress(subprocess.TimeoutExpired):
            child.communicate(timeout=GRACE_SECONDS)
        _stop_group(child.pid, gently=False)
        child.wait()


def _stop_group(leader: int, gently: bool) -> None:
    if sys.platform == "win32":
        subprocess.run(["taskkill", "/T", "/F", "/PID", str(leader)], capture_output=True)
    else:
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(leader, signal.SIGTERM if gently else signal.SIGKILL)


def _stop_with_parent(pipe: int) -> None:
    os.read(pipe, 1)
    _stop_group(os.getpid(), gently=True)
    time.sleep(GRACE_SECONDS)
    _stop_group(os.getpid(), gently=False)


if __name__ == "__main__":
    threading.Thread(target=_stop_with_parent, args=[sys.stdin.fileno()], daemon=True).start()
    gc.set_threshold(100_000)  # as in guestcast.__main__, and for the same reason
    sys.argv.pop(0)
    runpy.run_module(sys.argv[0], run_name="__main__", alter_sys=True)
