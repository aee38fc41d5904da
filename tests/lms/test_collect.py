"""Downloads of each system, their attempts and their times."""

import shutil
import unicodedata

import pytest
from lms_downloads import (
    ALPHA,
    BETA,
    DELTA,
    SYSTEMS,
    brightspace,
    brightspace_roster,
    canvas,
    canvas_roster,
    moodle,
    moodle_roster,
    tree,
    work,
)
from tiny_course import configure, hand_in

from nbassay.errors import Refusal
from nbassay.gradebook.book import Gradebook, Student
from nbassay.intake.lms.clock import read_clock
from nbassay.intake.lms.collect import collect

AT_926_PM = "2027-02-06 03:26:00.000000 UTC"
SATURDAY = "Saturday, 6 February 2027, 10:00 AM"


def submitted(course, who=ALPHA):
    return {k: v.decode() for k, v in tree(course.submitted(who.username, "hw")).items()}


@pytest.mark.parametrize("form", ["zip", "folder"])
@pytest.mark.parametrize("system", SYSTEMS)
def test_a_download_reaches_submitted(tiny, desk, system, form):
    name, roster = SYSTEMS[system]
    download = getattr(desk, form)({name(ALPHA): work("a"), name(BETA): work("b")})
    result = collect(tiny, "hw", download, desk.csv(roster()))
    time = {} if system == "canvas" else {"timestamp.txt": AT_926_PM}
    assert submitted(tiny) == {"hw.ipynb": work("a"), **time}
    assert submitted(tiny, BETA) == {"hw.ipynb": work("b"), **time}
    assert (result.missing, result.unplaced, result.notes) == (["simdelta"], [], {})


@pytest.mark.parametrize("system", SYSTEMS)
def test_repeating_changes_nothing(tiny, desk, system):
    name, roster = SYSTEMS[system]
    arguments = desk.zip({name(ALPHA): work(), name(BETA): work()}), desk.csv(roster())
    collect(tiny, "hw", *arguments)
    before = tree(tiny.root / "collected"), tree(tiny.root / "submitted")
    assert collect(tiny, "hw", *arguments).changed == []
    assert (tree(tiny.root / "collected"), tree(tiny.root / "submitted")) == before


def test_the_roster_reaches_the_gradebook(tiny, desk):
    collect(tiny, "hw", None, desk.csv(brightspace_roster()))
    with Gradebook.open(tiny) as book:
        assert book.students()["simalpha"] == Student(
            "simalpha", "Simulée", "Álpha", "simalpha@example.edu", "000731"
        )


@pytest.mark.parametrize(
    "path",
    [
        "6101-55001 - Simulée Álpha - Feb 5, 2027 926 PM - hw.ipynb",
        "6101-55001 - simalpha Simulée Álpha - Feb 5, 2027 9_26 PM/hw.ipynb",
        "6101-55001 - 000731 Simulee ALPHA - February 5, 2027 9:26\u202fPM/hw.ipynb",
        "6101-55001 - Álpha, Simulée - 5 Feb 2027 2126/hw.ipynb",
        "HW Download Feb 7, 2027 803 PM/" + brightspace(ALPHA),
        brightspace(ALPHA).replace("/", "\\"),
        unicodedata.normalize("NFD", brightspace(ALPHA)),
    ],
)
def test_brightspace_spellings(tiny, desk, path):
    litter = {"index.html": "<p>", f"__MACOSX/{path}": "", ".DS_Store": ""}
    result = collect(tiny, "hw", desk.zip({path: work(), **litter}), desk.csv(brightspace_roster()))
    assert submitted(tiny) == {"hw.ipynb": work(), "timestamp.txt": AT_926_PM}
    assert result.unplaced == []


@pytest.mark.parametrize("after", ["/", "_/", "_"])
def test_moodle_layouts(tiny, desk, after):
    download = desk.zip({moodle(ALPHA, "my_hw.ipynb", after): work()})
    collect(tiny, "hw", download, desk.csv(moodle_roster()))
    assert submitted(tiny) == {"my_hw.ipynb": work(), "timestamp.txt": AT_926_PM}


def test_names_from_macos_which_does_not_flag_utf8(tiny, desk):
    download = desk.zip({brightspace(ALPHA._replace(first="SimulXXe", last="YYlpha")): work()})
    raw = download.read_bytes().replace(b"lXX", "lé".encode()).replace(b"YYl", "Ál".encode())
    download.write_bytes(raw)
    assert collect(tiny, "hw", download, desk.csv(brightspace_roster())).changed == ["simalpha"]


