import json

import pytest
from support.scripted_server import reply, serving
from support.tables import figures, read, save

from guestcast.errors import RefusedFileError, SourceError
from guestcast.settings.source import Source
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
    ],
)
def test_a_requested_code_that_comes_back_missing_is_an_error(get, path, body, missing):
    with serving(reply(body)) as server, pytest.raises(SourceError, match=f"nothing for {missing}\\."):
        get(server.url + path)


def test_the_services_own_samples(shared, get):
    samples = shared / "data" / "api"
    unemployment = figures(read(samples / "eurostat_jsonstat.json", keep={"unit": "PC_ACT"}))
    assert (len(unemployment), unemployment["EA21", "2026-02"]) == (19, 6.4)
    with pytest.raises(RefusedFileError, match="quarterly"):
        read(samples / "abs_sdmx.csv")
    with (
        serving(reply((samples / "eurostat_sdmx_async_footer.xml").read_bytes())) as server,
        pytest.raises(SourceError, match="ask again later"),
    ):
        get(server.url, retries=1)
