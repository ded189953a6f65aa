"""The rows of statistics that passed the rules, as a Panel with its release date."""

from dataclasses import replace
from datetime import date

import numpy as np
import pandas as pd

from guestcast.contracts import MONTH_KEY, OBSERVATION_COLUMNS, Panel
from guestcast.errors import RefusedFileError
from guestcast.settings.source import Source
from guestcast.sources.arrivals import unfinished
from guestcast.sources.release_dates import arrivals_release_date, days_in_name
from guestcast.sources.rules import REJECTED_FLAG
from guestcast.wording import listing


def assemble_panel(
    rows: pd.DataFrame,
    rejected: pd.DataFrame,
    *,
    described: Panel,
    name: str,
    days: list[date],
    source: Source,
) -> tuple[Panel, date | None, list[str]]:
    """Return the panel of the file called `name`, its release date and notes.

    `described` has the panel's dimensions and measures, and `days` are those that its titles and notes state.
    """
    if rows.value.isna().all():
        raise RefusedFileError("it holds no figures, only marks for missing ones. Download it again later.")
    rows = _with_rejected_starts(rows, rejected)
    template = unfinished.template_months(rows)
    panel = unfinished.with_rows(replace(described, observations=rows[OBSERVATION_COLUMNS]), ~template)
    notes = []
    if template.any():
        notes.append(
            f"Left out the months from {rows.month[template].min():%Y-%m}, whose only figures are empty sums."
        )
    # A stock, such as beds as at 15 July, is complete on its day.
    days = days if any(measure.kind == "flow" for measure in panel.measures.values()) else []
    days = [source.exported_on] if source.exported_on else [*sorted(days_in_name(name))[-1:], *days]
    day = min(
        filter(None, (unfinished.first_open_day(panel.observations, day) for day in days)), default=None
    )
    if day and not source.known_in_advance:
        panel, on_unfinished = unfinished.without_unfinished_months(panel, day)
        notes += on_unfinished
    if len(rejected):
        cells = rejected.series.fillna("") + " " + rejected.month.dt.strftime("%Y-%m").fillna("")
        notes.append(
            "Rejected figures count as missing, never as zero, and so do sums that need them: "
            f"{listing(cell.strip() or 'a row' for cell in cells)}."
        )
    observations = panel.observations
    last_month = (
        None if source.known_in_advance else unfinished.latest_month(observations, observations.value.notna())
    )
    return panel, source.exported_on or arrivals_release_date(name, last_month), notes


def _with_rejected_starts(rows: pd.DataFrame, rejected: pd.DataFrame) -> pd.DataFrame:
    """The rows, with each rejected figure that would have begun its series as a suppressed month.

    Otherwise a total would take that series as not yet begun, and be summed without it.
    """
    placed = rejected[rejected.series.notna() & rejected.month.dt.year.between(1900, 2100)]
    if placed.empty:
        return rows
    starts = placed[placed.month < placed.place.map(rows.groupby("place").month.min())]
    starts = starts.drop_duplicates(MONTH_KEY).assign(value=np.nan, flag=REJECTED_FLAG)
    return pd.concat([rows, starts]).sort_index()
