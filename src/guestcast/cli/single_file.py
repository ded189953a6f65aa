"""Reading the one file that `forecast` and `backtest` work on, as a run would."""

import argparse
import logging
from datetime import date

import pandas as pd

from guestcast.cli.arguments import settings_folder
from guestcast.contracts import Book, Panel
from guestcast.engine import kind_of
from guestcast.pipeline.inputs import drivers_of, prepared
from guestcast.settings.source import Source
from guestcast.sources.arrivals.unfinished import without_unfinished_months
from guestcast.sources.reading import read_file

log = logging.getLogger(__name__)


def data_of(args: argparse.Namespace, source: Source, as_of: date | None = None) -> Panel | Book:
    reading = read_file(args.file, source, exported_on=as_of)
    _warn_of(reading.rejected)
    data, notes = reading.data, list(reading.notes)
    if isinstance(data, Panel):
        data, on_unfinished = without_unfinished_months(data, max(as_of or date.min, date.today()))
        notes += on_unfinished
    for note in notes:
        log.info("%s", note)
    data = prepared(data, source, drivers_of(source, settings_folder(args)))
    return kind_of(data, source).cut(as_of).data if as_of else data


def _warn_of(rejected: pd.DataFrame) -> None:
    if len(rejected):
        first = rejected.iloc[0]
        log.warning(
            "%d rows were left out; `guestcast check` lists them. Line %s: %s",
            *(len(rejected), first.line, first.reason),
        )
