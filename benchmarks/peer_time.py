"""Whole-process time and peak memory of `guestcast forecast` and Chronos-2, turn by turn on the same file.

    python benchmarks/peer_time.py PEERS/bin/python [--data ../shared]

PEERS is an environment with torch, chronos-forecasting and pandas. Both programs forecast the competition's
366 series 24 months ahead, Chronos-2 with cross-learning.
"""

import argparse
import tempfile
from pathlib import Path

import pandas as pd
from workloads import GUESTCAST, measure

ORIGIN, HORIZON = "2005-12", "24"
CHRONOS = """
import sys
import pandas as pd
from chronos import BaseChronosPipeline

history = pd.read_csv(sys.argv[1], parse_dates=["month"], dtype={"value": float})
BaseChronosPipeline.from_pretrained("amazon/chronos-2", device_map="cpu").predict_df(
    history, id_column="series", timestamp_column="month", target="value", cross_learning=True,
    prediction_length=int(sys.argv[2]), quantile_levels=[tenth / 10 for tenth in range(1, 10)],
).to_csv(sys.argv[3])
"""


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("peer_python")
    parser.add_argument("--data", type=Path, default=Path("../shared"))
    parser.add_argument("--rounds", type=int, default=3)
    args = parser.parse_args()
    rows = pd.read_csv(args.data / "scoreboard/panels/competition.csv")
    with tempfile.TemporaryDirectory() as folder:
        history, out = Path(folder, "history.csv"), Path(folder, "forecast.csv")
        rows[rows.month <= ORIGIN].to_csv(history, index=False)
        commands = {
            "guestcast": [*GUESTCAST, "forecast", history, "--horizon", HORIZON, "--out", out],
            "chronos2": [args.peer_python, "-c", CHRONOS, history, HORIZON, out],
        }
        runs = [
            {"program": name} | vars(measure(*commands[name]))
            for _ in range(args.rounds)
            for name in commands
        ]
    medians = pd.DataFrame(runs).groupby("program", sort=False).median(numeric_only=True)
    medians.loc["ratio"] = medians.loc["guestcast"] / medians.loc["chronos2"]
    print(medians.round(2).to_string())


if __name__ == "__main__":
    main()
