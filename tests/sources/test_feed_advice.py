"""Each way in which a download fails says what to change, and the change fetches the table."""

import json
import ssl
import time
from urllib.parse import unquote

import pytest
from support.file_servers import certificate
from support.processes import free_port
from support.scripted_server import reply, serving
from support.workspaces import query, step_through

from guestcast.errors import SourceError
from guestcast.sources import limits
from guestcast.sources.web import links

TABLE = "DATAFLOW,geo,TIME_PERIOD,OBS_VALUE\nESTAT:TOUR(1.0),PT,2024-01,700\n"
NEXT = {"Link": '</paged?page=2>; rel="next"'}
LINKS = '<!DOCTYPE html><a href="table.csv">Arrivals</a> <a href="rates.csv">Rates</a>'
REPLIES = {
    "/": reply(LINKS),
    "/everything": reply("<S:Fault><faultstring>EXTRACTION_TOO_BIG</faultstring></S:Fault>", 413),
    "/large.csv": reply(TABLE * 100),
    "/empty.csv": reply(""),
    "/table.csv?since=2099": reply("NoResultsFound", 404),
    "/mistyped.csv": reply(status=404),
    "/sign-in": reply(status=302, Location="/sign-in"),
    "/paged": reply('{"dimension": {}, "value": [1]}', **NEXT),
    "/paged?page=2": reply("{}"),
    "/ignores-pages": reply(TABLE, Link='</table.csv>; rel="next"'),
    "/circle": reply(TABLE, Link='</circle>; rel="next"'),
    "/resource/ab12-cd34.csv?$query=SELECT *": reply("geo\n" + "PT\n" * 1000),
}


def office(handler):
    """A statistics office that gives TABLE, but for the requests in REPLIES and those without its key."""
    path = unquote(handler.path)
    if path == "/private.csv" and handler.headers["X-Api-Key"] != "right-key":
        return reply(status=401)(handler)
    if path == "/slow.csv":
        time.sleep(0.2)
    return REPLIES.get(path, reply(TABLE))(handler)


@pytest.mark.parametrize(
    ("settings", "advice", "change"),
    [
        ({"url": "/everything"}, "Add filters to `url`", {"url": "/everything?geo=PT"}),
        ({"url": "/large.csv"}, "Ask for less of it", {"url": "/large.csv?geo=PT"}),
        ({"url": "/empty.csv"}, "Check the codes and months", {"url": "/table.csv"}),
        ({"url": "/table.csv?since=2099"}, "Check the codes and months", {"url": "/table.csv?since=2024"}),
        ({"url": "/data/t?geo=PT&geo=UK"}, "geo=UK.*take it out", {"url": "/data/t?geo=PT"}),
        ({"url": "/mistyped.csv"}, "404.*Check `url`", {"url": "/table.csv"}),
        ({"url": "/sign-in"}, "Check the address", {"url": "/table.csv"}),
        ({"url": "/paged"}, "Ask for CSV", {"url": "/paged?format=csv"}),
        ({"url": "/ignores-pages"}, "same page again.*Check `url`", {"url": "/table.csv"}),
        ({"url": "/circle"}, "circle. Check `url`", {"url": "/table.csv"}),
        (
            {"url": "/resource/ab12-cd34.csv?$query=SELECT *"},
            r"Write it as `\$select`",
            {"url": "/resource/ab12-cd34.csv?$select=*"},
        ),
        ({"url": "/private.csv"}, "Check the credentials", {"headers": {"X-Api-Key": "right-key"}}),
        (
            {"url": "/table.csv", "headers": {"X-Api-Key": "a\nb"}},
            "Check `url` and `headers`",
            {"headers": {}},
        ),
        ({"url": "/slow.csv", "deadline_seconds": 0.05}, "raise deadline_seconds", {"deadline_seconds": 60}),
        (
            {"url": "/", "link": "*.xlsx"},
            "offers table.csv, rates.csv. Correct `link`",
            {"link": "table.csv"},
        ),
        ({"url": "/table.csv", "link": "*.csv"}, "take `link` out", {"link": None}),
        ({"url": "/", "link": "*.csv"}, "Narrow `link`", {"link": "Arrivals"}),
        (
            {"url": "/api/v1/table.px", "preset": "pxweb", "body": "geo=PT"},
            "Copy the JSON",
            {"body": json.dumps({"query": [], "response": {"format": "px"}})},
        ),
    ],
)
def test_the_advised_change_of_settings_fetches_the_table(get, monkeypatch, settings, advice, change):
    monkeypatch.setattr(limits, "BYTES", limits.SizeLimit(5000, "bytes"))
    monkeypatch.setattr(links, "LARGEST_PAGE_BYTES", len(TABLE) - 1 if advice == "take `link` out" else 5000)

    def fetched(url, **others):
        return get(server.url + url, **others)

    with serving(office) as server:
        with pytest.raises(SourceError, match=advice):
            fetched(**settings)
        (file,) = fetched(**settings | change)
    assert file.path.read_text() == TABLE


