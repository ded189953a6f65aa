"""What measures, components, files and models are called in the report and the dashboard."""

from typing import Any

from guestcast.notation import Notation, Unit
from guestcast.wording import DECISIONS, capitalised, plain

MEASURE_NAMES = {
    "adr": "average daily rate",
    "revpar": "RevPAR",
    "no_shows": "no-shows",
    "pppd": "spending per person per day",
    "pppt": "spending per person per trip",
    "spending_constant_prices": "spending in constant prices",
}
# Units that a measure's name or the percent sign implies.
IMPLIED_UNITS = {"", "persons", "bookings", "money", "share", "percent"}

STOPPED = ("refused", "held")  # the statuses of a file that did not go in
DRIVER_PREFIX = "driver: "
UNSPLIT = "model"  # the one component of a model that gives no split
# The components of a forecast, in the order in which they are told. Drivers, and any other, follow the shock.
COMPONENT_NAMES = {
    UNSPLIT: "the model's forecast",
    "on the books": "bookings already made",
    "cancellations": "expected cancellations",
    "still to come": "bookings still to come",
    "level": "the recent level",
    "growth": "growth",
    "season": "the season",
    "holidays": "moving holidays",
    "shock": "shock and recovery",
    "adding up": "agreement with totals",
    "assumptions": "assumptions",
    "overrides": "overrides",
}


def component_name(component: str, capital: bool = True) -> str:
    """As a label, or without `capital` as words in a sentence."""
    name = COMPONENT_NAMES.get(component) or plain(component.removeprefix(DRIVER_PREFIX))
    if component.startswith(DRIVER_PREFIX):
        return f"Driver: {name}" if capital else f"the driver {name}"
    return capitalised(name.removeprefix("the ")) if capital else name


def component_order(component: str) -> tuple[float, str]:
    """A key to sort components by."""
    known = list(COMPONENT_NAMES)
    return known.index(component) if component in known else known.index("shock") + 0.5, component


def measure_name(measure: str, capital: bool = True) -> str:
    """A measure's name as a label, or without `capital` as words in a sentence."""
    name = MEASURE_NAMES.get(measure, plain(measure))
    return capitalised(name) if capital else name


def measure_with_unit(measure: str, unit: Unit, capital: bool = True) -> str:
    """As in "Spending (USD)". A unit that the name implies is left out."""
    name = measure_name(measure, capital)
    is_implied = unit.word in IMPLIED_UNITS or plain(unit.name).casefold() in name.casefold()
    # "Spending per night (USD)", where the unit is "USD per night".
    stated = unit.word if unit.name.removeprefix(unit.word) in name else unit.name
    return name if is_implied else f"{name} ({stated})"


def model_decision(source: Any) -> str:
    """What was done with the model and why, from a row of `sources`."""
    return f"{source.model}, {DECISIONS[source.decision]}: {source.reason}"


def file_outcome(file: Any, notation: Notation) -> str:
    """What became of a file, from its row of `files`."""
    facts = [f"{file.status} again" if file.is_repeat and file.status in STOPPED else file.status]
    if file.accepted_rows > 0:
        facts.append(f"{notation.figure(file.accepted_rows)} rows read")
    if file.rejected_rows > 0:
        facts.append(f"{notation.figure(file.rejected_rows)} rejected")
    if file.checks:
        facts.append(f"{file.checks - file.failed_checks} of {file.checks} checks passed")
    return ", ".join(facts)
