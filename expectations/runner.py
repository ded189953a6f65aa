"""Running a suite on a frame, with no project folder, no analytics and no progress bars."""

import math
import threading
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache

import great_expectations as gx
import great_expectations.expectations as gxe
import numpy as np
import pandas as pd
from great_expectations.core.batch_definition import BatchDefinition
from great_expectations.core.expectation_validation_result import ExpectationValidationResult
from great_expectations.data_context.types.base import (
    DataContextConfig,
    InMemoryStoreBackendDefaults,
    ProgressBarsConfig,
)
from great_expectations.expectations.expectation import Expectation

from guestcast.contracts import BOOKING_COLUMNS, OBSERVATION_COLUMNS, Check
from guestcast.errors import GuestcastError
from guestcast.sources.rules import Rule

REQUIRED_COLUMNS = {"arrivals": OBSERVATION_COLUMNS, "bookings": list(BOOKING_COLUMNS)[:5]}
# Great Expectations keeps its context, and the context its batch, in one place for the whole process.
_ONE_AT_A_TIME = threading.Lock()


@dataclass(frozen=True)
class Case:
    """An expectation, and what is said when it fails and when it passes."""

    expectation: Expectation
    failure: str | Callable[[pd.DataFrame, object], str]  # given the failing rows, and any observed value
    success: str


@cache
def _frames() -> BatchDefinition:
    config = DataContextConfig(
        store_backend_defaults=InMemoryStoreBackendDefaults(init_temp_docs_sites=False),
        analytics_enabled=False,
        progress_bars=ProgressBarsConfig(globally=False),
    )
    source = gx.get_context(project_config=config, mode="ephemeral").data_sources.add_pandas("guestcast")
    return source.add_dataframe_asset("rows").add_batch_definition_whole_dataframe("file")


def run_suite(name: str, cases: list[Case], rows: pd.DataFrame) -> list[tuple[Check, np.ndarray]]:
    """Run the cases on a frame, and return for each its result and the positions of its failing rows."""
    for number, case in enumerate(cases):
        case.expectation.meta = {"number": number}
    with _ONE_AT_A_TIME:
        batch = _frames().get_batch({"dataframe": rows.reset_index(drop=True)})
        suite = gx.ExpectationSuite(name, expectations=[case.expectation for case in cases])
        # COMPLETE is the only format that lists every failing row. Results come back grouped by column.
        form = {"result_format": "COMPLETE", "return_unexpected_index_query": False}
        results = {
            one.expectation_config.meta["number"]: one
            for one in batch.validate(suite, result_format=form).results
            if one.expectation_config
        }
    return [_outcome(case, results[number], rows) for number, case in enumerate(cases)]


def run_rules(kind: str, rules: list[Rule], rows: pd.DataFrame) -> list[tuple[Check, np.ndarray]]:
    """Run a dataset's suite, and return `run_suite`'s results for the whole table and then for each rule.

    A million bookings have a few thousand dates, so the suite is given each column's distinct values,
    repeated to one length, and a failing value is traced back to its rows.
    """
    distinct = {name: _distinct(rows[name]) for name in dict.fromkeys(rule.column for rule in rules)}
    length = max(map(len, distinct.values()))
    values = pd.DataFrame(
        {name: found.array.take(np.arange(length) % len(found)) for name, found in distinct.items()}
    )
    whole = _table_cases(kind)
    outcomes = run_suite(kind, [*whole, *map(rule_case, rules)], values.reindex(columns=rows.columns))
    for number, rule in enumerate(rules, len(whole)):
        check, failing = outcomes[number]
        if len(failing):
            positions = np.flatnonzero(rows[rule.column].isin(values[rule.column].take(failing).unique()))
            outcomes[number] = replace(check, failing_rows=len(positions)), positions
    return outcomes


def _table_cases(kind: str) -> list[Case]:
    return [
        Case(
            gxe.ExpectTableColumnsToMatchSet(column_set=REQUIRED_COLUMNS[kind], exact_match=False),
            "a required column is missing",
            "The required columns are there.",
        ),
        # Every expectation on a column passes on an empty table.
        Case(gxe.ExpectTableRowCountToBeBetween(min_value=1), "there are no rows", "There are rows."),
    ]


def rule_case(rule: Rule) -> Case:
    """Return a row rule as an expectation."""
    expectation: Expectation
    if rule.present is not None:
        kind = gxe.ExpectColumnValuesToNotBeNull if rule.present else gxe.ExpectColumnValuesToBeNull
        expectation = kind(column=rule.column)
    elif rule.between:
        low, high = (None if bound in (-math.inf, math.inf) else bound for bound in rule.between)
        expectation = gxe.ExpectColumnValuesToBeBetween(column=rule.column, min_value=low, max_value=high)
    else:
        expectation = gxe.ExpectColumnValuesToBeInSet(column=rule.column, value_set=list(rule.among))
    return Case(expectation, rule.reason, f"No row where {rule.reason}.")


def _distinct(column: pd.Series) -> pd.Series:
    """Great Expectations compares dates one by one unless they are in nanoseconds, which end in 2262."""
    values = pd.Series(column.unique())
    in_range = values.dtype.kind == "M" and values.dropna().dt.year.between(1700, 2200).all()
    return values.dt.as_unit("ns") if in_range else values


def _outcome(case: Case, result: ExpectationValidationResult, rows: pd.DataFrame) -> tuple[Check, np.ndarray]:
    kind = case.expectation.expectation_type
    column = getattr(case.expectation, "column", None)
    failing = np.array(result.result.get("unexpected_index_list") or [], int)
    # An expectation that crashes fails with no rows, which would otherwise let every row through.
    if not result.result or len(failing) != result.result.get("unexpected_count", 0):
        raise GuestcastError(f"The check {kind} on {column} could not be run, so the file was not loaded.")
    detail = case.success if result.success else case.failure
    if callable(detail):
        detail = detail(rows.take(failing), result.result.get("observed_value"))
    return Check(kind, column, bool(result.success), len(failing), detail), failing
