"""The one import of TensorFlow: quiet, and giving the same bits on every run.

It takes seconds, so import this module only where a network is about to run.
"""

import os

# These are read once, when the library loads.
os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")
os.environ.setdefault("TF_ENABLE_ONEDNN_OPTS", "0")
os.environ["KERAS_BACKEND"] = "tensorflow"

import tensorflow as tf

tf.config.experimental.enable_op_determinism()
# The networks are too small to gain from threads, and a sum split among them depends on how many there are.
tf.config.threading.set_intra_op_parallelism_threads(1)

__all__ = ["tf"]
