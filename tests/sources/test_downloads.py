import gzip
import hashlib
import logging
import subprocess
import sys
import traceback

import pytest
from support.scripted_server import reply, serving, silence, trickle

from guestcast.errors import SourceError
from guestcast.sources import limits
from guestcast.sources.web import transfer

TABLE = "series,month,value\nJapan,2024-01,120\n"
SECRET = "s3cr/et+Key"


def test_an_unchanged_source_is_not_downloaded_again(get):
    modified = "Mon, 05 Feb 2024 08:00:00 GMT"
    with serving(reply(TABLE, ETag='"v1"', Last_Modified=modified), reply(status=304)) as server:
        (file,) = get(server.url + "/a.csv")
        assert get(server.url + "/a.csv", file.validators) == []
    assert (file.path.read_text(), file.sha256) == (TABLE, hashlib.sha256(TABLE.encode()).hexdigest())
    asked = server.requests[1][1]
    assert (asked["If-None-Match"], asked["If-Modified-Since"]) == ('"v1"', modified)


def test_a_compressed_transfer_is_unpacked(get):
    with serving(reply(gzip.compress(TABLE.encode()), Content_Encoding="gzip")) as server:
        assert get(server.url)[0].path.read_text() == TABLE


def test_retry_after_is_honoured(get, monkeypatch):
    waits = []
    monkeypatch.setattr(transfer.time, "sleep", waits.append)
    script = reply(status=503, Retry_After=7), reply(status=429, Retry_After="soon"), reply(TABLE)
    with serving(*script) as server:
        assert get(server.url)[0].path.read_text() == TABLE
    assert waits == [7, 0]


def test_the_pause_grows_from_the_first_retry_on(get, monkeypatch):
    waits = []
    monkeypatch.setattr(transfer, "FIRST_PAUSE_SECONDS", 1)
    monkeypatch.setattr(transfer.time, "sleep", waits.append)
    with serving(reply(status=503)) as server, pytest.raises(SourceError, match="HTTP 503"):
        get(server.url)
    assert waits == [1, 2, 4, 8]


@pytest.mark.parametrize("wait", [10**12, "Fri, 31 Dec 2100 23:59:59 GMT"])
def test_an_absurd_retry_after_fails_at_once(get, wait):
    with (
        serving(reply(status=503, Retry_After=wait)) as server,
        pytest.raises(SourceError, match="would pass the deadline"),
    ):
        get(server.url)
    assert len(server.requests) == 1


def test_a_download_that_breaks_off_is_tried_again_and_never_kept(get):
    broken = reply(TABLE[:25], Content_Length=len(TABLE))
    with serving(broken, reply(TABLE)) as server:
        assert get(server.url)[0].path.read_text() == TABLE
    with serving(broken) as server, pytest.raises(SourceError, match="broke off midway"):
        get(server.url, retries=2)
    assert len(server.requests) == 3


def test_a_source_that_hangs_times_out(get):
    with serving(silence) as server, pytest.raises(SourceError, match=r"silent for 0\.1 s"):
        get(server.url, timeout_seconds=0.1, retries=1)


@pytest.mark.parametrize("opening", [b"HTTP/1.0 200 OK\r\n\r\n", b"HTTP/1.0 200 OK\r\nX-Endless: "])
def test_a_trickle_meets_the_deadline_in_the_body_or_the_headers(get, opening):
    with serving(trickle(opening)) as server, pytest.raises(SourceError, match=r"within 0\.3 s"):
        get(server.url, deadline_seconds=0.3)


def test_the_body_of_a_redirect_is_never_read(get):
    endless = trickle(b"HTTP/1.0 302 Found\r\nLocation: /moved\r\n\r\n")
    with serving(endless, reply(TABLE)) as server:
        assert get(server.url, deadline_seconds=30)[0].path.read_text() == TABLE


@pytest.mark.parametrize(
    "answer", [reply(Content_Length=10**11), reply(gzip.compress(b"0" * 5000), Content_Encoding="gzip")]
)
def test_the_size_limit_holds_whether_stated_or_found(get, monkeypatch, answer):
    monkeypatch.setattr(limits, "BYTES", limits.SizeLimit(1000, "bytes"))
    with serving(answer) as server, pytest.raises(SourceError, match="limit of 1,000 bytes"):
        get(server.url)


def test_credentials_follow_a_redirect_only_within_their_server(get, monkeypatch):
    monkeypatch.setenv("OFFICE_KEY", SECRET)
    headers = {"X-Api-Key": "${OFFICE_KEY}", "Authorization": "Bearer ${OFFICE_KEY}"}
    with (
        serving(reply(TABLE)) as other,
        serving(reply(status=302, Location="/next"), reply(status=302, Location=other.url)) as own,
    ):
        get(own.url, headers=headers)
    assert [asked["X-Api-Key"] for _, asked in own.requests] == [SECRET, SECRET]
    assert SECRET not in str(other.requests[0][1])


