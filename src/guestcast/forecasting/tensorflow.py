"""The one import of TensorFlow: quiet, and giving the same bits on every run.

It takes seconds, so import this module only where a network is about to run.
"""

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
# The networks are too small to gain from threads, and a sum split among them depends on how many there are.
tf.config.threading.set_intra_op_parallelism_threads(1)

__all__ = ["tf"]
