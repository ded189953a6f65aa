"""Where a source's files come from."""

from pydantic import Field

from guestcast.settings.base import Settings


class Fetching(Settings):
    """An inbox glob or a URL. In `url` and `headers`, `${NAME}` stands for an environment variable."""

    path: str | None = None
    url: str | None = None
    headers: dict[str, str] = Field(default_factory=dict)
    timeout_seconds: float = Field(default=60, gt=0)
    deadline_seconds: float = Field(default=900, gt=0)
    retries: int = Field(default=4, ge=0, le=20)
