import gzip
import subprocess
import sys
import zipfile

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from reelsift.errors import InvalidDataError
from reelsift.sources import folders, limits
from reelsift.sources.fetch import archive


def zipped(path, members):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED, compresslevel=6) as file:
        for name, content in members.items():
            file.writestr(name, content)
    return path


@pytest.mark.parametrize(
    "members",
    [
        {
            "Données/": "",
            "Données/r.csv": "1,2,3",
            "__MACOSX/Données/._r.csv": "x",
            ".DS_Store": "x",
        },
        {"Données\\": "", "Données\\r.csv": "1,2,3", "Données\\Thumbs.db": "x"},
        {"./": "", "./Données/r.csv": "1,2,3"},
    ],
    ids=["macOS", "Windows", "Linux"],
)
def test_zips_from_any_system_under_any_name(tmp_path, members):
    archive.unpack(zipped(tmp_path / "earlier try", {"old.csv": "x"}), tmp_path)

    folder = archive.unpack(zipped(tmp_path / "download", members), tmp_path)

    assert folders.files(folder) == [folder / "Données" / "r.csv"]
    assert (folder / "Données" / "r.csv").read_text() == "1,2,3"


def test_what_is_no_zip_passes_through(tmp_path, save):
    for path in (save("1,2,3", tmp_path / "ratings.zip"), save({"r.csv": "1,2,3"})):
        assert archive.unpack(path, tmp_path) == path


@pytest.mark.parametrize(
    "name", ["../../out", "a/../../../out", "..\\..\\out", "{}/out", "C:\\out"]
)
def test_members_cannot_land_outside(tmp_path, name):
    path = zipped(tmp_path / "r.zip", {name.format(tmp_path): "x"})

    with pytest.raises(InvalidDataError, match="outside its folder"):
        archive.unpack(path, tmp_path / "run")

    assert folders.files(tmp_path) == [path]


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda data: data[:-30], "damaged or incomplete"),
        (lambda data: data[:36] + b"\xff\xff" + data[38:], "damaged or incomplete"),
        (lambda data: data.replace(b"\x14\0\0\0\x08\0", b"\x14\0\x01\0\x08\0"), "needs a password"),
        (lambda data: data.replace(b"\x14\0\0\0\x08\0", b"\x14\0\0\0\x09\0"), "unusual method"),
    ],
)
def test_a_zip_that_will_not_open_gets_a_sentence(tmp_path, damage, message):
    path = zipped(tmp_path / "r.zip", {"r.csv": "1,2,3\n" * 50})
    path.write_bytes(damage(path.read_bytes()))

    with pytest.raises(InvalidDataError, match=message):
        archive.unpack(path, tmp_path)


def test_a_workbook_stays_whole(tmp_path):
    workbook = zipped(tmp_path / "r.xlsx", {"xl/workbook.xml": ""})

    assert archive.unpack(workbook, tmp_path) == workbook


@pytest.mark.parametrize(("limit", "message"), [("FILES", "2 files"), ("UNZIPPED_BYTES", "GB")])
def test_too_much_is_refused_before_anything_is_unzipped(tmp_path, monkeypatch, limit, message):
    monkeypatch.setattr(limits, limit, 2)
    path = zipped(tmp_path / "r.zip", dict.fromkeys("abc", "1,2,3"))

    with pytest.raises(InvalidDataError, match=message):
        archive.unpack(path, tmp_path)

    assert folders.files(tmp_path) == [path]


UNDER_CAPS = """
import resource, sys
from pathlib import Path
from reelsift.errors import InvalidDataError
from reelsift.settings.pipelines import MovieSettings
from reelsift.sources import ratings
from reelsift.sources.fetch import archive

for limit, most in {"DATA": 2 << 30, "FSIZE": 1 << 20, "CPU": 30}.items():
    resource.setrlimit(getattr(resource, f"RLIMIT_{limit}"), (most, most))
for path in map(Path, sys.argv[1:]):
    try:
        ratings.load(archive.unpack(path, path.parent), path.parent, MovieSettings())
    except InvalidDataError as error:
        print(error)
"""


def test_files_past_a_limit_are_refused_under_caps_on_memory_disk_and_time(tmp_path):
    gzipped, endless = tmp_path / "blank.gz", tmp_path / "endless.csv"
    gzipped.write_bytes(gzip.compress(b"\n" * 10**7) * 500)  # 5 GB once unzipped
    with endless.open("wb") as file:
        file.write("user,item,rating\nZoë,2,".encode() + b"3" * 2 * limits.FIELD_CHARACTERS)
        file.truncate(5 * 10**9)  # sparse, so it takes no room
    bomb = zipped(tmp_path / "bomb.zip", {"r.csv": b"0" * (limits.ANY_RATIO_BYTES + 1)})
    repeated, single = tmp_path / "repeated.parquet", tmp_path / "single.parquet"
    for path, length, rows in ((repeated, 2 * 10**6, 100_000), (single, 10**8, 1)):
        users = pa.DictionaryArray.from_arrays([0] * rows, ["u" * length])
        table = pa.table({"user": users, "item": [1] * rows})
        pq.write_table(table, path, compression="zstd", store_schema=False, write_statistics=False)

    command = [sys.executable, "-c", UNDER_CAPS, bomb, gzipped, endless, repeated, single]
    refusals = subprocess.check_output(command, text=True)

    assert [line.partition(". ")[0] for line in refusals.splitlines()] == [
        "bomb.zip unzips to more than the limit of 200 times its size",
        "blank.gz unzips to more than the limit of 200 times its size",
        "Line 2 of endless.csv is over the limit of 1,000,000 characters",
        "Line 1 of repeated.parquet is over the limit of 1,000,000 characters",
        "single.parquet unzips to more than the limit of 200 times its size",
    ]
