"""Child processes that cannot outlive their parent, however it ends.

A child looks now and then whether its parent is still there. Waiting on a pipe would need no polling, but on
Windows a blocked read hangs the start of every process that inherits the pipe.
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
POLL_SECONDS = 0.05
WATCH_SECONDS = 0.5


@contextmanager
def tethered(
    module: str, arguments: Sequence[str], environment: Mapping[str, str], output: IO[bytes] | None = None
) -> Iterator[subprocess.Popen[bytes]]:
    """Run `python -m module` for as long as the block lasts, and then stop it and all that it started."""
    child = subprocess.Popen(
        [sys.executable, "-P", "-m", __name__, str(os.getpid()), module, *arguments],
        stdin=subprocess.DEVNULL,
        stdout=output,
        stderr=output,
        env=environment,
        start_new_session=True,  # so that Ctrl+C reaches the parent alone, which stops its children in order
    )
    try:
        yield child
    finally:
        if child.poll() is None:
            _stop(psutil.Process(child.pid))
        child.wait()


def _stop(process: psutil.Process) -> None:
    """Ask a process to end; but kill one that has children, and them too. A killed run loses nothing.

    Asked to end, a Prefect worker would wait for its run. If it outlived the run, it would blame the memory.
    """
    family = [process]
    with suppress(psutil.NoSuchProcess):
        if not process.children():
            process.terminate()
        deadline = time.monotonic() + GRACE_SECONDS
        while _is_alive(process) and not process.children() and time.monotonic() < deadline:
            time.sleep(POLL_SECONDS)
        family += process.children(recursive=True)
    for member in reversed(family) if process.pid == os.getpid() else family:
        with suppress(psutil.NoSuchProcess):
            member.kill()


def _is_alive(process: psutil.Process) -> bool:
    return process.is_running() and process.status() != psutil.STATUS_ZOMBIE


def _stop_with_parent(pid: int) -> None:
    with suppress(psutil.NoSuchProcess):
        parent = psutil.Process(pid)
        while _is_alive(parent):
            time.sleep(WATCH_SECONDS)
    _stop(psutil.Process())


if __name__ == "__main__":
    threading.Thread(target=_stop_with_parent, args=[int(sys.argv[1])], daemon=True).start()
    gc.set_threshold(100_000)  # as in guestcast.__main__, and for the same reason
    del sys.argv[:2]
    runpy.run_module(sys.argv[0], run_name="__main__", alter_sys=True)
