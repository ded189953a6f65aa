"""What publishers call things, matched against labels in lower case and without accents."""

import re
from functools import reduce
from operator import or_

from guestcast import vocabulary
from guestcast.measures import NAMED_BY, PEOPLE
from guestcast.sources.arrivals.layout import FINAL, PROVISIONAL, REVISED
from guestcast.sources.cells.headers import name_key
from guestcast.vocabulary import Words, folded

MONTH = Words(
    words=(
        "months?|mes|mese|mois|monat|maand|manad|maned|kuukausi|miesiac|mesic|mjesec|luna|honap|ay|aylar"
        "|bulan|thang|месяц|yearmonth|yyyymm"
    ),
    signs="月|월|เดือน",
)
TIME = Words(
    words="periods?|date|time|ds|fecha|periodo|periode|datum|data|zeit|zeitraum|tid", signs="期間|時間"
)
YEAR = Words(
    words="years?|yr|fy|ano|anos|anno|annee|jahr|jaar|ar|vuosi|rok|godina|ev|yil|yillar|tahun|nam|год",
    signs="年|년|연도|ปี",
)
SHORTER_PERIOD = Words(whole="(?:week|wk|kw|semana|semaine|woche|day|hour)s?(?: (?:no|nr|number))?")
END = Words(words="end(?:ing)?|to|until")
FISCAL = Words(words="fy|fiscal|financial|geschaftsjahr|exercice", signs="年度")
# A line below a table that gives the unit of all its figures.
UNIT_NOTE = Words(
    whole=(
        r"(?:notes?\W+)?(?:(?:units?|einheit|unidad|unite)\W.{1,30}"
        r"|(?:(?:all )?(?:figures|values|data|numbers|amounts) (?:are )?(?:\w+ )?)?"
        r"in (?:thousands|millions).{0,20})"
    )
)
# Dates about the table, not in it.
ABOUT_THE_FILE = Words(
    words=(
        r"series (?:start|end)|(?:last )?updated?|released?|published|publication|extracted|downloaded"
        r"|exported|generated|retrieved|accessed"
        r"|printed|created|as (?:at|of)|edition|copyright|next release|actualizado|mise a jour"
    ),
    signs="(?:source|fuente|fonte|quelle|stand)s? ?:|©|出典|公表|更新",
)
FRONT_MATTER = Words(
    whole=(
        "index|(?:table of )?contents?|cover|notes?|metadata|about|read ?me|enquiries|summary of tables"
        "|indice|inhalt"
    )
)

NO_NAME = Words(
    whole=(
        r"(?:[pret]|rev|new|old|copy|latest|year|data|sheet|tab\w*|hoja|feuil|foglio"
        r"|planilha)?[ .\d]*"
    )
)

