import base64
from xml.etree import ElementTree

import matplotlib as mpl
import pandas as pd
import pytest
from support.reports import MARKDOWN, SCRIPT

from guestcast.report.plot import as_data_uri, plot_series


def frames(name):
    months = pd.date_range("2025-01", periods=4, freq="MS")
    actuals = pd.DataFrame({"month": months[:2], "value": [3e8, 4e8]})
    spread = {"forecast": 1, "p10": 0.9, "p90": 1.1, "lower_95": 0.8, "upper_95": 1.2}
    forecasts = pd.DataFrame({"month": months[2:], **{key: 5e8 * share for key, share in spread.items()}})
    return [
        pd.concat([rows.assign(series=each, measure="spending") for each in (name, "Other")])
        for rows in (actuals, forecasts)
    ]


def texts_of(figure):
    kind, _, image = as_data_uri(figure).partition(",")
    assert kind == "data:image/svg+xml;base64"
    root = ElementTree.fromstring(base64.b64decode(image))
    return [text.text for text in root.iter("{http://www.w3.org/2000/svg}text")]


def test_the_forecast_opens_from_the_last_actual_and_the_axis_has_the_unit():
    settings = dict(mpl.rcParams)
    figure = plot_series(*frames("Japan"), "Japan", "spending", "USD")
    assert [list(line.get_ydata()) for line in figure.axes[0].lines] == [[3e8, 4e8], [4e8, 5e8, 5e8]]
    assert "$400 million" in texts_of(figure)
    assert dict(mpl.rcParams) == settings


def test_a_series_that_has_ended_shows_its_history():
    actuals, forecasts = frames("Japan")
    assert len(plot_series(actuals, forecasts[:0], "Japan", "spending", None).axes[0].lines) == 1


@pytest.mark.parametrize("name", [SCRIPT, MARKDOWN, "台灣"])
def test_the_title_is_left_to_the_browser_as_text(name):
    figure = plot_series(*frames(name), name, "spending", "USD")
    assert f"{name}: spending (USD) by month" in texts_of(figure)