@pytest.mark.parametrize(
    ("text", "moment"),
    [
        ("Feb 5, 2027 105 PM", "2027-02-05T13:05:00"),
        ("Feb 5, 2027 120 AM", "2027-02-05T01:20:00"),
        ("Feb 5, 2027 1204 AM", "2027-02-05T00:04:00"),
        ("Sept. 5, 2027 1204 p.m.", "2027-09-05T12:04:00"),
        ("Friday, February 5, 2027, 11:59 PM", "2027-02-05T23:59:00"),
        ("2027-02-05 23:59:07", "2027-02-05T23:59:07"),
        ("02/05/2027 9:26", None),
        ("Feb 30, 2027 926 PM", None),
        ("5 févr. 2027 2126", None),
    ],
)
def test_clock(text, moment):
    read = read_clock(text)
    assert (read and read.isoformat()) == moment


def test_an_unreadable_time_is_unknown(tiny, desk):
    download = desk.zip({brightspace(ALPHA, date="5 févr. 2027 2126"): work()})
    result = collect(tiny, "hw", download, desk.csv(brightspace_roster()))
    assert submitted(tiny) == {"hw.ipynb": work()}
    assert "No time can be read" in result.notes["simalpha"][0]


def test_a_corrected_zone_moves_the_times(tiny, desk):
    download = desk.zip({brightspace(ALPHA, date="Jul 5, 2027 926 PM"): work()})
    collect(tiny, "hw", download, desk.csv(brightspace_roster()))
    assert submitted(tiny)["timestamp.txt"] == "2027-07-06 02:26:00.000000 UTC"
    collect(configure(tiny, 'c.Course.lms_time_zone = "Europe/Oslo"'), "hw")
    assert submitted(tiny)["timestamp.txt"] == "2027-07-05 19:26:00.000000 UTC"


def test_the_latest_attempt_counts_and_all_are_kept(tiny, desk):
    files = {
        brightspace(ALPHA, "draft.ipynb", "Feb 5, 2027 1004 AM"): work("draft"),
        brightspace(ALPHA, "proof.png", "Feb 5, 2027 1004 AM"): "a photo",
        brightspace(ALPHA, "notes.txt", "Feb 5, 2027 1004 AM"): "old",
        brightspace(ALPHA, "early.ipynb", "Jan 31, 2027 1104 PM"): work("early"),
        brightspace(ALPHA, "final.json"): work("final"),
        brightspace(ALPHA, "notes.txt"): "new",
    }
    collect(tiny, "hw", download := desk.zip(files), roster := desk.csv(brightspace_roster()))
    latest = {"final.json": work("final"), "notes.txt": "new", "timestamp.txt": AT_926_PM}
    assert submitted(tiny) == {**latest, "proof.png": "a photo"}
    originals = {download.read_bytes(), roster.read_bytes(), *map(str.encode, files.values())}
    assert originals <= set(tree(tiny.root / "collected").values())


def test_a_later_attempt_without_a_notebook_keeps_the_notebook_and_its_time(tiny, desk):
    files = {brightspace(ALPHA): work(), brightspace(ALPHA, "a.pdf", "Feb 9, 2027 100 PM"): "pdf"}
    result = collect(tiny, "hw", desk.zip(files), desk.csv(brightspace_roster()))
    assert submitted(tiny) == {"a.pdf": "pdf", "hw.ipynb": work(), "timestamp.txt": AT_926_PM}
    assert "latest attempt has no notebook" in result.notes["simalpha"][0]


def test_an_attempt_may_renew_one_of_several_notebooks(tiny, desk):
    shutil.copy(tiny.master("hw"), tiny.master("hw").with_name("extra.ipynb"))
    first = {
        brightspace(ALPHA, f, "Feb 1, 2027 100 PM"): "old" for f in ("hw.ipynb", "extra.ipynb")
    }
    collect(
        tiny, "hw", desk.zip(first | {brightspace(ALPHA): "new"}), desk.csv(brightspace_roster())
    )
    assert submitted(tiny) == {"extra.ipynb": "old", "hw.ipynb": "new", "timestamp.txt": AT_926_PM}


@pytest.mark.parametrize(
    ("system", "old", "new"),
    [
        ("brightspace", brightspace(ALPHA), brightspace(ALPHA, date="Feb 6, 2027 100 AM")),
        ("canvas", canvas(ALPHA), canvas(ALPHA, "hw-1.ipynb", attempt=2)),
        ("moodle", moodle(ALPHA), moodle(ALPHA)),
    ],
)
def test_an_old_download_undoes_nothing(tiny, desk, system, old, new):
    older = desk.zip({old: work("old")})
    collect(tiny, "hw", older, desk.csv(SYSTEMS[system][1]()))
    assert collect(tiny, "hw", desk.zip({new: work("new")})).changed == ["simalpha"]
    assert "earlier attempt" in collect(tiny, "hw", older).notes["simalpha"][0]
    assert [v for k, v in submitted(tiny).items() if k.endswith(".ipynb")] == [work("new")]


def test_downloads_may_be_collected_out_of_order(tiny, desk):
    collect(tiny, "hw", desk.zip({canvas(ALPHA, attempt=2): "new"}), desk.csv(canvas_roster()))
    collect(tiny, "hw", desk.zip({canvas(ALPHA): "old"}))
    assert submitted(tiny) == {"hw.ipynb": "new"}


