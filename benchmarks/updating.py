"""Whether a month's update forecasts as well as a retrain, what each costs, and how long a replay takes.

python benchmarks/updating.py [SHARED] [--panels NAME ...] [--months N] [--from MONTH]

Both run the steps of `guestcast replay`: one as the policy decides, the other retraining each month.
"""

import argparse
import shutil
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any
from unittest.mock import patch

import numpy as np
import pandas as pd

from guestcast import models
from guestcast.contracts import DECILES, QUANTILES, Model
from guestcast.pipeline.replay import replay_in_turn
from guestcast.pipeline.run import writing
from guestcast.workspace import Workspace

CONFIGURATION = 'horizon = 12\n[sources.panel]\nkind = "arrivals"\npath = "panel.csv"\n'
FORECASTS = "FROM standing_forecasts JOIN actuals USING (source, series, measure, month)"


@contextmanager
def timed_training() -> Iterator[list[float]]:
    """The CPU seconds of each fit."""
    fit, seconds = models.fit, []

    def timed(*arguments: Any) -> Model:
        started = time.process_time()
        model = fit(*arguments)
        seconds.append(time.process_time() - started)
        return model

    with patch.object(models, "fit", timed):
        yield seconds


def replayed(panel: Path, months: pd.DatetimeIndex, retrain: bool) -> dict[str, float]:
    with tempfile.TemporaryDirectory() as folder:
        shutil.copyfile(panel, Path(folder, "panel.csv"))
        Path(folder, "guestcast.toml").write_text(CONFIGURATION)
        started = time.process_time()
        with writing(Workspace.at(folder), "replay") as run, timed_training() as trainings:
            replay_in_turn(replace(run, retrain=retrain), ["panel"], months[0].date(), months[-1].date())
            forecasts = run.db.execute(FORECASTS).df()
            retrains = run.db.execute("FROM editions WHERE decision = 'retrain'").fetchall()
        seconds = time.process_time() - started
    return {
        "loss": quantile_loss(forecasts),
        "retrains": len(retrains),
        "training_seconds": sum(trainings),
        "cpu_seconds": seconds,
    }


def quantile_loss(forecasts: pd.DataFrame) -> float:
    """Each series' pinball loss as a share of its volume, averaged."""
    levels = np.array([QUANTILES[decile] for decile in DECILES])
    error = forecasts.value.to_numpy()[:, None] - forecasts[DECILES].to_numpy()
    rows = forecasts.assign(loss=2 * np.maximum(levels * error, (levels - 1) * error).mean(axis=1))
    sums = rows.groupby("series")[["loss", "value"]].sum()
    return float((sums.loss / sums.value).mean())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("shared", nargs="?", type=Path, default=Path("../shared"))
    parser.add_argument("--panels", nargs="+", default=["australia"])
    parser.add_argument("--from", dest="first", default="2016-01")
    parser.add_argument("--months", type=int, default=36)
    args = parser.parse_args()
    months = pd.date_range(args.first, periods=args.months, freq="MS")
    for name in args.panels:
        panel = args.shared / "scoreboard" / "panels" / f"{name}.csv"
        # Imports and tracing are paid once in a process, so neither side is charged for them.
        start_up = replayed(panel, months[:2], False)["cpu_seconds"]
        table = pd.DataFrame(
            {"policy": replayed(panel, months, False), "retrain": replayed(panel, months, True)}
        )
        table["ratio"] = table.policy / table.retrain
        print(f"Start-up, with two months: {start_up:.0f} CPU s")
        print(
            f"{name}, {len(months)} months from {args.first}",
            table.round(4).to_string(),
            sep="\n",
            flush=True,
        )


if __name__ == "__main__":
    main()
