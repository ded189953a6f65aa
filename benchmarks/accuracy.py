"""The scoreboard's figures in one process, and what each component of the default model contributes.

    python benchmarks/accuracy.py [--folder FOLDER] [--components] [--seed N] [--prior FILE]
    python benchmarks/accuracy.py --seats [--months-of-history N]

FOLDER holds panels/ and peers.csv: the scoreboard's own, its ahead/, or what other_panels.py writes.
"""

import argparse
import importlib
import sys
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from unittest.mock import patch

import numpy as np
import pandas as pd

from guestcast import models
from guestcast.contracts import Panel
from guestcast.engine import kind_of
from guestcast.forecasting import demand, level_shifts, preparation, shocks
from guestcast.forecasting.prior import MEMBERS
from guestcast.models import recurrent
from guestcast.settings.source import Source
from guestcast.source_kind import Context

# Each is switched off in the prior as shipped, which is not trained again without it.
WITHOUT = {
    "holidays": [(preparation, "calendar_of", lambda months, real=preparation.calendar_of: 0 * real(months))],
    "shocks": [(shocks, "OWN_FALL", np.inf), (shocks, "PANEL_FALL", np.inf)],
    "peers": [(demand, "BLOCK_SIZE", 1)],
    "level shifts": [(level_shifts, "MOST_SCATTER", 0)],
}


def panel_of(history, drivers=None):
    rows = history.assign(month=pd.to_datetime(history.month), measure="arrivals", flag=None)
    return Panel(
        rows, drivers=None if drivers is None else drivers.assign(month=pd.to_datetime(drivers.month))
    )


def default_model(history, horizon, seed, drivers=None):
    panel, source = panel_of(history, drivers), Source(seed=seed)
    known = kind_of(panel, source)
    return known.predict(known.fit(), horizon, Context()).forecast.rows


def prior_alone(history, horizon, member="ensemble", without=()):
    source = Source(model=member)
    with ExitStack() as stack:
        for change in without:
            stack.enter_context(patch.object(*change))
        return (
            kind_of(panel_of(history), source)
            .predict(models.pretrained(source), horizon, Context())
            .forecast.rows
        )


def forecasters(seed, components):
    chosen = {"guestcast": partial(default_model, seed=seed)}
    if components:
        chosen["prior alone"] = prior_alone
        chosen |= {f"prior, {member} only": partial(prior_alone, member=member) for member in MEMBERS}
        chosen |= {f"prior, no {name}": partial(prior_alone, without=off) for name, off in WITHOUT.items()}
    return chosen


def report(scores, scoreboard):
    summary = scoreboard.summary(scores)
    for title, column in (
        ("Quantile loss as a share of seasonal naive's", "sql"),
        ("80% coverage", "cover80"),
    ):
        print(f"\n{title}", summary[column].unstack("regime").round(3).to_string(), sep="\n")
    by_panel = np.exp(np.log(scores.set_index(["model", "panel"]).sql).groupby(["model", "panel"]).mean())
    shares = by_panel.unstack() / by_panel["seasonal_naive"]
    print("\nThe same loss by panel", shares.round(3).to_string(), sep="\n")
    competition = scores[scores.panel == "competition"].set_index("model")
    if len(competition):
        print("\nCompetition", competition[["mase", "mape"]].round(3).to_string(), sep="\n")


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--data", type=Path, default=Path("../shared"))
    parser.add_argument("--folder", type=Path)
    parser.add_argument("--components", action="store_true")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument(
        "--prior", type=Path, default=recurrent.PRIOR, help="weights other than the shipped ones"
    )
    parser.add_argument("--seats", action="store_true", help="score what Hawaii's airline seats add")
    parser.add_argument("--months-of-history", type=int, default=1000, help="for --seats")
    args = parser.parse_args()
    sys.path.insert(0, str(args.data / "scoreboard"))
    if args.seats:

        def forecast(history, seats):
            return default_model(history.groupby("series").tail(args.months_of_history), 12, args.seed, seats)

        print(importlib.import_module("score_seats").score(forecast).round(3).to_string())
        return
    scoreboard = importlib.import_module("score")
    folder = args.folder or args.data / "scoreboard"
    cases = list(scoreboard.cases(folder))
    with patch.object(recurrent, "PRIOR", args.prior):
        ours = [scoreboard.score(*each, cases) for each in forecasters(args.seed, args.components).items()]
    report(pd.concat([pd.read_csv(folder / "peers.csv"), *ours]), scoreboard)


if __name__ == "__main__":
    main()
