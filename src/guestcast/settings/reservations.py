"""How a hotel's exports are read and merged, and where its budgets are."""

from typing import Literal

from pydantic import Field

from guestcast.settings.base import Settings

# Beside the five statuses: `by_date` for a word that covers past and future stays, `ignore` for a
# waiting list.
StatusMeaning = Literal["confirmed", "in_house", "checked_out", "cancelled", "no_show", "by_date", "ignore"]


class ExportSettings(Settings):
    """The part of a layout that only reservation exports have."""

    columns: dict[str, str | list[str]] = Field(default_factory=dict)
    statuses: dict[str, StatusMeaning] = Field(default_factory=dict)
    property_name: str = Field(default="Hotel", min_length=1)
    channel_name: str | None = Field(default=None, min_length=1)  # for an export with no channel column
    # What rows with one booking id are: its rooms, the same booking again, the instalments of its price, or
    # its states in turn. Unless this says, they are rooms, and a file that shows otherwise is refused.
    rows_of_one_id: Literal["rooms", "repeats", "payments", "versions"] | None = None
    changes_only: bool = False  # an export lists only new and changed bookings


class Budgeting(Settings):
    """Budgets kept in a file, beside any that `budgets` lists."""

    budget_file: str | None = None
