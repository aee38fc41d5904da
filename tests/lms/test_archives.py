"""Archives that are unsafe, too large or damaged."""

import stat
import zipfile

import pytest
from lms_downloads import ALPHA, BETA, canvas, canvas_roster, moodle, moodle_roster, tree, work

from nbassay.errors import Refusal
from nbassay.intake.lms import archives, unpacking
from nbassay.intake.lms.collect import collect


def assert_refused(course, download, message):
    before = tree(course.root.parent).keys()
    with pytest.raises(Refusal, match=message):
        collect(course, "hw", download)
    assert all(path.endswith(".lock") for path in tree(course.root.parent).keys() - before)


def link():
    member = zipfile.ZipInfo("simalpha/hw.ipynb")
    member.external_attr = (stat.S_IFLNK | 0o777) << 16
    return member


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("../hw.ipynb", "points outside"),
        ("a/../../../../hw.ipynb", "points outside"),
        ("a\\..\\..\\hw.ipynb", "points outside"),
        ("C:\\hw.ipynb", "points outside"),
        ("a/" * 20 + "hw.ipynb", "limit of 20 levels"),
        ("a" * 1001, "1000 bytes"),
        (link(), "is a link"),
    ],
    ids=range(7),
)
def test_unsafe_names(tiny, desk, name, message):
    assert_refused(tiny, desk.zip({canvas(BETA): work(), name: "x"}), message)


def test_an_absolute_name(tiny, desk):
    assert_refused(tiny, desk.zip({str(desk.root / "hw.ipynb"): "x"}), "points outside")


@pytest.mark.parametrize("target", ["source", "source/hw/hw.ipynb"])
def test_a_folder_with_a_link(tiny, desk, target):
    download = desk.folder({"simbeta.ipynb": work()})
    (download / "simalpha.ipynb").symlink_to(tiny.root / target)
    assert_refused(tiny, download, "is a link")


def test_a_file_that_is_too_large(tiny, desk):
    with zipfile.ZipFile(download := desk.zip({}), "w") as archive:
        archive.writestr("hw.ipynb", "x")
        archive.getinfo("hw.ipynb").file_size = 251 * 2**20
    assert_refused(tiny, download, "limit of 250 MB")


def test_a_zip_that_expands_too_far(tiny, desk):
    with zipfile.ZipFile(download := desk.zip({}), "w") as archive:
        for name in "abcde":
            archive.writestr(name, "x")
            archive.getinfo(name).file_size = 240 * 2**20
    assert_refused(tiny, download, "100 times its size")


def test_too_many_files(tiny, desk, monkeypatch):
    monkeypatch.setattr(unpacking, "DOWNLOAD", archives.Limits(files=3, total_mb=1))
    assert_refused(tiny, desk.zip(dict.fromkeys("abcd", "")), "limit of 3 files")


def test_damaged_downloads(tiny, desk):
    whole = (download := desk.zip({canvas(ALPHA): work()})).read_bytes()
    download.write_bytes(whole[:-30])
    assert_refused(tiny, download, "not a whole zip")
    download.write_bytes(whole[:90] + bytes(8) + whole[98:])
    assert_refused(tiny, download, "is damaged")
    assert_refused(tiny, desk.zip({}), "holds no students' files")


def test_a_students_zip_is_opened_and_a_bad_one_stops_nobody_else(tiny, desk):
    good = desk.zip({"mine/hw.ipynb": work(), "mine/img/a.png": "photo", "__MACOSX/x": ""})
    bad = desk.zip({"../hw.ipynb": work()})
    files = {canvas(ALPHA, "hw.zip"): good.read_bytes(), canvas(BETA, "hw.zip"): bad.read_bytes()}
    result = collect(tiny, "hw", desk.zip(files), desk.csv(canvas_roster()))
    assert tree(tiny.submitted("simalpha", "hw")).keys() == {"hw.ipynb", "img/a.png"}
    assert tree(tiny.submitted("simbeta", "hw")).keys() == {"hw.zip"}
    assert "points outside" in result.notes["simbeta"][1]


def test_awkward_names_lose_no_file(tiny, desk):
    names = ["hw.ipynb", "HW.ipynb", "a", "a/b", "é" * 200 + ".png", "x\x1b[2J?.txt", "nul"]
    files = {moodle(ALPHA, name): name for name in names}
    collect(tiny, "hw", desk.zip(files), desk.csv(moodle_roster(time="-")))
    found = tree(tiny.submitted("simalpha", "hw"))
    assert sorted(content.decode() for content in found.values()) == sorted(names)
    assert all(name.isprintable() for name in found)
