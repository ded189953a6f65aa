"""How a chain's forecast spreads over a local Dask cluster as workers are added.

python benchmarks/cluster.py [WORKERS ...]
"""

import argparse
from collections import Counter
from datetime import date

import pandas as pd
from distributed import Client, get_task_stream

import guestcast
from guestcast.api.reading import source_files
from guestcast.demo.hotel import simulate_hotel
from guestcast.source_kind import Context

HOTELS, HORIZON, DAY = 128, 12, date(2026, 1, 1)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("workers", type=int, nargs="*", default=[1, 2, 4])
    patterns = [simulate_hotel(seed, DAY, rooms=10) for seed in range(8)]
    rows = pd.concat(patterns[place % 8].assign(property=f"Hotel {place}") for place in range(HOTELS))
    data = guestcast.read(rows, exported_on=DAY)
    chain = source_files(data).joined_to(data.data)
    model = chain.fit()
    alone = chain.predict(model, HORIZON, Context()).forecast.rows
    for count in parser.parse_args().workers:
        with Client(n_workers=count, threads_per_worker=1, dashboard_address=None) as client:
            context = Context(map_blocks=lambda function, blocks: client.gather(client.map(function, blocks)))
            with get_task_stream() as stream:
                spread = chain.predict(model, HORIZON, context).forecast.rows
        blocks = sorted(Counter(task["worker"] for task in stream.data).values(), reverse=True)
        print(f"{count} workers: blocks each {blocks}; the same figures: {spread.equals(alone)}", flush=True)


if __name__ == "__main__":
    main()
