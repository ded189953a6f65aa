"""A backtest's chart: error and coverage by months ahead, and the largest series as it was forecast."""

from pathlib import Path

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.dates import ConciseDateFormatter
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, PercentFormatter

from guestcast.forecasting.scores import ALL_MONTHS, BASELINE


def draw_backtest(scores: pd.DataFrame, replayed: pd.DataFrame, path: Path) -> None:
    """Save to `path` a row of charts for each measure, from a backtest's scores and its forecasts."""
    measures = scores["measure"].unique()
    models = [name for name in replayed["model"].unique() if name != BASELINE]
    colours = {name: f"C{index}" for index, name in enumerate(models)} | {BASELINE: "grey"}
    figure = Figure(figsize=(15, 4 * len(measures)), layout="constrained")
    for measure, (errors, coverage, example) in zip(
        measures, figure.subplots(len(measures), 3, squeeze=False), strict=True
    ):
        rows = scores[(scores["measure"] == measure) & (scores["months_ahead"] != ALL_MONTHS)]
        _by_months_ahead(errors, rows, "mase", colours)
        errors.set_title(f"{measure}: scaled error (MASE)", parse_math=False)
        errors.legend(frameon=False)
        _by_months_ahead(coverage, rows, "coverage_80", colours)
        coverage.axhline(0.8, color="black", linestyle=":")
        coverage.set(title="Actuals inside the 80% interval", ylim=(0, 1.02))
        coverage.yaxis.set_major_formatter(PercentFormatter(1))
        _largest_series(example, replayed[replayed["measure"] == measure], colours)
    figure.savefig(path, dpi=110)


def _by_months_ahead(axes: Axes, scores: pd.DataFrame, column: str, colours: dict[str, str]) -> None:
    for model, rows in scores.groupby("model"):
        axes.plot(rows["months_ahead"].astype(int), rows[column], "o-", color=colours[model], label=model)
    axes.set(xlabel="months ahead", ylim=(0, None))
    axes.xaxis.set_major_locator(MaxNLocator(integer=True))


def _largest_series(axes: Axes, replayed: pd.DataFrame, colours: dict[str, str]) -> None:
    rows = replayed[replayed["series"] == replayed.groupby("series")["actual"].mean().idxmax()]
    for (model, _), path in rows.groupby(["model", "origin"]):
        axes.plot(path["month"], path["forecast"], ".-", color=colours[model], linewidth=0.8, markersize=3)
    actual = rows.drop_duplicates("month").sort_values("month")
    axes.plot(actual["month"], actual["actual"], color="black", linewidth=2)
    # Not named: the default font lacks the scripts that many series are named in.
    axes.set(title="The largest series: actuals (black) and forecasts", ylim=(0, None))
    axes.xaxis.set_major_formatter(ConciseDateFormatter(axes.xaxis.get_major_locator()))
