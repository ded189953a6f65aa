"""Runs that are killed at a chosen step. `python killing.py WORKSPACE` reads one step a line, or 0 for none.

Each run is a process of its own, forked after the slow imports. It answers with its exit status and how many
steps it took, a step being a call of a function that stores, publishes or orders the work.
"""

import os
import signal
import sys
from multiprocessing import Value

import guestcast.flows.scheduled
import guestcast.forecasting.keras_runtime
import guestcast.pipeline.validate  # noqa: F401
from guestcast.cli.main import main

WATCHED = tuple(f"{os.sep}{folder}{os.sep}" for folder in ("warehouse", "pipeline"))


def run_until(fatal_step, steps):
    def count(frame, event, _):
        code = frame.f_code
        if any(folder in code.co_filename for folder in WATCHED) and code.co_name.isidentifier():
            steps.value += 1
            if steps.value == fatal_step:
                os.kill(os.getpid(), signal.SIGKILL)

    os.dup2(2, 1)
    sys.settrace(count)
    os._exit(main(["run", "--workspace", sys.argv[1], "--as-of", "2019-05-20"]))


for line in sys.stdin:
    steps = Value("i", 0, lock=False)
    if not (child := os.fork()):
        run_until(int(line), steps)
    print(os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]), steps.value, flush=True)
