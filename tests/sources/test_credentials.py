import gzip
import io
import json
import re
import zipfile

import openpyxl
import pandas as pd
import pytest
from support.scripted_server import reply, serving
from support.workspaces import arrivals, query, step_through

from guestcast.errors import SourceError
from guestcast.sources.web import address

KEY = "s3cr/et+K3y"
WAYS = {
    "a literal header": {"headers": {"X-Api-Key": KEY}},
    "a literal bearer token": {"headers": {"Authorization": f"Bearer {KEY}"}},
    "a literal cookie": {"headers": {"Cookie": f"lang=en; sid={KEY}"}},
    "a header's variable": {"headers": {"X-Customer": "${OFFICE_TOKEN}"}},
    "a literal parameter": {"query": "?apikey=s3cr%2Fet%2BK3y"},
    "a variable in the path": {"query": "/${OFFICE_TOKEN}/a.csv"},
    "a literal in a form": {"body": "name=45412&password=s3cr%2Fet%2BK3y"},
    "a literal in JSON": {"body": json.dumps({"token": KEY, "where": "a=1"}, separators=",:")},
}
ECHO = f"{KEY} s3cr%2Fet%2BK3y s3cr%2fet%2bK3y s3cr\\/et+K3y"


@pytest.fixture(params=WAYS.values(), ids=WAYS)
def get_with_key(request, get, monkeypatch):
    monkeypatch.setenv("OFFICE_TOKEN", KEY)
    settings = dict(request.param)
    rest = settings.pop("query", "")
    return lambda server: get(server.url + rest, **settings)


