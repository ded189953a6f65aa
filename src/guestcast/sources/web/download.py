"""From a web address to whole files: through a page's link, a posted query, a queue or many pages."""

import hashlib
from pathlib import Path

from guestcast.errors import SourceError
from guestcast.sources.web.client import HttpRequest
from guestcast.sources.web.codes import check_codes
from guestcast.sources.web.pages import all_pages
from guestcast.sources.web.replies import answer
from guestcast.sources.web.transfer import Received, Transfer

CONDITIONS = {"ETag": "If-None-Match", "Last-Modified": "If-Modified-Since"}


def download(transfer: Transfer, validators: dict[str, str]) -> Received:
    """The file at the source's `url`, or those that its `link` leads to, unless they are unchanged."""
    address, pattern = transfer.address, transfer.source.link
    request = HttpRequest(address.url, address.body)
    if not pattern:
        path, validators = _if_changed(transfer, request, validators, "")
        return Received({address.shown: path} if path else {}, validators)
    from guestcast.sources.web.links import matching_links

    files: dict[str, Path] = {}
    fresh: dict[str, str] = {}
    for link in matching_links(answer(transfer, request), pattern, every=transfer.source.partial_files):
        # Validators hold for one address, and a signed link must not be stored.
        prefix = hashlib.sha256(link.url.encode()).hexdigest()[:16]
        path, own = _if_changed(transfer, HttpRequest(link.url), validators, prefix)
        fresh |= own
        if path:
            name = f"{address.shown}#{path.name}"
            files[f"{name} ({prefix})" if name in files else name] = path
    return Received(files, fresh)


def _if_changed(
    transfer: Transfer, request: HttpRequest, validators: dict[str, str], prefix: str
) -> tuple[Path | None, dict[str, str]]:
    """The whole file, or None if it is unchanged, and its validators under names with the prefix."""
    known = {name: validators[prefix + name] for name in CONDITIONS if prefix + name in validators}
    conditions = {CONDITIONS[name]: value for name, value in known.items()}
    reply = answer(transfer, HttpRequest(request.url, request.body, conditions))
    if reply.status == 304:
        return None, {prefix + name: value for name, value in known.items()}
    if not reply.opening:
        raise SourceError("the reply is empty. Check the codes and months in `url`.")
    path = all_pages(transfer, request, reply)
    check_codes(request.url, path)
    # An unchanged first page says nothing of the others, and a POST cannot be conditional.
    if path != reply.path or "Link" in reply.headers or request.body is not None:
        return path, {}
    return path, {prefix + name: reply.headers[name] for name in CONDITIONS if name in reply.headers}
