import gzip
import json
import time
from types import SimpleNamespace

import pytest
from support.scripted_server import reply, serving
from support.tables import figures, read, save

from guestcast.errors import RefusedFileError, SourceError
from guestcast.settings.source import Source
from guestcast.sources.web import transfer
from guestcast.sources.web.address import address_of

LATER = (
    '{"warning": {"status": 413, "label": "ASYNCHRONOUS_RESPONSE. Your request will be treated '
    'asynchronously."}}'
)
TOO_BIG = (
    "<S:Fault><faultcode>413</faultcode><faultstring>EXTRACTION_TOO_BIG: 9000000 rows</faultstring></S:Fault>"
)
ABS = """STRUCTURE,STRUCTURE_ID,STRUCTURE_NAME,ACTION,COUNTRY_RESID,Country,TSEST,Adjustment Type,\
FREQ,Frequency,\
TIME_PERIOD,Time Period,OBS_VALUE,Observation Value,UNIT_MULT,Multiplier,OBS_STATUS,Observation Status
DATAFLOW,ABS:OAD(1.0),In,I,1201,New Zealand,10,Original,M,Monthly,2024-01,,81.5,,3,Thousands,,
DATAFLOW,ABS:OAD(1.0),In,I,1201,New Zealand,10,Original,M,Monthly,2024-02,,77,,3,Thousands,p,provisional
DATAFLOW,ABS:OAD(1.0),In,I,1201,New Zealand,20,Seasonally Adjusted,M,Monthly,2024-02,,90,,3,Thousands,,
DATAFLOW,ABS:OAD(1.0),In,I,TOT,Total,10,Original,M,Monthly,2024-01,,600,,3,Thousands,,
DATAFLOW,ABS:OAD(1.0),In,I,TOT,Total,10,Original,M,Monthly,2024-02,,850,,3,Thousands,,
"""
EUROSTAT_CSV = """DATAFLOW,LAST UPDATE,freq,unit,geo,TIME_PERIOD,OBS_VALUE,OBS_FLAG,CONF_STATUS
ESTAT:TOUR(1.0),22/05/24 11:00:00,M,NR,PT,2024-01,700,e,
ESTAT:TOUR(1.0),22/05/24 11:00:00,M,NR,PT,2024-02,,,C
ESTAT:TOUR(1.0),22/05/24 11:00:00,M,PCH_SM,PT,2024-01,4.2,,
"""


def dataset(**changes):
    def dimension(*codes):
        return {"category": {"index": {code: place for place, code in reversed(list(enumerate(codes)))}}}

    whole = {
        "version": "2.0",
        "class": "dataset",
        "id": ["unit", "geo", "time"],
        "size": [1, 2, 3],
        "dimension": {
            "unit": {"category": {"label": {"NR": "Number"}}},
            "geo": dimension("ES", "PT"),
            "time": dimension("2024-01", "2024-02", "2024-03"),
        },
        "value": {"0": 10, "1": 11, "2": 1.234, "3": 20, "5": 22},
        "status": {"1": "p", "4": "c"},
    }
    return json.dumps(whole | changes)


def version_1():
    whole = json.loads(dataset())
    dimensions = whole["dimension"] | {"id": whole["id"], "size": whole["size"]}
    return json.dumps({"dataset": {"dimension": dimensions, "value": whole["value"]}})


def queued(status, key="98de05ea-540a"):
    return reply(
        f"<env:Envelope><env:Body><ns0:syncResponse><queued><id>{key}</id><status>{status}</status>"
        "</queued></ns0:syncResponse></env:Body></env:Envelope>"
    )


def status_is(status):
    return reply(f"<ns0:asyncResponse><ns1:status><ns1:status>{status}</ns1:status></ns1:status>")


EXPECTED = {
    ("ES", "2024-01"): 10,
    ("ES", "2024-02"): 11,
    ("ES", "2024-03"): 1.234,
    ("PT", "2024-01"): 20,
    ("PT", "2024-03"): 22,
}


