"""What every group of settings has in common."""

from pydantic import BaseModel, ConfigDict


class Settings(BaseModel):
    """Unknown keys are errors, so that a misspelt setting is never ignored."""

    model_config = ConfigDict(extra="forbid", frozen=True, defer_build=True)
