"""The audit of one load: Great Expectations judges what it would change, and any rules of the user's."""

from collections.abc import Sequence
from functools import partial

import great_expectations.expectations as gx
import pandas as pd
from great_expectations.expectations.registry import get_expectation_impl

from guestcast.contracts import Check
from guestcast.expectations.limits import REMEDIES_BY_SUBJECT, Limit, limits_of
from guestcast.expectations.runner import Case, run_suite
from guestcast.settings.auditing import DIFFERENCE_COLUMNS, Expectation
from guestcast.settings.reading import listed
from guestcast.settings.source import Source
from guestcast.sources.remembered import Remembered, changes_of_meaning, new_caption
from guestcast.wording import counted, listing


def check_meaning(layouts: Sequence[Remembered], layout: Remembered) -> list[Check]:
    """Return a failed check if a file's `layout` contradicts the earlier ones, given oldest first."""
    meaning = {subject: said for each in layouts for subject, said in each.get("meaning", {}).items()}
    changes = " ".join(changes_of_meaning({"meaning": meaning}, layout))
    remedies = [remedy for subject, remedy in REMEDIES_BY_SUBJECT.items() if subject in changes]
    return [Check("expect_same_meaning", None, False, 0, " ".join([changes, *remedies]))] if changes else []


def with_caption(
    differences: pd.DataFrame, layouts: Sequence[Remembered], layout: Remembered
) -> pd.DataFrame:
    """Return the differences with any new title of the file, under which a surprise is no longer news."""
    if "surprise_percent" not in differences or not (caption := new_caption(layouts, layout)):
        return differences
    return differences.assign(
        caption=caption, surprise_under_new_caption_percent=differences.surprise_percent
    )


def check_differences(
    differences: pd.DataFrame, source: Source, only_restatements: bool = False
) -> list[Check]:
    """Run the audit's suite on a load's differences. The first failed check says best what is wrong."""
    limits = [
        limit
        for limit in limits_of(source)
        if limit.column in differences and (limit.is_restatement or not only_restatements)
    ]
    cases = [_limit_case(limit, source) for limit in limits]
    return [check for check, _ in run_suite("audit", cases, differences)] if cases else []


def check_expectations(
    expectations: Sequence[Expectation], rows: pd.DataFrame, differences: pd.DataFrame
) -> list[Check]:
    """Run a user's expectations, each on the file's `rows` or on the `differences`, as its column says."""
    checks = []
    for expectation in expectations:
        frame = differences if expectation.column in DIFFERENCE_COLUMNS else rows
        named = dict.fromkeys(filter(None, [expectation.column, *expectation.where, "series", "month"]))
        frame = frame.reindex(columns=list(named))
        # A category would count as a distinct value even where no chosen row has it.
        frame = frame.astype(dict.fromkeys(frame.select_dtypes("category"), "str"))
        for column, labels in expectation.where.items():
            frame = frame[frame[column].isin(listed(labels))]
        # With nothing restated, there is no mean change to judge.
        if expectation.column not in DIFFERENCE_COLUMNS or frame[expectation.column].notna().any():
            checks += [check for check, _ in run_suite("own", [_own_case(expectation)], frame)]
    return checks


def _limit_case(limit: Limit, source: Source) -> Case:
    def explain(failing: pd.DataFrame, _: object) -> str:
        return limit.explain(failing, source)

    if limit.most is None:
        return Case(gx.ExpectColumnValuesToBeNull(column=limit.column), explain, "None was found.")
    expectation = gx.ExpectColumnValuesToBeBetween(
        column=limit.column, min_value=-limit.most, max_value=limit.most
    )
    return Case(expectation, explain, f"Within the limit of {limit.most:g}.")


def _own_case(expectation: Expectation) -> Case:
    stated = ", ".join(
        f"{name} = {value}" for name, value in (expectation.arguments | expectation.where).items()
    )
    title = f"{expectation.type} ({stated})"
    check = get_expectation_impl(expectation.type)(**expectation.arguments)
    return Case(check, partial(_own_failure, title), f"It meets {title}.")


def _own_failure(title: str, failing: pd.DataFrame, observed: object) -> str:
    """No cell of a booking is quoted, since a slipped one may hold a guest's name."""
    found = f", with {observed:,.6g}" if isinstance(observed, int | float) else ""
    if len(failing):
        placed = failing.dropna(subset=["series", "month"])
        examples = listing((f"{row.series} in {row.month:%Y-%m}" for row in placed[:3].itertuples()), 3)
        found = f" in {counted(len(failing), 'row')}" + (f", such as {examples}" if examples else "")
    return f"It fails your expectation {title}{found}. Correct the file, or the expectation."
