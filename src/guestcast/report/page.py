"""The report as one HTML file that needs nothing else."""

import base64
from inspect import getmembers, ismethod
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup

from guestcast.errors import GuestcastError
from guestcast.report import assumptions, changes, charts, headline, labels, nights, periods, track_record
from guestcast.report.contents import Contents
from guestcast.settings.report import LOGO_TYPES

TEMPLATES, VENDOR = Path(__file__).with_name("templates"), Path(__file__).with_name("vendor")
# Unmodified releases, each with its licence, which every copy must carry. Plot needs D3 first.
LIBRARIES = {"d3-7.9.2.min.js": "LICENSE-d3", "plot-0.6.19.umd.min.js": "LICENSE-plot"}
LARGEST_LOGO_BYTES = 2_000_000


def write_page(contents: Contents, path: Path) -> None:
    """Write the report of every source to `path`."""
    environment = Environment(
        loader=FileSystemLoader(TEMPLATES),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    # Each way of writing a figure or a date is a filter.
    environment.filters |= dict(getmembers(contents.notation, ismethod))
    environment.filters["measure_name"] = labels.measure_name
    environment.tests["text"] = lambda value: isinstance(value, str) and bool(value)
    environment.tests["known"] = lambda value: value is not None and value == value
    environment.policies["json.dumps_kwargs"] = {"ensure_ascii": False, "separators": (",", ":")}
    environment.globals |= {"unit": contents.unit, "source_of": _source_of} | {
        module.__name__.rpartition(".")[2]: module
        for module in (assumptions, changes, charts, headline, labels, nights, periods, track_record)
    }
    page = environment.get_template("page.html").stream(
        contents=contents,
        chapters=contents.chapters,
        logo=_data_uri(contents.logo) if contents.logo else None,
        libraries=[_with_licence(*names) for names in LIBRARIES.items()],
    )
    page.dump(str(path), encoding="utf-8")


def _source_of(name: str) -> Markup:
    return Markup((TEMPLATES / name).read_text("utf-8"))


def _with_licence(script: str, licence: str) -> Markup:
    return Markup(f"/*\n{(VENDOR / licence).read_text('utf-8')}*/\n{(VENDOR / script).read_text('utf-8')}")


def _data_uri(logo: Path) -> str:
    if not logo.is_file():
        raise GuestcastError(f"There is no logo at {logo}. Mend `logo` under [report], or leave it out.")
    if logo.stat().st_size > LARGEST_LOGO_BYTES:
        raise GuestcastError(
            f"The logo {logo} is over {LARGEST_LOGO_BYTES // 10**6} MB. Save a smaller copy."
        )
    return f"data:{LOGO_TYPES[logo.suffix.lower()]};base64,{base64.b64encode(logo.read_bytes()).decode()}"
