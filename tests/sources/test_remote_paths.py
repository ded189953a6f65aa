"""SFTP, S3 and IMAP, against real servers."""

import os
import random
import ssl
import uuid
from datetime import UTC, datetime
from email.message import EmailMessage
from functools import partial
from types import SimpleNamespace

import asyncssh
import pytest
import tomli_w
from fsspec.asyn import get_loop, sync
from imapclient import IMAPClient
from support.file_servers import (
    MAIL_PASSWORD,
    S3_KEYS,
    faulty_link,
    imap_server,
    s3_server,
    sftp_server,
    ssh_key,
)
from support.workspaces import arrivals, query, step_through

from guestcast.errors import SourceError, UsageError
from guestcast.settings.source import Source
from guestcast.settings.workspace import validated
from guestcast.sources import inbox, limits
from guestcast.sources.fetching import fetch
from guestcast.sources.web import folders, mailbox, transfer

pytestmark = pytest.mark.slow

REPORTS = "reports@pms.example"


@pytest.fixture(autouse=True)
def apart_from_this_machine(tmp_path, monkeypatch):
    """No test may meet the developer's keys, or ask a cloud machine for its own."""
    for name in [name for name in os.environ if name.upper().startswith(("AWS_", "SSH_", "SSL_"))]:
        monkeypatch.delenv(name)
    settings = {"HOME": str(tmp_path), "AWS_EC2_METADATA_DISABLED": "true", "no_proxy": "127.0.0.1"}
    for name, value in settings.items():
        monkeypatch.setenv(name, value)
    monkeypatch.setattr(transfer, "FIRST_PAUSE_SECONDS", 0)
    monkeypatch.setattr(inbox, "WATCH_SECONDS", 0)


@pytest.fixture(scope="module")
def sshd(tmp_path_factory):
    with sftp_server(tmp_path_factory.mktemp("sshd")) as server:
        yield server


@pytest.fixture(scope="module")
def rclone(tmp_path_factory):
    with s3_server(tmp_path_factory.mktemp("s3")) as server:
        yield server


@pytest.fixture(scope="module")
def dovecot():
    with imap_server() as server:
        yield server


def putting_into(folder):
    def put(name, contents):
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(contents)

    folder.mkdir(parents=True)
    return put


@pytest.fixture
def sftp(sshd, tmp_path):
    def settings(port=sshd.port, pattern="/*"):
        path = f"sftp://{sshd.user}@127.0.0.1:{port}{tmp_path}/out{pattern}"
        return {"path": path, "host_key": sshd.host_key, "key_file": str(sshd.key_file)}

    return SimpleNamespace(port=sshd.port, settings=settings, put=putting_into(tmp_path / "out"))


@pytest.fixture
def s3(rclone, monkeypatch):
    bucket = uuid.uuid4().hex
    for name, value in (S3_KEYS | {"AWS_CA_BUNDLE": str(rclone.certificate)}).items():
        monkeypatch.setenv(name, value)

    def settings(port=rclone.port, pattern="/*"):
        monkeypatch.setenv("AWS_ENDPOINT_URL", f"https://127.0.0.1:{port}")
        return {"path": f"s3://{bucket}/out{pattern}"}

    return SimpleNamespace(
        port=rclone.port, settings=settings, put=putting_into(rclone.root / bucket / "out")
    )


@pytest.fixture
def imap(dovecot, monkeypatch):
    user = f"{uuid.uuid4().hex}@hotel.example"
    monkeypatch.setenv("MAIL_PASSWORD", MAIL_PASSWORD)
    monkeypatch.setenv("SSL_CERT_FILE", str(dovecot.certificate))

    def settings(port=dovecot.port, scheme="imaps"):
        return {"path": f"{scheme}://{user}:${{MAIL_PASSWORD}}@127.0.0.1:{port}/INBOX", "senders": [REPORTS]}

    def put(name, contents, sender=f"Night audit <{REPORTS}>"):
        message = EmailMessage()
        message["From"] = sender
        message.set_content("Your scheduled report.")
        message.add_attachment(b"PNG", "image", "png", filename="logo.png")
        message.add_attachment(contents, "application", "octet-stream", filename=name)
        client.append("INBOX", message.as_bytes(), msg_time=datetime(2024, 3, 20, 6, tzinfo=UTC))

    with IMAPClient("127.0.0.1", dovecot.port, ssl_context=ssl.create_default_context()) as client:
        client.plain_login(user, MAIL_PASSWORD)
        yield SimpleNamespace(port=dovecot.port, settings=settings, put=put, client=client)


