"""One suite per dataset, built from its row rules."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import great_expectations.expectations as gx
import pandas as pd
from great_expectations.expectations.expectation import Expectation

from guestcast.contracts import BOOKING_COLUMNS, OBSERVATION_COLUMNS
from guestcast.sources.rules import Rule

REQUIRED_COLUMNS = {"arrivals": OBSERVATION_COLUMNS, "bookings": list(BOOKING_COLUMNS)[:5]}


@dataclass(frozen=True)
class Case:
    """An expectation, and what is said when it fails and when it passes."""

    expectation: Expectation
    failure: str | Callable[[pd.DataFrame, object], str]  # given the failing rows, and any observed value
    success: str


def table_cases(kind: str) -> list[Case]:
    """Return what is expected of a whole table of arrivals or bookings."""
    return [
        Case(
            gx.ExpectTableColumnsToMatchSet(column_set=REQUIRED_COLUMNS[kind], exact_match=False),
            "a required column is missing",
            "The required columns are there.",
        ),
        # Every expectation on a column passes on an empty table.
        Case(gx.ExpectTableRowCountToBeBetween(min_value=1), "there are no rows", "There are rows."),
    ]


def rule_case(rule: Rule) -> Case:
    """Return a row rule as an expectation."""
    return Case(_expectation(rule), rule.reason, f"No row where {rule.reason}.")


def _expectation(rule: Rule) -> Expectation:
    if rule.present is not None:
        kind = gx.ExpectColumnValuesToNotBeNull if rule.present else gx.ExpectColumnValuesToBeNull
        return kind(column=rule.column)
    if rule.between:
        low, high = (None if bound in (-math.inf, math.inf) else bound for bound in rule.between)
        return gx.ExpectColumnValuesToBeBetween(column=rule.column, min_value=low, max_value=high)
    return gx.ExpectColumnValuesToBeInSet(column=rule.column, value_set=list(rule.among))
