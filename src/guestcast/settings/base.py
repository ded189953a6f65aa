"""What every group of settings has in common."""

from datetime import date
from typing import Annotated

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field

LONGEST_HORIZON = 60


def _month(written: object) -> str:
    """TOML reads an unquoted 2026-05-01 as a date, which means its month."""
    try:
        return f"{date.fromisoformat(f'{str(written)[:7]}-01'):%Y-%m}"
    except ValueError:
        raise ValueError(f'"{written}" is not a month such as "2026-05"') from None


Month = Annotated[str, BeforeValidator(_month)]
Horizon = Annotated[int, Field(ge=1, le=LONGEST_HORIZON, strict=True)]


class Settings(BaseModel):
    """Unknown keys are errors, so that a misspelt setting is never ignored."""

    model_config = ConfigDict(extra="forbid", frozen=True, defer_build=True)
