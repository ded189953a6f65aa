"""One known panel in the layouts that statistical offices use.

Each gives its sheets and what they should yield.
"""

from datetime import date

import pandas as pd
from support.tables import MARKETS, MONTHS, NAMES, YEARS, count, panel

words = str.split

LAYOUTS = {}
SPANISH = words("Enero Febrero Marzo Abril Mayo Junio Julio Agosto Septiembre Octubre Noviembre Diciembre")
GERMAN = words("Jänner Februar März April Mai Juni Juli August September Oktober November Dezember")
CROATIAN = words(
    "siječanj veljača ožujak travanj svibanj lipanj srpanj kolovoz rujan listopad studeni prosinac"
)
ROMAN = words("I II III IV V VI VII VIII IX X XI XII")
NOTES = [[], ["Source: Department of Immigration, 14 February 2025"], ["1/ Includes transit passengers."]]
REGIONS = {"Americas": ["Brazil", "Canada"], "Elsewhere": ["India", "Kenya"]}


def layout(build):
    LAYOUTS[build.__name__] = build
    return build


def year_of(market, year):
    return [count(market, year, month) for month in range(1, 13)]


def history(market):
    return [count(market, *month) for month in MONTHS]


def everyone(year, month):
    return [count(market, year, month) for market in MARKETS]


def growth(market, year, month):
    return round(count(market, year, month) / 997 - 40, 1)


def iso(months=MONTHS):
    return [f"{year}-{month:02}" for year, month in months]


@layout
def long_with_row_numbers_codes_and_a_status():
    rows = [
        [
            year,
            NAMES[month - 1],
            700 + MARKETS.index(market),
            market,
            "final" if year < 2024 else "provisional",
            count(market, year, month),
        ]
        for year, month in MONTHS
        for market in MARKETS
    ]
    header = ["No.", "Year", "Month", "Country code", "Country", "Status", "Visitors"]
    return [header, *([number, *row] for number, row in enumerate(rows, 1))], panel()


@layout
def long_with_the_month_before_the_year_and_the_value_first():
    rows = [[count(market, y, m), m, y, market] for market in MARKETS for y, m in MONTHS]
    return [["Arrivals", "Month", "Year", "Market"], *rows], panel()


@layout
def long_with_a_region_that_changes():
    rows = [
        [market, "EU" if y < 2023 and market == "India" else "Rest", f"{y}M{m:02}", count(market, y, m)]
        for market in MARKETS
        for y, m in MONTHS
    ]
    return [["Herkunft", "Gruppe", "Zeit", "Anzahl"], *rows], panel()


@layout
def long_as_a_pivot_table_with_sparse_labels():
    rows = [
        [
            y if (m, market) == (1, "Brazil") else "",
            NAMES[m - 1] if market == "Brazil" else "",
            market,
            count(market, y, m),
        ]
        for y, m in MONTHS
        for market in MARKETS
    ]
    return [
        ["Year", "Month", "Market", "Sum of arrivals"],
        *rows,
        ["Grand Total", "", "", 6_000_000],
    ], panel()


@layout
def long_with_a_quarter_and_growth():
    rows = [
        [y, f"Q{(m + 2) // 3}", m, market, count(market, y, m), growth(market, y, m)]
        for y, m in MONTHS
        for market in MARKETS
    ]
    return [["Year", "Quarter", "Month", "Nationality", "Number", "YoY %"], *rows], panel()


@layout
def long_with_compact_months_and_no_known_heading():
    return [
        ["Kraj", "Okres", "Liczba"],
        *([market, y * 100 + m, count(market, y, m)] for market in MARKETS for y, m in MONTHS),
    ], panel()


@layout
def down_with_the_year_on_january_and_annual_totals():
    rows = [["Table 3.1 Tourist arrivals by country of residence"], ["Number"], ["Year", "Month", *MARKETS]]
    for year in YEARS:
        rows += [
            [year if month == 1 else "", NAMES[month - 1], *everyone(year, month)] for month in range(1, 13)
        ]
        rows.append(["", "Total", *(sum(year_of(market, year)) for market in MARKETS)])
    return rows + NOTES, panel()


@layout
def down_with_years_and_quarters_above_the_months():
    rows = [
        ["Period", *MARKETS],
        *([year, *(sum(year_of(market, year)) for market in MARKETS)] for year in YEARS),
    ]
    rows += [[f"2024 Q{quarter}", 101, 102, 103, 104] for quarter in range(1, 5)]
    return rows + [
        [f"{y} {NAMES[m - 1]}" if m == 1 else NAMES[m - 1], *everyone(y, m)] for y, m in MONTHS
    ], panel()