def test_jsonstat_is_read_in_row_major_order_with_its_statuses(tmp_path):
    reading = read(save(tmp_path / "reply", dataset()))
    assert figures(reading) == EXPECTED
    assert reading.data.observations.flag.fillna("").tolist() == ["", "p", "", "", "c", ""]


@pytest.mark.parametrize("status", [None, "e", ["e"], ["e"] * 6])
def test_jsonstat_may_be_dense_with_any_form_of_status(tmp_path, status):
    reading = read(save(tmp_path / "reply", dataset(value=[10, 11, 1.234, 20, None, 22], status=status)))
    assert figures(reading) == EXPECTED
    assert set(reading.data.observations.flag.dropna()) == ({"e"} if status else set())


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (dataset(value={}), "holds no values"),
        (dataset(value=[1, 2]), "not a whole JSON-stat"),
        (dataset(value={"6": 1}), "not a whole JSON-stat"),
        (dataset(size=[1, 3, 2]), "not a whole JSON-stat"),
        (dataset()[:-40], "cut off"),
        ("[]", "not a whole JSON-stat"),
        ("<!DOCTYPE html><title>Sign in</title>", "HTML"),
    ],
)
def test_a_broken_reply_is_refused_with_its_cause(tmp_path, text, cause):
    with pytest.raises(RefusedFileError, match=cause):
        read(save(tmp_path / "reply", text))


def test_sdmx_csv_gives_labels_whole_units_and_original_figures(get):
    with serving(reply(ABS)) as server:
        (file,) = get(server.url + "/rest/data/ABS,OAD,1.0.0/1201+TOT..M", preset="abs")
    assert server.requests[0][0].endswith("?format=csvfilewithlabels")
    assert (
        figures(read(file.path, preset="abs"))
        == figures(read(file.path))
        == {
            ("New Zealand", "2024-01"): 81_500,
            ("New Zealand", "2024-02"): 77_000,
            ("Total", "2024-01"): 600_000,
            ("Total", "2024-02"): 850_000,
        }
    )


def test_sdmx_csv_keeps_flags_and_confidential_months(tmp_path):
    rows = read(save(tmp_path / "reply", EUROSTAT_CSV)).data.observations
    assert rows[["series", "value", "flag"]].fillna(-1).values.tolist() == [["PT", 700, "e"], ["PT", -1, "C"]]


def test_a_preset_completes_a_short_address():
    address = address_of(Source(preset="eurostat", url="tour_occ_arm?geo=PT&lang=FR"))
    assert address.url.endswith("/dissemination/statistics/1.0/data/tour_occ_arm?geo=PT&lang=FR&format=JSON")


@pytest.mark.parametrize("status", [200, 413])
def test_ask_again_later_is_obeyed(get, status):
    with serving(reply(LATER, status), reply(dataset())) as server:
        (file,) = get(server.url + "/data/tour_occ_arm?geo=pt&geo=ES&time=2030-01", preset="eurostat")
    assert figures(read(file.path, preset="eurostat")) == EXPECTED


@pytest.mark.parametrize(
    ("answer", "cause"),
    [
        (reply(TOO_BIG, 413), "too big"),
        (reply(TOO_BIG), "too big"),
        (
            reply('{"error": [{"status": 400, "label": "INVALID_QUERY_DIMENSION"}]}'),
            "HTTP 200 OK: INVALID_QUERY_DIMENSION",
        ),
        (reply("NoRecordsFound", 404), "no data"),
        (reply(" \n"), "empty"),
        (reply(status=404), "HTTP 404 Not Found"),
    ],
)
def test_a_final_answer_is_not_asked_for_twice(get, answer, cause):
    with serving(answer) as server, pytest.raises(SourceError, match=cause):
        get(server.url)
    assert len(server.requests) == 1


