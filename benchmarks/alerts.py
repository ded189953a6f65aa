"""How quiet the alerts are in calm years, how soon they find a shift, and what they make of spring 2020.

python benchmarks/alerts.py [SHARED] [--cache DIR]
"""

import argparse
from collections import Counter
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pandas as pd
from alert_replays import CALM, Replay, cached_replay

from guestcast.monitoring.drift import drift, tracks_of
from guestcast.monitoring.lifecycle import Alert, advance
from guestcast.monitoring.triage import capped
from guestcast.settings.monitoring import Monitoring

PANELS = ("australia", "europe", "japan", "taiwan")
SPRING = pd.date_range("2020-01", "2020-06", freq="MS")
WARM_UP = pd.date_range("2015-10", "2015-12", freq="MS")
ALLOWED_FALSE_WARNINGS = 0.02
SETTINGS = Monitoring()


def step(replay: Replay, month: pd.Timestamp, standing: list[Alert]) -> tuple[list[Alert], list[Alert]]:
    """The alerts left standing after this month, and those that are new or have become more severe."""
    tracks = tracks_of(*replay.known_at(month), SETTINGS)
    findings = capped(drift(tracks, [alert.finding for alert in standing]), SETTINGS.max_warnings)
    after = [alert for alert in advance(standing, findings, (), str(month)) if alert.status != "resolved"]
    told = {(alert.alert_id, alert.finding.severity) for alert in standing}
    return after, [alert for alert in after if (alert.alert_id, alert.finding.severity) not in told]


def watch(replay: Replay, months: pd.DatetimeIndex) -> tuple[dict[pd.Timestamp, list[Alert]], pd.DataFrame]:
    """The alerts standing before each month, and a row for every new one."""
    standing: list[Alert] = []
    before, raised = {}, []
    for month in months:
        before[month] = standing
        standing, new = step(replay, month, standing)
        raised += [vars(alert.finding) | {"raised": month} for alert in new]
    return before, pd.DataFrame(raised)


def detections(replay: Replay, before: dict[pd.Timestamp, list[Alert]]) -> list[bool]:
    """For each injected shift, whether a new warning names its series and direction within three months."""
    found = []
    for start in CALM[:-2]:
        changed, standing, warned = replay.with_shifts(start), before[start], set()
        for month in pd.date_range(start, periods=3, freq="MS"):
            standing, new = step(changed, month, standing)
            warned |= {(a.finding.series, a.finding.topic) for a in new if a.finding.severity == "warning"}
        found += [
            (name, "above" if by > 1 else "below") in warned for name, by in replay.shifts(start).items()
        ]
    return found


def plain_rule(replay: Replay) -> pd.DataFrame:
    """The mean of the last three one-month errors, each over the width of its interval."""
    rows = replay.known_at(CALM[-1])[1].query("months_ahead == 1")
    errors = rows.assign(error=(rows.actual - rows.forecast) / (rows.p90 - rows.p10))
    return errors.pivot(index="month", columns="series", values="error").rolling(3).mean()


def year_on_year(replay: Replay) -> pd.DataFrame:
    """The last three months over the same three a year before."""
    quarters = replay.observations.pivot(index="month", columns="series", values="value").rolling(3).sum()
    return np.log1p(quarters).diff(12)


def onsets(scores: pd.DataFrame, threshold: float) -> pd.DataFrame:
    """+1 or -1 where a score has just passed the threshold."""
    side = np.sign(scores).where(scores.abs() > threshold, 0)
    return side.where(side != side.shift(), 0).loc[CALM[0] : CALM[-1]]


