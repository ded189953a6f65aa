"""Archives, and the JSON and SDMX that statistics services send."""

import json
import zipfile

import pytest
from support.tables import figures, meanings, panel, read, save

from guestcast.errors import RefusedFileError
from guestcast.sources import limits

RECORDS = [{"country": name, "month": month, "arrivals": value} for (name, month), value in panel().items()]
PLAIN = [["series", "month", "value"], *([*key, value] for key, value in panel().items())]


def archive(folder, members):
    with zipfile.ZipFile(folder / "tables.zip", "w", zipfile.ZIP_DEFLATED) as packed:
        for name, rows in members.items():
            packed.write(save(folder / f"member.{name.rpartition('.')[2]}", rows), name)
    return folder / "tables.zip"


def dimension(**labels):
    return {"category": {"index": list(labels), "label": labels}}


def test_an_archives_tables_are_read_as_sheets(tmp_path):
    members = {
        "data/first.csv": PLAIN[:73],
        "../second.xlsx": [PLAIN[0], *PLAIN[73:]],
        "first_MetaData.csv": [["series", "month", "value"], ["Released", "2025-01", 1]],
        "notes.pdf": "%PDF",
    }
    path = archive(tmp_path, members)
    assert figures(read(path)) == panel()
    assert figures(read(path, sheet="first")) == panel(["Brazil", "Canada"])


def test_a_useless_or_damaged_archive_is_refused(tmp_path, monkeypatch):
    with pytest.raises(RefusedFileError, match="holds no CSV"):
        read(archive(tmp_path, {"notes.pdf": "%PDF"}))
    whole = (path := archive(tmp_path, {"t.csv": PLAIN})).read_bytes()
    for damaged in (whole[:100] + bytes(50) + whole[150:], whole[:300]):
        path.write_bytes(damaged)
        with pytest.raises(RefusedFileError, match="damaged"):
            read(path)
    monkeypatch.setattr(limits, "UNPACKED_BYTES", limits.SizeLimit(2000, "unpacked bytes"))
    with pytest.raises(RefusedFileError, match="2,000 unpacked bytes"):
        read(archive(tmp_path, {"t.csv": PLAIN}))


@pytest.mark.parametrize(
    "document",
    [
        RECORDS,
        {
            "result": {
                "fields": [{"id": "country"}],
                "records": [one | {"_id": n} for n, one in enumerate(RECORDS)],
            }
        },
        [
            one | {"arrivals": str(one["arrivals"]), "month": f"{one['month']}-01T00:00:00.000"}
            for one in RECORDS
        ],
        [
            {"page": 1},
            [
                {"id": {"country": one["country"]}, "month": one["month"], "value": one["arrivals"]}
                for one in RECORDS
            ],
        ],
    ],
)
def test_json_records_are_a_table(tmp_path, document):
    assert figures(read(save(tmp_path / "reply", json.dumps(document)))) == panel()


@pytest.mark.parametrize("version", [1, 2])
def test_jsonstat_names_its_measures_by_their_labels(tmp_path, version):
    contents = dimension(A1="Guest nights", A2="Arrivals", A3="Change on last year, per cent", A4="Turnover")
    contents["category"]["unit"] = {"A1": {"base": "number"}, "A4": {"base": "SEK thousand"}}
    dimensions = {
        "Region": dimension(N="North"),
        "ContentsCode": contents,
        "Tid": dimension(**{"2024M01": ""}),
    }
    shape = {"id": list(dimensions), "size": [1, 4, 1], "role": {"time": ["Tid"], "metric": ["ContentsCode"]}}
    value = {"value": [900, 300, 4, 750]}
    document = (
        {"dataset": {"dimension": dimensions | shape} | value}
        if version == 1
        else {"dimension": dimensions} | shape | value
    )
    assert meanings(read(save(tmp_path / "reply", json.dumps(document)))) == {
        "nights": ("flow", "nights", ["N"]),
        "arrivals": ("flow", "persons", ["N"]),
        "turnover": ("flow", "thousand SEK", ["N"]),
    }


def test_eurostats_mark_of_confidence_suppresses_a_figure(tmp_path):
    dimensions = {"geo": dimension(PT="Portugal"), "time": dimension(**{"2024-01": "", "2024-02": ""})}
    document = {
        "id": list(dimensions),
        "size": [1, 2],
        "dimension": dimensions,
        "value": {"0": 5},
        "status": {"1": "|C"},
    }
    rows = read(save(tmp_path / "reply", json.dumps(document))).data.observations
    assert (rows.value.fillna(-1).tolist(), rows.flag.fillna("").tolist()) == ([5, -1], ["", "C"])


def test_sdmx_keys_name_no_series(csv):
    header = ["STRUCTURE", "SERIES_KEY", "OBS_KEY", "REF_AREA", "TIME_PERIOD", "OBS_VALUE"]
    rows = [
        ["dataflow", f"M.{name}", f"M.{name}.{month}", name, month, value] for name, month, value in PLAIN[1:]
    ]
    assert figures(csv([header, *rows])) == panel()


def test_a_workbook_with_a_password_is_read_once_it_is_saved_without(tmp_path):
    rows = [["Market", "Month", "Value"], *([*key, value] for key, value in panel().items())]
    # Excel keeps an encrypted .xlsx as a stream of this name, in the container of an .xls.
    container, entry = save(tmp_path / "a.xls", rows).read_bytes(), "Workbook".encode("utf-16-le")
    start, name = container.index(entry), "EncryptedPackage\0".encode("utf-16-le")
    renamed = name.ljust(64, b"\0") + len(name).to_bytes(2, "little")
    (tmp_path / "a.xlsx").write_bytes(container[:start] + renamed + container[start + len(renamed) :])

    with pytest.raises(RefusedFileError, match="save a copy without a password"):
        read(tmp_path / "a.xlsx")
    assert figures(read(save(tmp_path / "copy.xlsx", rows))) == panel()
