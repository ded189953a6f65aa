"""The learning rates of the hotel networks."""

import numpy as np

WARM_UP = 0.05  # of the steps


def learning_rates(peak: float, steps: int) -> np.ndarray:
    """Return a rate for each step: rising to `peak` over the warm-up, then falling to nothing."""
    progress = (np.arange(steps) + 0.5) / steps
    return peak * np.minimum(progress / WARM_UP, (1 - progress) / (1 - WARM_UP))