@pytest.mark.parametrize(
    "answer",
    [
        reply(status=401),
        reply(f'{{"error": {{"message": "bad key {SECRET}"}}}}', status=400),
        reply(status=302, Location="/a.csv?key=s3cr%2Fet%2BKey"),
        reply(b"not gzip", Content_Encoding="gzip"),
        lambda handler: None,
    ],
)
def test_credentials_reach_no_message_traceback_or_log(get, monkeypatch, caplog, answer):
    monkeypatch.setenv("OFFICE_KEY", SECRET)
    caplog.set_level(logging.DEBUG)
    with serving(answer) as server, pytest.raises(SourceError) as failure:
        get(server.url.replace("//", "//me:${OFFICE_KEY}@") + "/a.csv?geo=PT&key=${OFFICE_KEY}", retries=1)
    assert server.requests[0][0] == "/a.csv?geo=PT&key=s3cr%2Fet%2BKey"
    assert str(failure.value).startswith(f"{server.url}/a.csv?geo=PT could not be fetched")
    assert failure.value.__context__ is None
    assert "s3cr" not in "".join(traceback.format_exception(failure.value)) + caplog.text


def test_a_netrc_file_neither_replaces_credentials_nor_adds_any(get, monkeypatch, tmp_path):
    (tmp_path / "netrc").write_text("default login someone password other")
    monkeypatch.setenv("NETRC", str(tmp_path / "netrc"))
    with serving(reply(status=302, Location="/next"), reply(TABLE)) as server:
        get(server.url, headers={"Authorization": "Bearer mine"})
        get(server.url.replace("//", "//me:pw@"))
        get(server.url)
    sent = [asked["Authorization"] for _, asked in server.requests]
    assert sent == ["Bearer mine", "Bearer mine", "Basic bWU6cHc=", None]


def test_a_failed_handshake_and_a_missing_bundle_are_not_blamed_on_the_certificate(get, monkeypatch):
    with serving(reply(TABLE)) as server:
        secure = server.url.replace("http:", "https:")
        with pytest.raises(SourceError, match=r"no secure connection.*try again"):
            get(secure, retries=0, timeout_seconds=5)
        monkeypatch.setenv("REQUESTS_CA_BUNDLE", "missing.pem")
        with pytest.raises(SourceError, match=r"invalid path: missing\.pem"):
            get(secure)


def test_an_address_kept_wholly_in_the_environment_is_never_shown(get, monkeypatch):
    with serving(reply(TABLE)) as server:
        monkeypatch.setenv("OFFICE_URL", server.url + "/private/a.csv?x=1&y=2")
        assert get("${OFFICE_URL}")[0].name == "${OFFICE_URL}"
    assert server.requests[0][0] == "/private/a.csv?x=1&y=2"


def test_a_missing_variable_and_a_wrong_address_are_named(get):
    with serving(reply(TABLE)) as server, pytest.raises(SourceError, match="variable NO_SUCH_KEY is not set"):
        get(server.url + "/?key=${NO_SUCH_KEY}")
    with pytest.raises(SourceError, match="not an address"):
        get("arrivals.csv")


@pytest.mark.parametrize(
    ("path", "disposition", "name"),
    [
        ("/files/arrivals%202023.csv?v=2", None, "arrivals 2023.csv"),
        ("/get?id=7", 'attachment; filename="bookings_2024-03-20.csv"', "bookings_2024-03-20.csv"),
        ("/get", "attachment; filename=\"a.csv\"; filename*=UTF-8''%E8%A8%AA_2024.csv", "訪_2024.csv"),
        ("/get", 'attachment; filename="año 2024.csv"'.encode().decode("latin-1"), "año 2024.csv"),
        ("/get", 'attachment; filename="../../guestcast.toml"', "guestcast.toml"),
        ("/get", 'attachment; filename=".."', "download"),
        (
            "/get",
            f'attachment; filename="{"é" * 300}_2024.csv"'.encode().decode("latin-1"),
            "é" * 95 + "_2024.csv",
        ),
        ("/a.csv", "inline", "a.csv"),
        ("/", None, "download"),
    ],
)
def test_a_download_keeps_its_name(get, tmp_path, path, disposition, name):
    with serving(reply(TABLE, **({"Content_Disposition": disposition} if disposition else {}))) as server:
        (file,) = get(server.url + path)
    assert (file.path.name, file.path.parents[1], file.name) == (name, tmp_path, server.url + path)


def test_a_redirect_may_give_the_name(get):
    with serving(reply(status=302, Location="/arrivals_2023.csv"), reply(TABLE)) as server:
        assert get(server.url + "/latest")[0].path.name == "arrivals_2023.csv"


@pytest.mark.parametrize(
    ("body", "sent", "media_type"),
    [
        ('{"token": "${OFFICE_KEY}"}', '{"token": "a\\"&b"}', "application/json"),
        (
            "name=45412&password=${OFFICE_KEY}",
            "name=45412&password=a%22%26b",
            "application/x-www-form-urlencoded",
        ),
        ("<key>${OFFICE_KEY}</key>", '<key>a"&amp;b</key>', "application/xml"),
    ],
)
def test_a_body_is_posted_with_its_variables_escaped(get, monkeypatch, body, sent, media_type):
    monkeypatch.setenv("OFFICE_KEY", 'a"&b')
    with serving(reply(TABLE, ETag='"v1"')) as server:
        (file,) = get(server.url, body=body)
    assert (server.bodies, server.requests[0][1]["Content-Type"], file.validators) == ([sent], media_type, {})


def test_a_body_with_credentials_is_not_posted_on_to_another_server(get):
    with (
        serving(reply(TABLE)) as other,
        serving(reply(status=307, Location=other.url)) as own,
        pytest.raises(SourceError, match="another server"),
    ):
        get(own.url, body="password=sesame")
    assert other.requests == []


@pytest.mark.slow
def test_fetching_imports_no_pandas():
    code = (
        "import sys, guestcast.sources.fetching, guestcast.sources.web.download; sys.exit('pandas' in "
        "sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
