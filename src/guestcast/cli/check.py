"""`guestcast check`: show how a file is read and validated. Nothing is loaded."""

import argparse
from collections.abc import Iterator
from datetime import date
from pathlib import Path

import pandas as pd
import tomli_w

from guestcast.cli import arguments
from guestcast.cli.output import check_destination, write_csv
from guestcast.contracts import Book, Check, Panel, Reading
from guestcast.hierarchy.structure import find_hierarchy
from guestcast.measures import measure_named
from guestcast.pipeline.validate import FailedValidationError, validate_file
from guestcast.settings.reading import ReadingSettings
from guestcast.settings.source import Source
from guestcast.sources.aliases import join_aliases
from guestcast.sources.renames import rename_notes
from guestcast.wording import listing

SERIES_SHOWN = 12
REJECTED_SHOWN = 20


def add_arguments(parser: argparse.ArgumentParser) -> None:
    arguments.add_file_arguments(parser)
    parser.add_argument("--out", type=Path, metavar="TIDY.csv", help="write what was read, as a plain file")


def run(args: argparse.Namespace) -> int:
    source = arguments.source_of(args)
    check_destination(args.out, args.file)
    try:
        reading = validate_file(args.file, source, today=date.today())
    except FailedValidationError as refusal:
        print(*_findings(refusal.checks, refusal.rejected), sep="\n")
        raise
    data = join_aliases(reading.data, source.aliases) if isinstance(reading.data, Panel) else reading.data
    summary = _panel_summary(data, source) if isinstance(data, Panel) else _book_summary(data)
    print(
        f"{args.file.name}:", *summary, *reading.notes, *_findings(reading.checks, reading.rejected), sep="\n"
    )
    print("\nTo pin this reading, put these lines under the source in guestcast.toml:\n")
    print(_pinned(reading, source))
    if args.out:
        rows = _tidy(data) if isinstance(data, Panel) else data.bookings
        write_csv(rows, args.out)
        print(f"\nWrote {len(rows):,} rows to {args.out}.")
    return 0


def _panel_summary(panel: Panel, source: Source) -> Iterator[str]:
    rows = panel.observations
    figures = rows[rows.value.notna()]
    series = figures.groupby(["series", "measure"], sort=False).agg(
        first=("month", "min"), last=("month", "max"), months=("month", "size"), latest=("value", "last")
    )
    yield (
        f"{len(series):,} series of {listing(figures.measure.unique())}, {figures.month.min():%Y-%m} to "
        f"{figures.month.max():%Y-%m}: {len(figures):,} figures, {len(rows) - len(figures):,} suppressed.\n"
    )
    yield _table(_measures(panel, series.groupby("measure", sort=False).size())) + "\n"
    shown = series.head(SERIES_SHOWN).reset_index()
    yield _table(shown.assign(**{end: shown[end].dt.strftime("%Y-%m") for end in ("first", "last")}))
    yield f"... and {len(series) - SERIES_SHOWN:,} more.\n" if len(series) > SERIES_SHOWN else ""
    if flags := [f"{flag} ({count:,})" for flag, count in rows.flag.value_counts().items()]:
        yield f"Flags: {listing(flags)}."
    yield from rename_notes(rows)
    hierarchy = find_hierarchy(panel, source)
    yield from (*hierarchy.notes, *hierarchy.advice)


def _measures(panel: Panel, counts: pd.Series) -> pd.DataFrame:
    """Each measure's kind, unit and number of series, and a ratio's parts where there are any."""
    measures = {str(name): measure_named(str(name), panel.measures) for name in counts.index}
    table = pd.DataFrame(
        {
            "measure": list(measures),
            "kind": [measure.kind for measure in measures.values()],
            "unit": [measure.full_unit or "not stated" for measure in measures.values()],
            "series": counts.to_numpy(),
            "equals": [" / ".join(measure.parts or ()) for measure in measures.values()],
        }
    )
    return table if table["equals"].ne("").any() else table.drop(columns="equals")


def _book_summary(book: Book) -> Iterator[str]:
    bookings = book.bookings
    yield f"{len(bookings):,} bookings, with {', '.join(bookings.columns)}.\n"
    spans = book.windows.groupby("property").agg(
        first_arrival=("first_arrival", "min"), last_arrival=("last_arrival", "max")
    )
    properties = spans.join(bookings.groupby(["property", "status"]).size().unstack(fill_value=0))
    yield _table(properties.head(SERIES_SHOWN).reset_index())
    yield f"... and {len(properties) - SERIES_SHOWN:,} more.\n" if len(properties) > SERIES_SHOWN else ""


def _table(rows: pd.DataFrame) -> str:
    with pd.option_context("display.unicode.east_asian_width", True):
        return rows.to_string(index=False, float_format="{:,.12g}".format)


def _findings(checks: tuple[Check, ...], rejected: pd.DataFrame) -> Iterator[str]:
    failed = [check for check in checks if not check.passed]
    yield f"{len(checks) - len(failed)} of {len(checks)} checks passed; {len(rejected):,} rows rejected."
    for check in failed:
        yield f"  failed on {check.failing_rows:,} rows: {check.detail}"
    for row in rejected.head(REJECTED_SHOWN).itertuples():
        yield f"  line {row.line}: {row.reason} ({row.content})"
    if len(rejected) > REJECTED_SHOWN:
        yield f"  ... and {len(rejected) - REJECTED_SHOWN:,} more."


def _pinned(reading: Reading, source: Source) -> str:
    """With dotted keys, since a `[columns]` header would end the source's table."""
    stated = source.model_dump(include=set(ReadingSettings.model_fields), exclude_defaults=True)
    lines = []
    for key, value in (stated | reading.description).items():
        entries = (stated.get(key, {}) | value).items() if isinstance(value, dict) else [(key, value)]
        prefix = f"{key}." if isinstance(value, dict) else ""
        lines += [prefix + _on_one_line(tomli_w.dumps({name: entry})) for name, entry in entries]
    return "\n".join(lines)


def _on_one_line(setting: str) -> str:
    return setting.replace("[\n    ", "[").replace(",\n]", "]").replace(",\n    ", ", ").strip()


def _tidy(panel: Panel) -> pd.DataFrame:
    rows = panel.observations[panel.observations.value.notna()]
    value = rows.value.astype("int64") if (rows.value % 1 == 0).all() else rows.value
    columns = ["series", "month", "value", *(["measure"] if rows.measure.nunique() > 1 else [])]
    return rows.assign(value=value)[columns]
