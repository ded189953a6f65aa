"""The words for totals and rates, which both the readers and the hierarchy look for in labels."""

import re
import unicodedata
from functools import cached_property

# The languages that statistics are published in, whose names of months and countries are known.
LANGUAGES = (
    "es pt fr de de_AT it nl sv da nb fi is et lv lt pl cs sk sl hr sr_Latn bg ru uk ro hu el tr sq ca es_PE "
    "id ms fil sw th zh ar he ka"
)
RUN_TOGETHER = re.compile(r"(?:[A-Z][a-z]{2,}){2,}")


def _unaccented(text: str) -> str:
    plain = re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFKD", text))
    return unicodedata.normalize("NFC", plain)


def folded(text: str) -> str:
    """Return text without case, accents or full-width forms."""
    return text.lower() if text.isascii() else _unaccented(text).casefold().replace("ı", "i")


def spaced(label: str) -> str:
    """Return a database's heading with spaces between its words: `room_nights` and `RoomNights` alike."""
    if RUN_TOGETHER.fullmatch(label):
        return re.sub(r"(?<=[a-z])(?=[A-Z])", " ", label)
    return label.replace("_", " ")


class Words:
    """A test of whether a label holds certain words. Each argument is a regular expression in lower case.

    `whole` is the entire label, `words` stand anywhere in it, and `signs` even inside a word, as in scripts
    that are written without spaces. Labels are `spaced` and `folded` first.
    """

    def __init__(self, whole: str = "", words: str = "", signs: str = "") -> None:
        forms = ((whole, r"^\W*(?:{})\W*$"), (words, r"(?<![^\W\d_])(?:{})(?![^\W\d_])"), (signs, "{}"))
        self.expression = _unaccented("|".join(form.format(text) for text, form in forms if text))

    @cached_property
    def pattern(self) -> re.Pattern[str]:
        """The compiled expression. A run that reads a plain table needs few of them."""
        return re.compile(self.expression)

    def __call__(self, label: str) -> bool:
        return bool(self.pattern.search(folded(spaced(label))))

    def __or__(self, other: "Words") -> "Words":
        return Words(signs=f"{self.expression}|{other.expression}")

    def removed_from(self, label: str) -> str:
        """Return the folded label with a space in place of each of these words."""
        return self.pattern.sub(" ", folded(spaced(label)))


TOTAL = Words(
    whole="(?:the )?world|tot|sum|suma|ensemble",
    words=(
        "(?:sub-? ?)?tota+l(?:s|e|es|en|i|t)?|totaux|totais|summa|summe|overall|^all(?! ?-?inclusive)|^alle"
        "|^tod[oa]s|^tous|^tutti|insgesamt|gesamt(?:summe|ergebnis)?|zusammen|i alt|samtals|yhteensa|kaikki"
        "|kokku|kopa|is viso|ogo[lł]em|razem|celkem|spolu|osszesen|ukupno|skupaj|toplam|jumlah"
        "|tong (?:so|cong)|^tong$|всего|итого|общо|усього|укупно|συνολο|المجموع|ال[اإ]جمالي|סך הכל"
    ),
    signs=r"(?:[合総總总小累]?[計计]|[総總总][数數]|全体|全體|全部|(?:합|총|소|^)계|전체|총수|รวม(?:ทั้งหมด)?)(?!\w)",
)
# What is left over once the named markets are counted.
REST = Words(
    words="others?|rest|unknown|not (?:stated|specified)|otros|outros|autres|altri|sonstige|ubrige|andere",
    signs="その他|其他|기타",
)
# A figure set against another month or against its total. It holds nothing that the counts do not.
CHANGE_OR_SHARE = Words(
    words=(
        r"(?:growth|change)s?(?! markets?)|chg|yoy|y[-/]o?-?y|mom|m/m|pch|shares?|diff(?:erence)?|var"
        r"|varia(?:nce|tion|cion|cao|zione)|veranderung\w*|evolution|increase|decrease|indexe?s?|indices"
        r"|anteil|cuota|degisim|pertumbuhan|vs|rank"
    ),
    signs=r"\+/-|= ?100(?![\d,.])|∆|(?<![α-ω])δ(?![α-ω])"
    "|伸率|伸び|前年|増減|增長|增长|成長|同比|环比|構成比|증감|성장률",
)
PERCENT = Words(words="pct|pc|per ?cent(?:age)?s?|prozent|porcentaje", signs="%")
# One quantity over another.
AVERAGE = Words(
    words=(
        r"ratio|rates?|average|avg|mean|median|media|(?<!oriente )medio(?! oriente)"
        r"|moyen(?:ne)?(?!.orient)|durchschnitt\w*|gemiddeld\w*"
        r"|tasa|taxa|taux|occupancy|ocupacion|\w*auslastung|adr|revpar|alos|ppp[dt]|aufenthaltsdauer"
        r"|load factors?|price|(?:zimmer)?preis|prix|precio|prezzo|satisfaction|review (?:score|rating)"
        r"|ocupacao|bezettingsgraad|kapasitetsutnytting|doluluk|ortalama|prumern\w+|prosjec\w+|atlagos"
        r"|gj?enn?om?snitt\w*|средняя продолжительность|party size|temperature"
        r"|daily (?:spend(?:ing)?|expenditure)"
        r"|per [\d,. ]*(?:inhabitants?|residents?|population)"
        r"|(?:length|duration) of (?:stay|trip|visit)"
        r"|(?:per|por|par|pro) (?:day|night|room|bed|stay|trip|visit|capita|head|person\w*"
        r"|visitor|tourist|guest|arrival|passenger|booking|dia|jour|tag)"
    ),
    signs="比率|平均|稼働率|평균",
)
RATE = CHANGE_OR_SHARE | PERCENT | AVERAGE
