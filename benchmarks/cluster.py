"""How one large source's forecast spreads over a local Dask cluster as workers are added.

python benchmarks/cluster.py [WORKERS ...]
"""

import argparse
from collections import Counter
from datetime import date
from typing import Any

import pandas as pd
from distributed import Client, get_task_stream
from workloads import markets

import guestcast
from guestcast.api.reading import source_files
from guestcast.demo.hotel import simulate_hotel
from guestcast.source_kind import Context, SourceKind

HOTELS, SERIES, HORIZON, DAY = 128, 8_000, 12, date(2026, 1, 1)


def large_sources() -> dict[str, SourceKind[Any, Any]]:
    patterns = [simulate_hotel(seed, DAY, rooms=10) for seed in range(8)]
    rows = pd.concat(patterns[place % 8].assign(property=f"Hotel {place}") for place in range(HOTELS))
    datasets = {
        f"{HOTELS} hotels": guestcast.read(rows, exported_on=DAY),
        f"{SERIES:,} series": guestcast.read(markets(SERIES, DAY)),
    }
    return {name: source_files(each).joined_to(each.data) for name, each in datasets.items()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("workers", type=int, nargs="*", default=[1, 2, 4])
    counts, sources = parser.parse_args().workers, large_sources()
    models = {name: source.fit() for name, source in sources.items()}
    alone = {name: sources[name].predict(model, HORIZON, Context()) for name, model in models.items()}
    for count in counts:
        with Client(n_workers=count, threads_per_worker=1, dashboard_address=None) as client:
            context = Context(map_blocks=lambda function, blocks: client.gather(client.map(function, blocks)))
            for name, source in sources.items():
                with get_task_stream() as stream:
                    spread = source.predict(models[name], HORIZON, context)
                blocks = sorted(Counter(task["worker"] for task in stream.data).values(), reverse=True)
                same = spread.forecast.rows.equals(alone[name].forecast.rows)
                print(f"{name}, {count} workers: blocks each {blocks}; the same figures: {same}", flush=True)


if __name__ == "__main__":
    main()
