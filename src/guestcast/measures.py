"""What a figure measures: its kind, which says how figures combine, and its unit."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any, Literal

from guestcast.vocabulary import RATE, Words

# A flow adds up over time and over disjoint series. A stock adds up over series and averages over time.
# A ratio is never summed.
MeasureKind = Literal["flow", "stock", "ratio"]
MULTIPLIER_NAMES = {1e3: "thousand", 1e6: "million", 1e9: "billion"}


@dataclass(frozen=True)
class Measure:
    """The meaning of one name in the `measure` column.

    Values stay as published: 157.96 with the unit "USD" and the multiplier 1e6 is 157.96 million dollars.
    """

    kind: MeasureKind
    unit: str | None  # such as "persons", "USD" or "percent"; None where nothing states it
    parts: tuple[str, str] | None = None  # a ratio's numerator and denominator, as names of measures
    multiplier: float = 1
    factor: float = 1  # a ratio is factor * numerator / denominator, each as published: 100 for a percentage

    @property
    def full_unit(self) -> str | None:
        """The unit of the values, such as "million USD". It is published as `series.unit`."""
        size = "" if self.multiplier == 1 else MULTIPLIER_NAMES.get(self.multiplier, f"{self.multiplier:,g}")
        return f"{size} {self.unit or ''}".strip() or None


STANDARD_MEASURES = {
    "arrivals": Measure("flow", "persons"),
    "departures": Measure("flow", "persons"),
    "nights": Measure("flow", "nights"),
    "days": Measure("flow", "days"),
    "seats": Measure("flow", "seats"),
    "beds": Measure("stock", "beds"),
    "rooms": Measure("stock", "rooms"),
    "establishments": Measure("stock", "establishments"),
    "daily_census": Measure("stock", "persons"),
    "population": Measure("stock", "persons"),
    "employees": Measure("stock", "persons"),
    # A hotel's. Its money is in each property's currency, and its arrivals count bookings.
    "room_nights": Measure("flow", "room nights"),
    "available_room_nights": Measure("flow", "room nights"),
    "guests": Measure("flow", "guests"),
    **dict.fromkeys(["bookings", "cancellations", "no_shows"], Measure("flow", "bookings")),
    "revenue": Measure("flow", None),
    "occupancy": Measure("ratio", None, ("room_nights", "available_room_nights")),
    "adr": Measure("ratio", None, ("revenue", "room_nights")),
    "revpar": Measure("ratio", None, ("revenue", "available_room_nights")),
}

PEOPLE = Words(
    words=(
        "visitors|tourists|guests|travell?ers|passengers|excursionists|viajeros?|turistas|visitantes|hospedes"
        "|gaste|touristes|turisti|turysci|hoste|gasten|wisatawan|visits|(?:day[ -])?trippers"
        "|hostu|turistow|turista|gostiju|vendegek|gjester|gaster|туристов|туристы|гостей"
        "|khach(?! san)|admissions"
    )
)
# Some words name a stock only by themselves: `Chambres d'hôtes` is a kind of lodging.
_COUNT_OF = "(?:(?:number|numero|nombre) (?:of |d[ei] |d'))?(?:{})(?: estimad[oa]s| offerte?s| ouverts)?"
# What publishers call each measure. The first that fits is meant: "tourist nights" are no tourists.
NAMED_BY = {
    "rooms_sold": Words(whole="rooms? (?:nights )?sold|occupied rooms|rooms occupied"),
    "capacity": Words(whole="capacity|room(?:s| nights) available|available room(?:s| nights)"),
    "bed_nights_available": Words(whole="bed[ -]?nights available|available bed[ -]?nights"),
    "nights": Words(
        whole="beds sold",
        words=(
            # "4-7 nights" is a class of tourists.
            r"(?<![\d+] )(?:(?:bed|guest|visitor|tourist) ?)?nights(?: spent| sold)?|overnight stays"
            r"|overnights|\w*ubernachtungen|logiernachte|pernoctaciones|dormidas|nuitees|presenze"
            r"|pernottamenti|overnachtingen|overnatt?n?ing[ae]r|\w*natter|yopymiset|gistinætur|nocenja"
            r"|geceleme|nocleg(?:i|ow)|prenocovani|vendegejszakak|innoptari|oobimised|διανυκτερευσεισ"
            r"|prenocitve|ночев(?:ки|ок)|нощувки"
        ),
        signs="延べ宿泊(?:者数)?|泊数",
    ),
    "days": Words(whole="days", words="(?:visitor|tourist|guest|person)[ -]days"),
    "spending": Words(
        words=(
            "(?:(?:visitor|touris[mt]) )?(?:spend(?:ing)?|expenditures?|receipts|earnings)|gastos?|depenses"
            "|ausgaben|recettes|receitas|εισπραξεισ"
        ),
        signs="消費額?",
    ),
    "revenue": Words(words="revenues?|proveitos|ingresos|umsatz|ricavi|omzet|doanh thu"),
    "departures": Words(
        whole="exits",
        words="departures?|(?:passengers )?departing(?: passengers)?|salidas|departs",
        signs="出国|出境",
    ),
    "arrivals": Words(
        whole="entries|entradas",
        words=(
            r"(?:(?:visitor|tourist|guest) )?arrivals?|\w*ankunfte|llegadas|chegadas|arrivees|arrivi"
            r"|aankomsten|ankomster|saapuneet|dolasci|prihodi|sosiri|αφιξεισ|tesise gelis"
            r"|(?:passengers )?arriving(?: passengers)?"
        ),
        signs="入国(?:者数)?|入境|訪日外客数?|実宿泊者数",
    ),
    "seats": Words(words="(?:air ?)?seats|air ?seat"),
    "daily_census": Words(words="daily (?:visitor )?census"),
    "ship_calls": Words(words="(?:cruise )?(?:cruise|ship|port|vessel) calls"),
    "flights": Words(words="(?:aircraft|air transport) movements"),
    "freight": Words(words=r"(?:air )?(?:freight|cargo)[^(]*\((?:tonnes|tons|kg)\)"),
    "hours": Words(words=r"(?<![\d+] )hours$"),
    "beds": Words(
        whole=_COUNT_OF.format("plazas|lits|letti|posti letto|senger|baddar|bedden"),
        words=r"beds|bed[ -]?(?:places|spaces|capacity)|\w*betten|schlafgelegenheiten|camas|slaapplaatsen",
    ),
    "rooms": Words(whole=_COUNT_OF.format("(?:bed)?rooms|zimmer|habitaciones|chambres|camere|quartos|rom")),
    "establishments": Words(
        whole="number of hotels|" + _COUNT_OF.format("estabelecimentos|etablissements|esercizi|bedrifter"),
        words="establishments|(?:beherbergungs)?betriebe|establecimientos",
    ),
    "employees": Words(words="employees|personal empleado|beschaftigte"),
    "population": Words(whole="population"),
}
# What follows these words says how a measure is broken down: "Guests in hotels with 10 beds".
BREAKDOWN = re.compile(r"(?i)(?:^|[ _])(?:in|at|by|with|en|nach|por)[ _].*")
_STOCKS = Words(words="employed|employment|jobs|staff|stock|inventory")


def standard_name(label: str) -> str | None:
    """Return the standard measure that a label such as "Visitor nights" speaks of, or None."""
    subject = BREAKDOWN.sub("", label)
    named = next((name for name, words in NAMED_BY.items() if words(subject)), None)
    return named or ("arrivals" if PEOPLE(subject) else None)


def measure_named(name: str, stated: Mapping[str, Measure]) -> Measure:
    """Return what a source has `stated` about a measure, or else what its name says."""
    if known := stated.get(name) or STANDARD_MEASURES.get(name):
        return known
    if RATE(name):
        return Measure("ratio", None)
    unknown = Measure("stock" if _STOCKS(name) else "flow", None)
    return STANDARD_MEASURES.get(standard_name(name) or "", unknown)


def find_measure(standard: str, names: Iterable[str], stated: Mapping[str, Measure]) -> str | None:
    """Return the one flow among `names` that is the `standard` measure, such as "nights" or "spending".

    A plain file keeps its own names, so its nights may be "visitor_nights". None unless there is just one.
    """
    flows = {name for name in names if measure_named(name, stated).kind == "flow"}
    found = {standard} & flows or {name for name in flows if standard_name(name) == standard}
    return found.pop() if len(found) == 1 else None


def measures_in(layout: Mapping[str, Any]) -> dict[str, Measure]:
    """Return the measures that a stored `Reading.layout` records."""
    return {
        name: Measure(**fields | {"parts": tuple(fields["parts"]) if fields["parts"] else None})
        for name, fields in layout.get("measures", {}).items()
    }
