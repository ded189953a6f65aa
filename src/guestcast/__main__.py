"""The `guestcast` process."""

import gc
import sys

from guestcast.cli.main import main

# Prefect, TensorFlow and Great Expectations make millions of lasting objects as they are imported. At Python's
# own threshold, the collector spends a fifth of a command's time looking through them.
ALLOCATIONS_PER_COLLECTION = 100_000


def start() -> int:
    gc.set_threshold(ALLOCATIONS_PER_COLLECTION)
    status = main(sys.argv[1:])
    gc.freeze()  # and would look through them all again on the way out
    return status


if __name__ == "__main__":
    sys.exit(start())
