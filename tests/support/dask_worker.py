"""Preloaded by a test's Dask workers. Each prints the tasks that it starts, and one can die in mid-run."""

import os
import signal

from distributed import WorkerPlugin

from guestcast.forecasting import demand
from guestcast.hotels import block

block.MOST_BOOKINGS = 1  # so that a small chain has a block for each hotel
demand.BLOCK_SIZE = 1  # and a small panel one for each series


class BlockCounter(WorkerPlugin):
    started = 0

    def transition(self, key, start, finish, **_):
        if finish == "executing" and str(key).startswith("block"):
            self.started += 1
            print("block", flush=True)
            if self.started == int(os.environ.get("DIES_AT_BLOCK", 0)):
                os.kill(os.getpid(), signal.SIGKILL)


async def dask_setup(worker):
    await worker.plugin_add(BlockCounter())
