"""Which series a linked series moves with, as Japan's spending does with Japan's nights."""

import numpy as np
import pandas as pd
from scipy.sparse import csr_array

from guestcast.hierarchy.matrix import rows_in
from guestcast.hierarchy.tree import REMAINDER_PREFIX
from guestcast.outlook.relations import related


def leader_matrix(series: pd.DataFrame, is_total: np.ndarray) -> csr_array:
    """Return the matrix that takes every series' figure to that of its leader. A total's row is empty.

    A remainder holds other markets in each measure, so its leader is its total's less its siblings'.
    """
    leaders = related(series, "follows")
    follows = series["follows"].notna().to_numpy()
    is_remainder = follows & (series["series"] == REMAINDER_PREFIX + series["parent"]).to_numpy(bool)
    plain = np.flatnonzero((leaders >= 0) & ~is_total & ~is_remainder)
    rows, columns, signs = [plain], [leaders[plain]], [np.ones(len(plain))]
    if is_remainder.any():
        parents = rows_in(series, series.assign(parent=series["parent"].fillna("")), "parent")
        remainder_under = np.full(len(series) + 1, -1)
        remainder_under[parents[is_remainder]] = np.flatnonzero(is_remainder)
        siblings = np.flatnonzero((remainder_under[parents] >= 0) & ~is_remainder & (leaders >= 0))
        remainders = np.flatnonzero(is_remainder & (leaders[parents] >= 0))
        # A sibling that follows another measure, for want of this one, cannot be taken off it.
        siblings = siblings[
            series["follows"].to_numpy()[siblings] == series["follows"].to_numpy()[parents[siblings]]
        ]
        rows += [remainders, remainder_under[parents[siblings]]]
        columns += [leaders[parents[remainders]], leaders[siblings]]
        signs += [np.ones(len(remainders)), -np.ones(len(siblings))]
    return csr_array(
        (np.concatenate(signs), (np.concatenate(rows), np.concatenate(columns))), (len(series),) * 2
    )
