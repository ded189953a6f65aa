"""A plain table, as a file or a frame, is taken as it stands."""

import pandas as pd
import pytest
from support.tables import figures, meanings, panel

from guestcast.errors import RefusedFileError
from guestcast.settings.source import Source
from guestcast.sources import reading
from guestcast.sources.reading import read_frame

HEADER = ["series", "month", "value"]
ROWS = [[*key, value] for key, value in panel().items()]
AWKWARD = [
    [name, measure, month, value, flag]
    for name in ("Growth (%)", "Final", "Nights", "NA", "007")
    for measure in ("Visitor nights", "share")
    for month, value, flag in (
        ("2024-03", 12.5, "p"),
        ("2024-01", 0, ""),
        ("2024-02", "", "c"),
        ("2024-04", "", ""),
    )
]


@pytest.mark.parametrize(
    "table",
    [
        [HEADER, *ROWS],
        [["unique_id", "ds", "y"], *ROWS[::-1]],
        [["series", "measure", *HEADER[1:], "flag"], *AWKWARD],
    ],
)
def test_it_meets_no_detection_and_gives_the_general_readers_result(csv, monkeypatch, table):
    general = csv(table, delimiter=";")
    monkeypatch.setattr(reading, "read_grids", None)
    plain = csv(table)
    pd.testing.assert_frame_equal(plain.data.observations, general.data.observations)
    assert (plain.data.measures, plain.notes) == (general.data.measures, ())
    assert csv(table, **plain.description).data.observations.equals(plain.data.observations)


def test_its_labels_are_never_skipped_or_cut(csv):
    names = ["Growth (%)", "Final", "Nights", "NA", "007"]
    assert meanings(csv([["series", "measure", *HEADER[1:], "flag"], *AWKWARD])) == {
        "visitor_nights": ("flow", "nights", names),
        "share": ("ratio", None, names),
    }


@pytest.mark.parametrize("cell", ["-5", "inf", "many", "1e99"])
def test_a_bad_cell_is_rejected_with_its_line(csv, cell):
    result = csv([HEADER, *ROWS[:3], ["Peru", "2024-01", cell], *ROWS[3:]])
    assert (result.rejected.line.tolist(), figures(result)) == ([5], panel())


@pytest.mark.parametrize(
    "shape",
    [
        lambda frame: frame,
        lambda frame: frame.assign(month=pd.PeriodIndex(frame.month, freq="M")),
        lambda frame: frame.astype({"series": "category", "value": "Int64"}),
        lambda frame: frame.astype(object),
        lambda frame: frame.set_index(["series", "month"]),
        lambda frame: frame.assign(month=pd.to_datetime(frame.month).dt.tz_localize("Asia/Tokyo")),
        lambda frame: frame.assign(month=pd.to_datetime(frame.month) + pd.offsets.MonthEnd()).set_axis(
            ["unique_id", "ds", "y"], axis=1
        ),
        lambda frame: frame.pivot(index="month", columns="series", values="value"),
        lambda frame: frame.pivot(index="series", columns="month", values="value"),
    ],
)
def test_a_frame_gives_the_files_rows(shape):
    assert figures(read_frame(shape(pd.DataFrame(ROWS, columns=HEADER)), Source())) == panel()


def test_a_frame_meets_the_row_rules():
    frame = pd.DataFrame([*ROWS, ["Peru", "2024-01", -5], [None, "2024-01", 5]], columns=HEADER)
    assert sorted(read_frame(frame, Source()).rejected.line) == [146, 147]
    with pytest.raises(RefusedFileError, match="empty"):
        read_frame(frame[:0], Source())