def baseline(rule: Callable[[Replay], pd.DataFrame], replays: list[Replay]) -> dict[str, float]:
    """A simple rule at the lowest threshold within the allowed false warnings, chosen with hindsight."""
    calm = pd.concat([rule(replay) for replay in replays], axis=1)
    for threshold in np.geomspace(3, 0.05, 400):
        rate = (onsets(calm, threshold) != 0).to_numpy().mean()
        if rate > ALLOWED_FALSE_WARNINGS:
            break
        chosen, false_warnings = threshold, rate
    found = []
    for replay in replays:
        for start in CALM[:-2]:
            new = onsets(rule(replay.with_shifts(start)), chosen).loc[start:].head(3)
            found += [(new[name] == np.sign(by - 1)).any() for name, by in replay.shifts(start).items()]
    return {"false_warnings": false_warnings, "found": np.mean(found), "shifts": len(found)}


def thousand_series(replays: list[Replay]) -> Replay:
    """Copies of every real series, each copy's past moved by whole years so that they do not alert as one."""
    observations, forecasts = [], []
    for copy in range(10):
        years = pd.DateOffset(years=copy % 4)
        for number, replay in enumerate(replays):
            for rows, copies in ((replay.observations, observations), (replay.forecasts, forecasts)):
                copies.append(rows.assign(series=rows.series + f" {number}.{copy}", month=rows.month + years))
    all_rows, all_forecasts = pd.concat(observations), pd.concat(forecasts)
    kept = all_rows.series.unique()[:1000]
    return Replay(all_rows[all_rows.series.isin(kept)], all_forecasts, all_forecasts[:0])


def measure(replay: Replay, months: pd.DatetimeIndex) -> tuple[pd.Series, pd.DataFrame]:
    """The counts for the calm years, and every alert raised."""
    before, raised = watch(replay, WARM_UP.append(months))
    calm, found = raised[raised.raised.isin(CALM)], detections(replay, before)
    counts = {
        "series_months": replay.observations.series.nunique() * len(CALM),
        "warnings": (calm.severity == "warning").sum(),
        "critical": (calm.severity == "critical").sum(),
        "shifts": len(found),
        "hits": sum(found),
    }
    return pd.Series(counts), raised


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("shared", nargs="?", type=Path, default=Path("../shared"))
    parser.add_argument("--cache", type=Path, help="keep the forecasts here; empty it when the model changes")
    args = parser.parse_args()
    folder = args.shared / "scoreboard" / "panels"
    replays = {name: cached_replay(folder / f"{name}.csv", args.cache) for name in PANELS}

    counts, rules = {}, []
    for name, replay in replays.items():
        counts[name], raised = measure(replay, CALM.append(SPRING))
        rules += list(raised.rule[raised.raised.isin(CALM) & (raised.severity == "warning")])
        critical = raised[raised.raised.isin(SPRING) & (raised.severity == "critical")]
        print(f"{name}, January to June 2020: {len(critical)} critical", *critical.message, sep="\n  ")
    counts["all four"] = sum(counts.values())
    counts["competition"] = measure(cached_replay(folder / "competition.csv", args.cache), CALM)[0]

    table = pd.DataFrame(counts).T
    table = table.assign(false_warnings=table.warnings / table.series_months, found=table.hits / table.shifts)
    table = table[["false_warnings", "found", "shifts", "critical"]]
    for label, rule in {"plain three-month rule": plain_rule, "year-on-year threshold": year_on_year}.items():
        table.loc[f"{label}, all four"] = pd.Series(baseline(rule, list(replays.values())))
    formats = dict.fromkeys(["false_warnings", "found"], "{:.1%}".format)
    print("", table.to_string(formatters=formats, float_format="{:.0f}".format, na_rep=""), sep="\n")
    print("\nWarnings in calm years by rule:", dict(Counter(rules).most_common()))

    large = thousand_series(list(replays.values()))
    raised = watch(large, CALM[-14:])[1].query("raised >= @CALM[-12]")
    monthly = (raised.severity.value_counts() / 12).round(1).to_dict()
    print(f"New alerts a month for {large.observations.series.nunique():,} series:", monthly)


if __name__ == "__main__":
    main()