VALUE = Words(whole="(?:obs )?values?|y|valor|valeur|valore|wert|waarde|値")
FLAG = Words(whole="(?:obs |conf )?flags?|(?:obs|conf) status|symbol|marker")
# These head flags if their cells are stages of release, and labels otherwise.
PERHAPS_FLAG = Words(whole="status|release|vintage|version")
# Columns and header rows that describe a figure, and never tell two series apart.
REMARK = Words(
    whole=(
        r"(?:foot)?notes?|remarks?|comments?|dguid|vector|coordinate|uom id|scalar id|terminated"
        r"|(?:series|obs) key"
        r"|decimals|data type|collection month|series (?:start|end)|no\. obs|(?:last )?updated?"
        r"|released?(?: date)?|vintage|備考|注"
    )
)
ROW_NUMBER = Words(
    whole=(
        r"no|nr|n|n°|nº|num|s/?no?|sl\.? no|sr\.? no|serial|row|index|rank(?:ing)?|stt|unnamed: 0|順位"
        r"|序号|序號"
    ),
    signs="^#$",
)
CODE = Words(words="id|idbank|cdid|codes?|cod|codigo|codice|iso|iso[23]|key|nuts", signs="コード|代码|代碼")
SERIES = Words(
    words=(
        "series|country|countries|markets?|nationality|residence|origin|geo|ref area|name|destination|pais"
        "|pays|paese|land|mercado|unique id|item id|hotel|property"
    ),
    signs="国|國|居住地",
)
# Headings over names, in which a word such as `nights` or `rolling` is only a part of a name.
BUSINESS = Words(words="hotels?|property|resorts?|establishments?|attractions?|museums?|venues?")
NAMING = (
    SERIES
    | BUSINESS
    | Words(words="towns?|city|regions?|islands?|(?:air)?ports?|provinces?|state")
    | Words(words="segments?|types?|category|class|purpose|accommodation")
)
INDICATOR = Words(
    words=r"indi[ck]a[td]\w+|indic|metrics?|contents ?(?:code)?",
    whole="statistics?|statistikkvariabel|tabellinnehall|tiedot|kennzahl|onderwerp",
)
UNIT_HEADING = Words(words="units?|uom|unidad(?:es)?|einheit|unite|scalar factor|currency")
IDENTIFIER = Words(
    whole="series|id|(?:unique|item|series) id",
    words="codes?|cod|codigo|codice|iso[23]?|unit mult",
    signs="コード|代码|代碼",
)
NO_COUNT = TIME | IDENTIFIER | ROW_NUMBER
PART_OF_DATE = Words(whole="quarter|qtr|trimestre|quartal|days?|month(?: (?:no|num|number))?|mes|mois|monat")
UNIT = Words(words="units?|uom|s adj|adjustment|series type|indic(?:ator)?|measure")
RANGE = Words(words=r"q[1-4]|quarter|to", signs=r"\w ?[-–~] ?\w")

# In a field of months, and of labels that may be years, the year is a total too.
TOTAL = vocabulary.TOTAL | Words(words=r"sum|annual|anual|year|jahr(?:es\w+)?|ano|tahunan|all", signs="全年")
CUMULATIVE = Words(
    words=(
        r"ytd|year[ -]to[ -]date|cum|cumul\w*|accumul\w*|acumul\w*|kumul\w*|running total"
        r"|since (?:january|the start of the year)(?! \d)|seit jahresbeginn"
    ),
    signs="累計|累计|누계",
)
ROLLING = Words(
    words=(
        r"years? (?:end(?:ed|ing)|to (?!date)\w+)|ye|(?:12|twelve)[ -]months? (?:to|end\w*|total|sum)|rolling"
        r"|moving|mat"
    )
)
ADJUSTED = Words(
    whole="sa|sca|tc|trend",
    words=r"(?<!not )(?<!non-)seasonally adjusted|desestacionalizad\w+|saisonbereinigt\w*",
)
NOT_ACTUAL = Words(
    words=(
        r"forecasts?|projections?|projected|targets?(?! markets?)|(?:previous|last|prior) (?:year|month)"
        r"|same month|vor(?:jahr|monat)\w*"
        r"|ano anterior|year (?:ago|earlier|before)|annee precedente|anno precedente|vorig jaar"
    )
)
FORECAST = Words(
    words=r"forecast(?:s|ed)?|fcs?t|proj(?:ect(?:ed|ions?))?|prognose|prevision(?:es|s)?|previsao|previsione",
    signs="予測|预测",
)
# As the subject of a title, these rule out a whole table. `Rolling 12 months` may only be its window.
ROLLING_TOTAL = Words(
    words=r"(?:twelve[ -]month )?(?:rolling|moving) (?:(?:12|twelve)[ -]months? |annual )?(?:totals?|sums?)"
)
EXPECTED = FORECAST | Words(words=r"targets?(?! markets?)|goals?|budget(?= \d{4})|budgeted")
PART_OF_MONTH = Words(
    words=(
        r"mtd|(?<!year[ -])(?<!season[ -])(?<!quarter[ -])to[ -]date|so far(?! this year)"
        r"|in progress|part(?:ial|[ -]month)|incomplete|unfinished"
        r"|first (?:\d* ?days|half|week)|parcial|parziale|partiel(?:le)?|incompleto|unvollstandig"
    ),
    signs="途中",
)
# Numbers that help to judge the figures, and count no visitors.
AUXILIARY = Words(
    words=(
        r"(?:lower|upper)(?: \d\d ?%)? (?:bounds?|limits?|c[il]|confidence)|confidence (?:interval|limit)s?"
        r"|standard errors?|std\.? err(?:or)?|margins? of error|sample sizes?"
        r"|unweighted (?:base|count|sample)|days in (?:the )?month|calendar days"
    )
)
ACTUAL = Words(whole=r"(?:19|20)\d\d|arrivals|visitors|ty|cy|this year", words="actuals?")
PLAN = Words(words="budget(?:ed)?|plan(?:ned)?|goal|ly|py|stly")
BOUND, CENTRAL = Words(whole="low(?:er)?|high|upper"), Words(whole="(?:central |point )?estimate|central")
WHOLE_MONTH = Words(whole="actuals?|complete|closed|full month|final|provisional")
PART_OF_YEAR = Words(words=r"half|h[12]|semest\w+|halbjahr|\w*season|winter|spring|summer|autumn|fall")

