import json
from urllib.parse import parse_qsl, urlsplit

import pytest
from support.scripted_server import reply, serving

from guestcast.errors import SourceError
from guestcast.sources import limits

HEADING = "series,month,value\n"
TABLE = HEADING + "Japan,2024-01,120\n"
ROWS = [{"series": f"S{number}", "month": "2024-01", "value": str(number)} for number in range(2500)]


def page(*links):
    anchors = "".join(f'<li><a href="{href}">{text}</a>' for href, text in links)
    return reply(f"<!DOCTYPE html><ul>{anchors}</ul>")


def as_csv(rows):
    return HEADING + "".join(",".join(row.values()) + "\n" for row in rows)


def socrata(write, most=1000):
    """With no order that breaks ties, each request sees the rows in another."""

    def send(handler):
        query = dict(parse_qsl(urlsplit(handler.path).query))
        rows = ROWS if query.get("$order", "").endswith(":id") else ROWS[::-1]
        start = int(query.get("$offset", 0))
        reply(write(rows[start : start + min(int(query.get("$limit", 1000)), most)]), ETag='"1"')(handler)

    return send


@pytest.mark.parametrize(
    ("pattern", "links", "chosen"),
    [
        (
            "*arrivals_*.xlsx",
            [("a.pdf", "Notes"), ("f/Arrivals_7.XLSX?x=1&amp;y=2", "")],
            "/s/f/Arrivals_7.XLSX?x=1&y=2",
        ),
        (
            "monthly arrivals*",
            [("/get?id=1", "Nights"), ("/get?id=2", "<b>Monthly</b>\n arrivals")],
            "/get?id=2",
        ),
        ("*.csv", [("a.csv", "<img>"), ("a.csv#top", "Table"), ("file:///a.csv", "")], "/s/a.csv"),
        (
            "*.csv",
            [("a_dec_2023.csv", ""), ("a_feb_2024.csv", ""), ("a_jan_2024.csv", "")],
            "/s/a_feb_2024.csv",
        ),
        ("*.csv", [("/2024/09/a.csv", ""), ("/2024/10/a.csv", "")], "/2024/10/a.csv"),
        ("*.csv", [("k1.csv", "2024年10月"), ("k2.csv", "2024年9月")], "/s/k1.csv"),
        ("Table*", [("/g?i=8", "Table, March 2024"), ("/g?i=9", "Table, February 2024")], "/g?i=8"),
    ],
)
def test_the_newest_matching_link_is_fetched(get, pattern, links, chosen):
    with serving(page(*links), reply(TABLE)) as server:
        (file,) = get(server.url + "/s/index.html", link=pattern)
    assert (server.requests[1][0], file.path.read_text()) == (chosen, TABLE)


def test_a_page_is_read_in_its_own_encoding(get):
    html = '<meta charset="shift_jis"><a href="a.csv">訪日外客数</a>'.encode("cp932")
    with serving(reply(html, Content_Type="text/html"), reply(TABLE)) as server:
        assert get(server.url, link="訪日*")[0].path.name == "a.csv"


@pytest.mark.parametrize(
    ("links", "cause"),
    [
        (
            [("nights.xlsx?sig=abc", "Nights")],
            r'no link on the page matches "\*\.csv"\. It offers nights\.xlsx\.',
        ),
        ([("a.csv", ""), ("b.csv", "")], "which is the newest: a.csv, b.csv"),
        ([("latest.csv", ""), ("a_2019.csv", "")], "which is the newest"),
    ],
)
def test_no_link_is_guessed(get, links, cause):
    with serving(page(*links)) as server, pytest.raises(SourceError, match=cause):
        get(server.url, link="*.csv")


def test_with_partial_files_every_link_is_fetched_and_then_only_if_it_changed(get):
    links = page(("a.csv", ""), ("b.csv", ""))
    script = links, reply(TABLE, ETag="a"), reply(TABLE, ETag="b"), links, reply(status=304), reply(TABLE)
    with serving(*script) as server:
        first = get(server.url, link="*.csv", partial_files=True)
        second = get(server.url, first[0].validators, link="*.csv", partial_files=True)
    assert [file.name.removeprefix(server.url) for file in first + second] == ["#a.csv", "#b.csv", "#b.csv"]
    assert [asked["If-None-Match"] for _, asked in server.requests[3:]] == [None, "a", "b"]


