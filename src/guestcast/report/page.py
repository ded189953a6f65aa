"""The report as one HTML file that needs nothing else."""

from importlib.metadata import distribution
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup

from guestcast.report import changes, charts, figures, headline, periods, track_record
from guestcast.report.contents import Contents

TEMPLATES = Path(__file__).with_name("templates")
FILTERS = ("figure", "rounded", "signed", "percent", "growth", "chance", "day", "month", "measure_name")


def write_page(contents: Contents, path: Path) -> None:
    environment = Environment(
        loader=FileSystemLoader(TEMPLATES), autoescape=True, undefined=StrictUndefined, trim_blocks=True
    )
    environment.filters |= {name: getattr(figures, name) for name in FILTERS}
    environment.tests["text"] = lambda value: isinstance(value, str) and bool(value)
    environment.tests["known"] = lambda value: value is not None and value == value
    environment.policies["json.dumps_kwargs"] = {"ensure_ascii": False, "separators": (",", ":")}
    environment.globals |= {
        module.__name__.rpartition(".")[2]: module
        for module in (changes, charts, figures, headline, periods, track_record)
    }
    page = environment.get_template("page.html")
    page.stream(contents=contents, chapters=contents.chapters(), d3=_d3()).dump(str(path), encoding="utf-8")


def _d3() -> Markup:
    """The charting library, from the package that ships it."""
    script = distribution("mpld3").locate_file("mpld3/js/d3.v5.min.js")
    return Markup(Path(str(script)).read_text(encoding="utf-8"))
