"""The one import of TensorFlow: quiet, and giving the same bits on every run.

It takes seconds, so import this module only where a network is about to run.
"""

import contextlib
import os
import sys

# These are read once, when the library loads.
os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")
os.environ.setdefault("TF_ENABLE_ONEDNN_OPTS", "0")
os.environ["KERAS_BACKEND"] = "tensorflow"

# TensorFlow preloads Keras' optimisers if it can, and with them SciPy, Matplotlib and scikit-learn: a third
# of its import time. An entry of None makes that one import fail, and Keras then loads on first use.
_PRELOADED = "keras.src.optimizers"
_loaded = sys.modules.setdefault(_PRELOADED, None)  # type: ignore[arg-type]
try:
    import tensorflow as tf
finally:
    if _loaded is None:
        del sys.modules[_PRELOADED]

tf.config.experimental.enable_op_determinism()
# The networks are too small to gain from threads or a GPU, and on either their sums depend on the machine.
# A program that has used TensorFlow before it calls guestcast keeps its own choice, which is fixed by then.
with contextlib.suppress(RuntimeError):
    tf.config.threading.set_intra_op_parallelism_threads(1)
    tf.config.set_visible_devices([], "GPU")

__all__ = ["tf"]
