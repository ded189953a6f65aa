"""Running a suite on a frame, with no project folder, no analytics and no progress bars."""

import threading
from dataclasses import replace
from functools import cache

import great_expectations as gx
import numpy as np
import pandas as pd
from great_expectations.core.batch_definition import BatchDefinition
from great_expectations.core.expectation_validation_result import ExpectationValidationResult
from great_expectations.data_context.types.base import (
    DataContextConfig,
    InMemoryStoreBackendDefaults,
    ProgressBarsConfig,
)

from guestcast.contracts import Check
from guestcast.errors import GuestcastError
from guestcast.expectations.suites import Case, rule_case, table_cases
from guestcast.sources.rules import Rule

# Great Expectations keeps its context, and the context its batch, in one place for the whole process.
_ONE_AT_A_TIME = threading.Lock()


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
    whole = table_cases(kind)
    outcomes = run_suite(kind, [*whole, *map(rule_case, rules)], values.reindex(columns=rows.columns))
    for number, rule in enumerate(rules, len(whole)):
        check, failing = outcomes[number]
        if len(failing):
            positions = np.flatnonzero(rows[rule.column].isin(values[rule.column].take(failing).unique()))
            outcomes[number] = replace(check, failing_rows=len(positions)), positions
    return outcomes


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
