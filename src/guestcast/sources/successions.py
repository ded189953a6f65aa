"""Markets that seem renamed, split or dropped, with the aliases that would join their history."""

import json

import numpy as np
import pandas as pd

from guestcast.contracts import ENDED_AFTER_MONTHS
from guestcast.wording import listing

NOTES_AT_MOST = 10
SIMILAR_LEVEL = 1.6


def succession_notes(observations: pd.DataFrame, stored: pd.DataFrame | None = None) -> list[str]:
    """What changed between `stored` and this file; with nothing stored, within the file."""
    measure = observations.measure.iloc[0]
    new = _by_month(observations, measure)
    old = new if stored is None else _by_month(stored, measure)
    if new.empty or old.empty:
        return []
    last_seen = old.notna()[::-1].idxmax()
    if stored is None:
        gone = last_seen.index[last_seen < new.index[-1]]
        starts = new.notna().idxmax()
    else:
        current = last_seen.index[last_seen > old.index[-1] - pd.DateOffset(months=ENDED_AFTER_MONTHS)]
        gone = current.difference(new.columns, sort=False)
        starts = new[new.columns.difference(old.columns, sort=False)].notna().idxmax()
    notes: list[str] = []
    dropped = []
    for name in gone:
        history = old[name].dropna()
        heirs = _heirs(history, new, starts) if len(notes) < NOTES_AT_MOST else []
        if heirs:
            notes.append(_advice(name, heirs))
        elif _is_dropped(history, new, compared=stored is not None):
            dropped.append(f"{name} (last in {history.index[-1]:%Y-%m})")
    return notes + ([f"No longer reported: {listing(dropped)}."] if dropped else [])


def _by_month(observations: pd.DataFrame, measure: str) -> pd.DataFrame:
    rows = observations[(observations.measure == measure) & observations.value.notna()]
    (columns, names), (index, months) = pd.factorize(rows.series), pd.factorize(rows.month, sort=True)
    values = np.full((len(months), len(names)), np.nan)
    values[index, columns] = rows.value
    return pd.DataFrame(values, months, names)


def _is_dropped(history: pd.Series, new: pd.DataFrame, compared: bool) -> bool:
    """Late is not vanished: a dropped series has long been silent, or has lost its known months."""
    silent = history.index[-1] <= new.index[-1] - pd.DateOffset(months=ENDED_AFTER_MONTHS)
    return silent or (compared and history.index[-1] >= new.index[0])


def _heirs(history: pd.Series, new: pd.DataFrame, starts: pd.Series) -> list[str]:
    if starts.empty:
        return []
    follows = starts.index[starts == history.index[-1] + pd.DateOffset(months=1)]
    shared = history.index.intersection(new.index)[-12:]
    if history.name not in new and len(shared):  # the file restates the past under the new names
        return _matching(history[shared].to_numpy(), new.loc[shared, starts.index], tolerance=1.03)
    if follows.empty:
        return []
    after = new.loc[history.index[-1] + pd.DateOffset(months=1) :, follows].iloc[:12]
    before = history.reindex(after.index - pd.DateOffset(years=1)).fillna(history.iloc[-12:].mean())
    return _matching(np.array([before.mean()]), after.mean().to_frame().T, SIMILAR_LEVEL)


def _matching(before: np.ndarray, candidates: pd.DataFrame, tolerance: float) -> list[str]:
    """The one candidate that is near the old figures row by row, or else all of them if their sum is."""

    def distance_of(values: pd.DataFrame) -> pd.Series:
        return values.add(1).div(before + 1, axis=0).pipe(np.log).abs().mean()

    candidates = candidates.dropna(axis=1, how="all")
    distance = distance_of(candidates)
    summed = candidates.sum(axis=1, min_count=1).to_frame()
    together = distance_of(summed).iloc[0] if 1 < len(distance) <= 6 else np.inf
    if distance.empty or min(distance.min(), together) > np.log(tolerance):
        return []
    return [distance.idxmin()] if distance.min() <= together else list(distance.index)


def _advice(old: str, heirs: list[str]) -> str:
    def alias(name: str, target: str) -> str:
        return f"aliases.{json.dumps(name, ensure_ascii=False)} = {json.dumps(target, ensure_ascii=False)}"

    if len(heirs) == 1:
        return (
            f"{old} seems to have been renamed {heirs[0]}. To join their history, add: {alias(old, heirs[0])}"
        )
    lines = " and ".join(alias(heir, old) for heir in heirs)
    return (
        f"{old} seems to have been split into {', '.join(heirs)}. To go on forecasting their sum, add: "
        f"{lines}"
    )