def test_canvas_lateness_is_reported_and_not_guessed(tiny, desk):
    files = {canvas(ALPHA, "lab_2_3_x.ipynb", late="LATE_"): work()}
    result = collect(tiny, "hw", desk.zip(files), desk.csv(canvas_roster()))
    assert submitted(tiny) == {"lab_2_3_x.ipynb": work()}
    assert "Canvas calls this late" in result.notes["simalpha"][0]


def test_a_worksheets_time_belongs_to_the_files_it_came_with(tiny, desk):
    collect(tiny, "hw", desk.zip({moodle(ALPHA): "old"}), old := desk.csv(moodle_roster()))
    result = collect(tiny, "hw", None, fresh := desk.csv(moodle_roster(time=SATURDAY)))
    assert submitted(tiny)["timestamp.txt"] == AT_926_PM
    assert "no new files" in result.notes["simalpha"][0]
    collect(tiny, "hw", desk.zip({moodle(ALPHA): "new"}))
    assert submitted(tiny) == {"hw.ipynb": "new"}
    assert "fresh worksheet" in collect(tiny, "hw", None, old).notes["simalpha"][0]
    assert collect(tiny, "hw", None, fresh).notes == {}
    assert submitted(tiny)["timestamp.txt"] == "2027-02-06 16:00:00.000000 UTC"


def test_a_moodle_student_may_go_back_to_older_files(tiny, desk):
    for day, text in enumerate(["first", "second", "first"], 1):
        download = desk.zip({moodle(ALPHA): text, moodle(BETA): str(day)})
        collect(tiny, "hw", download, desk.csv(moodle_roster(time=f"2027-02-0{day} 10:00")))
    assert submitted(tiny) == {
        "hw.ipynb": "first",
        "timestamp.txt": "2027-02-03 16:00:00.000000 UTC",
    }


def test_a_tas_mending_stays_until_a_resubmission_and_is_then_kept(tiny, desk):
    download = desk.zip({canvas(ALPHA): "truncated"})
    collect(tiny, "hw", download, desk.csv(canvas_roster()))
    hand_in(tiny, "simalpha", "mended")
    collect(tiny, "hw", download)
    assert submitted(tiny) == {"hw.ipynb": "mended"}
    collect(tiny, "hw", desk.zip({canvas(ALPHA, attempt=2): "again"}))
    assert submitted(tiny) == {"hw.ipynb": "again"}
    assert tree(tiny.root / "collected/hw/replaced") == {"simalpha/hw.ipynb": b"mended"}


def test_later_work_from_the_exchange_stays(tiny, desk):
    hand_in(tiny, "simalpha", "by exchange", at="2027-02-07 00:00:00 UTC")
    collect(tiny, "hw", desk.zip({brightspace(ALPHA): work()}), desk.csv(brightspace_roster()))
    assert submitted(tiny)["hw.ipynb"] == "by exchange"


def test_a_students_files_cannot_speak_for_the_grader(tiny, desk):
    files = {canvas(ALPHA, name): "2020" for name in ("timestamp.txt", "SIMULATED.txt", ".a.ipynb")}
    collect(tiny, "hw", desk.zip(files), desk.csv(canvas_roster()))
    assert submitted(tiny).keys() == {"timestamp-2.txt", "SIMULATED-2.txt", "a.ipynb"}


def test_simulated_work_is_not_mixed_with_real(tiny, desk):
    hand_in(tiny, "sim1")
    (tiny.submitted("sim1", "hw") / "SIMULATED.txt").write_text("simulated")
    with pytest.raises(Refusal, match="1 simulated submissions"):
        collect(tiny, "hw", desk.zip({canvas(ALPHA): work()}))
    assert [path.name for path in (tiny.root / "submitted").iterdir()] == ["sim1"]


def test_another_assignments_download_is_refused(tiny, desk):
    download = desk.zip({canvas(who): work(release="lab") for who in (ALPHA, BETA, DELTA)})
    with pytest.raises(Refusal, match="3 of its notebooks are 'lab'"):
        collect(tiny, "hw", download)
    assert tree(tiny.root / "collected") == {}


@pytest.mark.parametrize("folder", [".", "submitted"])
def test_the_course_is_no_download(tiny, folder):
    hand_in(tiny, "simalpha")
    with pytest.raises(Refusal, match="Name the download itself"):
        collect(tiny, "hw", tiny.root / folder)


def test_nbgraders_directory_settings_are_followed(tiny, desk):
    course = configure(tiny, 'c.CourseDirectory.submitted_directory = "inbox"')
    collect(course, "hw", desk.zip({canvas(ALPHA): work()}), desk.csv(canvas_roster()))
    assert [*tree(course.root / "inbox")] == ["simalpha/hw/hw.ipynb"]
    assert not (course.root / "submitted").exists()
