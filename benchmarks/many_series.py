"""CPU time and peak memory of training on and forecasting a large simulated panel, 24 months ahead.

python benchmarks/many_series.py [SERIES]
"""

import argparse
import resource
import time

import numpy as np
import pandas as pd

from guestcast.contracts import Panel
from guestcast.forecasting.prior.simulation import Sampler, simulate_demand
from guestcast.models import fit, predict
from guestcast.settings.modelling import Modelling

MONTHS = 120


def simulated(series):
    values = 1000 * simulate_demand(Sampler(np.random.default_rng(0), series // 20, 20, MONTHS))
    names = [f"series {number:05}" for number in range(values.size // MONTHS)]
    keys = pd.MultiIndex.from_product([names, pd.date_range("2015-01", periods=MONTHS, freq="MS")])
    rows = keys.to_frame(index=False, name=["series", "month"])
    return Panel(rows.assign(measure="arrivals", value=values.ravel(), flag=None))


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("series", nargs="?", type=int, default=20_000)
    panel, settings = simulated(parser.parse_args().series), Modelling()
    started = time.process_time()
    model = fit(panel, settings)
    trained = time.process_time()
    rows = predict(model, panel, 24, settings).rows
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6
    print(
        f"{rows.series.nunique():,} series: training {trained - started:.0f} CPU s, "
        f"forecasting {time.process_time() - trained:.0f} CPU s, peak {peak:.1f} GB"
    )


if __name__ == "__main__":
    main()
