"""The headline chart as an image, for a dashboard that runs no scripts."""

import base64
import io
import warnings
from typing import Any

import matplotlib as mpl
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.dates import AutoDateLocator, ConciseDateFormatter
from matplotlib.figure import Figure

from guestcast.report import figures
from guestcast.report.contents import Chapter

INK, QUIET, RULE, ACCENT = "#172b36", "#5a6b75", "#dde4e8", "#0b7a9e"
MONTHS_OF_HISTORY = 48
BANDS = (("80% range", "p10", "p90", 0.28), ("95% range", "lower_95", "upper_95", 0.14))
STYLE: dict[Any, Any] = {
    "svg.fonttype": "none",  # text stays text, so the browser finds a font for any script
    "text.parse_math": False,
    "font.size": 10,
    "axes.edgecolor": RULE,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.spines.left": False,
    "xtick.color": QUIET,
    "ytick.color": QUIET,
    "ytick.major.size": 0,
}


def headline_chart(chapter: Chapter) -> str:
    """An SVG in a data URI."""
    lead, image = chapter.lead, io.BytesIO()
    title = f"{lead.series}: {figures.measure_name(lead.measure).lower()} by month"
    with mpl.rc_context(STYLE), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")  # from the font that only measures the text
        figure = Figure(figsize=(8, 3.4))
        _draw_fan(figure.add_axes((0.13, 0.17, 0.85, 0.71)), chapter)
        # XML cannot hold control characters.
        printable = "".join(letter if letter.isprintable() else " " for letter in title)
        figure.text(0.02, 0.93, printable, color=INK, size=12, weight="bold")
        figure.legend(loc="lower center", ncols=4, frameon=False, labelcolor=QUIET)
        figure.savefig(image, format="svg", metadata={"Date": None})
    return f"data:image/svg+xml;base64,{base64.b64encode(image.getvalue()).decode()}"


def _draw_fan(axes: Axes, chapter: Chapter) -> None:
    ahead = chapter.of_lead(chapter.forecasts).set_index("month").select_dtypes("number")
    actual = chapter.of_lead(chapter.actuals).set_index("month")["value"].sort_index()
    actual = actual.asfreq("MS").tail(MONTHS_OF_HISTORY)
    if ahead.index[0] - pd.DateOffset(months=1) in actual.index[-1:]:
        ahead = pd.concat([pd.DataFrame(dict.fromkeys(ahead, actual.tail(1))), ahead])
    axes.plot(actual.index, actual, color=INK, linewidth=1.4, label="Actual")
    axes.plot(ahead.index, ahead["forecast"], color=ACCENT, linewidth=2, label="Forecast")
    for label, low, high, alpha in BANDS:
        axes.fill_between(ahead.index, ahead[low], ahead[high], color=ACCENT, alpha=alpha, lw=0, label=label)
    axes.set_ylim(bottom=min(0, axes.dataLim.ymin))
    axes.margins(x=0)
    axes.grid(axis="y", color=RULE)
    axes.set_axisbelow(True)
    axes.yaxis.set_major_formatter(lambda value, _: figures.rounded(value, chapter.lead.measure))
    axes.xaxis.set_major_formatter(ConciseDateFormatter(AutoDateLocator(), show_offset=False))
