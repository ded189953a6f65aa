"""A series' history and forecast as a Matplotlib figure, for notebooks and the dashboard."""

import base64
import io
import warnings

import matplotlib as mpl
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.dates import AutoDateLocator, ConciseDateFormatter
from matplotlib.figure import Figure

from guestcast.notation import Notation, Unit
from guestcast.report.labels import measure_with_unit

INK, QUIET, RULE, ACCENT = "#172b36", "#5a6b75", "#dde4e8", "#0b7a9e"
MONTHS_OF_HISTORY = 72
BANDS = (("80% range", "p10", "p90", 0.28), ("95% range", "lower_95", "upper_95", 0.14))  # with opacities


def plot_series(
    actuals: pd.DataFrame, forecasts: pd.DataFrame, series: str, measure: str, unit: str | None
) -> Figure:
    """Return a fan chart of one series: its last six years, its forecast, and the 80% and 95% ranges.

    The frames have the columns of the published tables of those names, and may hold other series too.
    `unit` is that of the table `series`. The figure is not registered with pyplot, and no rcParams change.
    """
    history, future = (
        rows[(rows["series"] == series) & (rows["measure"] == measure)].set_index("month").sort_index()
        for rows in (actuals, forecasts)
    )
    written_in = Unit.of(measure, unit)
    figure = Figure(figsize=(8, 3.6), layout="constrained", facecolor="white")
    axes = figure.add_subplot()
    _draw_fan(axes, history["value"].dropna().asfreq("MS").tail(MONTHS_OF_HISTORY), future)
    _style(axes, written_in)
    title = f"{series}: {measure_with_unit(measure, written_in, capital=False)} by month"
    printable = "".join(letter if letter.isprintable() else " " for letter in title)  # as SVG requires
    axes.set_title(printable, loc="left", color=INK, weight="bold", parse_math=False)
    figure.legend(loc="outside lower center", ncols=4, frameon=False, labelcolor=QUIET)
    return figure


def as_data_uri(figure: Figure) -> str:
    """Return the figure as an SVG in a data URI. Text stays text, so a browser picks the font."""
    image = io.BytesIO()
    with mpl.rc_context({"svg.fonttype": "none"}), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")  # from the font that only measures the text
        figure.savefig(image, format="svg", metadata={"Date": None})
    return f"data:image/svg+xml;base64,{base64.b64encode(image.getvalue()).decode()}"


def _draw_fan(axes: Axes, actual: pd.Series, forecasts: pd.DataFrame) -> None:
    axes.plot(actual.index, actual, color=INK, linewidth=1.4, label="Actual")
    if forecasts.empty:  # the series has ended
        return
    future = forecasts.select_dtypes("number")
    if future.index[0] - pd.DateOffset(months=1) in actual.index[-1:]:
        # The fan opens from the last actual.
        future = pd.concat([pd.DataFrame(dict.fromkeys(future, actual.tail(1))), future])
    axes.plot(future.index, future["forecast"], color=ACCENT, linewidth=2, label="Forecast")
    for label, low, high, alpha in BANDS:
        axes.fill_between(future.index, future[low], future[high], fc=ACCENT, alpha=alpha, lw=0, label=label)


def _style(axes: Axes, unit: Unit) -> None:
    axes.set_ylim(bottom=min(0, axes.dataLim.ymin), top=None if axes.dataLim.ymax > 1e-6 else 1)
    axes.margins(x=0)
    axes.grid(axis="y", color=RULE)
    axes.set_axisbelow(True)
    axes.spines[["top", "right", "left"]].set_visible(False)
    axes.spines["bottom"].set_color(RULE)
    axes.tick_params(colors=QUIET, left=False)
    axes.yaxis.set_major_formatter(lambda value, _: Notation().rounded(value, unit))
    axes.xaxis.set_major_formatter(ConciseDateFormatter(AutoDateLocator(), show_offset=False))