@pytest.mark.parametrize(
    ("path", "body", "missing"),
    [
        ("/data/tour_occ_arm?geo=PT&geo=UK", dataset(), "geo=UK"),
        ("/sdmx/2.1/data/TOUR/M.NR.PT+UK", EUROSTAT_CSV, "geo=UK"),
        ("/rest/data/ABS,OAD/1201+10.10.M", ABS, "COUNTRY_RESID=10"),
        ("/data/t?geo=PT&geo=ES", dataset(extension={"positions-with-no-data": {"geo": [1]}}), "geo=PT"),
        ("/sdmx/2.1/data/TOUR/M.NR.PT+UK?compressed=true", gzip.compress(EUROSTAT_CSV.encode()), "geo=UK"),
        ("/data/t?geo=PT&geo=UK&compressed=true", gzip.compress(dataset().encode()), "geo=UK"),
        ("/sdmx/3.0/data/dataflow/ESTAT/TOUR/1.0?c[geo]=PT,UK", EUROSTAT_CSV, "geo=UK"),
        ("/sdmx/3.0/data/dataflow/ESTAT/TOUR/1.0/M.*.PT,M.*.UK?c[unit]=NR", EUROSTAT_CSV, "geo=UK"),
        ("/v2/tables/1/data?valueCodes[geo]=PT,UK", dataset(), "geo=UK"),
        ("/v1/data/T/JSONSTAT?geo=PT,UK&time=*", version_1(), "geo=UK"),
    ],
)
def test_a_requested_code_that_comes_back_missing_is_an_error(get, path, body, missing):
    with serving(reply(body)) as server, pytest.raises(SourceError, match=f"nothing for {missing}\\."):
        get(server.url + path)


@pytest.mark.parametrize(
    ("path", "body"),
    [
        ("/data/T/JSONSTAT?geo=*&unit=N*", dataset()),
        ("/data/T/JSONSTAT?geo=ES,PT", version_1()),
        ("/data/T/JSONSTAT?geo=>=ES&lang=en", version_1()),
        ("/v2/tables/1/data?valueCodes[geo]=top(2)", dataset()),
        ("/data/t?geo=PT&time=2024-03", dataset(extension={"positions-with-no-data": {"time": [2]}})),
        ("/sdmx/3.0/data/dataflow/ESTAT/TOUR/1.0/*.*.PT?c[TIME_PERIOD]=ge:2024&c[geo]=ne:ES", EUROSTAT_CSV),
        ("/sdmx/2.1/data/TOUR/all", EUROSTAT_CSV),
        ("/data/tourism/arrivals.csv", EUROSTAT_CSV),
        ("/data/T/M.AA", "STRUCTURE,OBS_KEY,FREQ,AREA,TIME_PERIOD,OBS_VALUE\nd,M.AA.2024-01,M,AA,2024-01,5"),
    ],
)
def test_wildcards_lists_and_ranges_are_no_missing_codes(get, path, body):
    with serving(reply(body)) as server:
        assert get(server.url + path)[0].path.read_text() == body


def test_ask_again_later_is_not_counted_among_the_retries(get):
    script = [reply(LATER)] * 8 + [reply(status=202), reply(status=503, Retry_After=0), reply(dataset())]
    with serving(*script) as server:
        assert get(server.url, retries=0)[0].path.read_text() == dataset()


def test_ask_again_later_uses_the_whole_deadline(get, monkeypatch):
    clock = SimpleNamespace(now=0.0)
    monkeypatch.setattr(transfer, "FIRST_PAUSE_SECONDS", 1)
    monkeypatch.setattr(transfer, "time", SimpleNamespace(monotonic=lambda: clock.now))
    monkeypatch.setattr(time, "sleep", lambda seconds: setattr(clock, "now", clock.now + seconds))
    with serving(reply(LATER)) as server, pytest.raises(SourceError, match="ask again later"):
        get(server.url)
    assert 899 < clock.now < 900
    assert len(server.requests) < 30