def test_setting_the_variable_that_is_named_fetches_the_table(get, monkeypatch):
    settings = {"headers": {"X-Api-Key": "${OFFICE_KEY}"}}
    with serving(office) as server:
        with pytest.raises(SourceError, match=r"OFFICE_KEY is not set\. Set it"):
            get(server.url + "/private.csv", **settings)
        monkeypatch.setenv("OFFICE_KEY", "right-key")
        assert get(server.url + "/private.csv", **settings)[0].path.read_text() == TABLE


def test_naming_a_private_certificate_fetches_the_table(get, monkeypatch, tmp_path):
    public, private = certificate(tmp_path)
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(public, private)
    with serving(office, tls=tls) as server:
        with pytest.raises(SourceError, match="set REQUESTS_CA_BUNDLE"):
            get(server.url + "/table.csv")
        monkeypatch.setenv("REQUESTS_CA_BUNDLE", str(public))
        assert get(server.url + "/table.csv")[0].path.read_text() == TABLE


def test_the_corrected_proxy_fetches_the_table(get, monkeypatch):
    for name in ("no_proxy", "NO_PROXY", "http_proxy"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("HTTP_PROXY", f"http://127.0.0.1:{free_port()}")
    with serving(reply(status=404)) as unreachable, serving(reply(TABLE)) as proxy:
        with pytest.raises(SourceError, match="check HTTPS_PROXY and HTTP_PROXY"):
            get(unreachable.url + "/table.csv")
        monkeypatch.setenv("HTTP_PROXY", proxy.url)
        assert get(unreachable.url + "/table.csv")[0].path.read_text() == TABLE


def test_the_corrected_scheme_fetches_the_table(get):
    with serving(office) as server:
        with pytest.raises(SourceError, match="no secure connection could be made; check the address"):
            get(server.url.replace("http", "https") + "/table.csv", retries=0, timeout_seconds=5)
        assert get(server.url + "/table.csv")[0].path.read_text() == TABLE


def test_the_address_that_a_post_was_sent_on_to_fetches_the_table(get, monkeypatch):
    monkeypatch.setenv("OFFICE_KEY", "right-key")
    with serving(office) as new, serving(reply(status=307, Location=f"{new.url}/table.csv")) as old:
        with pytest.raises(SourceError, match=r"to another server\. Correct `url`"):
            get(old.url + "/table.csv", body="key=${OFFICE_KEY}")
        assert get(new.url + "/table.csv", body="key=${OFFICE_KEY}")[0].path.read_text() == TABLE


def test_the_next_run_fetches_what_a_service_failed_to_prepare(get):
    queued = reply("<ns:queued><ns:id>7f</ns:id></ns:queued>")
    with serving(queued, reply("<status>ERROR</status>"), reply(TABLE)) as server:
        with pytest.raises(SourceError, match="The next run will try again"):
            get(server.url + "/data/t")
        assert get(server.url + "/data/t")[0].path.read_text() == TABLE


def test_links_declared_as_parts_are_published_together(tmp_path):
    sizes = {"rates": 20, "table": 50}

    def market(handler):
        name = handler.path.strip("/").removesuffix(".csv")
        rows = "".join(f"{name},2024-0{month},{sizes.get(name)}\n" for month in (1, 2, 3))
        reply(f"series,month,value\n{rows}" if name else LINKS)(handler)

    with serving(market) as server:
        source = f'[sources.main]\nkind = "arrivals"\nmodel = "naive"\nurl = "{server.url}"\n'
        (tmp_path / "guestcast.toml").write_text(source + 'link = "*.csv"\n')
        with pytest.raises(SourceError, match="set partial_files = true"):
            step_through(tmp_path, "2024-04-20")
        (tmp_path / "guestcast.toml").write_text(source + 'link = "*.csv"\npartial_files = true\n')
        step_through(tmp_path, "2024-04-20")
    sums = "SELECT series, sum(value) FROM actuals WHERE series IN ('rates', 'table') GROUP BY 1 ORDER BY 1"
    assert query(tmp_path, sums) == [("rates", 60), ("table", 150)]
