"""The link on a publisher's page that leads to the current release."""

import re
from dataclasses import dataclass, field
from datetime import date
from fnmatch import fnmatchcase
from urllib.parse import unquote, urldefrag, urljoin, urlsplit

from bs4 import BeautifulSoup

from guestcast.errors import SourceError
from guestcast.sources.inbox import TABLE_FILE
from guestcast.sources.web.address import WEB
from guestcast.sources.web.client import Reply, file_name_in

LARGEST_PAGE_BYTES = 20_000_000
EXAMPLES = 5


@dataclass(frozen=True)
class Link:
    url: str = field(repr=False)
    text: str

    @property
    def title(self) -> str:
        """What a message calls it. The query is left out, since a signed link has its key there."""
        name = file_name_in(self.url)
        return name if TABLE_FILE.search(name) else self.text or name


def matching_links(page: Reply, pattern: str, every: bool) -> list[Link]:
    """The links whose address or text matches: every one, or else the newest. Raises SourceError."""
    links = _links_on(page)
    # One file may have two links, such as an icon and a caption.
    found = list({link.url: link for link in links if _matches(link, pattern)}.values())
    if not found:
        files = [link for link in links if TABLE_FILE.search(link.title)]
        offered = f"It offers {_listed(files)}" if files else "It offers no data file without JavaScript"
        raise SourceError(f'no link on the page matches "{pattern}". {offered}. Correct `link` or `url`.')
    if every or len(found) == 1:
        return found
    dates = [_dates(link) for link in found]
    newest = [link for link, own in zip(found, dates, strict=True) if own == max(dates)]
    if len(newest) > 1 or not all(map(any, dates)):
        raise SourceError(
            f'{len(found)} links match "{pattern}", and their dates do not show which is the newest: '
            f"{_listed(found)}. Narrow `link`, or set partial_files = true if each is a part of the data."
        )
    return newest


def _links_on(page: Reply) -> list[Link]:
    if page.path.stat().st_size > LARGEST_PAGE_BYTES:
        raise SourceError("it is too large to be a page. If `url` is the file itself, take `link` out.")
    charset = re.search(r"charset=\"?([\w-]+)", page.headers.get("Content-Type", ""))
    soup = BeautifulSoup(page.path.read_bytes(), "html.parser", from_encoding=charset and charset[1])
    base = soup.select_one("base[href]")
    links = []
    for anchor in soup.select("a[href]"):
        try:
            url = urljoin(urljoin(page.url, str(base["href"]) if base else ""), str(anchor["href"]).strip())
        except ValueError:
            continue
        if urlsplit(url).scheme in WEB:
            links.append(Link(urldefrag(url).url, " ".join(anchor.get_text().split())))
    return links


def _matches(link: Link, pattern: str) -> bool:
    parts = urlsplit(unquote(link.url))
    names = (unquote(link.url), parts.path, parts.path.lstrip("/"), file_name_in(link.url), link.text)
    pattern = pattern.casefold()
    return any(name.casefold() == pattern or fnmatchcase(name.casefold(), pattern) for name in names)


def _dates(link: Link) -> list[tuple[int, ...]]:
    """The latest date in the file's name, in the link's text and in the rest of the address; () for none."""
    from guestcast.sources.release_dates import days_in_name, months_in_name  # which import pandas

    def latest(text: str) -> tuple[int, ...]:
        days = days_in_name(text) or months_in_name(text)
        days = days or [date(int(year), 1, 1) for year in re.findall(r"(?<!\d)(?:19|20)\d\d(?!\d)", text)]
        return max(days).timetuple()[:3] if days else ()

    parts = urlsplit(link.url)
    rest = re.sub("[/=&]", "-", unquote(f"{parts.path}-{parts.query}"))
    text = re.sub(r"(\d{4})\s*年\s*(\d\d?)\s*月", lambda written: f"{written[1]}-{written[2]:0>2}", link.text)
    dates = [latest(file_name_in(link.url)), latest(text), latest(rest)]
    return sorted(dates, key=lambda day: not day)


def _listed(links: list[Link]) -> str:
    titles = list(dict.fromkeys(link.title for link in links))
    return ", ".join(titles[:EXAMPLES]) + (", and more" if titles[EXAMPLES:] else "")