STAGES = {
    PROVISIONAL: (
        r"provisional(?:es)?|prov\.?|prelim(?:inary|inar|\.)?|(?:\w+ )?estimated?|flash|provisoires?"
        r"|first release|provisori(?:sch|os?)|provvisori[oa]?|vorlaufige?|voorlopig|速報値?|暫定値?|推計値?"
    ),
    REVISED: r"revised|(?:second|third) release|revisad[oa]s?|revidiert",
    FINAL: r"final|latest|definiti(?:ve|fs?|v[oa]s?|v|ef)|endgultige?|actuals?|確定値?",
}
ANY_STATUS = Words(words="|".join([*STAGES.values(), "normal|confidential|suppressed|break"]))

ANY_MEASURE = reduce(or_, NAMED_BY.values(), PEOPLE)
ANY_FIGURE = ANY_MEASURE | vocabulary.RATE | CUMULATIVE | ROLLING | ADJUSTED | NOT_ACTUAL | AUXILIARY
ANY_AVERAGE = Words(words="average|avg|mean|monthly|annual|rates?|ratios?")
# These speak of rates or running totals, but also stand in names: Media Luna, Rolling Hills, Corporate rate.
ALSO_IN_NAMES = Words(
    words=(
        "medi[ao]|rates?|mat|mom|var|mean|evolution|cum|ye|rank|tasa|price|prix"
        r"|(?<!month )(?<!months )(?:rolling|moving)(?! (?:total|sum|average|annual|year|twelve|\d))"
    )
)
NUMBER_OF = Words(
    words="number|numero|nombre|anzahl|aantal|antall?|pocet|liczba|broj|szama|sayisi|число|количество"
)
# These could stand in the title of any table, and name no market.
GENERIC = NUMBER_OF | Words(
    words=(
        "of|the|and|for|on|to|in|at|a|de|del|la|los|las|des|der|von|di|d|table|unit"
        "|monthly|months?|daily|days?|years?|annual|same|last|previous|prior|period|hotels?|accommodation|rooms?"
        "|beds?|tourism|tourist|visitor|guest|international|inbound|foreign|markets?|net|gross|stays?|estancia"
        "|duracion|viajes?|length|price|spent|sold|occupied|available|open|estimated|estimad[oa]s|abiertos"
        "|disponibles|offerte?s|angebotene|geoffnete|grado"
    )
)


def is_series_column(title: str) -> bool:
    """Whether a heading is the plain file's, under which every label is a series' name as it stands."""
    return name_key(title) in ("series", "uniqueid")


def before_release_date(title: str) -> str:
    """Return a title without the date of its release: `Arrivals 2024 (as of March 2025)` is about 2024."""
    plain = folded(title).replace("_", " ")
    match = ABOUT_THE_FILE.pattern.search(plain)
    return plain[: match.start()].strip(" (,") if match else title


def is_remark(text: str) -> bool:
    """Whether a text is a note about a table: `Unit: persons`, `Source: ...`, `* provisional`."""
    return bool(re.search(r"[:：]|^[*＊※注]", text)) or ABOUT_THE_FILE(text)
