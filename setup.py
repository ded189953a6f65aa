"""Stops an installation that cannot work, with the reason. pyproject.toml describes the package."""

import platform

from setuptools import setup

if (platform.system(), platform.machine()) == ("Darwin", "x86_64"):
    raise SystemExit(
        "guestcast needs TensorFlow, which has no build for Intel Macs. Use the container, "
        "or on Apple silicon a Python that is built for it."
    )
setup()