def test_eurostats_key_is_polled_and_the_request_is_sent_again_only_if_it_expires(get):
    script = [queued("SUBMITTED", "old"), status_is("EXPIRED"), queued("SUBMITTED")]
    script += [status_is("PROCESSING"), status_is("AVAILABLE"), reply(EUROSTAT_CSV)]
    with serving(*script) as server:
        (file,) = get(server.url + "/api/dissemination/sdmx/2.1/data/TOUR/M..PT")
    assert file.path.read_text() == EUROSTAT_CSV
    assert [path.removeprefix("/api/dissemination/") for path, _ in server.requests] == [
        "sdmx/2.1/data/TOUR/M..PT",
        "1.0/async/status/old",
        "sdmx/2.1/data/TOUR/M..PT",
        "1.0/async/status/98de05ea-540a",
        "1.0/async/status/98de05ea-540a",
        "1.0/async/data/98de05ea-540a",
    ]


def test_a_file_that_a_notice_promises_is_waited_for(get):
    notice = (
        "<Footer>the response will be written to a file located under URL: http://127.0.0.1/file/ab</Footer>"
    )
    with serving(reply(notice), reply(status=404), reply(EUROSTAT_CSV)) as server:
        assert get(server.url + "/data")[0].path.read_text() == EUROSTAT_CSV
    assert [path for path, _ in server.requests] == ["/data", "/file/ab", "/file/ab"]


SELECTION = [{"code": "Region", "selection": {"filter": "item", "values": ["Åland"]}}]


@pytest.mark.parametrize(
    ("body", "query"),
    [
        (None, []),
        (json.dumps({"query": SELECTION, "response": {"format": "px"}}), SELECTION),
        (json.dumps({"queryObj": {"query": SELECTION}, "tableIdForQuery": "t.px"}), SELECTION),
    ],
)
def test_the_pxweb_preset_posts_the_query_and_asks_for_jsonstat(get, body, query):
    with serving(reply(dataset())) as server:
        (file,) = get(server.url + "/api/v1/en/t.px", preset="pxweb", body=body)
    assert json.loads(server.bodies[0]) == {"query": query, "response": {"format": "json-stat2"}}
    assert server.requests[0][1]["Content-Type"] == "application/json"
    assert figures(read(file.path, preset="pxweb")) == EXPECTED


def test_pxweb_2_is_asked_by_a_parameter():
    address = address_of(Source(preset="pxweb", url="http://localhost/v2/tables/9/data?outputFormat=px&a=1"))
    assert (address.url, address.body) == (
        "http://localhost/v2/tables/9/data?a=1&outputFormat=json-stat2",
        None,
    )


def test_the_services_own_samples(shared, get, monkeypatch):
    monkeypatch.setattr(transfer, "FIRST_PAUSE_SECONDS", 1)
    samples = shared / "data" / "api"
    unemployment = figures(read(samples / "eurostat_jsonstat.json", keep={"unit": "PC_ACT"}))
    assert (len(unemployment), unemployment["EA21", "2026-02"]) == (19, 6.4)
    with pytest.raises(RefusedFileError, match="quarterly"):
        read(samples / "abs_sdmx.csv")
    with (
        serving(reply((samples / "eurostat_sdmx_async_footer.xml").read_bytes())) as server,
        pytest.raises(SourceError, match="ask again later"),
    ):
        get(server.url, deadline_seconds=1)


def test_an_empty_dataset_is_read_once_other_months_are_asked_for(get):
    def service(handler):
        reply(dataset(value={}) if "2099" in handler.path else dataset())(handler)

    with serving(service) as server:
        with pytest.raises(RefusedFileError, match="Check the codes and months"):
            read(get(server.url + "/t?since=2099")[0].path)
        assert figures(read(get(server.url + "/t?since=2024")[0].path)) == EXPECTED