@pytest.fixture(params=["sftp", "s3", "imap"])
def route(request):
    return request.getfixturevalue(request.param)


@pytest.fixture(params=["sftp", "s3"])
def folder(request):
    return request.getfixturevalue(request.param)


@pytest.fixture
def take(tmp_path):
    return lambda settings, validators=None, **more: fetch(
        Source(**settings | more), tmp_path, tmp_path, validators or {}
    )


def contents(files):
    return [(file.path.name, file.path.read_bytes()) for file in files]


def test_each_file_comes_once_under_its_own_name(route, take):
    route.put("Año 2023.csv", b"one")
    first = take(route.settings())
    assert take(route.settings(), first[0].validators) == []
    route.put("b.xlsx", b"two")
    second = take(route.settings(), first[0].validators)
    assert contents(first + second) == [("Año 2023.csv", b"one"), ("b.xlsx", b"two")]
    assert take(route.settings(), second[0].validators) == []


def test_a_run_loads_from_the_server_and_stores_no_credentials(route, tmp_path):
    route.put("a.csv", arrivals("2019-03").encode())
    (workspace := tmp_path / "workspace").mkdir()
    source = route.settings() | {"kind": "arrivals", "model": "seasonal_naive"}
    (workspace / "guestcast.toml").write_text(tomli_w.dumps({"sources": {"main": source}}))
    step_through(workspace, "2019-04-10")
    step_through(workspace, "2019-04-11")
    ((name, status, rows),) = query(workspace, "SELECT file, status, accepted_rows FROM loads")
    assert (name.endswith("/a.csv"), "@" in name, status, rows) == (True, False, "accepted", 102)
    stored = b"".join(path.read_bytes() for path in workspace.rglob("*") if path.is_file())
    assert [key for key in (b"rd1", b"testsecretkey2", b"testaccesskey1") if key in stored] == []


def test_the_size_limit_holds(route, take, monkeypatch):
    route.put("a.csv", b"0" * 3000)
    monkeypatch.setattr(limits, "BYTES", limits.SizeLimit(2000, "bytes"))
    with pytest.raises(SourceError, match="limit of 2,000 bytes"):
        take(route.settings())


@pytest.mark.parametrize(
    ("after_bytes", "fault", "settings", "cause"),
    [
        (0, "hang", {"timeout_seconds": 0.3}, "silent|no connection"),
        (100_000, "hang", {"timeout_seconds": 1}, "silent|no connection"),
        (100_000, "hang", {"deadline_seconds": 1}, "within 1 s"),
        (100_000, "break", {}, "no connection could be made or kept"),
    ],
)
def test_a_server_that_hangs_or_breaks_off_fails_the_source(route, take, after_bytes, fault, settings, cause):
    route.put("a.csv", random.Random(0).randbytes(300_000))
    with faulty_link(route.port, after_bytes, fault) as port, pytest.raises(SourceError, match=cause):
        take(route.settings(port), retries=0, **settings)


def test_a_retry_goes_on_from_the_file_that_broke_off(route, take):
    files = [(f"{number}.csv", random.Random(number).randbytes(100_000)) for number in range(3)]
    for file in files:
        route.put(*file)
    with faulty_link(route.port, 180_000, "break") as port:
        assert contents(take(route.settings(port))) == files


@pytest.mark.parametrize(
    ("pattern", "names"),
    [
        ("", ["a.CSV", "b.txt"]),
        ("/?.csv", ["a.CSV"]),
        ("/b.txt", ["b.txt"]),
        ("/**/*.csv", ["2023/c.csv", "a.CSV"]),
        ("/*.xlsx", []),
    ],
)
def test_patterns_are_those_of_a_local_inbox(folder, take, pattern, names):
    for name in ("a.CSV", "b.txt", "2023/c.csv", "~$a.csv", "d.csv.filepart"):
        folder.put(name, b"text")
    assert [file.name.partition("/out/")[2] for file in take(folder.settings(pattern=pattern))] == names


