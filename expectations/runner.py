"""Running a suite on a frame, with no project folder, no analytics and no progress bars."""

import threading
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
from guestcast.expectations.suites import Case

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
    """For each case in order, its result and the positions of the rows that fail it."""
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
        }
    return [_outcome(case, results[number]) for number, case in enumerate(cases)]


def _outcome(case: Case, result: ExpectationValidationResult) -> tuple[Check, np.ndarray]:
    kind = case.expectation.expectation_type
    column = getattr(case.expectation, "column", None) or getattr(case.expectation, "column_A", None)
    failing = np.array(result.result.get("unexpected_index_list") or [], int)
    # An expectation that crashes fails with no rows, which would otherwise let every row through.
    if not result.result or len(failing) != result.result.get("unexpected_count", 0):
        raise GuestcastError(f"The check {kind} on {column} could not be run, so the file was not loaded.")
    detail = case.success if result.success else case.failure
    return Check(kind, column, bool(result.success), len(failing), detail), failing