def test_a_link_to_another_server_gets_no_credentials(get):
    with serving(reply(TABLE)) as other, serving(page((other.url + "/a.csv?sig=signed", ""))) as own:
        (file,) = get(own.url.replace("//", "//me:pw@"), link="*.csv", headers={"X-Api-Key": "k3y"})
    assert (other.requests[0][1]["X-Api-Key"], other.requests[0][1]["Authorization"]) == (None, None)
    assert "signed" not in repr(file)


def test_pages_are_joined_by_their_link_headers_and_keep_the_key(get):
    script = [
        reply(as_csv(ROWS[:2]).rstrip(), Link='</a.csv?page=2>; rel="next"', ETag='"1"'),
        reply(status=502),
        reply(as_csv(ROWS[2:4]), Link='<?page=1>; rel="prev", <?page=3>; rel="next"'),
        reply(as_csv(ROWS[4:5]).removeprefix(HEADING)),
    ]
    with serving(*script) as server:
        (file,) = get(server.url + "/a.csv?key=k3y")
    assert (file.path.name, file.path.read_text(), file.validators) == ("a.csv", as_csv(ROWS[:5]), {})
    assert server.requests[-1][0] == "/a.csv?page=3&key=k3y"


@pytest.mark.parametrize(
    "pages",
    [
        [{"value": ROWS[:2], "@odata.nextLink": "?skip=2"}, {"value": ROWS[2:3]}],
        [{"results": ROWS[:2], "next": "/?p=2"}, {"results": ROWS[2:3], "next": None}],
        [
            {"result": {"fields": [{}] * 4, "records": rows, "_links": {"next": f"/?offset={number}"}}}
            for number, rows in enumerate([ROWS[:2], ROWS[2:3], []])
        ],
    ],
)
def test_pages_that_json_links_are_joined(get, pages):
    with serving(*(reply(json.dumps(each)) for each in pages)) as server:
        assert json.loads(get(server.url)[0].path.read_text()) == ROWS[:3]


@pytest.mark.parametrize("query", ["", "?$limit=5000", "?$limit=100&$order=month"])
@pytest.mark.parametrize(("suffix", "write"), [("csv", as_csv), ("json", json.dumps)])
def test_socrata_is_read_to_its_last_row(get, query, suffix, write):
    with serving(socrata(write)) as server:
        (file,) = get(f"{server.url}/resource/ab12-cd34.{suffix}{query}")
    assert file.path.read_text().replace(" ", "") == write(ROWS).replace(" ", "")
    assert file.validators == {}


def test_a_short_socrata_table_costs_one_request(get):
    with serving(reply(as_csv(ROWS[:999]))) as server:
        get(server.url + "/resource/ab12-cd34.csv")
    assert len(server.requests) == 1


NEXT = {"Link": '</?page=2>; rel="next"'}


@pytest.mark.parametrize(
    ("script", "cause"),
    [
        ([reply(TABLE, **NEXT), reply(status=404)], "HTTP 404"),
        ([reply(TABLE, **NEXT), reply(TABLE + "x", **NEXT)], "circle"),
        ([reply(TABLE, **NEXT), reply(TABLE)], "same page again"),
        ([reply(TABLE, **NEXT), reply("month,series,value\n2024-01,Korea,3\n")], "different columns"),
        ([reply(TABLE, **NEXT), reply("<!DOCTYPE html><h1>Sign in</h1>")], "cannot be joined"),
        ([reply('[{"a": 1}]', **NEXT), reply('[{"a": ')], "not whole JSON"),
        ([reply('{"dimension": {}, "value": [1]}', **NEXT), reply("{}")], "cannot be joined"),
    ],
)
def test_part_of_a_table_is_never_passed_on(get, script, cause):
    with serving(*script) as server, pytest.raises(SourceError, match=cause):
        get(server.url)


def test_the_size_limit_holds_for_all_pages_together(get, monkeypatch):
    def endless(handler):
        number = len(handler.server.requests)
        reply(as_csv([ROWS[number]]), Link=f'</?page={number}>; rel="next"')(handler)

    monkeypatch.setattr(limits, "BYTES", limits.SizeLimit(200, "bytes"))
    with serving(endless) as server, pytest.raises(SourceError, match="limit of 200 bytes"):
        get(server.url)
