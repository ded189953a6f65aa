"""Both papers' experiments, as far as the data allows, beside the default model and last month's value.

    python benchmarks/papers.py [--data ../shared] [--charts FOLDER]

Every forecast is one month ahead. The papers' models are trained once, on the months before the test, as in
the papers. The default model is updated each month, as in a workspace.
"""

import argparse
from pathlib import Path

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from guestcast.contracts import Panel
from guestcast.forecasting.weights import unpack
from guestcast.hotels.actuals import monthly_totals
from guestcast.models import fit, predict
from guestcast.settings.modelling import Modelling
from guestcast.settings.source import Source
from guestcast.sources.reading import read_file

TAIWAN_MODELS = ("paper_lstm", "paper_bilstm", "paper_gru")
HOTEL_MODELS = ("paper_deep_lstm", "paper_ann", "paper_svr")
BASELINES = ("ensemble", "naive", "seasonal_naive")


def experiments(data):
    """Name, monthly values, the papers' models, and the spans to score."""
    table = pd.read_csv(data / "papers/taiwan-table1.csv", parse_dates=["ds"], index_col="ds")
    yield "taiwan_sars", table.actual, TAIWAN_MODELS, [("2002-05", "2005-09"), ("2002-11", "2003-06")]
    regions = read_file(data / "data/arrivals/taiwan_by_region.csv", Source()).data.observations
    total = regions[regions.series == "Total"].set_index("month").value
    yield "taiwan_covid", total, TAIWAN_MODELS, [("2018-04", "2021-05")]
    hotel = monthly_totals(read_file(data / "data/bookings/H1.csv.gz", Source()).data)
    arrivals = hotel[hotel.measure == "arrivals"].set_index("month").value
    yield "resort", arrivals, HOTEL_MODELS, [("2017-04", "2017-08")]


def one_month_ahead(values, name, months):
    settings, model, forecasts = Modelling(model=name), None, []
    for month in months:
        past = values[values.index < month].rename_axis("month").reset_index(name="value")
        panel = Panel(past.assign(series="total", measure="arrivals", flag=None))
        if model is None or name == "ensemble":
            model = fit(panel, settings, model)
        forecasts.append(predict(model, panel, 1, settings).rows.forecast.item())
    return pd.Series(forecasts, months), model


def errors(actual, forecasts):
    error = forecasts.sub(actual, axis=0)
    table = {
        "RMSE": np.sqrt((error**2).mean()),
        "MAE": error.abs().mean(),
        "MAPE": 100 * error.abs().div(actual, axis=0).mean(),
    }
    return pd.DataFrame(table)


def draw(actual, forecasts, models, path):
    figure = Figure(figsize=(14, 8), layout="constrained")
    axes = figure.subplot_mosaic([["forecasts"] * len(models), list(models)])
    axes["forecasts"].plot(actual, color="black", linewidth=2, label="actual")
    axes["forecasts"].plot(forecasts, linewidth=1, label=list(forecasts))
    axes["forecasts"].set_title("Predicted against actual, one month ahead")
    for name, model in models.items():
        curves = unpack(model.weights)
        for part in ("training", "validation"):
            axes[name].plot(curves[f"{part}_curve"], ".-", markersize=3, label=part)
        axes[name].set(title=name, xlabel="epoch", ylabel="loss", yscale="log")
    for each in axes.values():
        each.legend(frameon=False)
    figure.savefig(path, dpi=100)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--data", type=Path, default=Path("../shared"))
    parser.add_argument("--charts", type=Path, default=Path("build/papers"))
    args = parser.parse_args()
    args.charts.mkdir(parents=True, exist_ok=True)
    for title, values, papers, spans in experiments(args.data):
        actual = values.sort_index()[slice(*spans[0])]
        runs = {name: one_month_ahead(values, name, actual.index) for name in (*papers, *BASELINES)}
        forecasts = pd.DataFrame({name: forecast for name, (forecast, _) in runs.items()})
        for first, last in spans:
            table = errors(actual[first:last], forecasts[first:last])
            no_better = table.index[table.RMSE["naive"] <= table.RMSE].drop("naive")
            print(f"\n{title}, {first} to {last}", table.round(1).to_string(), sep="\n")
            print(
                f"Last month's value does as well as: {', '.join(no_better) or 'none of these'}.", flush=True
            )
        draw(actual, forecasts, {name: runs[name][1] for name in papers}, args.charts / f"{title}.png")


if __name__ == "__main__":
    main()
