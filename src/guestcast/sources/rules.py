"""What a row must satisfy. `read_file` and the Great Expectations suites both work from these lists."""

from dataclasses import dataclass
from datetime import datetime

import numpy as np
import pandas as pd


@dataclass(frozen=True)
class Rule:
    """One condition on one column. Only `present` fails an empty cell."""

    column: str
    reason: str
    present: bool | None = None
    between: tuple[float, float] | tuple[datetime, datetime] | None = None
    among: tuple[str, ...] = ()


REJECTED_FLAG = "rejected"
READABLE = Rule("unreadable", "a cell cannot be read", present=False)

OBSERVATION_RULES = (
    READABLE,
    Rule("series", "the series has no name", present=True),
    Rule("month", "the month is missing", present=True),
    Rule("month", "the month is not in 1900 to 2100", between=(datetime(1900, 1, 1), datetime(2100, 12, 1))),
    Rule("value", "the value is negative or impossibly large", between=(0, 1e15)),
)


def applicable(rules: tuple[Rule, ...], rows: pd.DataFrame) -> list[Rule]:
    """Return the rules whose columns this file has, and has filled."""
    return [
        rule
        for rule in rules
        if rule.present is not None or (rule.column in rows and rows[rule.column].notna().any())
    ]


def failing_rows(rule: Rule, rows: pd.DataFrame) -> np.ndarray:
    """Return the positions of the rows that break a rule."""
    column = rows[rule.column]
    if rule.present is not None:
        return np.flatnonzero(column.notna() != rule.present)
    kept = column.between(*rule.between) if rule.between else column.isin(rule.among)
    return np.flatnonzero(~kept & column.notna())
