import gzip

import pytest
import xlsxwriter
from support.tables import read, save

from guestcast.errors import RefusedFileError
from guestcast.sources import limits

TABLE = [["series", "month", "value"], *([name, "2024-01", 5] for name in "ABCDE")]


@pytest.mark.parametrize(
    ("limit", "name"),
    [
        ("BYTES", "t.csv"),
        ("UNPACKED_BYTES", "t.csv.gz"),
        ("UNPACKED_BYTES", "t.xlsx"),
        ("ROWS", "t.csv"),
        ("CELLS", "t.csv"),
        ("SERIES", "t.csv"),
    ],
)
def test_each_limit_is_enforced(tmp_path, monkeypatch, limit, name):
    monkeypatch.setattr(limits, limit, limits.SizeLimit(4, limit))
    with pytest.raises(RefusedFileError, match=f"over the limit of 4 {limit}"):
        read(save(tmp_path / name, TABLE))


def test_a_gzip_bomb_is_refused_before_its_end(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "UNPACKED_BYTES", limits.SizeLimit(5_000_000, "unpacked bytes"))
    (tmp_path / "t.csv.gz").write_bytes(
        gzip.compress(b"0" * 10_000_000) * 2 + b"damage that is never reached"
    )
    with pytest.raises(RefusedFileError, match="5,000,000 unpacked bytes"):
        read(tmp_path / "t.csv.gz")


def test_an_endless_line_is_refused(tmp_path):
    (tmp_path / "t.csv.gz").write_bytes(gzip.compress(b"0" * 5_000_000) * 5)
    with pytest.raises(RefusedFileError, match="bytes in one line"):
        read(tmp_path / "t.csv.gz")


def test_a_stray_cell_in_a_sheets_far_corner_does_not_take_all_memory(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "t.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write("A1", "series")
        sheet.write("XFD1048576", "stray")
    with pytest.raises(RefusedFileError, match="cells in a workbook"):
        read(tmp_path / "t.xlsx")