def zipped(name, contents):
    with zipfile.ZipFile(packed := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr(name, contents)
    return packed.getvalue()


def workbook(text):
    book = openpyxl.Workbook()
    book.active.append([text, 120])
    book.save(packed := io.BytesIO())
    return packed.getvalue()


def first_cell(contents):
    return openpyxl.load_workbook(io.BytesIO(contents)).active["A1"].value


def test_an_error_that_repeats_the_key_is_redacted(get_with_key):
    error = reply(json.dumps({"error": {"message": f"unknown key {KEY}"}}), status=400)
    with serving(error) as server, pytest.raises(SourceError, match=r"unknown key \*\*\*") as failure:
        get_with_key(server)
    assert "s3cr" not in str(failure.value)


def test_a_file_that_prints_the_key_is_masked_and_so_is_its_name(get_with_key):
    named = {"Content_Disposition": 'attachment; filename="s3cr%252Fet%252BK3y_2024.csv"'}
    with serving(reply(f"Source: {ECHO}\nJapan,2024-01,120\n", **named)) as server:
        (file,) = get_with_key(server)
    assert "s3cr" not in file.path.read_text() + repr(file)
    assert file.path.read_text().endswith("*\nJapan,2024-01,120\n")


@pytest.mark.parametrize(
    ("pack", "unpack"),
    [
        (lambda text: text.encode("utf-16"), lambda path: path.read_text("utf-16")),
        (lambda text: gzip.compress(text.encode()), lambda path: path.read_text()),
        (workbook, lambda path: first_cell(path.read_bytes())),
        (
            lambda text: zipped("a.xlsx", workbook(text)),
            lambda path: first_cell(zipfile.Path(path, "a.xlsx").read_bytes()),
        ),
        (
            lambda text: zipped("a.gz", gzip.compress(text.encode())),
            lambda path: gzip.decompress(zipfile.Path(path, "a.gz").read_bytes()).decode(),
        ),
        (
            lambda text: pd.DataFrame({"note": [text]}).to_parquet(compression="gzip"),
            lambda path: pd.read_parquet(path).note[0],
        ),
    ],
)
def test_the_key_is_masked_within_any_container(get, pack, unpack):
    with serving(reply(pack(f"From {KEY}."))) as server:
        (file,) = get(server.url, headers={"X-Api-Key": KEY})
    assert unpack(file.path) == "From ***********."


def test_a_variable_or_parameter_that_is_also_data_leaves_the_table_as_it_was(get, monkeypatch):
    table = (
        "country,passengers,month,value\nPortugal,international,2024-01-01,123456\nSeaside,x,2024-02-01,7\n"
    )
    for name, value in {"MARKET": "Portugal", "FROM": "2024-01-01", "PIN": "123456"}.items():
        monkeypatch.setenv(name, value)
    with serving(reply(table)) as server:
        (file,) = get(
            server.url + "/${MARKET}?from=${FROM}&key=${PIN}&passengers=international&sortkey=country",
            headers={"X-Hotel": "Seaside", "X-Version": "2"},
        )
    assert file.path.read_text() == table


def test_a_private_link_in_a_variable_is_masked_whole(get, monkeypatch):
    def prints_its_address(handler):
        reply(f"Source: http://{handler.headers['Host']}{handler.path}\nJapan,1\n")(handler)

    with serving(prints_its_address) as server:
        monkeypatch.setenv("OFFICE_URL", f"{server.url}/hush/arrivals_2024_9f8e7d6c5b4a3f.csv?u=hush")
        (file,) = get("${OFFICE_URL}")
    assert file.path.read_text().replace("*", "") == "Source: \nJapan,1\n"
    assert file.path.name == "arrivals_2024.csv"


@pytest.mark.parametrize(
    ("path", "shown"),
    [
        ("/v1/3f9a8b7c6d5e4f3a2b1c0d9e/a.csv", "/v1/***/a.csv"),
        ("/d/e/2PACX-1vQx7Tk2mZ9bLr4w_Hn/pub?output=csv", "/d/e/***/pub?output=csv"),
        ("/share/3f9a8b7c-6d5e-4f3a-2b1c-0d9e8f7a6b5c", "/share/***"),
        ("/data/122_54_DF_DCSC_TUR_3_2024M01/all", "/data/122_54_DF_DCSC_TUR_3_2024M01/all"),
        ("/overseas-arrivals-jan2024-feb2024/a.csv", "/overseas-arrivals-jan2024-feb2024/a.csv"),
    ],
)
def test_a_key_written_into_the_path_is_sent_but_not_kept(get, path, shown):
    with serving(lambda handler: reply(f"Source: {handler.path}\nJapan,1\n")(handler)) as server:
        (file,) = get(server.url + path)
    assert (server.requests[0][0], file.name) == (path, server.url + shown)
    assert re.sub(r"\*+", "***", file.path.read_text()) == f"Source: {shown}\nJapan,1\n"


def test_a_source_that_was_stored_under_its_key_goes_on(tmp_path, monkeypatch):
    with serving(
        reply(arrivals("2019-03")), reply(arrivals("2019-03")), reply(arrivals("2019-04"))
    ) as server:
        (tmp_path / "guestcast.toml").write_text(
            '[sources.main]\nkind = "arrivals"\nmodel = "naive"\n'
            f'url = "{server.url}/3f9a8b7c6d5e4f3a2b1c0d9e/a.csv"'
        )
        with monkeypatch.context() as earlier_release:
            earlier_release.setattr(address, "KEY_IN_PATH", re.compile("(?!)"))
            step_through(tmp_path, "2019-04-10")
        assert "Nothing new." in step_through(tmp_path, "2019-04-11")
        assert "from 2019-04-01" in step_through(tmp_path, "2019-05-10")


def test_nothing_in_a_workspace_holds_the_key_after_a_run(tmp_path):
    def prints_its_request(handler):
        note = f"Source: {handler.path} {handler.headers['X-Api-Key']}"
        reply(arrivals("2019-03") + f"{note},2019-13,1\n")(handler)

    with serving(prints_its_request) as server:
        (tmp_path / "guestcast.toml").write_text(
            f'[sources.main]\nkind = "arrivals"\nmodel = "seasonal_naive"\n'
            f'url = "{server.url}/a.csv?token=s3cr1"\nheaders.X-Api-Key = "s3cr3t-2"'
        )
        summary = step_through(tmp_path, "2019-04-10")
    assert "Source: /a.csv?*********** ********" in str(query(tmp_path, "SELECT content FROM rejected_rows"))
    stored = [path for path in tmp_path.rglob("*") if path.is_file() and path.name != "guestcast.toml"]
    assert any(path.parent.name == "originals" for path in stored)
    assert [path.name for path in stored if b"s3cr" in path.read_bytes()] == []
    assert "s3cr" not in summary
