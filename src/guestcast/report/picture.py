"""The headline chart as an image, for a dashboard that runs no scripts."""

import base64
import io
import warnings

import matplotlib as mpl
import pandas as pd
from matplotlib.dates import AutoDateLocator, ConciseDateFormatter
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter

from guestcast.report import figures
from guestcast.report.contents import Chapter

INK, QUIET, RULE, ACCENT = "#172b36", "#5a6b75", "#dde4e8", "#0b7a9e"
MONTHS_OF_HISTORY = 48
STYLE = {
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
    lead, forecast = chapter.lead, chapter.of_lead(chapter.forecasts).set_index("month")
    actual = chapter.of_lead(chapter.actuals).set_index("month")["value"].sort_index()
    actual = actual.asfreq("MS").tail(MONTHS_OF_HISTORY)
    if len(actual) and actual.index[-1] + pd.DateOffset(months=1) == forecast.index[0]:
        bands = forecast.select_dtypes("number")
        forecast = pd.concat([pd.DataFrame(dict.fromkeys(bands, actual.tail(1))), bands])
    with mpl.rc_context(STYLE), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        figure = Figure(figsize=(8, 3.4))
        axes = figure.add_axes((0.11, 0.17, 0.87, 0.71))
        axes.plot(actual.index, actual, color=INK, linewidth=1.4, label="Actual")
        axes.plot(forecast.index, forecast["forecast"], color=ACCENT, linewidth=2, label="Forecast")
        for low, high, share, alpha in (("p10", "p90", 80, 0.28), ("lower_95", "upper_95", 95, 0.14)):
            shade = {"color": ACCENT, "alpha": alpha, "linewidth": 0, "label": f"{share}% range"}
            axes.fill_between(forecast.index, forecast[low], forecast[high], **shade)
        axes.set_ylim(bottom=min(0, axes.get_ylim()[0]))
        axes.margins(x=0)
        axes.grid(axis="y", color=RULE)
        axes.set_axisbelow(True)
        axes.yaxis.set_major_formatter(FuncFormatter(lambda value, _: figures.rounded(value, lead.measure)))
        axes.xaxis.set_major_formatter(ConciseDateFormatter(AutoDateLocator(), show_offset=False))
        title = f"{lead.series}: {figures.measure_name(lead.measure).lower()} by month"
        printable = "".join(letter if letter.isprintable() else " " for letter in title)
        figure.text(0.02, 0.93, printable, color=INK, size=12, weight="bold")
        figure.legend(loc="lower center", ncols=4, frameon=False, labelcolor=QUIET)
        image = io.BytesIO()
        figure.savefig(image, format="svg", metadata={"Date": None})
    return f"data:image/svg+xml;base64,{base64.b64encode(image.getvalue()).decode()}"
