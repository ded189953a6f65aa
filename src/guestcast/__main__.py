"""The `guestcast` process."""

import gc
import io
import os
import sys
import threading

from guestcast.cli.main import main

# Prefect, TensorFlow and Great Expectations make millions of lasting objects as they are imported. At the
# default threshold, the collector spends a fifth of a command's time looking through them.
ALLOCATIONS_PER_COLLECTION = 100_000
# On the way out, Prefect retries each unsent record for minutes if its server has gone.
EXIT_SECONDS = 10


def start() -> int:
    os.environ["KERAS_BACKEND"] = "tensorflow"  # whatever the user's own keras.json says
    os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")
    gc.set_threshold(ALLOCATIONS_PER_COLLECTION)
    if isinstance(sys.stdout, io.TextIOWrapper):  # names may be in any script, whatever the locale
        sys.stdout.reconfigure(encoding="utf-8", errors="surrogateescape")
    status = main(sys.argv[1:])
    gc.freeze()  # spares one more look through them at exit
    deadline = threading.Timer(EXIT_SECONDS, os._exit, [status])
    deadline.daemon = True
    deadline.start()
    return status


if __name__ == "__main__":
    sys.exit(start())