@layout
def down_under_year_headings():
    rows = [["Llegadas de turistas"], ["Mes", *MARKETS]]
    for year in YEARS:
        rows += [
            [f"{year} P/" if year == 2024 else year],
            *([SPANISH[m - 1], *everyone(year, m)] for m in range(1, 13)),
        ]
    return rows + NOTES, panel()


@layout
def down_under_annual_totals_newest_year_first():
    rows = [["", *MARKETS]]
    for year in reversed(YEARS):
        rows.append([year, *(sum(year_of(market, year)) for market in MARKETS)])
        rows += [[CROATIAN[m - 1], *everyone(year, m)] for m in range(12, 0, -1)]
    return rows, panel()


@layout
def down_with_growth_beside_each_market():
    rows = [
        ["Month", *(cell for market in MARKETS for cell in (market, ""))],
        ["", *["Number", "% change"] * 4],
    ]
    rows += [
        [date(y, m, 1), *(cell for market in MARKETS for cell in (count(market, y, m), growth(market, y, m)))]
        for y, m in MONTHS
    ]
    return rows, panel()


@layout
def down_with_a_block_for_each_year():
    rows = []
    for year in YEARS:
        rows += [
            [f"Visitors in {year}"],
            ["Month", *MARKETS],
            *([NAMES[m - 1], *everyone(year, m)] for m in range(1, 13)),
            [],
        ]
    return rows, panel()


@layout
def down_with_years_side_by_side():
    rows = [[cell for _ in YEARS for cell in ("Month", *MARKETS, "")]]
    return rows + [
        [cell for y in YEARS for cell in (f"{y}-{m:02}", *everyone(y, m), "")] for m in range(1, 13)
    ], panel()


@layout
def down_in_korean():
    rows = [["시점", *MARKETS], *([f"{y}년 {m}월", *everyone(y, m)] for y, m in MONTHS)]
    return rows, panel()


@layout
def down_in_japanese_eras():
    return [
        ["年", "月", *MARKETS],
        *([f"令和{y - 2018}年" if m == 1 else "", f"{m}月", *everyone(y, m)] for y, m in MONTHS),
    ], panel()


@layout
def months_down_and_years_across_for_one_series():
    rows = [["Tourist arrivals by month"], ["Month", *YEARS, "% change 2024/2023"]]
    rows += [
        [NAMES[m - 1], *(count("Kenya", y, m) for y in YEARS), growth("Kenya", 2024, m)] for m in range(1, 13)
    ]
    return [*rows, ["TOTAL", *(sum(year_of("Kenya", y)) for y in YEARS), 3.5], *NOTES], panel(
        ["Kenya"], name="Total"
    )


@layout
def months_down_and_markets_over_years():
    rows = [
        ["", *(cell for market in MARKETS for cell in (market, "", ""))],
        ["Monat", *[2022, 2023, "2024*"] * 4],
    ]
    return rows + [
        [GERMAN[m - 1], *(count(market, y, m) for market in MARKETS for y in YEARS)] for m in range(1, 13)
    ], panel()


@layout
def months_down_and_years_over_markets():
    rows = [["Month", *(cell for year in YEARS for cell in (year, "", "", ""))], ["", *MARKETS * 3]]
    return rows + [
        [NAMES[m - 1], *(cell for y in YEARS for cell in everyone(y, m))] for m in range(1, 13)
    ], panel()


@layout
def years_down_and_months_across_under_market_headings():
    rows = [["", *NAMES, "Total"]]
    for market in MARKETS:
        rows += [[market], *([year, *year_of(market, year), sum(year_of(market, year))] for year in YEARS)]
    return rows, panel()


@layout
def years_down_beside_sparse_markets_with_numbered_months():
    rows = [
        [market if year == 2022 else "", year, *year_of(market, year)] for market in MARKETS for year in YEARS
    ]
    return [["Country", "Year", *range(1, 13)], *rows], panel()


@layout
def a_block_for_each_market():
    rows = []
    for market in MARKETS:
        rows += [[market], ["Year", *NAMES], *([year, *year_of(market, year)] for year in YEARS), []]
    return rows, panel()


@layout
def fiscal_years_from_july():
    rows = [
        [market, f"{y}/{y - 1999}", *year_of(market, y)[6:], *year_of(market, y + 1)[:6]]
        for market in MARKETS
        for y in YEARS[:2]
    ]
    return [["Market", "Financial year", *NAMES[6:], *NAMES[:6]], *rows], panel(months=MONTHS[6:-6])


