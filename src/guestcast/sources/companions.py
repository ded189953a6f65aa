"""Which stored series a file should hold: those that have come in one file with its own.

So a source may have a file for each market, while a cut-off copy of a file of all markets is still missed.
`files` has a row for each `file` and `series` loaded so far.
"""

from pathlib import PurePath

import pandas as pd

from guestcast.sources.aliases import SEPARATOR
from guestcast.sources.release_dates import undated_name


def with_companions(new: pd.DataFrame, stored: pd.DataFrame, files: pd.DataFrame) -> pd.DataFrame:
    """The stored figures to weigh a file against: none for a further market, and all for a stranger."""
    own = files.series.isin(new.series.unique())
    if not own.any():
        if not _could_be_further_market(new, stored, files):
            return stored
        own = files.series.isin(_copied(new, stored))
    companions = files.series[files.file.isin(files.file[own].unique())].unique()
    return stored[stored.series.isin(companions)]


def unlike_file(name: str, new: pd.DataFrame, files: pd.DataFrame) -> str | None:
    """An earlier file with the same series, where each such file's name has a word in place of this one's."""
    own, earlier = _words(name), files.file[files.series.isin(new.series.unique())].unique()
    if any(own <= _words(file) or own >= _words(file) for file in earlier):
        return None
    return next((PurePath(file).name for file in earlier), None)


def _words(name: str) -> set[str]:
    return {word for word in undated_name(name).lower().split() if word.isalpha()}


def _could_be_further_market(new: pd.DataFrame, stored: pd.DataFrame, files: pd.DataFrame) -> bool:
    """It holds one market, as every file before it did, and is no sequel to theirs under a new name."""
    markets = files.series.str.partition(SEPARATOR)[0].groupby(files.file).nunique()
    own_markets = {name.partition(SEPARATOR)[0] for name in new.series.unique()}
    return markets.max() == len(own_markets) == 1 and new.month.isin(stored.month).any()


def _copied(new: pd.DataFrame, stored: pd.DataFrame) -> pd.Index:
    """The stored series whose figures the file repeats under another name."""
    figures = stored[stored.month.isin(new.month) & (stored.value > 0)]
    key = ["measure", "month", "value"]
    repeated = pd.MultiIndex.from_frame(figures[key]).isin(pd.MultiIndex.from_frame(new[key]))
    shares = pd.Series(repeated, figures.series).groupby("series").mean()
    return shares.index[shares > 0.5]
