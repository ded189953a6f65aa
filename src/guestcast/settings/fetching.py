"""Where a source's files come from."""

import re
from typing import Self

from pydantic import Field, model_validator

from guestcast.settings.base import Settings

MAILBOX = ("imap", "imaps")
SENDER = re.compile(r"[^@\s<>]+@[^@\s<>*?]+")
# The settings that only one route uses: each with the route's schemes, and the route in words.
ROUTE_SETTINGS = (
    ("link", ("url",), "a `url`"),
    ("body", ("url",), "a `url`"),
    ("host_key", ("sftp",), 'a path that starts with "sftp://"'),
    ("key_file", ("sftp",), 'a path that starts with "sftp://"'),
    ("senders", MAILBOX, 'a path that starts with "imaps://"'),
    ("attachments", MAILBOX, 'a path that starts with "imaps://"'),
)


class Fetching(Settings):
    """A `path` (local, SFTP, S3 or a mailbox) or a `url`.

    In an address, `headers`, `body` and `key_file`, `${NAME}` stands for an environment variable.
    """

    path: str | None = None
    url: str | None = None
    headers: dict[str, str] = Field(default_factory=dict)
    link: str | None = Field(default=None, min_length=1)
    body: str | None = None
    host_key: str | None = None
    key_file: str | None = None
    senders: list[str] = Field(default_factory=list)
    attachments: str | None = Field(default=None, min_length=1)
    timeout_seconds: float = Field(default=60, gt=0)
    deadline_seconds: float = Field(default=900, gt=0)
    retries: int = Field(default=4, ge=0, le=20)

    @property
    def is_remote(self) -> bool:
        """Whether the files come from another machine."""
        return bool(self.url) or "://" in (self.path or "")

    @model_validator(mode="after")
    def _settings_fit_the_route(self) -> Self:
        scheme = "url" if self.url else (self.path or "").partition("://")[0].lower()
        for setting, schemes, route in ROUTE_SETTINGS:
            if getattr(self, setting) and scheme not in schemes:
                raise ValueError(f"`{setting}` goes with {route}")
        if scheme in MAILBOX and not (self.senders and all(map(SENDER.fullmatch, self.senders))):
            raise ValueError(
                'a mailbox needs the addresses to trust, as in senders = ["reports@pms.example", '
                '"*@hotel.example"]'
            )
        return self
