"""`guestcast forecast`: one file in, one forecast out, with no workspace and no Prefect."""

import argparse
from pathlib import Path

from guestcast.api.forecasting import ForecastResult, forecast
from guestcast.api.reading import dataset_of
from guestcast.cli import arguments
from guestcast.cli.output import check_destination, write_csv
from guestcast.contracts import FORECAST_COLUMNS
from guestcast.errors import UsageError
from guestcast.settings.workspace import DEFAULT_HORIZON

ROWS_SHOWN = 24


def add_arguments(parser: argparse.ArgumentParser) -> None:
    arguments.add_file_arguments(parser)
    add = parser.add_argument
    add("--horizon", type=arguments.horizon, metavar="N", help=f"months ahead (default: {DEFAULT_HORIZON})")
    add("--as-of", type=arguments.day, metavar="DATE", help="use only what was known that morning")
    add("--model", metavar="NAME", help="a model other than the default")
    add("--out", type=Path, metavar="FILE.csv", help="write every month's forecast here")
    add("--nights", type=Path, metavar="FILE.csv", help="write a hotel's coming nights here")


def run(args: argparse.Namespace) -> int:
    settings = arguments.settings_of(args) | ({"model": args.model} if args.model else {})
    for destination in (args.out, args.nights):
        check_destination(destination, args.file)
    if args.nights and args.out and args.nights.resolve() == args.out.resolve():
        raise UsageError("--out and --nights name the same file. Give each its own.")
    data = dataset_of(args.file, settings, args.as_of)
    if args.nights and data.kind != "bookings":
        raise UsageError(f"--nights needs a hotel's reservations, and {args.file.name} has monthly figures.")
    result = forecast(data, args.horizon or settings.get("horizon", DEFAULT_HORIZON), args.as_of)
    _deliver(result, args.out)
    if args.nights:
        write_csv(result.nights, args.nights)
        print(f"Wrote {len(result.nights):,} nights to {args.nights}.")
    return 0


def _deliver(result: ForecastResult, out: Path | None) -> None:
    rows = result.outlook.forecast.rows[FORECAST_COLUMNS]
    if out:
        write_csv(rows, out)
    else:
        shown = rows[["series", "measure", "month", "forecast", "p10", "p90", "model"]].head(ROWS_SHOWN)
        print(shown.to_string(index=False, float_format="{:,.2f}".format))
    where = f"written to {out}" if out else "in all; --out writes them to a file"
    print(
        f"Forecast {rows.series.nunique():,} series from {result.origin} to {rows.month.max():%Y-%m}: "
        f"{len(rows):,} rows {where}."
    )
