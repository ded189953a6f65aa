import numpy as np
import pandas as pd

from guestcast.hotels.flags import flagged_nights
from guestcast.monitoring.nights import turned_nights


def edition(as_of, chances=None, held=None, last_year=20):
    """A hotel of 40 rooms with 20 on the books for each night, but for the nights given."""
    nights = pd.date_range(as_of, periods=120, unit="us")
    rows = pd.DataFrame({"property": "Inn", "night": nights, "as_of": nights[0], "available_rooms": 40.0})
    day = rows.night.dt.strftime("%m-%d")
    rows["chance_of_selling_out"] = day.map(chances or {}).fillna(0.1)
    rows["on_the_books"] = day.map(held or {}).fillna(20)
    return {"daily_outlook": rows.assign(same_time_last_year=last_year)}


def test_an_alert_names_the_nights_that_have_turned_and_no_others():
    before = edition("2026-03-01", {"03-14": 0.8, "03-20": 0.4}, {"04-01": 5})
    full = dict.fromkeys(["03-14", "03-20", "03-21", "04-04"], 0.6)
    now = edition("2026-03-02", full, dict.fromkeys(full, 38) | {"04-01": 5, "04-02": 12, "04-03": 15})
    assert [finding.message for finding in turned_nights(now, before)] == [
        "At Inn, three more nights are now likely to sell out: Fri 20 Mar to Sat 21 Mar and Sat 4 Apr. "
        "114 of 120 room nights are on the books.",
        "At Inn, one more night is now far behind last year: Thu 2 Apr. "
        "12 room nights are on the books, against 20 at the same time.",
    ]
    assert turned_nights(now, now) == turned_nights(now, {}) == []


def test_a_night_that_only_comes_into_view_has_not_turned():
    weak = {"05-30": 2}
    assert turned_nights(edition("2026-03-02", {"06-29": 0.9}, weak), edition("2026-03-01", held=weak)) == []
    assert turned_nights(edition("2026-03-02", held=weak), edition("2026-03-01", last_year=np.nan)) == []


def alerts_by_day(editions):
    """How many findings each edition raises, after the first."""
    counts, last = [], {}
    for tables in editions:
        counts.append(len(turned_nights(tables, last)))
        last = tables | {
            "flagged_nights": flagged_nights(tables["daily_outlook"], last.get("flagged_nights"))
        }
    return counts[1:]


def test_a_night_that_hovers_at_an_even_chance_alerts_once_until_it_has_cleared():
    chances = [0.35, 0.45, 0.55, 0.45, 0.4, 0.55, 0.49, 0.51, 0.1, 0.6]
    editions = [edition(f"2026-03-{day:02}", {"04-04": chance}) for day, chance in enumerate(chances, 1)]
    assert alerts_by_day(editions) == [0, 1, 0, 0, 0, 0, 0, 0, 1]


def test_a_night_that_hovers_at_far_behind_alerts_once_until_it_has_caught_up():
    rooms = [15, 13, 15, 13, 18, 13]
    editions = [edition(f"2026-03-{day:02}", held={"04-04": held}) for day, held in enumerate(rooms, 1)]
    assert alerts_by_day(editions) == [1, 0, 0, 0, 1]