@layout
def across_under_merged_years_with_totals():
    rows = [
        ["ARRIVALS"],
        ["", "", "", "Unit: persons"],
        ["No", "Country", *(cell for year in YEARS for cell in [year] + [""] * 12)],
    ]
    rows.append(["", "", *[*NAMES, "Total"] * 3])
    rows += [
        [n, market, *(cell for y in YEARS for cell in (*year_of(market, y), sum(year_of(market, y))))]
        for n, market in enumerate(MARKETS, 1)
    ]
    return rows + NOTES, panel()


@layout
def across_with_every_kind_of_month_in_one_header():
    forms = [
        lambda y, m: date(y, m, 1),
        lambda y, m: f"{y}M{m:02}",
        lambda y, m: f"{y}-{m}",
        lambda y, m: f"{y}{NAMES[m - 1]}",
        lambda y, m: f"{y}年{m}月",
        lambda y, m: (date(y + m // 12, m % 12 + 1, 1) - date(1899, 12, 31)).days,
        lambda y, m: f"{NAMES[m - 1]}-{y - 2000} (p)",
    ]
    header = [forms[number % len(forms)](*month) for number, month in enumerate(MONTHS)]
    return [["Market", *header], *([market, *history(market)] for market in MARKETS)], panel()


@layout
def across_with_each_month_over_two_years_and_growth():
    rows = [
        ["Country", *(cell for name in NAMES for cell in (name, "", "")), "January - December", "", ""],
        ["", *[2023, 2024, "% Chg"] * 13],
    ]
    for market in MARKETS:
        cells = [
            cell
            for m in range(1, 13)
            for cell in (count(market, 2023, m), count(market, 2024, m), growth(market, 2024, m))
        ]
        rows.append([market, *cells, 500_000, 510_000, 2.0])
    return rows, panel(months=MONTHS[12:])


@layout
def across_with_a_growth_row_under_each_market():
    rows = [["Market", "", *iso()]]
    for market in MARKETS:
        rows += [
            [market, "Persons", *history(market)],
            ["", "Growth (%)", *(growth(market, *month) for month in MONTHS)],
        ]
    return rows, panel()


@layout
def across_with_a_section_of_shares_below():
    rows = [["", *iso()], ["Number"], *([market, *history(market)] for market in MARKETS), ["Share of total"]]
    return rows + [
        [market, *(round(value / 1911, 1) for value in history(market))] for market in MARKETS
    ], panel()


@layout
def across_with_an_annual_table_below():
    rows = [
        ["Market", *iso()],
        *([market, *history(market)] for market in MARKETS),
        [],
        ["Annual totals"],
        ["Market", *YEARS],
    ]
    return rows + [[market, *(sum(year_of(market, year)) for year in YEARS)] for market in MARKETS], panel()


@layout
def across_with_regions_and_names_on_both_sides():
    rows = [["Region", "Country", *iso(), "Pays"]]
    for region, markets in REGIONS.items():
        rows += [
            [region if market == markets[0] else "", market, *history(market), f"le {market}"]
            for market in markets
        ]
    return rows, panel()


@layout
def across_with_flags_beside_the_figures():
    rows = [["Dataset:", "Arrivals at tourist accommodation"], ["Last updated:", "12/03/2025 23:00"], []]
    rows += [["TIME", *(cell for month in iso() for cell in (month, ""))], ["GEO (Labels)"]]
    rows += [
        [market, *(cell for value in history(market) for cell in (value, "e" if value % 7 == 0 else ""))]
        for market in MARKETS
    ]
    return [
        *rows,
        [],
        ["Special value"],
        [":", "not available"],
        ["Available flags:"],
        ["e", "estimated"],
    ], panel()


@layout
def across_with_the_measure_in_each_heading():
    header = [f"Arrivals {NAMES[m - 1]} {y}" for y, m in MONTHS]
    return [
        ["Market", *header, "Arrivals YTD Dec 2024"],
        *([market, *history(market), 1] for market in MARKETS),
    ], panel()


@layout
def a_block_for_each_year_in_roman_months():
    rows = []
    for year in YEARS:
        rows += [
            [f"Dolasci turista, {year}."],
            ["Zemlja", *ROMAN, "I - XII"],
            *([market, *year_of(market, year), 99] for market in MARKETS),
            [],
        ]
    return rows, panel()


@layout
def a_monthly_bulletin():
    rows = [
        ["Table 1: Visitor arrivals, March 2024"],
        ["Rank", "Market", "Mar 2024", "Mar 2023", "Change (%)", "Jan-Mar 2024", "Share"],
    ]
    rows += [
        [n, market, count(market, 2024, 3), count(market, 2023, 3), 4.5, 200_000, 25.0]
        for n, market in enumerate(MARKETS, 1)
    ]
    return rows + NOTES, panel(months=[(2023, 3), (2024, 3)])


@layout
def numbered_markets_between_a_release_date_and_a_telephone_number():
    rows = [[f"{number}. {market}", *year_of(market, 2024)] for number, market in enumerate(MARKETS, 1)]
    title = ["Arrivals by source market, 2024 (as of 15 March 2025)"]
    return [title, ["Source", *NAMES], *rows, [], ["Telephone", 5551234]], panel(months=MONTHS[24:])


@layout
def long_in_no_order():
    rows = [[y, m, market, count(market, y, m)] for y, m in MONTHS for market in MARKETS]
    return [["Year", "Month", "Country", "Pax"], *sorted(rows, key=lambda row: row[3])], panel()


@layout
def down_with_centred_years_under_column_numbers():
    rows = [[y if m == 6 else "", NAMES[m - 1], *everyone(y, m)] for y, m in MONTHS]
    return [["Year", "Month", *MARKETS], [f"({number})" for number in range(1, 7)], *rows], panel()


@layout
def across_with_annual_figures_that_look_like_years():
    rows = [[market, 1000 + n, 2000 + n, *year_of(market, 2024)] for n, market in enumerate(MARKETS)]
    return [["Market", *YEARS], ["", "", "", *NAMES], *rows], panel(months=MONTHS[24:])


@layout
def across_with_rates_under_an_unknown_word():
    rows = [["Land", *(cell for month in iso() for cell in (month, ""))], ["", *["Antall", "Endr."] * 36]]
    for market in MARKETS:
        rows.append(
            [market, *(cell for one in MONTHS for cell in (count(market, *one), growth(market, *one)))]
        )
    return rows, panel()


@layout
def across_under_initials():
    header = [["", *(cell for year in YEARS for cell in (year, *[""] * 11))], ["Market", *"JFMAMJJASOND" * 3]]
    return [*header, *([market, *history(market)] for market in MARKETS)], panel()


@layout
def down_by_spanish_initials_in_years_that_stop_in_june():
    months = [month for month in MONTHS if month[1] <= 6]
    rows = [[year, "EFMAMJ"[month - 1], *everyone(year, month)] for year, month in months]
    return [["Año", "Mes", *MARKETS], *rows], panel(months=months)


@layout
def down_with_positive_rates_under_unknown_words():
    rows = [
        [text, *everyone(*month), round(2 + month[1] / 11, 2), round(everyone(*month)[0] / 1e5, 3)]
        for text, month in zip(iso(), MONTHS, strict=True)
    ]
    return [["Month", *MARKETS, "Viipymä", "Osuus"], *rows], panel()


@layout
def across_with_an_index_under_each_market():
    index = ["indeks", *(round(90 + number / 7, 1) for number in range(len(MONTHS)))]
    rows = [row for market in MARKETS for row in ([market, *history(market)], index)]
    return [["Market", *iso()], *rows], panel()


@layout
def years_across_with_half_years_a_budget_and_a_target():
    rows = [[NAMES[m - 1], *(count("Kenya", year, m) for year in YEARS), 9000, 9500] for m in range(1, 13)]
    half = ["1st half", *[250_000] * 5]
    header = ["Month", *YEARS, "2024 Budget", "2025 target"]
    return [header, *rows[:6], half, *rows[6:]], panel(["Kenya"], name="Total")


@layout
def years_down_with_the_rest_of_the_year_to_be_confirmed():
    rows = [[year, *year_of("Kenya", year)] for year in YEARS]
    return [["Year", *NAMES], *rows[:2], [*rows[2][:4], *["tbc"] * 9]], panel(["Kenya"], MONTHS[:27], "Total")


@layout
def long_with_ditto_marks_and_local_midnights_in_utc():
    midnights = pd.date_range("2022-01", periods=len(MONTHS), freq="MS", tz="Europe/Berlin").tz_convert("UTC")
    rows = [
        ['"' if number else market, f"{moment:%Y-%m-%dT%H:%M:%SZ}", history(market)[number]]
        for market in MARKETS
        for number, moment in enumerate(midnights)
    ]
    return [["Market", "Date", "Visitors"], *rows], panel()


@layout
def months_down_and_years_over_markets_with_remarks():
    header = [
        ["Month", *(cell for year in YEARS for cell in (year, "", "", ""))],
        ["", *MARKETS * 3, "Remarks"],
    ]
    rows = [
        [NAMES[m - 1], *(n for year in YEARS for n in everyone(year, m)), "checked"] for m in range(1, 13)
    ]
    return [*header, *rows], panel()


@layout
def down_by_length_of_stay():
    classes = dict(zip(MARKETS, ["Day visitors", "1-3 nights", "4-7 nights", "8+ nights"], strict=True))
    rows = [[text, *everyone(*month)] for text, month in zip(iso(), MONTHS, strict=True)]
    expected = {(classes[market], month): value for (market, month), value in panel().items()}
    return [["Month", *classes.values()], *rows], expected


@layout
def long_with_whole_shares_under_an_unknown_word():
    rows = [
        [market, text, count(market, *month), round(100 * count(market, *month) / sum(everyone(*month)))]
        for market in MARKETS
        for text, month in zip(iso(), MONTHS, strict=True)
    ]
    return [["Market", "Month", "Arrivals", "Osuus"], *rows], panel()


@layout
def only_the_newest_month():
    return [["Market", "2024-12"], *([market, count(market, 2024, 12)] for market in MARKETS)], panel(
        months=MONTHS[-1:]
    )


@layout
def a_sheet_for_each_year_ranked_anew():
    def sheet(year):
        ranked = sorted(MARKETS, key=lambda market: -sum(year_of(market, year)))
        rows = [
            [rank, market + "*" * (year == 2024), *year_of(market, year)]
            for rank, market in enumerate(ranked, 1)
        ]
        return [
            ["Foreign arrivals by nationality"],
            ["Rank", "Nationality", *(name.upper() for name in NAMES)],
            *rows,
        ]

    return {"Contents": [["Sheet", "Year"], ["A", 2022]]} | {
        f"Year {year}": sheet(year) for year in YEARS
    }, panel()


@layout
def a_sheet_for_each_market():
    return {
        market: [
            ["Month", *YEARS],
            *([NAMES[m - 1], *(count(market, y, m) for y in YEARS)] for m in range(1, 13)),
        ]
        for market in MARKETS
    }, panel()


@layout
def a_sheet_for_each_month():
    def sheet(y, m):
        return [
            ["Country", "Visitors", "Share (%)"],
            *([market, count(market, y, m), 25.0] for market in MARKETS),
        ]

    return {f"{NAMES[m - 1]} {y}": sheet(y, m) for y, m in MONTHS[-5:]}, panel(months=MONTHS[-5:])


@layout
def sheets_of_growth_and_running_totals_beside_the_counts():
    def sheet(title, figure):
        return [
            [title],
            ["", *iso()],
            *([market, *(figure(market, *month) for month in MONTHS)] for market in MARKETS),
        ]

    return {
        "T1": sheet("Table 1. Arrivals", count),
        "T2": sheet("Table 2. Annual change", growth),
        "T3": sheet("Table 3", growth),
        "T4": sheet("Table 4. Year to date", lambda market, y, m: sum(year_of(market, y)[:m])),
        "T5": sheet("Table 5. Seasonally adjusted", lambda market, y, m: 40_000 + m),
        "Market share": sheet("Table 6", lambda market, y, m: 25),
    }, panel()


@layout
def a_sheet_for_each_buddhist_year():
    names = words("ม.ค. ก.พ. มี.ค. เม.ย. พ.ค. มิ.ย. ก.ค. ส.ค. ก.ย. ต.ค. พ.ย. ธ.ค.")
    return {
        str(y + 543): [["สัญชาติ", *names, "รวม"], *([market, *year_of(market, y), 9] for market in MARKETS)]
        for y in YEARS
    }, panel()


@layout
def a_current_year_with_empty_sums_for_the_months_to_come():
    rows = [[market, *year_of(market, 2024)[:2], *[""] * 10] for market in MARKETS]
    totals = [sum(everyone(2024, 1)), sum(everyone(2024, 2))]
    expected = panel(months=MONTHS[24:26]) | {
        ("Total", "2024-01"): totals[0],
        ("Total", "2024-02"): totals[1],
    }
    return [[2024, *NAMES], *rows, ["Total", *totals, *[0] * 10]], expected
