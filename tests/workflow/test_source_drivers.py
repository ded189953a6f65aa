import numpy as np
import pandas as pd
import pytest
from support.workspaces import arrivals, drop, make_workspace, query, step_through

from guestcast.cli.main import main

LINK = """driver_sources = [{ driver = "seats", source = "airport" }]
elasticities = [{ driver = "seats", value = 1 }]
[sources.airport]
kind = "arrivals"
path = "seats.csv"
model = "seasonal_naive"
known_in_advance = true
"""


def schedule(folder, ahead):
    """Steady seats for Lisbon up to March 2019, and then `ahead` times as many for six months."""
    months = pd.period_range("2015-01", "2019-09", freq="M")
    seats = np.where(months > pd.Period("2019-03"), 5000 * ahead, 5000)
    rows = pd.DataFrame({"series": "Lisbon", "month": months, "value": seats})
    rows.to_csv(folder / "seats.csv", index=False)


@pytest.mark.slow
def test_a_new_schedule_in_another_source_makes_a_new_edition(tmp_path):
    folder, june = make_workspace(tmp_path, model="gru", extra=LINK), []
    drop(folder, "a.csv", arrivals("2019-03"))
    for day, ahead in (("2019-04-20", 1), ("2019-04-25", 1.5)):
        schedule(folder, ahead)
        step_through(folder, day)
        rows = query(
            folder, "SELECT series, forecast FROM forecasts WHERE source = 'main' AND month = '2019-06-01'"
        )
        june.append(dict(rows))
    assert june[1]["Lisbon"] / june[0]["Lisbon"] == pytest.approx(1.5, rel=0.05)
    assert june[1]["Porto"] == pytest.approx(june[0]["Porto"], rel=0.01)
    assert "main: Nothing new." in step_through(folder, "2019-04-26")


def test_a_driver_from_an_unknown_source_is_named(tmp_path, capsys):
    folder = make_workspace(tmp_path, extra='driver_sources = [{ driver = "seats", source = "port" }]')
    assert main(["run", "--workspace", str(folder)]) == 2
    assert 'takes a driver from "port"' in capsys.readouterr().err
