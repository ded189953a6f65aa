"""Reading a report in a browser."""

import re
from contextlib import contextmanager

PHONE = 360


@contextmanager
def reading(browser, path, width=1200, **options):
    """Offline. Fails on any script error, request, sideways scroll, stray NaN or sentences run together."""
    page = browser.new_page(offline=True, viewport={"width": width, "height": 900}, **options)
    faults = []
    page.on("pageerror", lambda error: faults.append(error))
    page.on("console", lambda message: faults.append(message.text))
    page.on(
        "request",
        lambda request: request.url.startswith(("file:", "data:", "blob:")) or faults.append(request.url),
    )
    page.goto(path.as_uri())
    yield page
    assert page.evaluate("document.documentElement.scrollWidth") <= width
    assert not {"nan", "NaN", "NaT", "None", "undefined"} & set(page.inner_text("body").split())
    assert not re.findall(r"\w\.[A-Z][a-z]+", page.inner_text("body"))
    assert faults == []
    page.close()


def section(page, heading):
    return page.locator("section", has=page.get_by_role("heading", name=heading)).first


def cells(place, rows="tbody tr:not(.block:has(td))"):
    """Each row's texts. By default, without the headings inside the table of years."""
    return place.locator(rows).evaluate_all(
        "rows => rows.map(row => [...row.cells].map(c => c.innerText.trim()))"
    )


def card_names(page):
    return page.locator(".cards figcaption strong").all_inner_texts()
