"""Simulated workspaces of any size, and whole processes measured on them."""

import os
import subprocess
import sys
import threading
import time
from contextlib import suppress
from dataclasses import dataclass
from datetime import date
from pathlib import Path

import numpy as np
import pandas as pd
import psutil

from guestcast.demo.hotel import simulate_hotel

GUESTCAST = [sys.executable, "-m", "guestcast"]
FIRST_MONTH = "2015-01"
FIRST_DAY, SECOND_DAY = date(2026, 1, 1), date(2026, 2, 1)  # of a workspace's first two runs
LONGEST_MONTHS = 300
HOTEL_PATTERNS = 10
CONFIGURATION = """
[sources.markets]
kind = "arrivals"
path = "inbox/markets_*.csv"

[sources.hotels]
kind = "bookings"
path = "inbox/hotels_*.csv"
"""


@dataclass(frozen=True)
class Cost:
    seconds: float
    cpu_seconds: float
    megabytes: float  # the peak of the largest process
    memory: dict[float, float]  # its megabytes, by the time of day


def measure(*command: object, env: dict[str, str] | None = None, until: str | None = None) -> Cost:
    """Time a process to its end. One that never ends is timed to the line that holds `until`, and stopped."""
    started, printed = time.perf_counter(), []
    words, environment = list(map(str, command)), os.environ | (env or {})
    process = subprocess.Popen(words, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, env=environment)
    memory = {}
    threading.Thread(target=_watch_memory, args=(psutil.Process(process.pid), memory), daemon=True).start()
    with process.stdout:
        for line in process.stdout:
            printed.append(line.decode())
            if until and until in printed[-1]:
                break
        seconds = time.perf_counter() - started
        if until:
            process.terminate()
            process.stdout.read()
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise SystemExit(f"{command} failed:\n{''.join(printed)}")
    return Cost(seconds, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024, dict(memory))


def _watch_memory(process: psutil.Process, memory: dict[float, float]) -> None:
    with suppress(psutil.NoSuchProcess):
        while True:
            memory[time.time()] = process.memory_info().rss / 2**20
            time.sleep(0.05)


def markets(count: int, day: date) -> pd.DataFrame:
    """Seasonal series of all sizes up to the month before `day`. A later day only adds months."""
    random = np.random.default_rng(count)
    months = pd.period_range(FIRST_MONTH, pd.Period(day, "M") - 1)
    step = np.arange(LONGEST_MONTHS)
    size, swing, peak, growth = random.uniform([5, 0.1, 0, -0.02], [12, 0.6, 12, 0.06], (count, 4)).T[
        ..., None
    ]
    wander = random.normal(0, 0.01, (count, LONGEST_MONTHS)).cumsum(axis=1)
    noise = random.normal(0, 0.06, (count, LONGEST_MONTHS))
    values = np.exp(
        size + swing * np.cos(2 * np.pi * (step - peak) / 12) + growth * step / 12 + wander + noise
    )
    index = pd.MultiIndex.from_product(
        [[f"Market {number}" for number in range(count)], months.astype(str)], names=["series", "month"]
    )
    return pd.DataFrame({"value": values[:, : len(months)].round().astype(int).ravel()}, index).reset_index()


def hotels(count: int, day: date) -> pd.DataFrame:
    """About 57,000 bookings a hotel on the first day of 2026. A chain repeats a few patterns."""
    patterns = [
        simulate_hotel(seed, day, rooms=125, peak_month=1 + seed)
        for seed in range(min(count, HOTEL_PATTERNS))
    ]
    chain = (patterns[number % HOTEL_PATTERNS] for number in range(count))
    return pd.concat(
        rows.assign(property=f"Hotel {number}", booking_id=f"{number}-" + rows.booking_id.astype(str))
        for number, rows in enumerate(chain)
    )


def deliver(folder: Path, series: int, properties: int, day: date) -> tuple[Path, Path]:
    """Put the files of one day in a workspace, making it if need be."""
    (folder / "inbox").mkdir(parents=True, exist_ok=True)
    (folder / "guestcast.toml").write_text(CONFIGURATION)
    files = folder / f"inbox/markets_{day}.csv", folder / f"inbox/hotels_{day}.csv"
    markets(series, day).to_csv(files[0], index=False)
    hotels(properties, day).to_csv(files[1], index=False)
    return files