def test_a_file_that_is_rewritten_comes_again_and_one_that_grows_waits(folder, take, monkeypatch):
    folder.put("a.csv", b"1")
    (first,) = take(folder.settings())
    folder.put("a.csv", b"22")
    folder.put("b.csv", b"half")
    with monkeypatch.context() as patch:
        pause = SimpleNamespace(monotonic=lambda: 0, sleep=lambda _: folder.put("b.csv", b"half and half"))
        patch.setattr(folders, "time", pause)
        second = take(folder.settings(), first.validators)
    assert contents(second) == [("a.csv", b"22")]
    assert contents(take(folder.settings(), second[0].validators)) == [("b.csv", b"half and half")]


def test_a_missing_folder_is_named_and_the_corrected_path_mends_it(route, take):
    route.put("a.csv", b"one")
    path = route.settings()["path"]
    with pytest.raises(SourceError, match=r"(?:no such.*Correct|Check) `path`"):
        take(route.settings(), path=path.replace("/out/", "/output/").replace("INBOX", "Reports"))
    assert contents(take(route.settings())) == [("a.csv", b"one")]


def test_a_host_key_must_be_known_beforehand(sftp, sshd, take, tmp_path):
    sftp.put("a.csv", b"one")
    for host_key in (None, ssh_key(tmp_path / "other")):
        with pytest.raises(SourceError, match="host key is unknown or has changed"):
            take(sftp.settings(), host_key=host_key)
    other_type = asyncssh.generate_private_key("ecdsa-sha2-nistp256").export_public_key().decode().strip()
    with pytest.raises(SourceError, match="Check `host_key`"):
        take(sftp.settings(), host_key=other_type)
    assert contents(take(sftp.settings())) == [("a.csv", b"one")]
    (tmp_path / ".ssh").mkdir()
    (tmp_path / ".ssh" / "known_hosts").write_text(f"[127.0.0.1]:{sshd.port} {sshd.host_key}")
    assert contents(take(sftp.settings(), host_key=None)) == [("a.csv", b"one")]


@pytest.fixture
def password_sftp(tmp_path, monkeypatch):
    """A server whose user may not read `locked/`. sshd would need a system account, so it is AsyncSSH's."""

    class Server(asyncssh.SSHServer):
        def password_auth_supported(self):
            return True

        def validate_password(self, user, password):
            return (user, password) == ("reports", MAIL_PASSWORD)

    class Files(asyncssh.SFTPServer):
        def scandir(self, path):
            if b"locked" in path and served.unreadable == "folder":
                raise asyncssh.SFTPPermissionDenied("Permission denied")
            return super().scandir(path)

        def open(self, path, *arguments):
            if b"locked" in path:
                raise asyncssh.SFTPPermissionDenied("Permission denied")
            return super().open(path, *arguments)

    async def listen():
        files = partial(Files, chroot=bytes(tmp_path))
        keys = [tmp_path / "host"]
        return await asyncssh.listen(
            "127.0.0.1", 0, server_factory=Server, server_host_keys=keys, sftp_factory=files
        )

    def settings(folder):
        return {"path": f"sftp://reports:${{SFTP_PASSWORD}}@{home}/{folder}/*", "host_key": host_key}

    monkeypatch.setenv("SFTP_PASSWORD", MAIL_PASSWORD)
    host_key, server = ssh_key(tmp_path / "host"), sync(get_loop(), listen)
    home = f"127.0.0.1:{server.get_port()}/~"
    yield (served := SimpleNamespace(home=home, settings=settings, unreadable="folder"))
    get_loop().call_soon_threadsafe(server.close)


def test_sftp_takes_a_password_and_a_path_from_home(password_sftp, take, tmp_path):
    putting_into(tmp_path / "out")("a.csv", f"Password: {MAIL_PASSWORD}".encode())
    (file,) = take(password_sftp.settings("out"))
    assert file.name == f"sftp://{password_sftp.home}/out/a.csv"
    assert file.path.read_text() == "Password: ************"


