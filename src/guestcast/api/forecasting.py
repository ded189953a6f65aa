"""`guestcast.forecast`: one table in, one outlook out, with no workspace and no Prefect."""

import logging
from dataclasses import dataclass, replace
from datetime import date
from functools import cached_property
from typing import TYPE_CHECKING, Any

import pandas as pd

from guestcast.api.arguments import Day, checked_count, checked_day
from guestcast.api.reading import Dataset, Table, dataset_of, source_files
from guestcast.contracts import Outlook
from guestcast.errors import UsageError
from guestcast.outlook.naming import series_named
from guestcast.settings.base import LONGEST_HORIZON
from guestcast.settings.workspace import DEFAULT_HORIZON

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from guestcast.warehouse.preview import Preview

log = logging.getLogger(__name__)


@dataclass(frozen=True, eq=False, repr=False)
class ForecastResult:
    """One source's outlook. Each frame has the columns of the published table of its name."""

    data: Dataset
    outlook: Outlook

    @property
    def origin(self) -> date:
        """The last observed month, or the date of a hotel's export."""
        return self.outlook.origin

    @property
    def notes(self) -> tuple[str, ...]:
        """Sentences on what was added up, left out or assumed."""
        return self.outlook.notes

    @cached_property
    def forecasts(self) -> pd.DataFrame:
        """One row per series, measure and month ahead, with its quantiles."""
        return self.table("forecasts")

    @cached_property
    def actuals(self) -> pd.DataFrame:
        """One row per series, measure and past month, with computed totals and ratios."""
        return self.table("actuals")

    @cached_property
    def series(self) -> pd.DataFrame:
        """One row per series and measure, with its parent, kind and unit."""
        return self.table("series")

    @cached_property
    def periods(self) -> pd.DataFrame:
        """One row per series, measure and quarter or year."""
        return self.table("periods")

    @cached_property
    def components(self) -> pd.DataFrame:
        """One row per forecast and component. The effects add up to the forecast."""
        return self.table("components")

    @cached_property
    def nights(self) -> pd.DataFrame:
        """One row per property and coming night, as in `daily_outlook`. Empty for monthly statistics."""
        return self.table("daily_outlook")

    def table(self, name: str) -> pd.DataFrame:
        """Return any published table, such as "scenarios" or "pace", as a run would have published it."""
        return self._preview.table(name)

    def plot(self, series: str | None = None, measure: str | None = None) -> "Figure":
        """Draw one series' history, forecast and ranges.

        Args:
            series: The series' name. By default the first, which is the total where there is one.
            measure: Such as "revenue". By default the series' first measure.

        Returns:
            A Matplotlib figure, to show in a notebook or to save with `savefig`.

        Example:
            >>> outlook.plot("Japan").savefig("japan.png")
        """
        from guestcast.report.plot import plot_series

        known = self.outlook.series
        series = known.series[known.level.idxmin()] if series is None else series
        row = known.iloc[series_named(known, series, measure, lambda why: UsageError(f"plot {why}"))[0]]
        return plot_series(self.outlook.actuals, self.outlook.forecast.rows, series, row.measure, row.unit)

    @cached_property
    def _preview(self) -> "Preview":
        from guestcast.warehouse.preview import Preview  # `guestcast forecast` mostly needs no DuckDB

        return Preview(self.data.name, self.data.kind, self.outlook)

    def __getstate__(self) -> dict[str, Any]:
        return {"data": self.data, "outlook": self.outlook}  # a database connection cannot be pickled

    def __repr__(self) -> str:
        rows = self.outlook.forecast.rows
        return (
            f"<ForecastResult: {rows.series.nunique():,} series, {self.origin} to {rows.month.max():%Y-%m}>"
        )


def forecast(
    data: Table | Dataset, horizon: int = DEFAULT_HORIZON, as_of: Day | None = None, **settings: Any
) -> ForecastResult:
    """Train a model on the data, and forecast every series in it.

    Args:
        data: The result of `read`, the path of a file, or a frame that `read` accepts.
        horizon: How many months ahead, from 1 to 60.
        as_of: Use only what was known on the morning of this day. By default, everything.
        **settings: A source's settings, as in guestcast.toml, such as `model="gru"` or `capacity=120`.
            `drivers`, `overrides` and `budget_file` take a file's path or a frame.

    Returns:
        The forecasts, with the series, years, components and a hotel's nights.

    Raises:
        RefusedFileError: The data, or a file that a setting names, cannot be read with certainty.
        UsageError: An argument or a setting is wrong.
        GuestcastError: There is too little data to forecast from.

    Example:
        >>> outlook = guestcast.forecast("arrivals.xlsx", horizon=36, drivers="seats.csv")
        >>> outlook.periods.query("period_kind == 'year'")
    """
    horizon, day = checked_count(horizon, "horizon", LONGEST_HORIZON), checked_day(as_of)
    dataset = dataset_of(data, settings, day)
    inputs = source_files(dataset)
    known, context = inputs.joined_to(dataset.data), inputs.context(day or date.today())
    known = known.cut(day) if day else known
    log.info("Read %s. Training the %s model.", dataset.name, known.source.model)
    model = known.fit()
    outlook = known.finish(known.predict(model, horizon, context), model, horizon, context)
    for note in outlook.notes:
        log.info("%s", note)
    return ForecastResult(dataset, replace(outlook, forecast=outlook.forecast.without_paths()))
