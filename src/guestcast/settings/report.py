"""The `[report]` table: how the page and the workbook look."""

from pathlib import PurePath

from pydantic import field_validator

from guestcast.settings.base import Settings

LOGO_TYPES = {".png": "image/png", ".jpg": "image/jpeg", ".jpeg": "image/jpeg", ".svg": "image/svg+xml"}


class Report(Settings):
    title: str | None = None
    logo: str | None = None  # a path from the workspace's folder
    lead_markets: list[str] = []
    locale: str | None = None

    @field_validator("logo")
    @classmethod
    def _is_an_image(cls, logo: str) -> str:
        if PurePath(logo).suffix.lower() not in LOGO_TYPES:
            raise ValueError(f"must be a file that ends in one of {', '.join(LOGO_TYPES)}")
        return logo

    @field_validator("locale")
    @classmethod
    def _is_a_locale(cls, locale: str) -> str:
        from babel import Locale, UnknownLocaleError  # only a workspace that sets one pays for the import

        try:
            return str(Locale.parse(locale.replace("-", "_")))
        except (ValueError, UnknownLocaleError):
            raise ValueError(f'"{locale}" is not a locale such as "de_DE" or "ja"') from None