@pytest.mark.parametrize("unreadable", ["folder", "file"])
def test_what_the_user_may_not_read_is_named_and_another_path_mends_it(
    password_sftp, take, tmp_path, unreadable
):
    password_sftp.unreadable = unreadable
    for name in ("locked", "out"):
        putting_into(tmp_path / name)("a.csv", b"one")
    with pytest.raises(SourceError, match=r"may not read the folder or a file in it\. Check `path`"):
        take(password_sftp.settings("locked"), retries=0)
    assert contents(take(password_sftp.settings("out"))) == [("a.csv", b"one")]


def test_a_wrong_login_is_named_and_the_right_one_mends_it(route, take, tmp_path, monkeypatch):
    route.put("a.csv", b"one")
    ssh_key(tmp_path / "other")
    settings = route.settings()
    with monkeypatch.context() as wrong:
        wrong.setenv("MAIL_PASSWORD", "wrong")
        wrong.setenv("AWS_SECRET_ACCESS_KEY", "wrong")
        with pytest.raises(SourceError, match="refused"):
            take(settings | ({"key_file": "other"} if "key_file" in settings else {}))
    assert contents(take(settings)) == [("a.csv", b"one")]


def test_half_a_pair_of_keys_is_named_and_the_other_half_mends_it(s3, take, monkeypatch):
    s3.put("a.csv", b"one")
    with monkeypatch.context() as unset:
        unset.delenv("AWS_SECRET_ACCESS_KEY")
        with pytest.raises(SourceError, match="Set the other one too"):
            take(s3.settings())
    assert contents(take(s3.settings())) == [("a.csv", b"one")]


def test_certificates_are_verified(s3, imap, dovecot, take, monkeypatch):
    imap.put("a.csv", b"one")
    upgraded = imap.settings(dovecot.plain_port, "imap")
    assert contents(take(upgraded)) == [("a.csv", b"one")]
    monkeypatch.delenv("AWS_CA_BUNDLE")
    monkeypatch.delenv("SSL_CERT_FILE")
    for settings in (s3.settings(), imap.settings(), upgraded):
        with pytest.raises(SourceError, match="certificate could not be verified"):
            take(settings)


def test_only_the_named_senders_count_and_the_mailbox_is_left_as_it_was(imap, take):
    for sender in (
        f'"{REPORTS}" <other@else.example>',
        f"no{REPORTS}",
        f"{REPORTS}.org",
        f"{REPORTS}, a@b.c",
    ):
        imap.put("other.csv", b"other", sender)
    imap.put("a.csv", b"one", REPORTS.upper())
    imap.put("b.csv", b"two", "desk@hotel.example")
    before = imap.client.folder_status("INBOX")
    assert contents(take(imap.settings())) == [("a.csv", b"one")]
    assert contents(take(imap.settings(), senders=["*@hotel.example"])) == [("b.csv", b"two")]
    assert imap.client.folder_status("INBOX") == before
    assert (before[b"UNSEEN"], before[b"RECENT"]) == (6, 6)


def test_reports_of_one_name_stay_apart_and_in_order(imap, take, monkeypatch):
    monkeypatch.setattr(mailbox, "BLOCK_BYTES", 100)
    for day in range(11):
        imap.put("reservations.csv", b"%d" % day)
    imap.put("housekeeping.csv", b"rooms")
    files = sorted(take(imap.settings(), attachments="Res*"), key=lambda file: file.name)
    assert contents(files) == [("reservations.csv", b"%d" % day) for day in range(11)]
    assert "/INBOX/2024-03-20T060000Z-" in files[0].name


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"path": "imaps://host/INBOX"}, "needs the addresses to trust"),
        ({"path": "imaps://host/INBOX", "senders": ["*"]}, "needs the addresses to trust"),
        ({"path": "inbox/*", "link": "*.csv"}, "`link` goes with a `url`"),
    ],
)
def test_a_setting_that_does_not_fit_its_route_is_refused(settings, cause):
    with pytest.raises(UsageError, match=cause):
        validated(Source, settings, "guestcast.toml")
