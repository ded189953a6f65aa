"""`guestcast backtest`: how well each model would have forecast one file's own past."""

import argparse
from pathlib import Path

import pandas as pd

from guestcast.api.backtesting import DEFAULT_ORIGINS, DEFAULT_STEP, scored_forecasts
from guestcast.cli import arguments
from guestcast.cli.output import check_destination, write_csv
from guestcast.errors import UsageError
from guestcast.forecasting.scores import ALL_MONTHS

CHART_FORMATS = (".png", ".svg", ".pdf")
SHOWN = {
    "forecasts": ("forecasts", "{:,}"),
    "mae": ("MAE", "{:,.1f}"),
    "rmse": ("RMSE", "{:,.1f}"),
    "mape": ("MAPE", "{:,.1f}%"),
    "mase": ("MASE", "{:.3f}"),
    "bias": ("bias", "{:+,.1f}"),
    "quantile_loss": ("quantile loss", "{:.3f}"),
    "against_seasonal_naive": ("/ seasonal naive", "{:.2f}"),
    "coverage_80": ("80% coverage", "{:.0%}"),
}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    arguments.add_file_arguments(parser)
    add = parser.add_argument
    add("--horizon", type=arguments.horizon, metavar="N", help="months ahead (default: 12; bookings: 3)")
    add("--model", nargs="+", action="extend", metavar="NAME", help="models to set beside seasonal naive")
    add(
        "--origins",
        type=_count,
        default=DEFAULT_ORIGINS,
        metavar="N",
        help="how many past forecasts (default: 6)",
    )
    add(
        "--step",
        type=_count,
        default=DEFAULT_STEP,
        metavar="N",
        help="months between origins (default: 3; bookings: 1)",
    )
    add("--out", type=Path, metavar="FILE.csv", help="write the scores here")
    add("--forecasts", type=Path, metavar="FILE.csv", help="write every forecast here, with its actual")
    add("--chart", type=Path, metavar="FILE.png", help="draw the chart here (default: beside --out)")


def run(args: argparse.Namespace) -> int:
    chart = args.chart or (args.out.with_name(f"{args.out.stem}.png") if args.out else None)
    for destination in (args.out, args.forecasts, chart):
        check_destination(destination, args.file)
    if chart and chart.suffix.lower() not in CHART_FORMATS:
        raise UsageError(f"--chart {chart} must end in one of {', '.join(CHART_FORMATS)}.")

    settings = arguments.settings_of(args)
    scores, replayed = scored_forecasts(
        args.file, args.horizon, args.model, args.origins, args.step, settings
    )
    print(_table(scores), _summary(replayed), sep="\n\n")
    for rows, destination in ((scores, args.out), (replayed, args.forecasts)):
        if destination:
            write_csv(rows, destination)
    if chart:
        from guestcast.report.backtest_chart import draw_backtest

        draw_backtest(scores, replayed, chart)
    written = [str(path) for path in (args.out, args.forecasts, chart) if path]
    print(f"Wrote {', '.join(written)}." if written else "--out FILE.csv saves the scores and draws a chart.")
    return 0


def _table(scores: pd.DataFrame) -> str:
    """Months ahead in order, and all of them together last, with the models side by side."""
    order = pd.to_numeric(scores["months_ahead"].replace(ALL_MONTHS, "inf"))
    rows = scores.assign(order=order).sort_values(["measure", "order", "quantile_loss"])
    shown = {title: rows[name].map(form.format, na_action="ignore") for name, (title, form) in SHOWN.items()}
    table = (
        rows[["measure", "months_ahead", "model"]].assign(**shown).rename(columns={"months_ahead": "ahead"})
    )
    return table.to_string(index=False, na_rep="-")


def _summary(replayed: pd.DataFrame) -> str:
    origins = replayed["origin"]
    return (
        f"{replayed['series'].nunique():,} series, forecast from {origins.nunique()} origins "
        f"({origins.min():%Y-%m} to {origins.max():%Y-%m}). Each saw only the months before it, "
        "but as the file has them now: revisions are already in."
    )


def _count(text: str) -> int:
    if not (text.isdecimal() and int(text) > 0):
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number above zero")
    return int(text)
