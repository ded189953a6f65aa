"""Commands that are killed with SIGKILL at a chosen step.

Each is a process of its own, forked from a driver that has done the slow imports. A step is a call of a
function that stores, publishes or orders the work.
"""

import gc
import json
import os
import signal
import subprocess
import sys
from contextlib import contextmanager
from functools import cache
from importlib import import_module
from multiprocessing import Value
from pathlib import Path

import duckdb

from guestcast.__main__ import ALLOCATIONS_PER_COLLECTION
from guestcast.cli.main import main
from guestcast.pipeline.edition import refresh
from guestcast.pipeline.load import load_source
from guestcast.pipeline.monitor import watch_source
from guestcast.pipeline.run import conclude, started
from guestcast.workspace import Workspace

FIGURES = (
    "actuals",
    "forecasts",
    "series",
    "periods",
    "period_history",
    "components",
    "daily_outlook",
    "pace",
)
WATCHED = tuple(f"{os.sep}{folder}{os.sep}" for folder in ("warehouse", "pipeline"))
NEVER = -1  # as the fatal step of a run whose steps are only to be counted
WITHOUT_PREFECT = "steps"  # in place of `run`, where the flow around the steps is not the point


@contextmanager
def killer(*slow_imports, env=None):
    """Yield a function that runs a command, until a step if one is given: (exit status, steps counted)."""
    command = [sys.executable, "-P", __file__, "guestcast.expectations.audit", *slow_imports]
    environment = os.environ | (env or {})
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen(command, env=environment, text=True, **pipes) as driver:

        def run(words, fatal_step=0):
            print(json.dumps([list(map(str, words)), int(fatal_step)]), file=driver.stdin, flush=True)
            return json.loads(driver.stdout.readline())

        yield run


def run_steps(folder):
    """Take a run's steps as its flow does, and return its exit status."""
    with started(Workspace.at(folder), "run") as run:
        for name in run.workspace.configuration.sources:
            with run.noting_failure(name):
                load_source(run, name)
            refresh(run, name)
            watch_source(run, name)
        conclude(run)
    return int(bool(run.journal.failures))


def published_figures(folder):
    """The tables that an edition fills. A repeated run has another number, so that is left out."""
    columns = "COLUMNS(lambda name: name NOT LIKE '%run_id' AND name NOT LIKE '%\\_at' ESCAPE '\\')"
    with duckdb.connect(folder / "published" / "guestcast.duckdb", read_only=True) as db:
        return {table: db.sql(f"SELECT {columns} FROM {table} ORDER BY ALL").fetchall() for table in FIGURES}


def _run_until(steps, words, fatal_step):
    @cache
    def is_step(file, function):
        return any(folder in file for folder in WATCHED) and function.isidentifier()

    def count(frame, event, _):
        if is_step(frame.f_code.co_filename, frame.f_code.co_name):
            steps.value += 1
            if steps.value == fatal_step:
                os.kill(os.getpid(), signal.SIGKILL)

    os.dup2(2, 1)
    if fatal_step:  # tracing makes a run much slower
        sys.settrace(count)
    os._exit(run_steps(Path(words[1])) if words[0] == WITHOUT_PREFECT else main(words))


if __name__ == "__main__":
    gc.set_threshold(ALLOCATIONS_PER_COLLECTION)
    for module in ("guestcast.pipeline.validate", *sys.argv[1:]):
        import_module(module)
    gc.freeze()  # or each child's collector looks through, and so copies, all that was imported
    for line in sys.stdin:
        taken = Value("i", 0, lock=False)
        if not (child := os.fork()):
            _run_until(taken, *json.loads(line))
        print(json.dumps([os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]), taken.value]), flush=True)
