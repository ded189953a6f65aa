"""What a load may change before it is held, and users' own expectations."""

from typing import Any, Literal, Self

from pydantic import Field, model_validator

from guestcast.settings.base import Settings

# What a load would do to each figure. An expectation on any other column is run on the file's own rows.
DIFFERENCE_COLUMNS = {"stored": "number", "change": "number", "change_on_year": "number"}
KEY_COLUMNS = {"series": "text", "measure": "text"}
OBSERVED_COLUMNS = KEY_COLUMNS | {"value": "number", "flag": "text"}
ARGUMENTS = {"column", "min_value", "max_value", "value_set", "mostly"}


class Expectation(Settings):
    """One of Great Expectations' own checks, with its own arguments. None of them evaluates any text."""

    type: Literal[
        "expect_column_values_to_be_between",
        "expect_column_values_to_be_in_set",
        "expect_column_values_to_not_be_in_set",
        "expect_column_values_to_not_be_null",
        "expect_column_values_to_be_unique",
        "expect_column_distinct_values_to_contain_set",
        "expect_column_mean_to_be_between",
        "expect_column_median_to_be_between",
        "expect_column_sum_to_be_between",
        "expect_column_unique_value_count_to_be_between",
        "expect_table_row_count_to_be_between",
    ]
    column: str | None = None
    min_value: int | float | None = None
    max_value: int | float | None = None
    value_set: list[str] | None = None
    mostly: float | None = Field(default=None, gt=0, le=1)
    where: dict[str, str | list[str]] = Field(default_factory=dict)  # only the rows with these labels

    @property
    def arguments(self) -> dict[str, Any]:
        """What is passed to Great Expectations."""
        return self.model_dump(include=ARGUMENTS, exclude_none=True)

    @model_validator(mode="after")
    def _has_its_arguments(self) -> Self:
        is_range, is_set = self.type.endswith("between"), self.type.endswith("set")
        needed = {"column": "_column_" in self.type, "value_set": is_set}
        allowed = needed | {"min_value": is_range, "max_value": is_range}
        allowed["mostly"] = self.type.startswith("expect_column_values")
        for name in sorted(ARGUMENTS):
            if name in self.arguments and not allowed[name]:
                raise ValueError(f"{self.type} takes no {name}")
            if name not in self.arguments and needed.get(name):
                raise ValueError(f"{self.type} needs {name}")
        bounds = [bound for bound in (self.min_value, self.max_value) if bound is not None]
        if is_range and (not bounds or bounds != sorted(bounds)):
            raise ValueError(f"{self.type} needs min_value, max_value, or both with the lower first")
        return self

    @model_validator(mode="after")
    def _names_known_columns(self) -> Self:
        from guestcast.contracts import BOOKING_COLUMNS  # it brings in pandas, which `status` does without

        columns = OBSERVED_COLUMNS | DIFFERENCE_COLUMNS | BOOKING_COLUMNS
        if self.column:
            is_numeric = self.type.endswith("between") and "count" not in self.type
            _require_column(
                self.column, columns, "number" if is_numeric else "text" if self.value_set else None
            )
        for name in self.where:
            _require_column(name, KEY_COLUMNS if self.column in DIFFERENCE_COLUMNS else columns, "text")
        return self


def _require_column(name: str, columns: dict[str, str], holding: str | None) -> None:
    fitting = [column for column, kind in columns.items() if holding in (None, kind)]
    if name not in fitting:
        raise ValueError(f'"{name}" is not a column that fits here; choose from {", ".join(fitting)}')


class Auditing(Settings):
    """When a load waits for a person. docs/validation.md has the whole list of reasons."""

    max_revision_percent: float = Field(default=10, gt=0)
    expectations: list[Expectation] = Field(default_factory=list)
