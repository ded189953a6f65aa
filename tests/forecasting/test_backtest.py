from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from support.panels import demand, driver, forecast_of, panel_of

from guestcast.cli.main import main
from guestcast.contracts import QUANTILES
from guestcast.forecasting.backtest import choose_origins, replay_panel
from guestcast.forecasting.scores import score


def test_origins_leave_room_for_the_whole_horizon():
    origins = choose_origins(panel_of(demand()), horizon=12, count=3, step=6)
    assert [f"{origin:%Y-%m}" for origin in origins] == ["2015-12", "2016-06", "2016-12"]


def test_scores_on_literal_rows():
    panel = panel_of({"a": [100] * 12 + [110] * 12 + [130, 100]})
    actual = panel.observations.tail(2).rename(columns={"value": "actual"})
    rows = actual.assign(origin=pd.Timestamp("2011-12-01"), months_ahead=[1, 2])
    replayed = pd.concat(
        rows.assign(model=name, forecast=value, **dict.fromkeys(QUANTILES, value))
        for name, value in (("seasonal_naive", 110.0), ("mine", 100.0))
    )
    scores = score(replayed.reset_index(), panel.observations).set_index(["model", "months_ahead"])
    assert scores.loc[("mine", "all"), "mae":].to_dict() == pytest.approx(
        {
            "mae": 15,
            "rmse": 450**0.5,
            "mape": 100 * 30 / 130 / 2,
            "mase": 1.5,
            "bias": -15,
            "quantile_loss": 1.5,
            "coverage_80": 0.5,
            "coverage_95": 0.5,
            "against_seasonal_naive": 1,
        }
    )
    assert scores.loc[("mine", "1"), "against_seasonal_naive"] == pytest.approx(1.5)


@pytest.mark.slow
def test_changing_the_future_changes_no_forecast():
    searches = np.exp(0.2 * np.random.default_rng(0).standard_normal(96))
    values, after = demand() * np.roll(searches, 1), np.arange(96) >= 84
    panel = panel_of(values, drivers=driver("searches", searches))
    collapsed = replace(
        panel_of(values * np.where(after, 0.01, 1)), drivers=driver("searches", searches + 9 * after)
    )
    models = {
        name: lambda past, name=name: forecast_of(past, model=name).rows for name in ("ensemble", "paper_svr")
    }
    first, second = (replay_panel(each, [pd.Timestamp("2016-12-01")], models) for each in (panel, collapsed))
    assert len(first) == 2 * 8 * 12
    assert first.drop(columns="actual").equals(second.drop(columns="actual"))
    assert not first.actual.equals(second.actual)


def plain_file(tmp_path, values):
    path = tmp_path / "arrivals.csv"
    panel_of(values).observations[["series", "month", "value"]].round({"value": 0}).to_csv(path, index=False)
    return str(path)


def test_the_command_gives_a_table_a_csv_and_a_chart(tmp_path, capsys):
    out = tmp_path / "scores.csv"
    assert (
        main(
            [
                "backtest",
                plain_file(tmp_path, demand()),
                "--horizon",
                "2",
                "--model",
                "naive",
                "--out",
                str(out),
            ]
        )
        == 0
    )
    assert "seasonal_naive" in capsys.readouterr().out
    scores = pd.read_csv(out)
    assert sorted(zip(scores.model, scores.months_ahead, scores.forecasts, strict=True)) == [
        (model, ahead, count)
        for model in ("naive", "seasonal_naive")
        for ahead, count in (("1", 48), ("2", 48), ("all", 96))
    ]
    assert out.with_suffix(".png").read_bytes().startswith(b"\x89PNG")


def test_the_command_names_what_is_wrong(tmp_path, capsys):
    short = plain_file(tmp_path, demand(length=12))
    assert main(["backtest", short]) == 1
    assert "at least 13 months" in capsys.readouterr().err
    assert main(["backtest", short, "--model", "arima"]) == 2
    assert '"arima" is not a model' in capsys.readouterr().err
