from datetime import date

import pandas as pd
import pytest
from support.monitoring import MARKETS, MONTHS, tracks

from guestcast.monitoring.changes import revised, silent
from guestcast.monitoring.freshness import stale_source
from guestcast.settings.monitoring import Monitoring


def releases(last_arrival, every, days_behind, count=6):
    arrived = pd.date_range(end=last_arrival, periods=count, freq=every)
    return pd.DataFrame({"arrived_on": arrived, "covers": arrived - pd.Timedelta(days=days_behind)})


@pytest.mark.parametrize(
    ("history", "is_hotel", "last_quiet_day"),
    [
        (releases("2025-06-30", "30D", 20), False, "2025-08-14"),
        (releases("2025-06-30", "90D", 100), False, "2025-11-12"),
        (releases("2025-06-30", "D", 0), True, "2025-07-04"),
        (releases("2025-06-30", "D", 30, count=1), False, "2025-09-28"),
        (releases("2025-06-30", "D", 0, count=1), True, "2025-08-14"),
    ],
)
def test_a_source_is_late_by_its_own_rhythm(history, is_hotel, last_quiet_day):
    day = pd.Timestamp(last_quiet_day)
    assert stale_source(history, day.date(), is_hotel, Monitoring()) == []
    assert len(stale_source(history, (day + pd.Timedelta(days=1)).date(), is_hotel, Monitoring())) == 1


def test_the_setting_overrules_the_rhythm():
    history = releases("2025-06-30", "30D", 30)
    (finding,) = stale_source(history, date(2025, 7, 11), False, Monitoring(stale_after_days=40))
    assert finding.message.startswith(
        "The latest figures are for May 2025, 41 days ago; newer data was due within 40"
    )


def revisions(*rows):
    frame = pd.DataFrame(rows, columns=["series", "old_value", "new_value"])
    return frame.assign(measure="arrivals", month=MONTHS[-2])


def test_routine_revisions_are_one_notice_and_a_large_one_is_a_warning():
    changes = revisions(("Korea", 60_000, 45_000), ("Japan", 90_000, 90_400), ("Fiji", 40, 80))
    large, routine = revised(changes, tracks())
    assert (large.severity, large.series, large.size) == ("warning", "Korea", 15_000)
    assert large.message == "Arrivals from Korea in November 2024 were revised from 60,000 to 45,000."
    assert routine.severity == "info"
    assert (
        routine.message == "Routine revisions changed two values in two series, by about 440 visitors in all."
    )


def test_a_total_does_not_repeat_the_revision_of_its_part():
    changes = revisions(("Korea", 60_000, 45_000), ("World", 284_000, 269_000))
    assert [finding.rule for finding in revised(changes, tracks(totals={"World": list(MARKETS)}))] == [
        "large_revision"
    ]


def silence(missing_months, usual_lag, in_last_edition=True, names=("Peru",)):
    # With no usual lag, the series has been silent in every edition.
    first_month, lag = (MONTHS[-missing_months], 2) if usual_lag is None else (MONTHS[0], usual_lag)
    starts = pd.DataFrame({"series": names, "measure": "arrivals", "first_month": first_month, "lag": lag})
    (track,) = tracks({name: [None] * missing_months for name in names})
    return silent(track, starts.assign(is_last_edition=in_last_edition))


@pytest.mark.parametrize(
    ("months", "usual_lag", "expected"),
    [
        (3, 3, []),
        (5, None, []),
        (1, 0, [("vanished_series", "info")]),
        (2, 0, [("vanished_series", "warning")]),
        (12, 0, [("ended_series", "info")]),
    ],
)
def test_late_is_not_vanished(months, usual_lag, expected):
    assert [(finding.rule, finding.severity) for finding in silence(months, usual_lag)] == expected


def test_a_series_that_no_edition_has_forecast_is_not_missed():
    (track,) = tracks({"Peru": [None] * 3})
    starts = pd.DataFrame({"series": ["Fiji"], "measure": "arrivals", "first_month": MONTHS[0], "lag": 0})
    assert silent(track, starts.assign(is_last_edition=True)) == []


def test_an_ended_series_gets_one_notice_only():
    assert silence(13, 0, in_last_edition=False) == []


def test_many_silent_series_share_one_alert():
    (finding,) = silence(2, 0, names=("Peru", "Fiji", "Korea", "France"))
    assert finding.message.startswith(
        "Arrivals from Korea, France, Peru and Fiji, about 74,000 visitors a month, have not been "
        "reported since October 2024."
    )
