"""What measures, files and models are called on the page, in the workbook and in the dashboard."""

from typing import Any

from guestcast.notation import Notation, Unit
from guestcast.wording import DECISIONS, capitalised, plain

MEASURE_NAMES = {"adr": "average daily rate", "revpar": "RevPAR", "no_shows": "no-shows"}
# Units that a measure's name or the percent sign implies.
IMPLIED_UNITS = {"", "persons", "bookings", "money", "share", "percent"}


def measure_name(measure: str, capital: bool = True) -> str:
    name = MEASURE_NAMES.get(measure, plain(measure))
    return capitalised(name) if capital else name


def measure_with_unit(measure: str, unit: Unit, capital: bool = True) -> str:
    """As in "Spending (USD)". A unit that the name implies is left out."""
    name = measure_name(measure, capital)
    is_implied = unit.word in IMPLIED_UNITS or plain(unit.name).casefold() in name.casefold()
    return name if is_implied else f"{name} ({unit.name})"


def model_decision(source: Any) -> str:
    """What was done with the model and why, from a row of `sources`."""
    return f"{source.model}, {DECISIONS[source.decision]}: {source.reason}"


def file_outcome(file: Any, notation: Notation) -> str:
    """What became of a file, from its row of `files`."""
    facts = [file.status]
    if file.accepted_rows > 0:
        facts.append(f"{notation.figure(file.accepted_rows)} rows read")
    if file.rejected_rows > 0:
        facts.append(f"{notation.figure(file.rejected_rows)} rejected")
    if file.checks:
        facts.append(f"{file.checks - file.failed_checks} of {file.checks} checks passed")
    return ", ".join(facts)
