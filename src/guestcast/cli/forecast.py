"""`guestcast forecast`: one file in, one forecast out, with no workspace and no Prefect."""

import argparse
import logging
from datetime import date
from pathlib import Path

from guestcast.cli import arguments
from guestcast.cli.output import check_destination, write_csv
from guestcast.cli.single_file import data_of
from guestcast.contracts import FORECAST_COLUMNS, Outlook
from guestcast.engine import kind_of
from guestcast.pipeline.inputs import overrides_of
from guestcast.settings.workspace import DEFAULT_HORIZON
from guestcast.source_kind import Context

ROWS_SHOWN = 24

log = logging.getLogger(__name__)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    arguments.add_file_arguments(parser)
    parser.add_argument(
        "--horizon", type=arguments.horizon, default=DEFAULT_HORIZON, metavar="N", help="months ahead"
    )
    parser.add_argument(
        "--as-of", type=arguments.day, metavar="DATE", help="use only what was known that morning"
    )
    parser.add_argument("--model", metavar="NAME", help="a model other than the default")
    parser.add_argument("--out", type=Path, metavar="FILE.csv", help="write every row here")


def run(args: argparse.Namespace) -> int:
    if args.model:
        args.set.append({"model": args.model})
    source, folder = arguments.source_of(args), arguments.settings_folder(args)
    check_destination(args.out, args.file)
    overrides = overrides_of(source, folder)
    data = data_of(args, source, args.as_of)
    log.info("Read %s. Training the %s model.", args.file.name, source.model)
    known, context = kind_of(data, source), Context(as_of=args.as_of or date.today(), overrides=overrides)
    model = known.fit()
    outlook = known.predict(model, args.horizon, context)
    if overrides is not None:
        outlook = known.finish(outlook, model, args.horizon, context)
    for note in outlook.notes:
        log.info("%s", note)
    _deliver(outlook, args.out)
    return 0


def _deliver(outlook: Outlook, out: Path | None) -> None:
    rows = outlook.forecast.rows[FORECAST_COLUMNS]
    if out:
        write_csv(rows, out)
    else:
        shown = rows[["series", "measure", "month", "forecast", "p10", "p90", "model"]].head(ROWS_SHOWN)
        print(shown.to_string(index=False, float_format="{:,.2f}".format))
    where = f"written to {out}" if out else "in all; --out writes them to a file"
    print(
        f"Forecast {rows.series.nunique():,} series from {outlook.origin} to {rows.month.max():%Y-%m}: "
        f"{len(rows):,} rows {where}."
    )
