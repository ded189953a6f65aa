"""Real SFTP, S3 and IMAP servers on loopback. `.ci/run` installs them; a test skips without its own."""

import getpass
import grp
import os
import shutil
import socket
import subprocess
import tempfile
import threading
from contextlib import contextmanager, suppress
from pathlib import Path
from types import SimpleNamespace

import pytest
from support.processes import eventually, free_port

MAIL_PASSWORD = "pä/ss w@rd1"
S3_KEYS = {"AWS_ACCESS_KEY_ID": "testaccesskey1", "AWS_SECRET_ACCESS_KEY": "testsecretkey2"}


def program(name):
    path = shutil.which(name, path=f"{os.environ['PATH']}{os.pathsep}/usr/sbin")
    return path or pytest.skip(f"{name} is not installed")


@contextmanager
def running(port, *command, env=None):
    def listens():
        assert process.poll() is None, f"{command[0]} did not start"
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", port)) == 0

    process = subprocess.Popen(list(map(str, command)), env=env)
    try:
        eventually(listens, 60)
        yield
    finally:
        process.terminate()
        process.wait()


def certificate(folder):
    """One that signs itself, for 127.0.0.1."""
    request = "req -x509 -newkey rsa:2048 -nodes -subj /CN=test -addext subjectAltName=IP:127.0.0.1"
    words = f"{request} -keyout tls.key -out tls.pem".split()
    subprocess.run([program("openssl"), *words], cwd=folder, check=True, capture_output=True)
    return folder / "tls.pem", folder / "tls.key"


def ssh_key(path):
    subprocess.run([program("ssh-keygen"), "-q", "-t", "ed25519", "-N", "", "-f", path], check=True)
    return path.with_suffix(".pub").read_text().strip()


@contextmanager
def sftp_server(folder):
    sshd, port = program("sshd"), free_port()
    host_key, _ = ssh_key(folder / "host"), ssh_key(folder / "user")
    (folder / "sshd_config").write_text(
        f"ListenAddress 127.0.0.1:{port}\nHostKey {folder}/host\nAuthorizedKeysFile {folder}/user.pub\n"
        "PidFile none\nStrictModes no\nPasswordAuthentication no\nKbdInteractiveAuthentication no\n"
        "Subsystem sftp internal-sftp -R\nForceCommand internal-sftp -R\nLogLevel ERROR\n"
    )
    with running(port, sshd, "-D", "-e", "-f", folder / "sshd_config"):
        yield SimpleNamespace(port=port, user=getpass.getuser(), host_key=host_key, key_file=folder / "user")


@contextmanager
def s3_server(folder):
    """Each folder under `root` is a bucket."""
    rclone, port = program("rclone"), free_port()
    if (
        subprocess.run([rclone, "serve", "s3", "--help"], capture_output=True, text=True).stdout.count(
            "auth-key"
        )
        < 1
    ):
        pytest.skip("this rclone is too old to serve S3")
    (root := folder / "root").mkdir()
    cert, key = certificate(folder)
    options = ["--addr", f"127.0.0.1:{port}", "--auth-key", ",".join(S3_KEYS.values()), "--quiet"]
    options += ["--cert", cert, "--key", key, "--dir-cache-time", "0s", "--config", ""]
    with running(port, rclone, "serve", "s3", root, *options, env={"HOME": str(folder)}):
        yield SimpleNamespace(port=port, root=root, certificate=cert)


@contextmanager
def imap_server():
    """Any user name has an empty mailbox. Dovecot gives up root, so it needs a folder that all can enter."""
    dovecot, port, plain_port = program("dovecot"), free_port(), free_port()
    is_root, user, group = os.geteuid() == 0, getpass.getuser(), grp.getgrgid(os.getegid()).gr_name
    own_user = (
        f"default_internal_user = {user}\ndefault_login_user = {user}\ndefault_internal_group = {group}"
    )
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        folder.chmod(0o1777)
        cert, key = certificate(folder)
        (folder / "dovecot.conf").write_text(f"""
            {"" if is_root else own_user}
            base_dir = {folder}/run
            state_dir = {folder}/state
            log_path = {folder}/log
            protocols = imap
            listen = 127.0.0.1
            ssl_cert = <{cert}
            ssl_key = <{key}
            auth_failure_delay = 0
            first_valid_uid = 1
            mail_location = maildir:{folder}/%n
            passdb {{
              driver = static
              args = password={{PLAIN.HEX}}{MAIL_PASSWORD.encode().hex()}
            }}
            userdb {{
              driver = static
              args = {"uid=nobody gid=nogroup" if is_root else f"uid={user} gid={group}"}
            }}
            service anvil {{
              chroot =
              unix_listener anvil-auth-penalty {{
                mode = 0
              }}
            }}
            service imap-login {{
              chroot =
              inet_listener imap {{
                port = {plain_port}
              }}
              inet_listener imaps {{
                port = {port}
              }}
            }}
        """)
        with running(port, dovecot, "-F", "-c", folder / "dovecot.conf"):
            yield SimpleNamespace(port=port, plain_port=plain_port, certificate=cert)


@contextmanager
def faulty_link(port, after_bytes, fault):
    """A port that leads to another, until `after_bytes` have come back. Then it will "hang" or "break"."""
    closing = threading.Event()

    def carry(origin, target, left):
        with suppress(OSError):
            while left > 0 and (block := origin.recv(min(left, 65536))):
                target.sendall(block)
                left -= len(block)
            if left <= 0 and fault == "hang":
                closing.wait()
            target.shutdown(socket.SHUT_RDWR)

    def accept():
        with suppress(OSError):
            while True:
                sockets.extend(pair := (listener.accept()[0], socket.create_connection(("127.0.0.1", port))))
                for ends in ((*pair, 10**12), (*pair[::-1], after_bytes)):
                    threading.Thread(target=carry, args=ends, daemon=True).start()

    sockets = [listener := socket.create_server(("127.0.0.1", 0))]
    threading.Thread(target=accept, daemon=True).start()
    try:
        yield listener.getsockname()[1]
    finally:
        closing.set()
        for each in sockets:
            with suppress(OSError):
                each.shutdown(socket.SHUT_RDWR)
            each.close()
