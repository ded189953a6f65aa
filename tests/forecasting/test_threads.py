import subprocess
import sys

# In a process of its own, since the tests' process has loaded SciPy already.
LATE_LIBRARY = """
import numpy
from threadpoolctl import threadpool_info, threadpool_limits
from guestcast.forecasting.threads import on_one_thread

with on_one_thread():
    pass
import scipy.linalg

with threadpool_limits(2, "blas"), on_one_thread():
    print({pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "blas"})
"""


def test_a_library_loaded_after_the_first_forecast_runs_on_one_thread_too():
    done = subprocess.run([sys.executable, "-c", LATE_LIBRARY], capture_output=True, text=True)
    assert done.stdout.strip() == "{1}", done.stderr
