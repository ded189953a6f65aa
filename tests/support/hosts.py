"""Hosts on one machine: network namespaces on a bridge of their own, which reaches nothing else."""

import os
import shutil
import subprocess
from contextlib import ExitStack, contextmanager

import pytest

HUB = "10.77.0.1"


def ip(*words):
    subprocess.run(["ip", *" ".join(words).split()], check=True, capture_output=True)


@contextmanager
def hosts(count):
    """The words that run a command on each host. The first has the bridge, and the address HUB."""
    names = [f"guestcast-{os.getpid()}-{number}" for number in range(count)]
    with ExitStack() as stack:
        for name in names:
            if not shutil.which("ip") or subprocess.run(["ip", "netns", "add", name]).returncode:
                pytest.skip("this user cannot make network namespaces")
            stack.callback(ip, "netns delete", name)
            ip(f"-n {name} link set lo up")
        hub = f"-n {names[0]}"
        ip(hub, "link add name lan type bridge")
        ip(hub, f"address add {HUB}/24 dev lan")
        ip(hub, "link set lan up")
        for number, name in enumerate(names[1:], 2):
            ip(hub, f"link add name port{number} type veth peer name lan netns {name}")
            ip(hub, f"link set port{number} master lan up")
            ip(f"-n {name} address add 10.77.0.{number}/24 dev lan")
            ip(f"-n {name} link set lan up")
        yield [["ip", "netns", "exec", name] for name in names]


def hiding(folder):
    """The words that run a command which sees an empty folder in this one's place."""
    return ["unshare", "--mount", "sh", "-c", 'mount -t tmpfs none "$0" && exec "$@"', str(folder)]
